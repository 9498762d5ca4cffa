// Compiles a loop with no running program, on data that is taken to be of the usual kind, to say what would become of it.
import { plan } from '../../kernels/compile.js';
import { Declined, UNSEEN_HELPER } from '../../kernels/declined.js';
import { CALLBACK, methodForm, type Method, type Yields } from '../../kernels/forms.js';
import { lower } from '../../kernels/lower/index.js';
import { parseLoop, type ParsedLoop } from '../../kernels/lower/parse.js';
import type { Environment, Path, Shape } from '../../kernels/program.js';
import { ANY, exactly, integers } from '../../kernels/range.js';
import { signatureOf } from '../../kernels/signature.js';
import { builtinName, isObject, propertyOf } from './plain.js';

/** What every size is taken to be. */
const SIZE = 1000;

export interface KernelExplanation {
  readonly compiles: boolean;
  /** Sentences for the user: what is vectorised, or which construct prevents compiling. */
  readonly notes: readonly string[];
}

export interface LoopText {
  /** `for`, `for-of`, or an array method's name. */
  readonly kind: string;
  readonly source: string;
  readonly callback?: string | undefined;
}

/** What the loop's file shows of the names in it. */
export interface KnownNames {
  functionSource(name: string): string | undefined;
  numberOf(name: string): number | undefined;
}

/** Says from the text alone what the kernel compiler would make of a loop. */
export function explainKernel({ kind, source, callback }: LoopText, names: KnownNames): KernelExplanation {
  try {
    const yields = /^[^{]*\bof\b[^{]*\.(keys|entries)\(\)\s*\)/.exec(source)?.[1] as Yields | undefined;
    const loop = parseLoop(callback ? methodForm(kind as Method) : source, yields);
    const counters = countersOf(loop);
    const program = lower(
      loop,
      counters.map(({ name }) => name),
      new Guesses((name) => (name === CALLBACK ? callback : names.functionSource(name))),
    );
    const { inputs, arrays } = signatureOf(program);
    const facts = {
      iterations: integers(0, SIZE),
      inputs: inputs.map(({ source: input, indexes }) => {
        if ('counter' in input) return exactly(input.from === 'step' ? counters[input.counter]!.step : 0);
        const { path } = program.places[input.place]!;
        const known = input.from === 'value' && path.step === 'variable' ? names.numberOf(path.name) : undefined;
        // Arrays are taken to be of one size, which a larger constant might overrun.
        if (Number.isInteger(known) && Math.abs(known!) < SIZE / 2) return exactly(known!);
        return indexes || input.from === 'length' ? exactly(SIZE) : ANY;
      }),
      arrays: arrays.map(({ indexes }) => ({ capacity: SIZE ** 2, values: indexes ? integers(0, SIZE) : ANY })),
    };
    const condition = 'It is compiled to WebAssembly if its data is numbers, and arrays and fields of numbers.';
    return { compiles: true, notes: [condition, ...plan(program, facts).notes] };
  } catch (error) {
    if (!(error instanceof Declined)) throw error;
    const verdict = error.message.endsWith(UNSEEN_HELPER) ? 'It is compiled only if' : 'It is not compiled, because';
    return { compiles: false, notes: [`${verdict} ${error.message}.`] };
  }
}

/** The variables that the loop's update assigns. The direction of a step makes no difference to a verdict. */
function countersOf({ node: { update } }: ParsedLoop): { name: string; step: number }[] {
  if (!update) return [];
  const updates = update.type === 'SequenceExpression' ? update.expressions : [update];
  return updates.flatMap((part) => {
    const target = part.type === 'UpdateExpression' ? part.argument : part.type === 'AssignmentExpression' && part.left;
    const amount = part.type === 'AssignmentExpression' && part.right.type === 'Literal' ? part.right.value : 1;
    return target && target.type === 'Identifier' ? [{ name: target.name, step: Number(amount) }] : [];
  });
}

class Guesses implements Environment {
  /** By the places' numbers: the global that a place is, if it is one. */
  private readonly globals: unknown[] = [];

  constructor(private readonly helperSource: (name: string) => string | undefined) {}

  shapeOf(path: Path): Shape {
    const source = path.step === 'variable' ? this.helperSource(path.name) : undefined;
    const isBuiltIn = path.step === 'variable' && !source && /^([A-Z][a-z]|is(NaN|Finite)$)/.test(path.name);
    const home = path.step === 'field' ? this.globals[path.parent] : isBuiltIn && globalThis;
    const value = isObject(home) && 'name' in path ? propertyOf(home, path.name)?.value : undefined;
    this.globals.push(value);
    if (source) return { kind: 'function', source };
    if (!isObject(value)) return { kind: 'unknown' };
    const name = builtinName(value);
    return name ? { kind: 'builtin', name } : { kind: 'object' };
  }
}
