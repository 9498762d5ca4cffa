// Takes a chunk from one iteration to the next.
import type { Range } from '../../protocol/work.js';
import { RandomStream } from '../random.js';
import type { PromiseWatch } from './promises.js';
import type { Transaction } from './transaction.js';

export class Cursor {
  /** The iteration that is running; once the chunk has ended, the first that it did not run. */
  at: number;
  hasEnded = false;
  random: RandomStream | undefined;

  constructor(
    readonly range: Range,
    readonly transaction: Transaction,
    private readonly promises: PromiseWatch | undefined,
    private readonly seeding: { readonly seed: number; readonly offset: number } | undefined,
  ) {
    this.at = range.start - 1;
  }

  next(): boolean {
    const { transaction, range, seeding } = this;
    if (transaction.stop || transaction.needs) transaction.abandon();
    if (this.at >= range.start) this.promises?.check();
    const at = ++this.at;
    this.hasEnded = at === range.end || (at > range.start && transaction.hasHadEnough);
    if (seeding) this.random = new RandomStream(seeding.seed, seeding.offset + at);
    return !this.hasEnded;
  }
}
