#!/usr/bin/env node
import type { Command } from 'commander';
import { EXIT_BAD_INPUT, fail, ParforError } from '../diagnostics/index.js';
import { addExamples } from './examples.js';
import { startIfWellFormed } from './start-program.js';

/** A command's file adds the command, with its options, examples and action, to the program. */
interface CommandFile {
  define(program: Command): void;
}

/** Only the file of the command that was asked for is loaded. Help lists them in this order. */
const COMMAND_FILES: Record<string, () => CommandFile> = {
  run: () => require('./run.js'),
  tune: () => require('./tune.js'),
  verify: () => require('./verify.js'),
  loops: () => require('./loops.js'),
  report: () => require('./report.js'),
  gen: () => require('./gen.js'),
  agent: () => require('./agent.js'),
  cluster: () => require('./cluster.js'),
  nodes: () => require('./nodes.js'),
};

/** It makes no promise for a plain `run`, since the program would find that one's job in its queue. */
function main(): Promise<unknown> | undefined {
  const [asked = '', ...words] = process.argv.slice(2);
  if (asked === 'run' && startIfWellFormed(words)) return undefined;

  const commander = require('commander') as typeof import('commander');
  const { version, description } = require('../../package.json') as { version: string; description: string };
  const program = new commander.Command('parfor')
    .description(description)
    .version(version)
    .enablePositionalOptions()
    .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : EXIT_BAD_INPUT));
  addExamples(program, ['parfor tune blur.js', 'parfor verify --loop blur.js:14 blur.js', 'parfor run matmul.ts']);
  if (/\.[cm]?[jt]sx?$/.test(asked)) program.showHelpAfterError(`To run a program: parfor run ${asked}`);
  const names = Object.hasOwn(COMMAND_FILES, asked) ? [asked] : Object.keys(COMMAND_FILES);
  for (const name of names) COMMAND_FILES[name]!().define(program);
  return program.parseAsync();
}

function report(error: unknown): never {
  if (error instanceof ParforError) fail(error.diagnostic);
  throw error;
}

try {
  void main()?.catch(report);
} catch (error) {
  report(error);
}
