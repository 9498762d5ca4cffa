// Moves an entry's data into a kernel's memory, and commits what the kernel made of it to the program's own objects.
import { spanOf } from '../../kernels/kernel.js';
import type { Progress } from '../../kernels/run/instance.js';
import { arraysIn, inputsIn, type Numbers } from '../../kernels/run/memory.js';
import type { Range } from '../../protocol/work.js';
import type { Entry } from './entry.js';
import type { KernelMemory } from './memory.js';
import { OrderedState } from './ordered-state.js';

export class Transfer {
  readonly arrays: readonly Numbers[];
  /** The first iteration that is not committed. */
  next: number;
  private readonly ordered: OrderedState;

  /** Declines if the data is not all numbers. It has changed nothing then. */
  constructor(
    readonly entry: Entry,
    readonly session: KernelMemory,
  ) {
    const { signature, survey, columns, inputs, range } = entry;
    this.arrays = arraysIn(
      session.kernel,
      session.memory,
      columns.map(({ length }) => length),
    );
    this.next = range.start;
    this.ordered = new OrderedState(signature, survey);
    inputsIn(session.memory, inputs.length).set(inputs);
    for (const use of ['read', 'ordered', 'sliced']) this.copy('copyIn', use, range);
  }

  /** Undoes what an earlier attempt at these iterations may have written. */
  restore(range: Range): void {
    this.copy('copyIn', 'sliced', range);
  }

  /** The iterations up to `end` have run in the memory. */
  commit(end: number, logs: Progress['logs']): void {
    const { next: start } = this;
    if (end === start) return;
    this.copy('copyOut', 'sliced', { start, end });
    for (const log of logs) this.session.replay!(log, this.ordered.state, this.arrays, this.ordered.sinks);
    this.next = end;
  }

  finish(): void {
    const { range } = this.entry;
    if (this.next === range.start) return;
    this.copy('copyOut', 'ordered', range);
    this.ordered.finish();
  }

  private copy(direction: 'copyIn' | 'copyOut', use: string, range: Range): void {
    const { columns, inputs } = this.entry;
    this.session.kernel.arrays.forEach((placed, at) => {
      const column = columns[at]!;
      if (placed.use === use)
        column[direction](this.arrays[at]!, ...spanOf(placed.slice, range, inputs, column.length));
    });
  }
}
