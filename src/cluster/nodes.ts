// The cluster's agents, as `parfor nodes` lists them.

import type { KV } from '@nats-io/kv';
import type { NatsConnection } from '@nats-io/transport-node';
import { askStatus, readMembers, type AgentRecord } from '../backends/nats/members.js';

export interface NodeListing extends Omit<AgentRecord, 'id' | 'state'> {
  readonly live: boolean;
  /** `lost` is an agent that went without saying so. */
  readonly state: AgentRecord['state'] | 'lost';
  /** When it last wrote its record, by the server's clock. */
  readonly lastSeen: string;
}

/** The live ones first, each group by name. */
export async function listNodes(connection: NatsConnection, bucket: KV): Promise<NodeListing[]> {
  const listing = (await readMembers(bucket)).map(async ({ member, seenAt }): Promise<NodeListing> => {
    const current = await askStatus(connection, member);
    const { name, cores, engine, protocol, load } = current ?? member;
    const { busy = 0, masters = 0 } = current ?? {};
    const state = current?.state ?? (member.state === 'stopped' ? 'stopped' : 'lost');
    const live = state === 'serving' || state === 'draining';
    return { name, live, cores, busy, load, masters, state, engine, protocol, lastSeen: seenAt.toISOString() };
  });
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  return (await Promise.all(listing)).sort((a, b) => Number(b.live) - Number(a.live) || compare(a.name, b.name));
}

export function nodeTable(nodes: readonly NodeListing[]): string {
  if (nodes.length === 0) return 'No agents. Start one with `parfor agent --cluster <url>`.\n';
  const rows = nodes.map(({ name, live, state, cores, busy, load, masters, engine, lastSeen }) => {
    const usage = live ? [String(busy), load.toFixed(2), String(masters)] : ['-', '-', '-'];
    const status = live ? state : `${state} at ${new Date(lastSeen).toTimeString().slice(0, 8)}`;
    return [name, status, String(cores), ...usage, engine.replace(/\p{Cc}/gu, ' ')];
  });
  const header = ['NAME', 'STATE', 'CORES', 'BUSY', 'LOAD', 'MASTERS', 'ENGINE'];
  const table = [header, ...rows];
  const widths = header.map((_, column) => Math.max(...table.map((row) => row[column]!.length)));
  const lines = table.map((row) => row.map((cell, column) => cell.padEnd(widths[column]!)).join('  '));
  return lines.map((line) => `${line.trimEnd()}\n`).join('');
}
