// All the programs run in one process for each of the settings, and each is compared with its serial calls.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { ROOT, runNode } from '../support/programs.js';
import { OTHERS, PARALLEL, QUIET, WARNED } from './programs.js';
import { IMPORTS, RANGE, SERIAL } from './support.js';

interface Site {
  file: string;
  iterations: number;
  workerIterations: number;
  reason: { code: string } | null;
}

const warned = Object.entries(WARNED).flatMap(([code, programs]) => Object.keys(programs).map((name) => [name, code]));
const ALL: Record<string, string> = Object.assign({}, PARALLEL, QUIET, OTHERS, ...Object.values(WARNED));
const NAMES = Object.keys(ALL);

async function runAll(library: string, env: Record<string, string> = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'parfor-test-'));
  const head = IMPORTS.replace("'parfor'", JSON.stringify(library)) + RANGE;
  NAMES.forEach((name, at) => writeFileSync(join(cwd, `${at}.mjs`), head + ALL[name]));
  writeFileSync(join(cwd, 'serial.mjs'), SERIAL);
  const each =
    "console.log('\\f'), await import(`./${at}.mjs`).catch((error) => console.log('failed:', error.message))";
  writeFileSync(join(cwd, 'main.mjs'), `for (let at = 0; at < ${NAMES.length}; at++) ${each};`);
  try {
    const run = await runNode(['main.mjs'], { cwd, env: { PARFOR_WORKERS: '2', ...env } });
    expect(run.status, run.stderr).toBe(0);
    const outputs = run.stdout.split('\f\n').slice(1);
    const sites: Site[] = env.PARFOR_REPORT ? JSON.parse(readFileSync(join(cwd, env.PARFOR_REPORT), 'utf8')).loops : [];
    return (name: string) => {
      const at = NAMES.indexOf(name);
      const warnings = run.stderr.split(/^(?=parfor: )/m).filter((text) => text.startsWith(`parfor: ${at}.mjs`));
      return { output: outputs[at], warnings, sites: sites.filter(({ file }) => file === `${at}.mjs`) };
    };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

let serial: Awaited<ReturnType<typeof runAll>>;
let forced: typeof serial;
let byDefault: typeof serial;

beforeAll(async () => {
  const parfor = pathToFileURL(join(ROOT, 'dist/index.js')).href;
  [serial, forced, byDefault] = await Promise.all([
    runAll('./serial.mjs'),
    runAll(parfor, { PARFOR_FORCE: '1', PARFOR_REPORT: 'report.json' }),
    runAll(parfor, { PARFOR_BACKEND: 'processes' }),
  ]);
}, 120_000);

test.each(NAMES)('the serial result, forced on threads and by default on processes: %s', (name) => {
  const { output } = serial(name);
  expect(output).toMatch(/^(?!failed:)./);
  expect(forced(name).output).toBe(output);
  expect(byDefault(name).output).toBe(output);
});

describe('when forced', () => {
  test.each(Object.keys(PARALLEL))('workers run most of it: %s', (name) => {
    const { warnings, sites } = forced(name);
    expect(warnings).toEqual([]);
    expect(sites).not.toEqual([]);
    for (const site of sites) expect(site.workerIterations).toBeGreaterThan(site.iterations / 2);
  });

  test.each(Object.keys(QUIET))('there is no warning: %s', (name) => {
    expect(forced(name).warnings).toEqual([]);
  });

  test.each(warned)('there is one warning for a place: %s', (name, code) => {
    const { warnings, sites } = forced(name!);
    const withReason = sites.filter(({ reason }) => reason);
    expect(warnings[0]).toContain(`ran serially [${code}]`);
    expect(warnings).toHaveLength(withReason.length);
  });
});
