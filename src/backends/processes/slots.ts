// Keeps a number of worker processes alive. A slot holds one at a time, and gets a new one when that dies.

import { recordError, type ErrorRecord } from '../../protocol/errors.js';
import { CANCEL_GRACE_MS, IGNORED_CANCEL, MAX_FAILED_STARTS, type ReportEvent } from '../backend.js';
import { thisEngine } from '../engine.js';
import { WorkerProcess, type LaunchCommand } from './child.js';

/** Workers that die without ever having had a chunk are replaced ever more slowly. */
const FIRST_DELAY_MS = 25;
const LONGEST_DELAY_MS = 10_000;

interface Slot {
  child?: WorkerProcess;
  joined: boolean;
  failedStarts: number;
  delayMs: number;
}

export class ProcessSlots {
  #size = 0;
  /** By the id of the worker that each holds now. */
  readonly #slots = new Map<number, Slot>();
  #slotsGivenUp = 0;
  #lastId = 0;
  #closed = false;

  constructor(
    private readonly commandFor: (poolSize: number) => LaunchCommand,
    private readonly report: ReportEvent,
  ) {}

  grow(size: number): void {
    for (; this.#size < size; this.#size++) {
      // Not at once, so that the first workers know what to preload.
      queueMicrotask(() => this.#fill({ joined: false, failedStarts: 0, delayMs: 0 }));
    }
  }

  get(id: number): WorkerProcess | undefined {
    return this.#slots.get(id)?.child;
  }

  children(): WorkerProcess[] {
    return [...this.#slots.values()].flatMap(({ child }) => child ?? []);
  }

  /** Kills the worker unless it has answered this chunk when the grace is over. */
  demandAnswer(id: number, chunk: number): void {
    const check = (): void => {
      if (this.get(id)?.holds(chunk)) this.#replace(id, recordError(new Error(IGNORED_CANCEL)));
    };
    setTimeout(check, CANCEL_GRACE_MS).unref();
  }

  close(): void {
    this.#closed = true;
    for (const child of this.children()) child.kill();
    this.#slots.clear();
  }

  #fill(slot: Slot): void {
    if (this.#closed) return;
    const id = ++this.#lastId;
    this.#slots.set(id, slot);
    try {
      slot.child = new WorkerProcess(this.commandFor(this.#size), {
        onReady: () => this.#join(id),
        onMessage: (message, buffers) => this.report({ type: 'message', worker: id, message }, buffers),
        onDeath: (error) => this.#replace(id, error),
      });
    } catch (error) {
      this.#replace(id, recordError(error));
    }
  }

  #join(id: number): void {
    const slot = this.#slots.get(id);
    if (!slot) return;
    slot.joined = true;
    this.report({ type: 'joined', worker: { id, node: 'local', engine: thisEngine() } });
  }

  #replace(id: number, error: ErrorRecord): void {
    const slot = this.#slots.get(id);
    if (!slot) return;
    this.#slots.delete(id);
    slot.child?.kill();
    if (slot.joined) this.report({ type: 'left', worker: id, error });

    const failedStarts = slot.joined ? 0 : slot.failedStarts + 1;
    if (failedStarts >= MAX_FAILED_STARTS) {
      if (++this.#slotsGivenUp === this.#size) this.report({ type: 'broken', error });
      return;
    }
    const delayMs = slot.child?.used ? 0 : Math.min(LONGEST_DELAY_MS, Math.max(FIRST_DELAY_MS, 2 * slot.delayMs));
    setTimeout(() => this.#fill({ joined: false, failedStarts, delayMs }), delayMs);
  }
}
