// An agent: a member of the cluster that runs masters' chunks in worker processes of its own.

import { randomUUID } from 'node:crypto';
import { loadavg } from 'node:os';
import type { KV } from '@nats-io/kv';
import type { NatsConnection } from '@nats-io/transport-node';
import { thisEngineWithFingerprint } from '../backends/engine.js';
import { agentSubject, memberKey, openMembers, REFRESH_MS, type AgentRecord } from '../backends/nats/members.js';
import { PieceStream } from '../backends/nats/piece-stream.js';
import { Greeting, Hello, parseJson, type Welcome } from '../backends/nats/wire.js';
import { PROTOCOL_VERSION } from '../protocol/messages.js';
import type { AgentConfig } from './config.js';
import { claimName, namesToTry } from './naming.js';
import { PieceCache } from './piece-cache.js';
import { MasterSession, type AgentResources } from './session.js';
import { Turns } from './turns.js';
import { AgentWorkers } from './worker-processes.js';

export interface AgentOptions {
  readonly name: string | undefined;
  readonly workers: number;
  readonly config: AgentConfig;
  log(line: string): void;
}

export class Agent {
  private readonly id = randomUUID();
  private readonly resources: AgentResources;
  private readonly sessions = new Set<MasterSession>();
  private readonly engine = thisEngineWithFingerprint();
  private name = '';
  private state: AgentRecord['state'] = 'serving';
  private refreshing: NodeJS.Timeout | undefined;
  private onDrained: (() => void) | undefined;

  constructor(
    private readonly connection: NatsConnection,
    private bucket: KV,
    private readonly options: AgentOptions,
  ) {
    this.resources = {
      connection,
      cores: options.workers,
      config: options.config,
      cache: new PieceCache(options.config.cacheBytes),
      stream: new PieceStream(connection),
      turns: new Turns(options.workers),
      processes: new AgentWorkers(options.workers),
    };
  }

  /** Returns the name under which masters can now find it. */
  async join(): Promise<string> {
    this.answer('status', () => this.record());
    this.answer('hello', (data) => this.welcome(data));
    for (this.name of namesToTry(this.options.name)) {
      if (await claimName(this.connection, this.bucket, this.record())) break;
    }
    this.refreshing = setInterval(() => void this.refresh(), REFRESH_MS);
    return this.name;
  }

  /** Takes no new work, and resolves once the masters have the results of the chunks that were running. */
  async drain(): Promise<void> {
    this.state = 'draining';
    if (this.sessions.size === 0) return;
    for (const session of this.sessions) session.drain();
    await new Promise<void>((drained) => (this.onDrained = drained));
  }

  /** Ends all work at once. The masters run the lost chunks elsewhere. */
  async stop(): Promise<void> {
    this.state = 'stopped';
    clearInterval(this.refreshing);
    for (const session of this.sessions) session.end('was dropped');
    this.resources.processes.close();
    if (this.refreshing) await this.writeRecord().catch(() => {});
  }

  private answer(request: 'hello' | 'status', reply: (data: Uint8Array) => object | Promise<object | undefined>): void {
    this.connection.subscribe(agentSubject(this.id, request), {
      callback: (error, message) => {
        if (error) return this.options.log(`cannot listen for masters: ${error.message}`);
        Promise.resolve(reply(message.data))
          .then((answer) => answer && message.respond(JSON.stringify(answer)))
          .catch((failure: Error) => this.options.log(`could not answer a master: ${failure.message}`));
      },
    });
  }

  private async welcome(data: Uint8Array): Promise<Welcome | undefined> {
    const protocol = parseJson(Greeting, data)?.protocol ?? PROTOCOL_VERSION;
    if (protocol !== PROTOCOL_VERSION) {
      return this.refuse(`the agent speaks protocol ${PROTOCOL_VERSION}, and the master ${protocol}`);
    }
    const hello = parseJson(Hello, data);
    if (!hello) return this.refuse('the greeting could not be read');
    const inLocale = await this.resources.processes.supports(hello.locale);
    if (this.state !== 'serving') return undefined;

    const session: MasterSession = new MasterSession(this.resources, hello, (reason) => {
      this.sessions.delete(session);
      const work = `${session.chunks} chunks, ${session.fetchedBytes} bytes of code and broadcast data fetched`;
      this.options.log(`master ${hello.master.slice(0, 8)} ${reason}: ${work}`);
      if (this.sessions.size === 0) this.onDrained?.();
    });
    this.sessions.add(session);
    // Workers in another locale would format and sort differently, which makes them another engine.
    const engine = inLocale ? this.engine : `${this.engine}, without the locale ${hello.locale}`;
    return { engine, workers: [...session.slots.keys()] };
  }

  private refuse(refusal: string): Welcome {
    this.options.log(`refused a master: ${refusal}`);
    return { refusal };
  }

  private record(): AgentRecord {
    const { id, name, state } = this;
    const { cores, turns } = this.resources;
    const load = Number(loadavg()[0]!.toFixed(2));
    const usage = { cores, busy: turns.busy, masters: this.sessions.size, load };
    return { id, name, protocol: PROTOCOL_VERSION, engine: this.engine, ...usage, state };
  }

  private async writeRecord(): Promise<void> {
    await this.bucket.put(memberKey(this.name), JSON.stringify(this.record()));
  }

  /** A server that lost its store has lost the bucket too. During an election, the next refresh will do. */
  private async refresh(): Promise<void> {
    if (this.state !== 'serving') return;
    await this.writeRecord().catch(async () => {
      this.bucket = await openMembers(this.connection).catch(() => this.bucket);
    });
  }
}
