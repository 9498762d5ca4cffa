// Keeps a master linked to every agent that it may use: those that are there, that come later, and that come back.

import type { KV } from '@nats-io/kv';
import type { Code } from '../../diagnostics/catalogue/index.js';
import { ParforError } from '../../diagnostics/error.js';
import { recordError } from '../../protocol/errors.js';
import { PROTOCOL_VERSION } from '../../protocol/messages.js';
import { watchMembers, type AgentRecord } from './members.js';
import { RemoteAgent, type MasterState } from './remote-agent.js';

const GREET_EVERY_MS = 1000;
/** An agent is greeted for this long after its last record or link, so that it can return while JetStream is down. */
const CANDIDATE_MS = 30_000;
/** The longest that the first agents to answer are kept waiting for the others. */
const GATHER_MS = 1500;

export class AgentLinks {
  /** By the agent's id, from the greeting until the link ends. */
  readonly agents = new Map<string, RemoteAgent>();
  private readonly candidates = new Map<string, { member: AgentRecord; untilMs: number }>();
  private readonly refused = new Set<string>();
  private readonly greetings = new Set<Promise<void>>();
  private readonly greeting = setInterval(() => this.greetAgain(), GREET_EVERY_MS);
  private givingUp: NodeJS.Timeout | undefined;

  constructor(
    private readonly master: MasterState,
    private readonly wanted: readonly string[] | undefined,
  ) {}

  /** Resolves once the agents that are already in the cluster have answered. */
  async open(bucket: KV): Promise<void> {
    await new Promise<void>((gathered) => {
      setTimeout(gathered, GATHER_MS).unref();
      const onCaughtUp = (): void => void Promise.all(this.greetings).then(() => gathered());
      void watchMembers(this.master.connection, bucket, (member) => this.consider(member), onCaughtUp);
    });
    const present = new Set([...this.agents.values()].map((agent) => agent.name));
    const absent = this.wanted?.filter((name) => !present.has(name)) ?? [];
    if (absent.length > 0) this.notify('node-absent', `No live agent is named ${absent.join(' or ')}.`);
    if (!this.hasAgents) this.waitForAgents(absent.length > 0 ? undefined : 'The cluster has no live agent.');
  }

  close(): void {
    clearInterval(this.greeting);
    clearTimeout(this.givingUp);
    this.dropAll();
  }

  /** They are greeted again when they can be reached. */
  dropAll(): void {
    for (const [id, agent] of this.agents) {
      if (!agent.isLinked) continue;
      this.agents.delete(id);
      agent.close();
    }
  }

  private get hasAgents(): boolean {
    return [...this.agents.values()].some((agent) => agent.isLinked);
  }

  /** Says that there is no agent, and after the patience stops jobs from waiting for one. */
  private waitForAgents(news: string | undefined): void {
    const seconds = this.master.patienceMs / 1000;
    if (news) this.notify('no-agents', `${news} Work waits up to ${seconds} s for one.`);
    const error = new ParforError({ code: 'no-agents', message: `No agent joined the cluster within ${seconds} s.` });
    clearTimeout(this.givingUp);
    this.givingUp = setTimeout(() => this.master.report({ type: 'broken', error: recordError(error) }), seconds * 1000);
  }

  private consider(member: AgentRecord): void {
    if (member.state !== 'serving' || (this.wanted && !this.wanted.includes(member.name))) {
      this.candidates.delete(member.id);
      return;
    }
    this.keepAsCandidate(member);
    this.startGreeting(member);
  }

  private keepAsCandidate(member: AgentRecord): void {
    this.candidates.set(member.id, { member, untilMs: performance.now() + CANDIDATE_MS });
  }

  private greetAgain(): void {
    for (const { member, untilMs } of this.candidates.values()) {
      if (performance.now() > untilMs) this.candidates.delete(member.id);
      else this.startGreeting(member);
    }
  }

  private startGreeting(member: AgentRecord): void {
    if (this.agents.has(member.id) || this.refused.has(member.id)) return;
    const greeting = this.greet(member).finally(() => this.greetings.delete(greeting));
    this.greetings.add(greeting);
  }

  private async greet(member: AgentRecord): Promise<void> {
    const agent = new RemoteAgent(this.master, member, () => {
      const wasLast = this.agents.delete(member.id) && !this.hasAgents;
      if (wasLast && this.master.isConnected()) this.waitForAgents(`The last agent, ${member.name}, is gone.`);
      this.keepAsCandidate(member);
    });
    this.agents.set(member.id, agent);
    try {
      const refusal = await agent.greet();
      if (refusal === undefined) return clearTimeout(this.givingUp);
      this.refused.add(member.id);
      const code = member.protocol === PROTOCOL_VERSION ? 'node-refused' : 'node-protocol';
      this.notify(code, `The agent ${member.name} is left out: ${refusal}.`);
    } catch {
      // A record outlives its agent.
    }
    this.agents.delete(member.id);
  }

  private notify(code: Code, message: string): void {
    this.master.report({ type: 'notice', diagnostic: { code, message } });
  }
}
