// The iterations of a counted `for` loop.
import { counterAt, movedCounter, predict, type Prediction } from '../../compiler/header.js';
import { textOf } from '../../compiler/syntax.js';
import type { Capture } from '../../heap/capture.js';
import type { Work } from '../../tracking/messages.js';
import { peekMember, peekVariable } from '../../speculation/peek.js';
import { refuse } from '../../runtime/refusal.js';
import type { Variables } from '../../heap/variables.js';
import type { Batch } from '../../speculation/transactions.js';
import type { Iterations, KernelLoop } from './iterations.js';
import { kernelScopes } from './kernel.js';
import { codeOfLoop, type Frame, type LoopCode } from './site-scope.js';
import type { LoopState } from './state.js';

/** The longest table of counter values, for a head that does not just add constants. */
const LONGEST_TABLE = 1 << 16;

const checked = new WeakSet<object>();

export class CountedIterations implements Iterations {
  #head: LoopCode | undefined;

  constructor(
    private readonly state: LoopState,
    private readonly frame: Frame,
  ) {}

  remaining(): number | undefined {
    return this.#predict((this.#head ??= this.#code())).count;
  }

  batch(most: number, variables: Variables): Batch {
    const loop = this.#code(variables);
    const prediction = this.#predict(loop);
    const work = (capture: Capture, body: number): Work => {
      const counters = prediction.counters.map((counter, index) =>
        'table' in counter ? { table: capture.root(counter.table, loop.code.body.counters[index]!) } : counter,
      );
      return { kind: 'counted', body, counters };
    };
    const { body, scope } = loop.code;
    return {
      count: prediction.count ?? most,
      subject: { ...loop, work },
      isAt: (position) =>
        body.counters.every((name, index) =>
          Object.is(peekVariable(scope, name), counterAt(prediction.counters[index]!, position)),
        ),
      skip: ({ end }) => moveCounters(loop, prediction, end),
    };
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
    let done = 0;
    const advance = (count: number): void => moveCounters(loop, prediction, (done += count));
    return { source, counters, ...kernelScopes(loop.variables, loop.code.scope), advance };
  }

  #code(variables?: Variables): LoopCode {
    return codeOfLoop(this.state.descriptor, this.frame, variables);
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

function moveCounters({ code: { body, scope } }: LoopCode, { counters }: Prediction, position: number): void {
  body.counters.forEach((name, index) => scope.variable(name).write?.(counterAt(counters[index]!, position)));
}
