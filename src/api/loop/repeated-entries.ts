// Takes the entries of a counted loop whose kernel has run straight to that kernel. The driver would do the same, but
// it looks up the loop's variables and works through its head anew, which takes as long as a short entry does.
import { counterAt, predict } from '../../compiler/header.js';
import type { ScopeHandle } from '../../compiler/site.js';
import { ProgramError } from '../../runtime/workload.js';
import { peekMember, peekVariable } from '../../speculation/peek.js';
import type { Counter } from '../kernel/index.js';
import type { KernelLoop } from './iterations.js';
import { kernelScopes } from './kernel.js';
import { KernelTurns, type EntryProgress } from './kernel-turns.js';
import { codeOfLoop, type Frame, type LoopCode } from './site-scope.js';
import type { LoopState } from './state.js';

const NO_FRAME: Frame = { values: [], getter: () => undefined };

/** What the loop's head came to, and the values that it was worked out from. */
interface Head {
  readonly count: number;
  readonly loop: KernelLoop;
  readonly reads: readonly { readonly value: unknown; read(): unknown }[];
}

const repeated = new WeakMap<LoopState, RepeatedEntries>();

/** At an entry's first pause. Returns how many iterations the serial loop is to run next; undefined if no kernel has run. */
export function runAgain(entry: EntryProgress, frame: Frame): number | undefined {
  const { state } = entry;
  let entries = repeated.get(state);
  if (!entries?.isFor(frame)) repeated.set(state, (entries = new RepeatedEntries(state, frame)));
  try {
    return entries.run(entry, frame);
  } catch (error) {
    if (error instanceof ProgramError) throw error.thrown;
    // The driver meets the same fault, and falls back.
    return undefined;
  }
}

class RepeatedEntries {
  /** The variables read through this, whichever entry's it is. */
  readonly #frame = { ...NO_FRAME };
  readonly #code: LoopCode;
  readonly #scopes: Pick<KernelLoop, 'scope' | 'scopeOf'>;
  /** A variable that closures assign is reached through a handle, of which each call of its function has its own. */
  readonly #handles: readonly { readonly slot: number; readonly handle: ScopeHandle }[];
  #head: Head | undefined;

  constructor(
    private readonly state: LoopState,
    { getter }: Frame,
  ) {
    this.#code = codeOfLoop(state.descriptor, this.#frame);
    this.#scopes = kernelScopes(this.#code.variables, this.#code.code.scope);
    this.#handles = state.descriptor.variables
      .filter(({ by }) => by === 'handle')
      .map(({ slot }) => ({ slot, handle: getter(slot) as ScopeHandle }));
  }

  isFor({ getter }: Frame): boolean {
    return this.#handles.every(({ slot, handle }) => getter(slot) === handle);
  }

  run(entry: EntryProgress, { values, getter }: Frame): number | undefined {
    const frame = this.#frame;
    frame.values = values;
    frame.getter = getter;
    try {
      this.#code.variables.reread();
      if (!this.#head?.reads.every(({ value, read }) => Object.is(read(), value))) this.#head = this.#predict();
      const head = this.#head;
      return head && KernelTurns.again(entry).run({ forKernel: () => head.loop }, head.count);
    } finally {
      frame.values = NO_FRAME.values;
      frame.getter = NO_FRAME.getter;
    }
  }

  #predict(): Head | undefined {
    const { body, scope } = this.#code.code;
    const reads: Head['reads'][number][] = [];
    const noted = (read: () => unknown): unknown => reads[reads.push({ value: read(), read }) - 1]!.value;
    const variables = new Map<string, unknown>();
    const members = new Map<unknown, Map<unknown, unknown>>();
    const once = (known: Map<unknown, unknown>, key: unknown, read: () => unknown): unknown => {
      if (!known.has(key)) known.set(key, noted(read));
      return known.get(key);
    };
    const prediction = predict(
      body,
      {
        variable: (name) => once(variables, name, () => peekVariable(scope, name)),
        member(owner, key) {
          if (!members.has(owner)) members.set(owner, new Map());
          return once(members.get(owner)!, key, () => peekMember(owner, key));
        },
      },
      0,
    );
    if (!prediction?.count || !body.update || prediction.counters.some((counter) => 'table' in counter))
      return undefined;
    const { count } = prediction;
    const counters = prediction.counters.map((counter, at) => ({ name: body.counters[at]!, ...counter }) as Counter);
    const last = this.#head;
    const isSame = (counter: Counter, at: number): boolean =>
      Object.is(counter.start, last!.loop.counters[at]!.start) && counter.step === last!.loop.counters[at]!.step;
    // The kernel knows an entry like its last by the identity of the counters.
    if (last && counters.every(isSame)) return { count, reads, loop: last.loop };
    const advance = (iterations: number): void => {
      for (const counter of counters) scope.variable(counter.name).write?.(counterAt(counter, iterations));
    };
    return { count, reads, loop: { source: this.state.descriptor.source, counters, ...this.#scopes, advance } };
  }
}
