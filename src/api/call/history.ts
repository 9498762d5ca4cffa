// What a call's items have written to its captures. It does not come back to the program, yet later items must see it.
import { applyLog, skipStatements } from '../../tracking/commit/apply.js';
import type { OutcomeReader } from '../../tracking/commit/outcome-reader.js';
import type { Outcome, PastOutcome } from '../../tracking/messages.js';
import { WRITES } from '../../speculation/committer.js';
import { withoutItems } from './detach.js';

/** An endless call keeps no more of its scratch writes than this. */
const MOST_BYTES = 64_000_000;
const BYTES_PER_OUTCOME = 4000;

interface Step {
  readonly outcome: Outcome;
  readonly reader: OutcomeReader;
  /** How many of the nodes that it started from were on every worker. */
  readonly sharedNodes: number;
}

export class History {
  /** The master's copies of the objects that the settled outcomes made, in the order in which workers number them. */
  readonly nodes: unknown[] = [];
  /** Set once outcomes have been dropped. */
  isIncomplete = false;
  /** Set once an outcome has stored an item, which no worker has any longer. */
  isEntangled = false;
  #steps: Step[] = [];
  #settled = 0;
  #bytes = 0;

  /** `holes` is the number of values that follow each ordered statement in a log. */
  constructor(
    private readonly holes: readonly number[],
    private readonly isBounded: boolean,
  ) {}

  /** What the workers start from. */
  get settled(): PastOutcome[] {
    return this.#steps
      .slice(0, this.#settled)
      .map(({ outcome, sharedNodes }) => ({ outcome, sharedNodes, holes: this.holes }));
  }

  add(step: Step): void {
    const { outcome, sharedNodes } = step;
    const detached = outcome.graph.firstId > sharedNodes ? withoutItems(outcome, sharedNodes) : outcome;
    this.isEntangled ||= !detached;
    this.#bytes += BYTES_PER_OUTCOME + sizeOf(outcome);
    this.isIncomplete ||= this.isBounded && this.#bytes > MOST_BYTES;
    if (this.isIncomplete) this.#steps.length = this.#settled;
    else this.#steps.push({ ...step, outcome: detached ?? outcome });
  }

  settle(): void {
    for (const { outcome, reader } of this.#steps.slice(this.#settled)) {
      const { firstId, kinds } = outcome.graph;
      for (let index = 0; index < kinds.length; index++) this.nodes.push(reader.nodeAt(firstId + index));
    }
    this.#settled = this.#steps.length;
  }

  /** Makes the writes in the program itself, where the next item is to run. */
  bringBack(isMissing: (id: number) => boolean): void {
    for (const { outcome, reader, sharedNodes } of this.#steps) {
      applyLog(outcome, {
        ...WRITES,
        nodeAt: (id) => reader.nodeAt(id),
        takesWrites: (id) => id < sharedNodes && isMissing(id),
        replay: skipStatements(this.holes),
      });
    }
  }
}

function sizeOf({ log, graph, bytes }: Outcome): number {
  const texts = [...log.texts, ...graph.tape.texts].map((text) => String(text).length);
  const buffers = [log.words, graph.tape.words, graph.bytes, bytes, ...graph.buffers].map((each) => each.byteLength);
  return [...texts, ...buffers].reduce((sum, size) => sum + size, 0);
}
