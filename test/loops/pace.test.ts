import { expect, test } from 'vitest';
import { Pace } from '../../src/api/loop/pace.js';

const iterations = 1000;

/** Enters a loop as the driver would, until it is hopeless. Returns which entries were timed serially. */
function enter(pace, entries, { serialMs, workerMs, workers }) {
  const timed = [];
  for (let entry = 0; entry < entries && !pace.isHopeless; entry++) {
    if (pace.wantsToTime(serialMs)) {
      timed.push(entry);
      pace.noteEntry(iterations, serialMs, true);
      continue;
    }
    const wallMs = 1 + workerMs / workers;
    pace.noteJob({ iterations, workers, wallMs, workerMs });
    pace.noteEntry(iterations, wallMs, false);
  }
  return timed;
}

test('finds out that busy workers are slower than the serial loop', () => {
  const pace = new Pace();
  const timed = enter(pace, 20, { serialMs: 50, workerMs: 200, workers: 2 });
  expect(timed).toHaveLength(1);
  expect(pace.isHopeless).toBe(true);
});

test('a loop that gains gives up only two entries, and none of its first', () => {
  const pace = new Pace();
  const timed = enter(pace, 1000, { serialMs: 50, workerMs: 55, workers: 2 });
  expect(timed).toHaveLength(2);
  expect(timed[0]).toBeGreaterThan(5);
  expect(pace.isHopeless).toBe(false);
});

test('a loop that keeps many workers busy is never timed', () => {
  expect(enter(new Pace(), 1000, { serialMs: 500, workerMs: 550, workers: 16 })).toEqual([]);
});

test('a hopeless loop gets one more job, and keeps the workers if it wins', () => {
  const pace = new Pace();
  enter(pace, 20, { serialMs: 50, workerMs: 200, workers: 2 });
  pace.forgive();
  enter(pace, 1, { serialMs: 50, workerMs: 200, workers: 2 });
  expect(pace.isHopeless).toBe(true);
  pace.forgive();
  enter(pace, 10, { serialMs: 50, workerMs: 55, workers: 2 });
  expect(pace.isHopeless).toBe(false);
});
