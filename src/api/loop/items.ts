// The iterations of a `for…of` or `for…in` loop.
import { INDEX, ITEMS } from '../../kernels/forms.js';
import type { Capture } from '../../heap/capture.js';
import type { Work } from '../../tracking/messages.js';
import type { Variables } from '../../heap/variables.js';
import type { Batch } from '../../speculation/transactions.js';
import type { Iterations, KernelLoop } from './iterations.js';
import { kernelScopes } from './kernel.js';
import { codeOfLoop, type Frame } from './site-scope.js';
import { ListSource } from './sources/list.js';
import type { Source } from './sources/source.js';
import type { LoopState } from './state.js';

export class ItemIterations implements Iterations {
  constructor(
    private readonly state: LoopState,
    private readonly frame: Frame,
    private readonly source: Source,
  ) {}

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
    const { list, offset, count, keysOf, yields, claims = [] } = source.ahead(most, loop.variables);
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
      confirm: (more) => source.confirm?.(more),
      isAt: (position) => source.isAt?.(offset + position) ?? true,
      skip: ({ start, end }) => source.skip(end - start),
    };
  }
}
