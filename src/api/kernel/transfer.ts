// Gives a kernel an entry's data, and commits what the kernel made of it to the program's own objects.
import { compileFunction } from 'node:vm';
import { spanOf, type Kernel, type Numbers } from '../../kernels/kernel.js';
import type { Range } from '../../protocol/work.js';
import { ProgramError } from '../../runtime/workload.js';
import type { KernelEntry } from './entry.js';
import { OrderedState } from './ordered-state.js';

type Replay = (log: Float64Array, state: unknown[], arrays: readonly Numbers[], sinks: readonly unknown[]) => void;

const replays = new WeakMap<Kernel, Replay>();

export class Transfer {
  /** The first iteration that is not committed. */
  next: number;
  private readonly ordered: OrderedState | undefined;

  /** Declines if the data is not all numbers. It has changed nothing then. */
  constructor(
    readonly entry: KernelEntry,
    readonly kernel: Kernel,
    /** What the kernel works on. One that is the program's own typed array needs no copying. */
    readonly arrays: readonly Numbers[],
  ) {
    this.next = entry.range.start;
    this.ordered = kernel.replay ? new OrderedState(entry.signature, entry.survey) : undefined;
    if (kernel.replay && !replays.has(kernel))
      replays.set(kernel, compileFunction(kernel.replay, ['log', 'state', 'arrays', 'sinks']) as Replay);
    for (const use of ['read', 'ordered', 'sliced']) this.copy('copyIn', use, entry.range);
  }

  get committed(): number {
    return this.next - this.entry.range.start;
  }

  /** Undoes what an earlier attempt at these iterations may have written. */
  restore(range: Range): void {
    this.copy('copyIn', 'sliced', range);
  }

  /** The kernel has run the iterations up to `end`. */
  commit(end: number, logs: readonly Float64Array[]): void {
    const { next: start, ordered } = this;
    if (end === start) return;
    this.copy('copyOut', 'sliced', { start, end });
    this.next = end;
    try {
      for (const log of logs) replays.get(this.kernel)!(log, ordered!.state, this.arrays, ordered!.sinks);
    } catch (error) {
      // An array has grown too long, as it would have in the serial loop.
      throw new ProgramError(error);
    }
  }

  finish(): void {
    if (this.committed === 0 || !this.ordered) return;
    this.copy('copyOut', 'ordered', this.entry.range);
    this.ordered.finish();
  }

  private copy(direction: 'copyIn' | 'copyOut', use: string, range: Range): void {
    const { columns, inputs } = this.entry;
    this.kernel.arrays.forEach((placed, at) => {
      const [column, array] = [columns[at]!, this.arrays[at]!];
      if (placed.use === use && array !== column.lists[0])
        column[direction](array, ...spanOf(placed.slice, range, inputs, column.length));
    });
  }
}
