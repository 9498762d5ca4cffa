// The iterations of a counted `for` loop.
import { counterAt, movedCounter, predict, type Prediction } from '../../compiler/header.js';
import { textOf } from '../../compiler/syntax.js';
import type { Capture } from '../../heap/capture.js';
import type { Work } from '../../tracking/messages.js';
import { peekMember, peekVariable } from '../../speculation/peek.js';
import { refuse } from '../../runtime/refusal.js';
import type { Batch, Iterations, KernelLoop } from './iterations.js';
import { kernelScopes } from './kernel.js';
import { codeOfLoop, type Frame, type LoopCode } from './site-scope.js';
import type { LoopState } from './state.js';

/** The longest table of counter values, for a head that does not just add constants. */
const LONGEST_TABLE = 1 << 16;

const checked = new WeakSet<object>();

export class CountedIterations implements Iterations {
  constructor(
    private readonly state: LoopState,
    private readonly frame: Frame,
  ) {}

  remaining(): number | undefined {
    return this.#predict(this.#code()).count;
  }

  batch(most: number): Batch {
    const loop = this.#code();
    const prediction = this.#predict(loop);
    const work = (capture: Capture, body: number): Work => {
      const counters = prediction.counters.map((counter, index) =>
        'table' in counter ? { table: capture.root(counter.table, loop.code.body.counters[index]!) } : counter,
      );
      return { kind: 'counted', body, counters };
    };
    return { count: prediction.count ?? most, subject: { ...loop, work }, advance: advancer(loop, prediction) };
  }

  forKernel(): KernelLoop | undefined {
    const loop = this.#code();
    const prediction = this.#predict(loop);
    const names = loop.code.body.counters;
    const counters = prediction.counters.flatMap((counter, index) =>
      'table' in counter ? [] : [{ name: names[index]!, ...counter }],
    );
    if (counters.length < names.length || !loop.code.body.update) return undefined;
    const { source } = this.state.descriptor;
    return { source, counters, ...kernelScopes(loop.variables, loop.code.scope), advance: advancer(loop, prediction) };
  }

  #code(): LoopCode {
    return codeOfLoop(this.state.descriptor, this.frame);
  }

  #predict({ code: { body, scope } }: LoopCode): Prediction {
    const moved = checked.has(body) ? undefined : movedCounter(body);
    if (moved)
      refuse(
        'changed-counter',
        `The body assigns the loop's counter, ${textOf(body.unit.tree, moved)}.`,
        textOf(body.unit.tree, moved),
      );
    checked.add(body);
    const prediction = predict(
      body,
      { variable: (name) => peekVariable(scope, name), member: peekMember },
      LONGEST_TABLE,
    );
    return (
      prediction ??
      refuse(
        'changed-counter',
        "The values of the loop's counter cannot be worked out from its head.",
        body.counters[0],
      )
    );
  }
}

function advancer({ code: { body, scope } }: LoopCode, { counters }: Prediction): Batch['advance'] {
  let done = 0;
  return (count) => {
    done += count;
    body.counters.forEach((name, index) => scope.variable(name).write?.(counterAt(counters[index]!, done)));
  };
}
