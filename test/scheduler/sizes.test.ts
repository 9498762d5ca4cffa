import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatSchedule, parseSchedule, ScheduleError } from '../../src/settings/schedule.js';
import { boundsFor } from '../../src/runtime/scheduler/sizes.js';
import { Rig } from './support.js';

function sizesOf(schedule: string, iterations: number, workers: number) {
  const bounds = boundsFor(parseSchedule(schedule), { start: 0, end: iterations }, workers);
  return bounds.map((end, index) => end - (bounds[index - 1] ?? 0));
}

describe.each([
  ['static', '250 250 250 250'],
  ['gss', '250 188 141 106 79 59 45 33 25 19 14 11 8 6 4 3 3 2 1 1 1 1'],
  ['gss,min=10', '250 188 141 106 79 59 45 33 25 19 14 11 10 10 10'],
  ['factoring', [125, 63, 31, 16, 8, 4, 2, 1].flatMap((size) => [size, size, size, size]).join(' ')],
  ['tss', '125 117 109 101 93 85 77 69 61 53 45 37 28'],
  ['qss,delta=3', '125 116 106 97 88 80 72 64 57 50 44 38 32 27 4'],
  ['dynamic,size=300', '300 300 300 100'],
])('%s over 1000 iterations and 4 workers', (schedule, sequence) => {
  test('has the published sizes', () => {
    expect(sizesOf(schedule, 1000, 4).join(' ')).toBe(sequence);
  });

  test('is handed out in those sizes, each chunk only when a worker is free', () => {
    const rig = new Rig(['a', 'a', 'a', 'a']).start({ schedule, iterations: 1000 });
    expect(rig.attempts('run')).toHaveLength(4);
    while (rig.rangeOn(3)) rig.finish(3);
    const attempts = rig.attempts('run');
    expect(attempts.map(({ range }) => range.end - range.start).join(' ')).toBe(sequence);
    expect(attempts.slice(4).filter(({ worker }) => worker.id !== 3)).toEqual([]);
  });
});

test('every schedule covers any range, with no chunk but the last below the minimum', () => {
  const names = fc.constantFrom('auto', 'static', 'gss', 'factoring', 'tss', 'qss', 'dynamic');
  const deltas = fc.integer({ min: 1, max: 2000 }).map((hundredths) => `qss,delta=${hundredths / 100}`);
  const counts = [fc.nat(5000), fc.integer({ min: 1, max: 300 }), fc.integer({ min: 1, max: 40 })] as const;
  fc.assert(
    fc.property(fc.oneof(names, deltas), ...counts, (name, iterations, workers, min) => {
      const sizes = sizesOf(`${name},min=${min}`, iterations, workers);
      expect(sizes.reduce((sum, size) => sum + size, 0)).toBe(iterations);
      expect(sizes.slice(0, -1).filter((size) => !Number.isInteger(size) || size < min)).toEqual([]);
    }),
    { numRuns: 1000 },
  );
});

test('qss without a delta never rises, and gives about three chunks a worker', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1000, max: 1e9 }), fc.integer({ min: 2, max: 32 }), (iterations, workers) => {
      const sizes = sizesOf('qss', iterations, workers);
      expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
      expect(sizes.length).toBeGreaterThanOrEqual(2 * workers);
      expect(sizes.length).toBeLessThanOrEqual(3 * workers + 1);
    }),
  );
});

test('a schedule is read whatever its case and spacing', () => {
  expect(formatSchedule(parseSchedule(' QSS , delta = 2.5,min=4'))).toBe('qss,delta=2.5,min=4');
});

test.each([
  ['guided', 'the schedules are auto, static'],
  ['constructor', 'the schedules are'],
  ['', 'the schedules are'],
  ['gss,size=4', 'gss takes min=<n>, not "size=4"'],
  ['gss,', 'gss takes min=<n>'],
  ['gss,min=0', 'min must be a whole number above 0'],
  ['dynamic,size=1.5', 'size must be a whole number'],
  ['dynamic,size=1,size=2', 'size is given twice'],
  ['qss,delta=-1', 'delta must be a number above 0'],
])('%j is refused', (text, problem) => {
  expect(() => parseSchedule(text)).toThrow(ScheduleError);
  expect(() => parseSchedule(text)).toThrow(problem);
});
