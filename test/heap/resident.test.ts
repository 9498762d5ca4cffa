// A capture that stays while the program runs: what comparing finds, and what a delta carries.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.js';

const load = createRequire(join(ROOT, 'dist/'));
const { ResidentCapture } = load('./heap/resident.js');
const { Variables } = load('./heap/variables.js');
const { OverBudget } = load('./heap/capture.js');
const { Validator } = load('./tracking/commit/validator.js');
const { TapeWriter } = load('./heap/tape.js');

const UNLIMITED = { ms: Infinity, bytes: Infinity };
const copy = (buffer: ArrayBuffer) => buffer.slice(0);

function captured(root: object, budget = UNLIMITED) {
  const capture = new ResidentCapture(new Variables(), { methods: true, private: [], budget });
  const walk = () => {
    capture.startWalk(budget, new Set());
    capture.root(root, 'root');
    capture.drain();
    capture.endWalk();
  };
  walk();
  capture.finish(copy);
  const differences = () => capture.comparer.differencesOf(capture.reached, () => true);
  return { capture, walk, differences };
}

test('comparing finds a change exactly when there is one, and none after the next walk', () => {
  const values = fc.anything({ withMap: true, withSet: true, withBigInt: true, withSparseArray: true, withDate: true });
  const property = fc.property(
    fc.dictionary(fc.string(), values, { noNullPrototype: true }),
    fc.string(),
    values,
    (root, key, value) => {
      const { walk, differences } = captured(root);
      expect(differences()).toEqual([]);
      const isChange = !Object.hasOwn(root, key) || !Object.is(root[key], value);
      Object.defineProperty(root, key, { value, writable: true, enumerable: true, configurable: true });
      expect(differences().map(({ keys }) => keys)).toEqual(isChange ? [[key]] : []);
      walk();
      expect(differences()).toEqual([]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a difference names the elements, bytes and entries that changed', () => {
  const root = { list: [1, 2, 0, 4], bytes: new Uint8Array(20_000), map: new Map([['a', 1]]), point: { x: 1 } };
  const { differences } = captured(root);
  root.list[2] = -0;
  root.list.push(5);
  root.bytes[9000] = 1;
  root.map.set('b', 2);
  Object.defineProperty(root.point, 'x', { get: () => expect.unreachable() });
  expect(differences()).toMatchObject([
    { ranges: [2, 3, 4, 5], keys: ['length'], isStructural: false },
    { keys: ['b'], hasOtherKeys: true },
    { isStructural: true },
    { ranges: [9000, 9001] },
  ]);
});

test('an object that looks like its neighbours to the engine still shows each kind of change', () => {
  const changes: ((target: object) => unknown)[] = [
    (target) => Reflect.set(target, 7, 'index'),
    (target) => Reflect.set(target, Symbol('key'), 1),
    (target) => Object.defineProperty(target, 0, { value: 1, enumerable: false, writable: false }),
    (target) => Object.defineProperty(target, 'x', { get: () => expect.unreachable() }),
    (target) => Object.setPrototypeOf(target, null),
    (target) => Object.preventExtensions(target),
  ];
  for (const make of [() => ({ x: 1, y: 2 }), () => [1, 2]]) {
    for (const change of changes) {
      const list = Array.from({ length: 5 }, make as () => object);
      const { capture, differences } = captured(list);
      change(list[3]!);
      expect(
        differences().map(({ id }) => capture.nodes[id] === list[3]),
        String(change),
      ).toEqual([true]);
    }
  }
});

test('a delta carries only what has changed, and lets go of what nothing leads to', () => {
  const root = { records: Array.from({ length: 1000 }, (_, id) => ({ id })), last: { big: [1, 2, 3] } as object };
  const { capture, walk } = captured(root);
  const old = root.last;
  root.last = { small: true };
  root.records[7]!.id = -1;
  walk();
  const delta = capture.finishDelta(copy);
  expect([delta.kinds.length, delta.rewritten.ids.length, delta.dropped.length]).toEqual([1, 2, 2]);
  expect(delta.tape.words.length).toBeLessThan(20);
  expect(capture.find(old)).toBeUndefined();
});

test('a capture stops at its budget, and depth costs it no stack', () => {
  let list = {};
  for (let depth = 0; depth < 50_000; depth++) list = { list };
  expect(captured(list).capture.reached.length).toBeGreaterThan(50_000);
  expect(() => captured(list, { ms: Infinity, bytes: 1e6 })).toThrow(OverBudget);
});

test('a chunk is valid unless it read a place that the main thread or an earlier chunk changed', () => {
  const [KEY, RANGE] = [0, 1];
  const tapeOf = (...values: unknown[]) => {
    const tape = new TapeWriter(() => 0);
    for (const value of values) tape.value(value);
    return tape.finish();
  };
  const nodes = [{}, []];
  const validator = new Validator(new Map());
  const conflictOf = (...read: unknown[]) =>
    validator.check({ reads: tapeOf(...read), changes: tapeOf() }, (id) => nodes[id]);
  validator.addOwnChange(nodes[0], { place: KEY, id: 0, site: -1, key: 'x' });
  validator.add({ changes: tapeOf(RANGE, 1, 42, 10, 20) }, (id) => nodes[id]);
  expect(conflictOf(KEY, 0, 1, 'y', RANGE, 1, 1, 0, 10, RANGE, 1, 1, 20, 99)).toBeUndefined();
  expect(conflictOf(KEY, 0, 1, 'x')).toMatchObject({ access: { key: 'x' } });
  expect(conflictOf(RANGE, 1, 1, 5, 11)).toMatchObject({ index: 10, writeSite: 42 });
});
