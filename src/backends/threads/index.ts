// The half of the `threads` back end that runs on the main thread. Chunks and results go straight between it and each
// worker; the supervisor only starts, watches and kills. A worker joins the moment it is asked for: its messages wait
// in its port until its thread is up, so the main thread can hand out a chunk and get on with its own work.

import { isMainThread, MessageChannel, type MessagePort } from 'node:worker_threads';
import { recordError, type ErrorRecord } from '../../protocol/errors.js';
import type { BroadcastMessage, ChunkMessage, FromWorker, ToWorker } from '../../protocol/messages.js';
import { WorkerFlags } from '../../worker/flags.js';
import type { WorkKind } from '../../protocol/work.js';
import { MAX_FAILED_STARTS, type Backend, type BackendEvent, type ReportEvent } from '../backend.js';
import { thisEngine } from '../engine.js';
import type { Supervisor } from '../supervisor/handle.js';
import { exitPastStuckThreads } from './exit.js';

/** How long an exit waits for busy workers to stop. One that is only slow must have time to, as an exit under it can crash. */
const STOP_AT_EXIT_MS = 2000;

interface WorkerThread {
  readonly port: MessagePort;
  readonly flags: WorkerFlags;
  /** The broadcasts that it has been given. */
  readonly broadcasts: Set<number>;
  /** How many of the workers that it replaces died, one after another, before they had started. */
  readonly failedStarts: number;
  lastChunk: number;
}

export class Threads implements Backend {
  readonly #threads = new Map<number, WorkerThread>();
  /** Of the workers that have left, those that may still be running. */
  #stopping: WorkerFlags[] = [];
  readonly #broadcasts = new Map<number, BroadcastMessage>();
  readonly #kinds = new Set<WorkKind>();
  #size = 0;
  #lastId = 0;
  #broken = false;

  constructor(
    private readonly supervisor: Supervisor,
    private readonly report: ReportEvent,
  ) {
    supervisor.onEvent((event) => this.#receive(event));
    if (isMainThread) exitPastStuckThreads(() => this.#stopBusyThreads());
    this.grow(supervisor.options.workers);
  }

  broadcast(message: BroadcastMessage): void {
    this.#broadcasts.set(message.broadcast, message);
  }

  release(broadcast: number): void {
    this.#broadcasts.delete(broadcast);
    for (const thread of this.#threads.values()) {
      if (thread.broadcasts.delete(broadcast)) post(thread, { type: 'release', broadcast });
    }
  }

  /** Throws if the broadcast or the input cannot be cloned. */
  run(worker: number, message: ChunkMessage, transfer?: readonly ArrayBuffer[]): void {
    const thread = this.#threads.get(worker);
    if (!thread) return;
    if (!thread.broadcasts.has(message.broadcast)) post(thread, this.#broadcasts.get(message.broadcast)!);
    thread.broadcasts.add(message.broadcast);
    thread.lastChunk = message.chunk;
    thread.flags.hand(message.chunk);
    post(thread, message, transfer);
  }

  cancel(worker: number, chunk: number): void {
    const thread = this.#threads.get(worker);
    if (!thread?.flags.holds(chunk)) return;
    thread.flags.cancel(chunk);
    this.supervisor.call('cancel', [worker, chunk]);
  }

  preload(kind: WorkKind): void {
    this.#kinds.add(kind);
    for (const thread of this.#threads.values()) post(thread, { type: 'preload', kind });
  }

  grow(workers: number): void {
    const missing = workers - this.#size;
    this.#size = Math.max(workers, this.#size);
    for (let added = 0; added < missing; added++) this.#add(0);
  }

  startedWorkers(): number {
    let started = 0;
    for (const { flags } of this.#threads.values()) if (flags.hasStarted) started++;
    return started;
  }

  close(): void {
    this.supervisor.call('close', []);
  }

  #add(failedStarts: number): void {
    if (this.#broken) return;
    const id = ++this.#lastId;
    const { port1: port, port2: workerEnd } = new MessageChannel();
    const thread: WorkerThread = { port, flags: new WorkerFlags(), broadcasts: new Set(), failedStarts, lastChunk: 0 };
    this.#threads.set(id, thread);
    const request = { id, port: workerEnd, flags: thread.flags.memory, poolSize: this.#size };
    this.supervisor.call('startThread', [request], [workerEnd]);
    for (const kind of this.#kinds) post(thread, { type: 'preload', kind });

    const pass = (message: FromWorker): void => this.report({ type: 'message', worker: id, message });
    this.supervisor.listen(port, {
      onMessage: pass,
      // Of a worker's messages, only an answer can be too deep or too large to read.
      onUnreadable: (error) =>
        pass({ type: 'failed', chunk: thread.lastChunk, during: 'run', error: recordError(error) }),
    });
    this.report({ type: 'joined', worker: { id, node: 'local', engine: thisEngine() } });
  }

  #receive(event: BackendEvent): void {
    if (event.type === 'left') return this.#replace(event.worker, event.error);
    if (event.type === 'broken') this.#broken = true;
    this.report(event);
  }

  #replace(worker: number, error: ErrorRecord): void {
    const { port, flags, failedStarts } = this.#threads.get(worker)!;
    this.supervisor.readToEnd(port);
    this.#threads.delete(worker);
    this.#stopping = [...this.#stopping, flags].filter((each) => each.isBusy);
    this.report({ type: 'left', worker, error, drained: !flags.hasStarted });

    if (flags.hasStarted) this.#add(0);
    else if (failedStarts + 1 < MAX_FAILED_STARTS) this.#add(failedStarts + 1);
    else if (this.#threads.size === 0) this.#receive({ type: 'broken', error });
  }

  /** Whether they all stopped. */
  #stopBusyThreads(): boolean {
    const all = [...this.#stopping, ...Array.from(this.#threads.values(), ({ flags }) => flags)];
    const busy = all.filter((flags) => flags.isBusy);
    if (busy.length > 0) this.close();
    return busy.every((flags) => flags.waitForEnd(STOP_AT_EXIT_MS));
  }
}

function post({ port }: WorkerThread, message: ToWorker, transfer?: readonly ArrayBuffer[]): void {
  port.postMessage(message, transfer);
}
