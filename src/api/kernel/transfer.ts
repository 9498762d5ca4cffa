// Moves an entry's data into a kernel's memory, and commits what the kernel made of it to the program's own objects.
import { spanOf } from '../../kernels/kernel.js';
import type { Progress } from '../../kernels/run/instance.js';
import { arraysIn, inputsIn, type Numbers } from '../../kernels/run/memory.js';
import type { Range } from '../../protocol/work.js';
import type { Entry } from './entry.js';
import type { KernelMemory } from './memory.js';

export class Transfer {
  readonly arrays: readonly Numbers[];
  /** The first iteration that is not committed. */
  next: number;
  /** The program's variables that ordered statements assign. They get their values when the kernel has finished. */
  private readonly state: unknown[];
  private readonly sinks: readonly unknown[];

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
    this.state = signature.assigned.map((place, at) =>
      signature.picks[at] === undefined ? survey.found[place]!.values[0] : undefined,
    );
    this.sinks = signature.sinks.map((place) => survey.found[place]!.values);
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
    for (const log of logs) this.session.replay!(log, this.state, this.arrays, this.sinks);
    this.next = end;
  }

  finish(): void {
    const { signature, survey, range } = this.entry;
    if (this.next === range.start) return;
    this.copy('copyOut', 'ordered', range);
    signature.assigned.forEach((place, at) => {
      const { path, binding, owners } = survey.found[place]!;
      const [picks, last] = [signature.picks[at], this.state[at]];
      if (picks !== undefined && last === undefined) return;
      const value = picks === undefined ? last : survey.found[picks]!.values[last as number];
      if (path.step === 'field') (owners![0] as Record<string, unknown>)[path.name] = value;
      else binding!.set!(value);
    });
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
