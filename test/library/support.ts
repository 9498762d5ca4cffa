import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { folderWith, ROOT, runNode, type RunOptions } from '../support/programs.js';

/** What each call means. */
export const SERIAL = `
export async function map(items, fn) {
  const list = Array.isArray(items) ? items : [...items];
  const results = [];
  for (const [i, item] of list.entries()) results.push(await fn(item, i, list));
  return results;
}
export async function forEach(items, fn) { await map(items, fn); }
export async function filter(items, fn) {
  const kept = await map(items, fn);
  return [...items].filter((_, i) => kept[i]);
}
export async function reduce(items, fn, ...initial) {
  const list = Array.isArray(items) ? items : [...items];
  if (list.length + initial.length === 0) [].reduce(fn);
  let total = initial.length > 0 ? initial[0] : list[0];
  for (const [i, item] of list.entries()) if (i > 0 || initial.length > 0) total = await fn(total, item, i, list);
  return total;
}
export async function* stream(items, fn) {
  let i = 0;
  for await (const item of items) yield await fn(item, i++);
}
export const prepare = (fn) => async (...values) => fn(...values);
`;

export const IMPORTS = "import { map, forEach, filter, reduce, stream, prepare } from 'parfor';\n";

/** A folder in which parfor is installed. */
export function projectWith(files: Record<string, string>) {
  const folder = folderWith(files);
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(ROOT, join(folder, 'node_modules/parfor'), 'junction');
  return folder;
}

export function runWithLibrary(program: string, env: RunOptions['env'] = {}) {
  const cwd = projectWith({ 'main.mjs': IMPORTS + program });
  return runNode(['main.mjs'], { cwd, env: { PARFOR_WORKERS: '2', PARFOR_FORCE: '1', ...env } });
}

/** Expects the stdout of the serial calls, and returns parfor's stderr, where it says what did not run in parallel. */
export async function expectSerialOutput(program: string, env?: RunOptions['env']) {
  const cwd = folderWith({ 'serial.mjs': SERIAL, 'main.mjs': IMPORTS.replace('parfor', './serial.mjs') + program });
  const [serial, parallel] = await Promise.all([runNode(['main.mjs'], { cwd }), runWithLibrary(program, env)]);
  expect(serial).toMatchObject({ status: 0, stdout: expect.stringMatching(/\S/) });
  expect(parallel.status, parallel.stderr).toBe(0);
  expect(parallel.stdout).toBe(serial.stdout);
  return parallel.stderr;
}

export const RANGE = 'const range = (n) => Array.from({ length: n }, (_, i) => i);\n';
