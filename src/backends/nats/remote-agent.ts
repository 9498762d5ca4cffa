// One agent as its master sees it: a link, and the agent's workers.

import { randomUUID } from 'node:crypto';
import type { NatsConnection } from '@nats-io/transport-node';
import { recordError, type ErrorRecord } from '../../protocol/errors.js';
import { isAnswer, PROTOCOL_VERSION, type ChunkMessage, type FromWorker } from '../../protocol/messages.js';
import type { WorkKind } from '../../protocol/work.js';
import type { ReportEvent } from '../backend.js';
import { thisEngine, thisEngineWithFingerprint } from '../engine.js';
import type { OutgoingBroadcasts } from './broadcasts.js';
import { Link } from './link.js';
import { notServed, serveMasterCall } from './master-calls.js';
import { agentSubject, type AgentRecord } from './members.js';
import { parseJson, PieceRequest, ToMaster, Welcome, type Hello, type ToAgent } from './wire.js';

/** What all of one master's agents share. */
export interface MasterState {
  readonly id: string;
  readonly connection: NatsConnection;
  readonly patienceMs: number;
  readonly broadcasts: OutgoingBroadcasts;
  /** The agent of each worker that has joined and not left. */
  readonly workers: Map<number, RemoteAgent>;
  readonly report: ReportEvent;
  /** False while the client looks for a server. */
  isConnected(): boolean;
  newWorkerId(): number;
  servePiece(request: PieceRequest): Promise<Uint8Array>;
}

interface RemoteWorker {
  /** The agent's number for it, which outlives the worker's process. */
  readonly number: number;
  /** Its id in the pool. */
  readonly id: number;
  running?: { readonly chunk: number; readonly kind: WorkKind } | undefined;
}

export class RemoteAgent {
  private readonly linkId = randomUUID();
  private link: Link<ToMaster, ToAgent> | undefined;
  private workers: RemoteWorker[] = [];
  private readonly announced = new Map<number, WorkKind>();
  private engine = '';
  private draining = false;

  constructor(
    private readonly master: MasterState,
    private readonly member: AgentRecord,
    private readonly onEnd: () => void,
  ) {}

  get name(): string {
    return this.member.name;
  }

  get isLinked(): boolean {
    return this.link !== undefined;
  }

  /** Returns the agent's reason if it refuses, and throws if it does not answer. */
  async greet(): Promise<string | undefined> {
    const { id, connection, patienceMs } = this.master;
    const { locale } = new Intl.Collator().resolvedOptions();
    const hello: Hello = { link: this.linkId, master: id, locale, patienceMs };
    const greeting = JSON.stringify({ protocol: PROTOCOL_VERSION, ...hello });
    const reply = await connection.request(agentSubject(this.member.id, 'hello'), greeting, { timeout: patienceMs });
    const welcome = parseJson(Welcome, reply.data) ?? { refusal: 'its reply could not be read' };
    if ('refusal' in welcome) return welcome.refusal;

    this.link = new Link({
      connection,
      id: this.linkId,
      side: 'master',
      patienceMs,
      schema: ToMaster,
      onMessage: (message, buffers) => this.receive(message, buffers),
      onEnd: (reason) => this.removeAllWorkers(reason),
    });
    this.link.channel.serve('piece', (data) => {
      const request = parseJson(PieceRequest, data);
      return request && this.master.servePiece(request);
    });
    // The pool compares engines on the main thread, where the program may have replaced `Math`'s functions.
    this.engine = welcome.engine === thisEngineWithFingerprint() ? thisEngine() : welcome.engine;
    for (const number of welcome.workers) this.addWorker(number);
    return undefined;
  }

  run(worker: number, message: ChunkMessage): void {
    const remote = this.workerWithId(worker);
    const { broadcast, chunk } = message;
    try {
      if (!this.announced.has(broadcast)) {
        const { kind, manifest } = this.master.broadcasts.describe(broadcast);
        this.link?.send({ type: 'broadcast', broadcast, kind, manifest });
        this.announced.set(broadcast, kind);
      }
      this.link?.send({ type: 'run', worker: remote.number, message: { ...message } });
      remote.running = { chunk, kind: this.announced.get(broadcast)! };
    } catch (error) {
      const failure = { type: 'failed', chunk, during: 'open', error: recordError(error) } as const;
      queueMicrotask(() => this.master.report({ type: 'message', worker, message: failure }));
    }
  }

  cancel(worker: number, chunk: number): void {
    const remote = this.workerWithId(worker);
    if (remote.running?.chunk === chunk) this.link?.send({ type: 'cancel', worker: remote.number, chunk });
  }

  release(broadcast: number): void {
    if (this.announced.delete(broadcast)) this.link?.send({ type: 'release', broadcast });
  }

  close(): void {
    this.link?.end('was disconnected');
  }

  private receive(message: ToMaster, buffers: ArrayBuffer[]): void {
    if (message.type === 'draining') this.draining = true;
    else {
      const remote = this.workers.find(({ number }) => number === message.worker);
      if (!remote) return;
      if (message.type === 'message') this.relay(remote, message.message as FromWorker, buffers);
      else {
        this.removeWorker(remote, message.error);
        this.addWorker(remote.number);
      }
    }
    if (this.draining) this.removeIdleWorkers();
  }

  private relay(remote: RemoteWorker, message: FromWorker, buffers: ArrayBuffer[]): void {
    if ('chunk' in message && message.chunk !== remote.running?.chunk) return;
    if (message.type === 'ask') {
      const reply =
        remote.running?.kind === 'transaction'
          ? serveMasterCall(message.call)
          : { error: recordError(notServed("only loops and library calls read the master's files")) };
      return this.link?.send({ type: 'reply', worker: remote.number, chunk: message.chunk, reply });
    }
    if (isAnswer(message)) remote.running = undefined;
    this.master.report({ type: 'message', worker: remote.id, message }, buffers);
  }

  private removeIdleWorkers(): void {
    const error = recordError(new Error(`The agent ${this.name} is shutting down.`));
    for (const remote of this.workers.filter(({ running }) => !running)) this.removeWorker(remote, error, true);
    if (this.workers.length === 0) this.close();
  }

  private removeAllWorkers(reason: string): void {
    const error = recordError(new Error(`The agent ${this.name} ${reason}.`));
    for (const remote of this.workers) this.removeWorker(remote, error);
    this.onEnd();
  }

  private addWorker(number: number): void {
    const worker = this.master.newWorkerId();
    this.workers.push({ number, id: worker });
    this.master.workers.set(worker, this);
    this.master.report({ type: 'joined', worker: { id: worker, node: this.name, engine: this.engine } });
  }

  private removeWorker(remote: RemoteWorker, error: ErrorRecord, drained = false): void {
    this.workers = this.workers.filter((other) => other !== remote);
    this.master.workers.delete(remote.id);
    this.master.report({ type: 'left', worker: remote.id, error, drained });
  }

  private workerWithId(worker: number): RemoteWorker {
    return this.workers.find((remote) => remote.id === worker)!;
  }
}
