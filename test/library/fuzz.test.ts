// Callbacks made of random steps over hidden state, through every kind of call.
//   FUZZ_BATCHES=50 FUZZ_SEED=any-text npx vitest run test/library/fuzz     the long mode
import { expect, test } from 'vitest';
import { Dice } from '../fuzz/dice.js';
import { expectSerialOutput, RANGE } from './support.js';

const WORLD = `
  const [scratch, memo, state, log] = [new Float64Array(4), new Map(), { last: 0, box: null }, []];
  let table, seed = 1;
  const lookUp = (n) => (table ??= range(9).map((k) => ({ k: k * 3 })))[n % 9];
  const draw = () => (seed = (seed * 75) % 65537);
  const remember = (n) => memo.get(n) ?? memo.set(n, { at: memo.size }).get(n);`;

const STEPS = [
  'scratch.fill(n); r += scratch[1]',
  'r += scratch[n % 4]; scratch[(n + 1) % 4] = n',
  'r += new Uint8Array(scratch.buffer)[7]',
  'r += lookUp(n).k',
  'lookUp(n).k++',
  'r += draw()',
  'r += remember(n % 5).at',
  'state.last = n',
  'r += state.last',
  'state.box = { n, before: state.box?.n }',
  'r += state.box?.before ?? 0',
  'r += log.push(n)',
  'if (typeof item === "object") r += item.shared.count++',
  'if (typeof item === "object") item.mark = [r]',
  'if (n > 30) throw new RangeError("at " + r)',
];

function callFrom(dice: Dice) {
  const steps = Array.from({ length: dice.between(1, 3) }, () => {
    const when = dice.pick(['true', 'true', 'n % 7 === 3', `n === ${dice.between(0, 39)}`]);
    return `if (${when}) { ${dice.pick(STEPS)}; }`;
  });
  const options = `{ schedule: '${dice.pick(['auto', 'static', 'gss', 'dynamic,size=2'])}' }`;
  const call = dice.pick([
    `results.push(...await map(items, step, ${options}));`,
    `results.push(await reduce(items, (sum, item) => sum / 3 + step(item), 0, ${options}));`,
    'for await (const result of stream(items, step)) results.push(result, state.last, log.length);',
    'const run = prepare(step); results.push(...(await Promise.allSettled(items.map((item) => run(item)))).map((r) => r.value));',
    'const run = prepare(step); for (const item of items) results.push(await run(item));',
  ]);
  return `{ ${WORLD}
    const [shared, results] = [{ count: 0 }, []];
    const items = range(40).map((n) => ${dice.pick(['n', '({ n, shared })'])});
    const step = (item) => { const n = item.n ?? item; let r = n; ${steps.join(' ')} return r; };
    try { ${call} } catch (error) { results.push(error.message); }
    console.log(JSON.stringify([results, shared, [...scratch], [...memo], state, log, table, seed, items.map((item) => item.mark)]));
  }`;
}

const { FUZZ_BATCHES = '1', FUZZ_SEED = 'quick' } = process.env;
const seeds = Array.from({ length: Number(FUZZ_BATCHES) }, (_, batch) => `${FUZZ_SEED}-${batch}`);

test.each(seeds)('generated calls give the serial result, seed %s', async (seed) => {
  const dice = new Dice(seed);
  const calls = Array.from({ length: 40 }, () => callFrom(dice));
  const warnings = await expectSerialOutput(RANGE + calls.join('\n'));
  expect(warnings).not.toMatch(/internal-error|workers-failed/);
  expect((warnings.match(/ran serially/g) ?? []).length).toBeLessThan(calls.length * 0.6);
});
