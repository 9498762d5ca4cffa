import { expect, test } from 'vitest';
import { CostModel, type RoundTimes } from '../../src/runtime/cost-model.js';

function modelAt(msPerIteration: number, iterations = Math.ceil(400 / msPerIteration)) {
  const model = new CostModel(false);
  model.noteOwnIterations(iterations, iterations * msPerIteration);
  return model;
}

function round(times: Partial<RoundTimes>): RoundTimes {
  return {
    fixedMs: 0,
    commitMs: 0,
    waitMs: 0,
    ownMs: 0,
    own: 0,
    committed: 0,
    workerMs: 0,
    heldBytes: 0,
    isFresh: false,
    ...times,
  };
}

test('only a loop that is long enough, on more than one thread, gets a round', () => {
  expect(modelAt(1).wantsRound(5000, 2, true)).toBe(true);
  expect(modelAt(1).wantsRound(50, 2, true)).toBe(false);
  expect(modelAt(1).wantsRound(5000, 1, true)).toBe(false);
  expect(modelAt(1e-6).wantsRound(1e10, 2, true)).toBe(false);
  expect(new CostModel(true).wantsRound(2, 1, false)).toBe(true);
});

test('a few iterations are shared before any has been timed, unless an earlier run found them short', () => {
  const model = new CostModel(false);
  expect([model.wantsRound(4, 2, true), model.wantsRound(400, 2, true)]).toEqual([true, false]);
  model.earlierRun = { totalMs: 3, hasGained: false };
  expect(model.wantsRound(4, 2, true)).toBe(false);
});

test('a capture gets a few percent of the expected time, and is tried again only when that has grown', () => {
  const model = modelAt(1);
  const budgetMs = model.budgetMs(100_000, true);
  expect(budgetMs).toBeGreaterThan(2000);
  expect(budgetMs).toBeLessThan(5000);
  model.noteVainCapture(budgetMs, budgetMs);
  expect(model.wantsRound(100_000, 2, true)).toBe(false);
  model.noteOwnIterations(5000, 5000);
  expect(model.wantsRound(1_000_000, 2, true)).toBe(true);
});

test('one pause of the garbage collector does not raise the budget', () => {
  const model = modelAt(1);
  const budgetMs = model.budgetMs(5000, true);
  model.noteOwnIterations(1, 200);
  expect(model.budgetMs(5000, true)).toBeLessThan(1.05 * budgetMs);
});

/** Enters a loop of 5 ms many times. Returns the total time, and how many entries had a round. */
function simulate(entries: number, times: Partial<RoundTimes>) {
  const model = modelAt(0.05, 10);
  let [totalMs, rounds] = [0, 0];
  for (let entry = 0; entry < entries; entry++) {
    const shared = model.wantsRound(100, 2, true) ? round(times) : undefined;
    const own = 100 - (shared?.committed ?? 0);
    model.noteOwnIterations(own, own * 0.05);
    if (shared) model.noteRound({ ...shared, own, ownMs: own * 0.05 }, 2, true);
    model.noteEntryEnd();
    totalMs += own * 0.05 + (shared ? shared.fixedMs + shared.commitMs : 0);
    rounds += Number(!!shared);
  }
  return { totalMs, rounds };
}

test('a loop that is entered thousands of times gains, or costs next to nothing', () => {
  expect(simulate(4000, { fixedMs: 0.3, committed: 45, workerMs: 2.6 }).totalMs).toBeLessThan(0.65 * 20_000);
  for (const losing of [{ fixedMs: 1 }, { fixedMs: 30 }, { commitMs: 4, committed: 45, workerMs: 2.6 }]) {
    const { totalMs, rounds } = simulate(4000, losing);
    expect(totalMs).toBeLessThan(1.02 * 20_000);
    expect(rounds).toBeGreaterThan(2);
  }
});

test("a worker's share follows its measured speed, and none is given that the main thread would finish sooner", () => {
  const [fast, slow] = [modelAt(0.01), modelAt(0.01)];
  for (let chunk = 0; chunk < 20; chunk++) {
    fast.noteChunk(1000, 10);
    slow.noteChunk(250, 10);
  }
  expect(fast.chunk(500, 1)!.size).toBeCloseTo(250, -1.5);
  expect(slow.chunk(500, 1)!.size).toBeCloseTo(100, -1.5);
  expect(slow.chunk(3, 1)).toBeUndefined();
});

test("windows stay short near a first entry's end, where slow iterations could hide", () => {
  const model = modelAt(0.001);
  expect(model.window(1000, 1_000_000)).toBe(1000);
  expect(model.window(1000, 320)).toBe(5);
});

test('the main thread turns to committing alone only where many workers would make that faster', () => {
  const times = round({ ownMs: 100, own: 100, committed: 3100, workerMs: 3100, commitMs: 80 });
  const [few, many] = [modelAt(1), modelAt(1)];
  few.noteRound({ ...times, committed: 100, workerMs: 100, commitMs: 3 }, 2, true);
  many.noteRound(times, 32, true);
  expect([few.prefersToCommitOnly, many.prefersToCommitOnly]).toEqual([false, true]);
});

test('a loss is worth remembering only where it is a noticeable part of the loop', () => {
  const hasLostMuch = (serialMs, lostMs) => {
    const model = new CostModel(false);
    model.noteOwnIterations(100, serialMs);
    model.noteVainCapture(lostMs);
    return model.hasLostMuch;
  };
  expect([hasLostMuch(3000, 300), hasLostMuch(300, 30), hasLostMuch(100_000, 300)]).toEqual([true, false, false]);
});
