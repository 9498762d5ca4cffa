// Options that several commands share.
import { Option, type Command } from 'commander';
import { RUN_OPTIONS, type Flags, type RunOption } from '../settings/options.js';

/** Gives a command the options of `run`, and a program with its arguments. The result fills as they are parsed. */
export function addRunOptions(command: Command): Flags {
  const flags: Record<string, string[]> = {};
  for (const { name, value, help } of RUN_OPTIONS as readonly RunOption[]) {
    command.addOption(new Option(value ? `--${name} ${value}` : `--${name}`, help));
    command.on(`option:${name}`, (given?: string) => (flags[name] ??= []).push(given ?? '1'));
  }
  command
    .argument('<program>', 'a JavaScript or TypeScript file')
    .argument('[arguments...]', "the program's own arguments")
    .passThroughOptions();
  return flags;
}

/** The `--cluster` of the commands that cannot do without one. */
export function clusterOption(): Option {
  return new Option('--cluster <url>', "the cluster's URL, or the file that holds it")
    .env('PARFOR_CLUSTER')
    .makeOptionMandatory();
}
