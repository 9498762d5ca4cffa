// The iterations of a `for…of`, `for await` or `for…in` loop.
import { INDEX, ITEMS } from '../../kernels/forms.js';
import type { Capture } from '../../heap/capture.js';
import type { Outcome, Work } from '../../tracking/messages.js';
import type { Variables } from '../../heap/variables.js';
import { refuse } from '../../runtime/refusal.js';
import { Committer } from '../../speculation/committer.js';
import type { Speculation } from '../../speculation/speculation.js';
import type { Batch } from '../../speculation/transactions.js';
import type { Iterations, KernelLoop } from './iterations.js';
import { kernelScopes } from './kernel.js';
import { codeOfLoop, type Frame } from './site-scope.js';
import { ListSource } from './sources/list.js';
import type { Ahead, Source } from './sources/source.js';
import type { LoopState } from './state.js';

const WRITES_FILES = 'reads files, and the body may write them';

/** A chunk's items are all drawn before it is committed, so the iterator and the body must keep out of each other's way. */
class DrawnAheadCommitter extends Committer {
  /** Throws a Refusal. */
  constructor(
    speculation: Speculation,
    private readonly ahead: Ahead,
    private readonly iterable: string,
  ) {
    super(speculation);
    const { use, capture } = speculation;
    const { readsFiles, changed = [] } = ahead;
    if (readsFiles && use.writesFiles) this.#refuse(WRITES_FILES);
    const isUsed = (node: object): boolean =>
      !use.isPlain || capture.find(node) !== undefined || use.claims.some((claim) => claim.node === node);
    if (changed.some(isUsed)) this.#refuse('may change what it is given, and the body may use that');
  }

  override conflictOf(outcome: Outcome): ReturnType<Committer['conflictOf']> {
    return this.ahead.readsFiles && outcome.room ? this.#refuse(WRITES_FILES) : super.conflictOf(outcome);
  }

  #refuse(what: string): never {
    return refuse('unsafe-iterator', `${this.iterable} ${what}.`, this.iterable);
  }
}

export class ItemIterations implements Iterations {
  constructor(
    private readonly state: LoopState,
    private readonly frame: Frame,
    private readonly source: Source<unknown>,
  ) {}

  get waitsForItems(): boolean {
    return !!this.source.awaitItems;
  }

  remaining(): number | undefined {
    return this.source.remaining();
  }

  forKernel(): KernelLoop | undefined {
    const { source, state } = this;
    if (!(source instanceof ListSource)) return undefined;
    const { list, offset, yields } = source.ahead();
    if (yields === 'property') return undefined;
    const { variables, code } = codeOfLoop(state.descriptor, this.frame);
    return {
      source: state.descriptor.source,
      yields,
      counters: [{ name: INDEX, start: offset, step: 1 }],
      ...kernelScopes(variables, code.scope, { [INDEX]: offset, [ITEMS]: list }),
      advance: (count) => source.skip(count),
    };
  }

  batch(most: number, variables: Variables): Batch {
    const { source, state } = this;
    const loop = codeOfLoop(state.descriptor, this.frame, variables);
    const ahead = source.ahead(most, loop.variables);
    const { list, offset, count, keysOf, yields, claims = [] } = ahead;
    const name = state.descriptor.iterable ?? 'the object';
    const work = (capture: Capture, body: number): Work => ({
      kind: 'items',
      body,
      keysOf: keysOf && capture.root(keysOf, name),
      items: capture.root(list, name),
      offset,
      yields,
    });
    return {
      count,
      subject: { ...loop, work, claims },
      awaitItems: (more) => source.awaitItems?.(more),
      committerFor: (speculation) => new DrawnAheadCommitter(speculation, ahead, name),
      confirm: (more) => source.confirm?.(more),
      isAt: (position) => source.isAt?.(offset + position) ?? true,
      skip: ({ start, end }) => source.skip(end - start),
    };
  }
}
