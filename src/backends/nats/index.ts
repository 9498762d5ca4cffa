// The back end whose workers are those of a cluster's agents.

import { randomUUID } from 'node:crypto';
import type { NatsConnection } from '@nats-io/transport-node';
import { ParforError } from '../../diagnostics/error.js';
import { recordError } from '../../protocol/errors.js';
import type { BroadcastMessage, ChunkMessage } from '../../protocol/messages.js';
import type { WorkKind } from '../../protocol/work.js';
import type { Backend, BackendEvent, BackendOptions, ReportEvent, StartBackend } from '../backend.js';
import { readAddress, type Address } from './address.js';
import { OutgoingBroadcasts } from './broadcasts.js';
import { connectionError, connectTo, subjectDenied } from './connection.js';
import { openMembers } from './members.js';
import { PieceStream } from './piece-stream.js';
import type { MasterState, RemoteAgent } from './remote-agent.js';
import { AgentLinks } from './agents.js';

/** A client that has another server to go to gets there sooner, and needs no warning. */
const WARN_OF_OUTAGE_MS = 1000;

export const startNats: StartBackend = (options, report) => new NatsBackend(options, report);

class NatsBackend implements Backend {
  private readonly id = randomUUID();
  private readonly broadcasts = new OutgoingBroadcasts(this.id);
  private readonly workers = new Map<number, RemoteAgent>();
  private workersSoFar = 0;
  private cluster: { connection: NatsConnection; stream: PieceStream; links: AgentLinks } | undefined;
  /** The first workers are reported together, and so are a later agent's: a job sizes its chunks by those it finds. */
  private heldBack: BackendEvent[] | undefined = [];
  private closed = false;
  private connected = true;

  constructor(
    options: BackendOptions,
    private readonly report: ReportEvent,
  ) {
    this.serve(options).catch((error: unknown) => {
      if (!this.closed) report({ type: 'broken', error: recordError(error) });
      void this.close();
    });
  }

  broadcast(message: BroadcastMessage): void {
    this.broadcasts.add(message);
  }

  release(broadcast: number): void {
    for (const agent of this.cluster?.links.agents.values() ?? []) agent.release(broadcast);
    this.broadcasts.release(broadcast, this.cluster?.stream);
  }

  run(worker: number, message: ChunkMessage): void {
    this.workers.get(worker)?.run(worker, message);
  }

  cancel(worker: number, chunk: number): void {
    this.workers.get(worker)?.cancel(worker, chunk);
  }

  /** Agents keep workers that have loaded every kind. */
  preload(_kind: WorkKind): void {}

  /** Resolves once the agents have been told, so that they need not wait to find out. */
  async close(): Promise<void> {
    this.closed = true;
    this.cluster?.links.close();
    await this.cluster?.connection.flush().catch(() => {});
    await this.cluster?.connection.close();
  }

  /** Lasts as long as the connection, and throws why that ended. */
  private async serve({ cluster, nodes }: BackendOptions): Promise<void> {
    const address = readAddress(cluster!);
    const connection = await connectTo(address, 'parfor master');
    if (this.closed) return connection.close();
    const stream = new PieceStream(connection);
    const master: MasterState = {
      id: this.id,
      connection,
      patienceMs: address.patienceMs,
      broadcasts: this.broadcasts,
      workers: this.workers,
      report: (event, transfer) => this.pass(event, transfer),
      isConnected: () => this.connected,
      newWorkerId: () => ++this.workersSoFar,
      // A lone agent gains nothing from the stream.
      servePiece: (request) => this.broadcasts.serve(request, links.agents.size > 1 ? stream : undefined),
    };
    const links: AgentLinks = new AgentLinks(master, nodes);
    this.cluster = { connection, stream, links };
    void this.watchOutages(connection, address, links);
    const denied = subjectDenied(connection, address);
    await Promise.race([denied, openMembers(connection).then((bucket) => links.open(bucket))]);
    this.passHeldBack();
    const error = await Promise.race([denied, connection.closed()]);
    if (error) throw connectionError(address, error);
  }

  /** Once the agents will have given this master up, jobs need not wait for them. The client goes on reconnecting. */
  private async watchOutages(connection: NatsConnection, address: Address, links: AgentLinks): Promise<void> {
    const { display, patienceMs } = address;
    const warn = (): void => {
      const message = `The server at ${display} is lost. Work waits up to ${patienceMs / 1000} s for it.`;
      this.pass({ type: 'notice', diagnostic: { code: 'cluster-lost', message } });
    };
    const giveUp = (): void => {
      links.dropAll();
      const message = `The server at ${display} did not come back within ${patienceMs / 1000} s.`;
      this.pass({ type: 'broken', error: recordError(new ParforError({ code: 'cluster-lost', message })) });
    };
    let timers: NodeJS.Timeout[] = [];
    for await (const { type } of connection.status()) {
      if (type === 'disconnect' && this.connected) {
        this.connected = false;
        timers = [setTimeout(warn, WARN_OF_OUTAGE_MS), setTimeout(giveUp, patienceMs)];
      } else if (type === 'reconnect') {
        this.connected = true;
        timers.forEach(clearTimeout);
      }
    }
  }

  private pass(event: BackendEvent, transfer?: readonly ArrayBuffer[]): void {
    if (event.type === 'joined' && !this.heldBack) {
      this.heldBack = [];
      queueMicrotask(() => this.passHeldBack());
    }
    if (this.heldBack) this.heldBack.push(event);
    else if (!this.closed) this.report(event, transfer);
  }

  private passHeldBack(): void {
    const events = this.heldBack ?? [];
    this.heldBack = undefined;
    this.pass({ type: 'together', events });
  }
}
