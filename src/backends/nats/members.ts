// Who is in the cluster: one key-value bucket, in which each agent keeps its record fresh.

import { setTimeout as sleep } from 'node:timers/promises';
import { jetstream } from '@nats-io/jetstream';
import { Kvm, type KV, type KvEntry } from '@nats-io/kv';
import type { NatsConnection } from '@nats-io/transport-node';
import * as v from 'valibot';
import { ParforError } from '../../diagnostics/error.js';
import { Id, parseJson } from './wire.js';

const BUCKET = 'parfor-nodes';
export const REFRESH_MS = 3000;
/** A record outlives its agent by this long, which is how lost nodes come to be listed. */
const RECORD_TTL_MS = 10 * 60 * 1000;

const REPLICAS = 3;
/** Some accounts refuse a bucket that has no limit. */
const MAX_BUCKET_BYTES = 32 * 1024 * 1024;
/** JetStream answers nothing during an election, which takes up to 7 s. */
const OPEN_ATTEMPTS = 8;
const OPEN_TIMEOUT_MS = 2000;
const RETRY_MS = 500;
const PING_TIMEOUT_MS = 2000;

export const NODE_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.:@ -]{0,127}$/u;

/** Later releases may add fields, and must keep these. */
const AgentRecord = v.object({
  id: Id,
  name: v.pipe(v.string(), v.regex(NODE_NAME)),
  protocol: v.number(),
  engine: v.string(),
  /** How many chunks it runs at once. */
  cores: v.number(),
  busy: v.number(),
  masters: v.number(),
  /** The machine's load average over the last minute. */
  load: v.number(),
  state: v.picklist(['serving', 'draining', 'stopped']),
});
export type AgentRecord = v.InferOutput<typeof AgentRecord>;

export function agentSubject(id: string, request: 'hello' | 'status'): string {
  return `parfor.agent.${id}.${request}`;
}

export function memberKey(name: string): string {
  return Buffer.from(name).toString('base64url');
}

export function memberIn(entry: KvEntry | null): AgentRecord | undefined {
  return entry ? parseJson(AgentRecord, entry.value) : undefined;
}

/** The agent's own word on its state. A record may be stale; an agent that answers is live, by nobody's clock. */
export async function askStatus(connection: NatsConnection, { id }: AgentRecord): Promise<AgentRecord | undefined> {
  const asking = connection.request(agentSubject(id, 'status'), undefined, { timeout: PING_TIMEOUT_MS });
  return asking.then((reply) => parseJson(AgentRecord, reply.data)).catch(() => undefined);
}

/** Creates the bucket if this is the cluster's first visitor. */
export async function openMembers(connection: NatsConnection): Promise<KV> {
  const manager = new Kvm(jetstream(connection, { timeout: OPEN_TIMEOUT_MS }));
  let replicas = connection.info?.cluster ? REPLICAS : 1;
  for (let attempt = 1; ; attempt++) {
    try {
      return await manager.create(BUCKET, { ttl: RECORD_TTL_MS, max_bytes: MAX_BUCKET_BYTES, replicas });
    } catch (error) {
      const { name, message } = error as Error;
      const lacking = name === 'JetStreamNotEnabled' && !connection.info?.cluster;
      if (lacking || attempt === OPEN_ATTEMPTS || connection.isClosed()) {
        throw new ParforError({ code: 'cluster-unsuitable', message: `JetStream cannot keep ${BUCKET}: ${message}.` });
      }
      if (/peers|replicas|insufficient/.test(message)) replicas = 1;
      await sleep(RETRY_MS);
    }
  }
}

/** Every record in the bucket, with the time at which the server stored it. */
export async function readMembers(bucket: KV): Promise<{ member: AgentRecord; seenAt: Date }[]> {
  const keys: string[] = [];
  for await (const key of await bucket.keys()) keys.push(key);
  const entries = await Promise.all(keys.map((key) => bucket.get(key)));
  return entries.flatMap((entry) => {
    const member = memberIn(entry);
    return entry && member ? [{ member, seenAt: entry.created }] : [];
  });
}

/**
 * Tells of each record, first those that are there and then as they are written, until the connection closes.
 * `onCaughtUp` is called after the last of those that were there.
 */
export async function watchMembers(
  connection: NatsConnection,
  bucket: KV,
  onMember: (member: AgentRecord) => void,
  onCaughtUp: () => void,
): Promise<void> {
  while (!connection.isClosed()) {
    let quiet: NodeJS.Timeout | undefined;
    try {
      const entries = await bucket.watch();
      // A watch dies unnoticed with the server that kept it. Live agents are never this quiet, so start again.
      quiet = setTimeout(() => entries.stop(), REFRESH_MS * 1.5).unref();
      for await (const entry of entries) {
        quiet.refresh();
        const member = memberIn(entry);
        if (member) onMember(member);
        if (entry.delta === 0) onCaughtUp();
      }
    } catch {
      await sleep(RETRY_MS);
    } finally {
      clearTimeout(quiet);
    }
  }
}
