// The life of an agent's process: connect, serve, and drain at a signal.

import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from '@nats-io/transport-node';
import type { Address } from '../backends/nats/address.js';
import { connectionError, connectTo, subjectDenied } from '../backends/nats/connection.js';
import { openMembers } from '../backends/nats/members.js';
import { ParforError } from '../diagnostics/error.js';
import { Agent, type AgentOptions } from './agent.js';

/** Agents and their server are often started together, in no order. */
const WAIT_FOR_SERVER_MS = 10_000;
const RETRY_MS = 250;

/** Resolves after a signal has stopped the agent. Throws if it cannot join, or the cluster no longer lets it in. */
export async function runAgent(address: Address, options: AgentOptions): Promise<void> {
  const { log, workers } = options;
  const connection = await connectPatiently(address, log);
  const denied = subjectDenied(connection, address);
  const agent = new Agent(connection, await Promise.race([denied, openMembers(connection)]), options);
  try {
    const stopped = drainAtSignal(agent, log);
    const name = await Promise.race([denied, agent.join()]);
    log(`${name} joined ${address.display} with ${workers} ${workers === 1 ? 'worker' : 'workers'}`);
    void logOutages(connection, log);
    const error = await Promise.race([denied, stopped, connection.closed()]);
    if (error) throw connectionError(address, error);
  } finally {
    await agent.stop();
    await connection.close();
  }
  log('stopped');
}

async function connectPatiently(address: Address, log: AgentOptions['log']): Promise<NatsConnection> {
  const giveUpAt = performance.now() + WAIT_FOR_SERVER_MS;
  for (let attempt = 1; ; attempt++) {
    try {
      return await connectTo(address, 'parfor agent');
    } catch (error) {
      const mayCome = error instanceof ParforError && error.code === 'cluster-unreachable';
      if (!mayCome || performance.now() > giveUpAt) throw error;
      if (attempt === 1) log(`waiting for a server at ${address.display}`);
      await sleep(RETRY_MS);
    }
  }
}

/** The first signal drains, and a second does not wait for that. */
function drainAtSignal(agent: Agent, log: AgentOptions['log']): Promise<void> {
  return new Promise((stop) => {
    let draining = false;
    const onSignal = (): void => {
      if (draining) return stop();
      draining = true;
      log('draining: finishing the chunks that are running; signal again to stop at once');
      void agent.drain().then(stop);
    };
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
}

async function logOutages(connection: NatsConnection, log: AgentOptions['log']): Promise<void> {
  for await (const status of connection.status()) {
    if (status.type === 'disconnect') log(`lost the server at ${status.server}; reconnecting`);
    if (status.type === 'reconnect') log(`reconnected to ${status.server}`);
  }
}
