import type { Command } from 'commander';
import { ParforError } from '../diagnostics/index.js';
import { parseSettings } from '../settings/parse.js';
import { clusterOption } from './options.js';
import { addExamples } from './examples.js';

interface AgentFlags {
  readonly cluster: string;
  readonly workers?: string;
  readonly name?: string;
  readonly config?: string;
}

export function define(program: Command): void {
  const command = program
    .command('agent')
    .description("serve a cluster's jobs with this machine's cores")
    .addOption(clusterOption())
    .option('--workers <n>', "how many chunks to run at once (default: what this process's limits allow)")
    .option('--name <name>', "its name in the cluster (default: the host's)")
    .option('--config <file>', 'a JSON file: init arguments per task, and the tasks deployed here')
    .action(serve);
  addExamples(command, [
    'parfor agent --cluster cluster/url',
    'parfor agent --cluster cluster/url --workers 4 --name lab-3 --config agent.json',
  ]);
}

async function serve(flags: AgentFlags): Promise<void> {
  const { defaultWorkers } = require('../backends/capacity.js') as typeof import('../backends/capacity.js');
  const { readAddress } = require('../backends/nats/address.js') as typeof import('../backends/nats/address.js');
  const { NODE_NAME } = require('../backends/nats/members.js') as typeof import('../backends/nats/members.js');
  const { readConfig } = require('../cluster/config.js') as typeof import('../cluster/config.js');
  const { runAgent } = require('../cluster/run-agent.js') as typeof import('../cluster/run-agent.js');

  // Anyone on the machine can read a command line, and this one may hold the credentials.
  process.title = 'parfor agent';
  const name = flags.name?.trim();
  if (name !== undefined && !NODE_NAME.test(name)) {
    const message = `--name must be up to 128 letters, digits, spaces and - _ . : @, not ${JSON.stringify(name)}.`;
    throw new ParforError({ code: 'bad-option', message, advice: 'Start it with a letter or a digit.' });
  }
  const { workers } = parseSettings(flags.workers === undefined ? {} : { workers: [flags.workers] }, process.env);
  const config = readConfig(flags.config);
  // An agent outlives the terminal or the pipe that it logs to.
  process.stderr.on('error', () => {});
  const log = (line: string): void => void process.stderr.write(`parfor agent: ${line}\n`);
  await runAgent(readAddress(flags.cluster), { name, workers: workers ?? defaultWorkers(), config, log });
  process.exit(0);
}
