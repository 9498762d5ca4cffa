// The back end whose workers are child processes. It survives any way in which a worker can die.

import { getHeapStatistics } from 'node:v8';
import { recordError } from '../../protocol/errors.js';
import { frame } from '../../protocol/frames.js';
import type { MasterReply } from '../../protocol/master-call.js';
import type { BroadcastMessage, ChunkMessage } from '../../protocol/messages.js';
import type { WorkKind } from '../../protocol/work.js';
import type { Backend, BackendOptions, ReportEvent, StartBackend } from '../backend.js';
import { heapLimitMb } from '../capacity.js';
import { inheritFrom } from '../inherit.js';
import type { LaunchCommand } from './child.js';
import { ProcessSlots } from './slots.js';

export const startProcesses: StartBackend = (options, report) => new Processes(options, report);

class Processes implements Backend {
  readonly #slots: ProcessSlots;
  readonly #kinds = new Set<WorkKind>();
  /** Each is encoded once, when a worker first needs it. */
  readonly #broadcasts = new Map<number, { readonly message: BroadcastMessage; framed?: Uint8Array[] }>();

  constructor(
    options: BackendOptions,
    private readonly report: ReportEvent,
  ) {
    const { processFlags, env, stackKb, heapMb } = inheritFrom(
      options.execArgv ?? process.execArgv,
      options.env ?? process.env,
    );
    const commandFor = (poolSize: number): LaunchCommand => {
      const limitMb = heapLimitMb(poolSize, heapMb ?? getHeapStatistics().heap_size_limit / 2 ** 20);
      const limits = [`--max-old-space-size=${limitMb}`, `--stack-size=${stackKb}`];
      const args = [...processFlags, ...limits, require.resolve('../../worker/process.js'), ...this.#kinds];
      return { args, env };
    };
    this.#slots = new ProcessSlots(commandFor, report);
    this.grow(options.workers);
  }

  broadcast(message: BroadcastMessage): void {
    this.#broadcasts.set(message.broadcast, { message });
  }

  release(broadcast: number): void {
    this.#broadcasts.delete(broadcast);
    for (const child of this.#slots.children()) {
      if (child.broadcasts.delete(broadcast)) child.write('orders', frame({ type: 'release', broadcast }));
    }
  }

  run(worker: number, message: ChunkMessage): void {
    const child = this.#slots.get(worker);
    if (!child) return;
    const { chunk, broadcast } = message;
    try {
      child.followFolder();
      if (!child.broadcasts.has(broadcast)) {
        const held = this.#broadcasts.get(broadcast)!;
        child.write('orders', (held.framed ??= frame(held.message)));
        child.broadcasts.add(broadcast);
      }
      child.run(chunk, frame(message));
    } catch (error) {
      this.report({
        type: 'message',
        worker,
        message: { type: 'failed', chunk, during: 'open', error: recordError(error) },
      });
    }
  }

  cancel(worker: number, chunk: number): void {
    const child = this.#slots.get(worker);
    if (!child?.holds(chunk)) return;
    child.cancel(chunk);
    this.#slots.demandAnswer(worker, chunk);
  }

  reply(worker: number, chunk: number, reply: MasterReply): void {
    const child = this.#slots.get(worker);
    if (child?.holds(chunk)) child.reply(reply);
  }

  preload(kind: WorkKind): void {
    this.#kinds.add(kind);
    for (const child of this.#slots.children()) child.write('orders', frame({ type: 'preload', kind }));
  }

  grow(workers: number): void {
    this.#slots.grow(workers);
  }

  close(): void {
    this.#slots.close();
  }
}
