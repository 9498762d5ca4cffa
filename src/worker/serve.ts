// What a worker does with the pool's messages, on any back end.

import { recordError } from '../protocol/errors.js';
import type { OnMaster } from '../protocol/master-call.js';
import type { Answer, BroadcastMessage, ChunkMessage, FromWorker, ToWorker } from '../protocol/messages.js';
import type { WorkerFlags } from './flags.js';
import type { ChunkResult, Range, Runner, WorkKind } from '../protocol/work.js';
import { workerCode } from './code.js';
import { KINDS } from './kinds.js';

export interface PoolLink {
  readonly flags: WorkerFlags;
  /** Throws if the message cannot be cloned. It must not need the event loop. */
  send(message: FromWorker, transfer?: readonly ArrayBuffer[]): void;
  onMasterFor?(chunk: number): OnMaster;
}

// A chunk may replace the clock, or leave it replaced.
const now = performance.now.bind(performance);
const { timeOrigin } = performance;

export function preload(kind: WorkKind): void {
  try {
    KINDS[kind]?.();
  } catch {
    // The first chunk of this kind meets the error again, and has a job to report it to.
  }
}

export class ChunkServer {
  readonly #unopened = new Map<number, BroadcastMessage>();
  readonly #runners = new Map<number, Runner>();
  #lastRunner: Runner | undefined;
  /** Messages wait for an async chunk, so that no runner is closed under it. */
  #turn: Promise<void> = Promise.resolve();

  constructor(private readonly pool: PoolLink) {}

  receive(message: ToWorker): void {
    this.#turn = this.#turn.then(() => this.#handle(message));
  }

  #handle(message: ToWorker): void | Promise<void> {
    switch (message.type) {
      case 'preload':
        return preload(message.kind);
      case 'broadcast':
        return void this.#unopened.set(message.broadcast, message);
      case 'release':
        return this.#release(message.broadcast);
      case 'chunk':
        return this.#run(message);
    }
  }

  #release(broadcast: number): void {
    const runner = this.#runners.get(broadcast);
    this.#runners.delete(broadcast);
    this.#unopened.delete(broadcast);
    if (runner === this.#lastRunner) this.#lastRunner = undefined;
    runner?.close?.();
  }

  async #open(broadcast: number): Promise<Runner> {
    const { kind, payload } = this.#unopened.get(broadcast)!;
    const load = KINDS[kind];
    if (!load) throw new Error(`This worker cannot run work of the kind ${JSON.stringify(kind)}.`);
    const runner = await load()(payload as never);
    this.#runners.set(broadcast, runner);
    this.#unopened.delete(broadcast);
    return runner;
  }

  async #run({ chunk, broadcast, range, input, announce, remote }: ChunkMessage): Promise<void> {
    const { pool } = this;
    const cancelled = (): boolean => pool.flags.isCancelled(chunk);
    let runner = this.#runners.get(broadcast);
    try {
      const receivedAtMs = now();
      if (!cancelled()) runner ??= await this.#open(broadcast);
      if (!runner || cancelled()) return this.#answer({ type: 'declined', chunk });

      if (runner !== this.#lastRunner) this.#lastRunner?.suspend?.();
      this.#lastRunner = runner;
      pool.flags.begin(chunk);
      if (announce) pool.send({ type: 'started', chunk });
      const startedAtMs = now();
      const onMaster = remote ? pool.onMasterFor?.(chunk) : undefined;
      const result = await runner.run(range, input, { cancelled, onMaster });
      const endedAtMs = now();
      if (cancelled()) return this.#answer({ type: 'declined', chunk });

      checkEnd(range, result);
      const { end, final = false, value, transfer } = result;
      const times = {
        openMs: startedAtMs - receivedAtMs,
        workerMs: endedAtMs - startedAtMs,
        endedAtMs: timeOrigin + endedAtMs,
      };
      this.#answer({ type: 'result', chunk, end, final, value, ...times }, transfer);
    } catch (error) {
      this.#answer({ type: 'failed', chunk, during: runner ? 'run' : 'open', error: recordError(error) });
    }
    workerCode.save();
  }

  #answer(answer: Answer, transfer?: readonly ArrayBuffer[]): void {
    if (this.pool.flags.answer(answer.chunk)) this.pool.send(answer, transfer);
  }
}

/** A chunk that made no progress would be handed out for ever. */
function checkEnd(range: Range, { end, final }: ChunkResult): void {
  const least = final ? range.start : Math.min(range.start + 1, range.end);
  if (Number.isInteger(end) && end >= least && end <= range.end) return;
  throw new RangeError(`The chunk [${range.start}, ${range.end}) says that it ended at ${end}.`);
}
