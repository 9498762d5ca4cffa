// Unrolls short inner loops, and splits the edges off long ones, so that specialising can do more with each part.
//   for (c = 0; c < 2; c++) f(c)    →    c = 0; f(c); c = 1; f(c); c = 2
//   for (x = 0; x < 99; x++) g(x)   →    for (x = 0; x < 3; x++) g(x); for (x = 3; x < 99; x++) g(x)
// What it knows comes from the specialised code, but it changes the program, which is then specialised again.
import { Definitions } from '../analysis/definitions.js';
import { fixedEndsOf, middleOf } from '../analysis/edges.js';
import { assign, constant, MARKED_LOOP, operation, read, type LoopStatement, type Statement } from '../ir.js';
import type { KernelCode, Program } from '../program.js';
import { expressionsIn, loopsIn, rewrite } from '../walk.js';

/** In parts of expressions. Past these, the copies cost the engine's optimiser more than they are likely to save. */
const MAX_UNROLLED = 1200;
const MAX_SPLIT = 3000;
const MAX_PROGRAM = 12_000;
/** A longer loop is better vectorised. */
const MAX_TRIPS = 7;

/** Undefined if there is nothing to change. */
export function reshape(program: Program, specialised: KernelCode): Program | undefined {
  const definitions = new Definitions(specialised.body);
  const known = new Map(loopsIn(specialised.body).map((loop) => [loop.id, loop]));
  let lastId = Math.max(MARKED_LOOP, ...loopsIn(program.body).map(({ id }) => id));
  const copyOf = (body: Statement[]): Statement[] =>
    rewrite(body, (statement) => [statement.kind === 'loop' ? { ...statement, id: ++lastId } : statement]);

  const reshaped = (loop: LoopStatement): Statement[] | undefined => {
    const original = known.get(loop.id);
    const ends = original && fixedEndsOf(original, definitions);
    if (!original || !ends) return undefined;
    const { first, end, stride } = ends;
    const counter = loop.step!.variable;
    const [trips, size] = [(end - first) / stride, expressionsIn(loop.body).length];
    if (trips <= MAX_TRIPS && trips * size <= MAX_UNROLLED && loopsIn(loop.body).length === 0) {
      const passes = Array.from({ length: trips }, (_, pass) => [
        ...loop.body,
        assign(counter, constant(first + (pass + 1) * stride)),
      ]);
      return passes.flat();
    }
    const middle = size <= MAX_SPLIT ? middleOf(original, definitions) : undefined;
    if (!middle) return undefined;
    const part = (from: number, to: number): Statement[] => {
      const test = operation('<', 'bool', read(counter), constant(to));
      return from < to ? [assign(counter, constant(from)), ...copyOf([{ ...loop, test }])] : [];
    };
    return [...part(first, middle.from), ...part(middle.from, middle.to), ...part(middle.to, end)];
  };
  let isChanged = false;
  const body = rewrite(program.body, (statement) => {
    const replacement = statement.kind === 'loop' ? reshaped(statement) : undefined;
    isChanged ||= replacement !== undefined;
    return replacement ?? [statement];
  });
  return isChanged && expressionsIn(body).length <= MAX_PROGRAM ? { ...program, body } : undefined;
}
