import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isSameFile } from '../../src/diagnostics/paths.js';
import { folderWith } from '../support/programs.js';

test('paths that differ in case are the same only where they lead to one file', () => {
  const folder = folderWith({ 'main.js': '' });
  const [real, typed, other] = ['main.js', 'Main.js', 'MAIN.js'].map((name) => join(folder, name));
  const ignoresCase = existsSync(typed);
  if (!ignoresCase) symlinkSync(real, typed);
  expect([real, typed, other].map((path) => isSameFile(real, path))).toEqual([true, true, ignoresCase]);
});
