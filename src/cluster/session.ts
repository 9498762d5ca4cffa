// An agent's work for one master, from its greeting until the link ends.

import type { NatsConnection } from '@nats-io/transport-node';
import { Link } from '../backends/nats/link.js';
import type { PieceStream } from '../backends/nats/piece-stream.js';
import { ToAgent, type Hello, type Manifest, type PieceRequest, type ToMaster } from '../backends/nats/wire.js';
import { decode } from '../protocol/codec.js';
import type { BroadcastMessage } from '../protocol/messages.js';
import type { WorkKind } from '../protocol/work.js';
import { admitKind, placeTask, type AgentConfig } from './config.js';
import type { PieceCache } from './piece-cache.js';
import { WorkerSlot } from './worker-slot.js';
import type { Turns } from './turns.js';
import type { AgentWorkers } from './worker-processes.js';

/** What all of one agent's sessions share. */
export interface AgentResources {
  readonly connection: NatsConnection;
  readonly cores: number;
  readonly config: AgentConfig;
  readonly cache: PieceCache;
  readonly stream: PieceStream;
  readonly turns: Turns;
  readonly processes: AgentWorkers;
}

/** A master that has had no job for this long, such as a quiet server, holds no processes. */
const IDLE_MS = 60_000;

export class MasterSession {
  readonly slots: readonly WorkerSlot[];
  private readonly link: Link<ToAgent, ToMaster>;
  private readonly broadcasts = new Map<number, Promise<BroadcastMessage>>();
  private readonly idle = setTimeout(() => this.broadcasts.size === 0 && this.stopWorkers(), IDLE_MS);
  private usedStream = false;
  chunks = 0;
  fetchedBytes = 0;

  constructor(
    private readonly resources: AgentResources,
    private readonly hello: Hello,
    onEnd: (reason: string) => void,
  ) {
    this.link = new Link({
      connection: resources.connection,
      id: hello.link,
      side: 'agent',
      patienceMs: hello.patienceMs,
      schema: ToAgent,
      onMessage: (message) => this.receive(message),
      onEnd: (reason) => {
        clearTimeout(this.idle);
        this.stopWorkers();
        // A master that was killed cannot clear up. One that was only cut off sends its pieces directly.
        if (this.usedStream) void resources.stream.purge(hello.master);
        onEnd(reason);
      },
    });
    const services = {
      send: (message: ToMaster) => this.link.send(message),
      takeTurn: () => resources.turns.take(this),
      takeProcess: () => resources.processes.take(hello.locale),
    };
    this.slots = Array.from({ length: resources.cores }, (_, number) => new WorkerSlot(number, services));
  }

  /** The master hands out no more chunks, and ends the link once it has the results of those that run. */
  drain(): void {
    this.link.send({ type: 'draining' });
  }

  end(reason: string): void {
    this.link.end(reason);
  }

  private receive(message: ToAgent): void {
    switch (message.type) {
      case 'broadcast': {
        const arriving = this.fetchBroadcast(message.broadcast, message.kind, message.manifest);
        // Each chunk that waits for it reports the failure.
        arriving.catch(() => {});
        this.broadcasts.set(message.broadcast, arriving);
        return;
      }
      case 'release':
        this.broadcasts.delete(message.broadcast);
        for (const slot of this.slots) slot.release(message.broadcast);
        this.idle.refresh();
        return;
      case 'run':
        this.chunks++;
        this.slot(message.worker)
          .run(message.message, this.broadcasts.get(message.message.broadcast))
          .catch((error: Error) => this.end(`broke the protocol (${error.message})`));
        return;
      case 'cancel':
        return this.slot(message.worker).cancel(message.chunk);
      case 'reply':
        return this.slot(message.worker).reply(message.chunk, message.reply);
    }
  }

  private async fetchBroadcast(broadcast: number, kind: WorkKind, manifest: Manifest): Promise<BroadcastMessage> {
    const { config, cache } = this.resources;
    admitKind(config, kind);
    const { window } = this.link.channel;
    const sent = decode(await cache.assemble(manifest, (hash) => window.admit(() => this.fetchPiece(broadcast, hash))));
    const payload = kind === 'task' ? placeTask(config, sent as { name: string }) : sent;
    return { type: 'broadcast', broadcast, kind, payload };
  }

  private async fetchPiece(broadcast: number, hash: string): Promise<Uint8Array> {
    const ask = (direct: boolean): Promise<Uint8Array> =>
      this.link.channel.fetch('piece', { broadcast, hash, direct } satisfies PieceRequest);
    let piece = await ask(false);
    if (piece.length === 0) {
      this.usedStream = true;
      piece = (await this.resources.stream.get(this.hello.master, hash)) ?? (await ask(true));
    }
    this.fetchedBytes += piece.length;
    return piece;
  }

  private slot(number: number): WorkerSlot {
    const slot = this.slots[number];
    if (!slot) throw new RangeError(`there is no worker ${number}`);
    return slot;
  }

  private stopWorkers(): void {
    for (const slot of this.slots) slot.stop();
  }
}
