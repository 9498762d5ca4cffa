// When a kernel is compiled, when it is given up, and how native threads share its work.
import { expect, test } from 'vitest';
import { KernelCosts, type LoopTimes } from '../../src/runtime/kernel-costs.js';

const UNTIMED: LoopTimes = { pastMs: 0, restMs: undefined, earlierRunMs: undefined, hasFewIterations: false };
const newCosts = (): KernelCosts => KernelCosts.of({}, false);

test.each<[string, Partial<LoopTimes>, string]>([
  ['a short loop', { pastMs: 60, restMs: 60 }, 'load'],
  ['a loop whose first, slow iterations make it seem long', { pastMs: 5, restMs: 5000 }, 'load'],
  ['a long rest', { pastMs: 60, restMs: 5000 }, 'compile'],
  ['many short entries', { pastMs: 1000, restMs: 1 }, 'compile'],
  ['a few untimed iterations', { hasFewIterations: true }, 'lower'],
  ['the same, once they have proved long', { hasFewIterations: true, earlierRunMs: 5000 }, 'compile'],
])('the effort for %s', (_, times, effort) => {
  expect(newCosts().effortFor({ ...UNTIMED, ...times })).toBe(effort);
});

test('a kernel that keeps losing is given up, but not one that has gained more', () => {
  const [losing, gaining] = [newCosts(), newCosts()];
  gaining.noteRun(10, 400, 20);
  for (let entry = 0; entry < 5; entry++) for (const costs of [losing, gaining]) costs.noteRun(30, 10, 5);
  expect([losing.isHopeless, gaining.isHopeless]).toEqual([true, false]);
});

test('native threads leave a tiny range to one of them, and come back from a long one', () => {
  const costs = newCosts();
  costs.msPerIteration.native = 0.001;
  const kernel = { estimate: { scalar: 1, compiled: 1 }, grain: 4 };
  expect(costs.nativeTerms(10, 8, kernel)).toMatchObject({ count: 10, threads: 1 });
  expect(costs.nativeTerms(1000, 8, kernel)).toMatchObject({ count: 1000, threads: 8 });
  expect(costs.nativeTerms(1e9, 8, kernel).count).toBeLessThan(1e7);
});
