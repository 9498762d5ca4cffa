import { hostname } from 'node:os';
import type { KV } from '@nats-io/kv';
import { JetStreamApiCodes, JetStreamApiError } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { askStatus, memberIn, memberKey, type AgentRecord } from '../backends/nats/members.js';
import { ParforError } from '../diagnostics/error.js';

/** The host's name, then that name with -2, -3 and so on: for several agents on one machine. */
export function* namesToTry(asked: string | undefined): Generator<string> {
  if (asked !== undefined) {
    yield asked;
    throw new ParforError({ code: 'node-name-taken', message: `An agent named ${asked} is live in this cluster.` });
  }
  yield hostname();
  for (let number = 2; ; number++) yield `${hostname()}-${number}`;
}

/** Writes the agent's first record, unless a live agent has the name. Of two that try at once, one succeeds. */
export async function claimName(connection: NatsConnection, bucket: KV, member: AgentRecord): Promise<boolean> {
  const key = memberKey(member.name);
  const entry = await bucket.get(key);
  const holder = memberIn(entry);
  if (holder && (await askStatus(connection, holder))?.state === 'serving') return false;
  try {
    await bucket.put(key, JSON.stringify(member), { previousSeq: entry?.revision ?? 0 });
    return true;
  } catch (error) {
    if (!(error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamWrongLastSequence)) throw error;
    return claimName(connection, bucket, member);
  }
}
