// Runs a loop in plain JavaScript and through the kernel engine, in this process, with the built workers.
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type * as Kernels from '../../src/api/kernel/index.js';
import type * as Edits from '../../src/compiler/load/edits.js';
import type * as PrivateFields from '../../src/compiler/load/private-fields.js';
import type * as Sites from '../../src/compiler/site.js';
import type * as Syntax from '../../src/compiler/syntax.js';
import type * as Privates from '../../src/heap/privates.js';
import type * as Pools from '../../src/runtime/pool/index.js';

/** Hundreds of kernels that will never be used again should not end up in the user's cache. */
export function ownCache(): () => void {
  const folder = (process.env.PARFOR_CACHE = mkdtempSync(join(tmpdir(), 'parfor-kernels-')));
  return () => rmSync(folder, { recursive: true, force: true });
}

const built = createRequire(join(__dirname, '../../dist/api/'));
export const { runKernel, explainKernel } = built('./kernel/index.js') as typeof Kernels;
export const { poolFor } = built('../runtime/pool/index.js') as typeof Pools;

const { withoutEdits } = built('../compiler/site.js') as typeof Sites;
const { classPrivates, construction } = built('../heap/privates.js') as typeof Privates;

/** What a class that the loader has rewritten expects of parfor. */
const RUNTIME = Object.assign(construction, {
  privates(
    Class: object,
    ofInstances: Sites.PrivateAccess[],
    ofClass: Sites.PrivateAccess[],
    parameters: number,
  ): void {
    classPrivates.set(Class, { ofInstances, ofClass, parameters });
  },
});

function withPrivateAccessors(text: string): string {
  if (!text.includes('#')) return text;
  const tree = (built('../compiler/syntax.js') as typeof Syntax).parseTree(text, 'commonjs');
  const edits = new (built('../compiler/load/edits.js') as typeof Edits).Edits(text);
  (built('../compiler/load/private-fields.js') as typeof PrivateFields).exposePrivateFields(tree, edits);
  return edits.apply();
}

/** A text that shows every bit, hole, key order, class, private field and shared object. */
function describe(value: unknown, seen = new Map<object, number>()): string {
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);
  if (seen.has(value)) return `@${seen.get(value)}`;
  seen.set(value, seen.size);
  const Class = value.constructor as object | undefined;
  const fields = Object.entries(Object.getOwnPropertyDescriptors(value)).map(
    ([key, field]) => `${key}: ${'value' in field ? describe(field.value, seen) : 'accessor'}`,
  );
  for (const [name, get] of (Class && classPrivates.get(Class)?.ofInstances) ?? [])
    fields.push(`${name}: ${describe(get(value), seen)}`);
  return `${describe(Class)} {\n${fields.join(', ')} }`;
}

export interface Case {
  /** Declares everything that the loop uses. */
  readonly setup: string;
  /** The loop is `for (let i = first; i < limit; i++) { body }`. */
  readonly body: string;
  readonly first?: number;
  readonly limit: number | string;
  /** The variables to compare afterwards. */
  readonly results: readonly string[];
  /** With this, the loop is entered `entries` times, and this runs after each, with `entry` counting from 0. */
  readonly between?: string;
  readonly entries?: number;
}

export type Settings = Partial<
  Pick<Kernels.KernelRequest, 'pool' | 'schedule' | 'force' | 'maxWorkers' | 'engine' | 'msPerIteration'>
>;

type Evaluate = (text: string) => unknown;

function sourceOf({ body, first = 0, limit }: Case): string {
  return `for (let i = ${first}; i < ${limit}; i++) {\n${body}\n}`;
}

/** The results as text that tells all numbers apart, and what was thrown. `takeOver` says how many iterations it ran. */
function outcomeOf(test: Case, takeOver: (evaluate: Evaluate, count: number) => number): string {
  const { setup, body, first = 0, limit, results, between = '', entries = 1 } = test;
  const program = `'use strict'; ${setup};
    let thrown;
    try {
      for (let entry = 0; entry < ${entries}; entry++) {
        const ran = takeOver((text) => eval(text), globalThis.Math.max(0, ${limit} - ${first}));
        for (let i = ${first} + ran; i < ${limit}; i++) {\n${body}\n}
        ${between}
      }
    } catch (error) { thrown = String(error); }
    return { thrown, ${results.join()} };`;
  return describe(new Function('takeOver', '__parfor', withPrivateAccessors(program))(takeOver, RUNTIME));
}

export function serially(test: Case): string {
  return outcomeOf(test, () => 0);
}

export function withKernel(test: Case, settings: Settings = {}): { outcome: string; runs: Kernels.KernelRun[] } {
  const runs: Kernels.KernelRun[] = [];
  const site = {};
  const first = test.first ?? 0;
  const outcome = outcomeOf(test, (evaluate, count) => {
    const scope = scopeOver(evaluate, first);
    const run = runKernel({
      site,
      name: 'case.js:1',
      source: sourceOf(test),
      counters: [{ name: 'i', start: first, step: 1 }],
      count,
      scope,
      scopeOf: (fn) => (String(fn).includes('[native code]') ? undefined : { source: withoutEdits(String(fn)), scope }),
      pool: poolFor({ workers: 2 }),
      schedule: { name: 'auto' },
      force: true,
      ...settings,
    });
    runs.push(run);
    return run.committed;
  });
  return { outcome, runs };
}

function isDeclared(evaluate: Evaluate, name: string): boolean {
  try {
    evaluate(name);
    return true;
  } catch {
    return false;
  }
}

function scopeOver(evaluate: Evaluate, first: number): Kernels.Scope {
  const identities = new Map<string, object>();
  return {
    lookup(name) {
      if (!identities.has(name)) identities.set(name, {});
      const identity = identities.get(name)!;
      if (name === 'i') return { identity, value: first, set: () => {} };
      if (!isDeclared(evaluate, name)) return undefined;
      const value = evaluate(name);
      if (name in globalThis && value === Reflect.get(globalThis, name)) return { identity, value };
      try {
        const set = evaluate(`(given) => { ${name} = given; }`) as (given: unknown) => void;
        set(value);
        return { identity, value, set };
      } catch {
        return { identity, value };
      }
    },
  };
}
