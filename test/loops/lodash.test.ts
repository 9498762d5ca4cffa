import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectSerialResult, folderWith } from '../support/programs.js';

test("lodash's map, forEach and times run on workers, and another library's functions of those names do not", async () => {
  const main = `const _ = require(${JSON.stringify(require.resolve('lodash'))});
    const other = { map: (items, fn) => items.toReversed().map((item) => fn(item)) };
    const numbers = _.range(40), table = _.keyBy(numbers, (n) => 'k' + n), seen = [];
    // @parallel
    const roots = _.map(numbers, (n, i) => ({ root: Math.sqrt(n), i }));
    // @parallel
    const labels = _.map(table, (n, key) => key + n);
    // @parallel
    const squares = _.times(40, (n) => n * n);
    // @parallel
    _.forEach(numbers, (n) => { seen.push(n / 3); if (n === 30) return false; });
    // @parallel
    const reversed = other.map(numbers, (n) => n + 1);
    console.log(JSON.stringify([roots, labels, squares, seen, reversed]));`;
  const program = join(folderWith({ 'main.cjs': main }), 'main.cjs');
  const { loops } = await expectSerialResult(program, ['--workers', '2', '--no-compile']);
  expect(loops.map((loop) => loop.workerIterations > 20)).toEqual([true, true, true, true, false]);
});
