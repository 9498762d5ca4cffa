import type { Command } from 'commander';
import { addExamples } from './examples.js';
import { addRunOptions } from './options.js';
import { startProgram } from './start-program.js';

export function define(program: Command): void {
  const command = program.command('run').description('run a program, with its marked loops on every core');
  const flags = addRunOptions(command);
  command.action((name: string, programArguments: string[]) => startProgram(name, programArguments, flags));
  addExamples(command, [
    'parfor run matmul.ts 1000',
    'parfor run --loop blur.js:14 blur.js photo.png',
    'parfor run --loop "lib/score.js:40 private(cache)" --workers 4 main.js',
    'parfor run --trace trace.json matmul.ts',
  ]);
}
