import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { ParforError } from '../diagnostics/index.js';
import { clusterOption } from './options.js';
import { addExamples } from './examples.js';

interface NodesFlags {
  readonly cluster: string;
  readonly json?: boolean;
  readonly watch?: boolean;
}

const WATCH_EVERY_MS = 1000;

export function define(program: Command): void {
  const command = program
    .command('nodes')
    .description("list a cluster's live agents, and those lately lost")
    .addOption(clusterOption())
    .option('--json', 'print a JSON array')
    .option('--watch', 'keep running, and print the list again when it changes')
    .action(list);
  addExamples(command, ['parfor nodes --cluster cluster/url', 'parfor nodes --cluster cluster/url --json --watch']);
}

async function list({ cluster, json, watch }: NodesFlags): Promise<void> {
  const { readAddress } = require('../backends/nats/address.js') as typeof import('../backends/nats/address.js');
  const nats = require('../backends/nats/connection.js') as typeof import('../backends/nats/connection.js');
  const { openMembers } = require('../backends/nats/members.js') as typeof import('../backends/nats/members.js');
  const { listNodes, nodeTable } = require('../cluster/nodes.js') as typeof import('../cluster/nodes.js');

  process.title = 'parfor nodes';
  process.stdout.on('error', () => process.exit(0));
  const address = readAddress(cluster);
  const connection = await nats.connectTo(address, 'parfor nodes');
  const denied = nats.subjectDenied(connection, address);
  const bucket = await Promise.race([denied, openMembers(connection)]);
  let shown: string | undefined;
  do {
    if (connection.isClosed()) throw nats.connectionError(address, await connection.closed());
    const listing = listNodes(connection, bucket).catch((error: Error) => {
      // A watch outlasts an election, or a restart of the server.
      if (watch) return undefined;
      throw new ParforError({ code: 'cluster-unreachable', message: `The agents cannot be listed: ${error.message}.` });
    });
    // A denied request looks like an agent that is gone, and its cause may come a moment later.
    const nodes = await Promise.race([denied, listing.finally(() => sleep(0))]);
    const table = nodes && nodeTable(nodes);
    if (table && table !== shown) {
      if (watch && !json) console.clear();
      process.stdout.write(json ? `${JSON.stringify(nodes, null, watch ? 0 : 2)}\n` : table);
      shown = table;
    }
  } while (watch && (await sleep(WATCH_EVERY_MS, true)));
  await connection.close();
}
