import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { paintFor, printable, writeStderr } from '../diagnostics/terminal.js';
import { MOST_SERIAL_RUNS, tune, type ShowStep } from '../tune/index.js';
import { writeMarkers } from '../tune/markers.js';
import { nextSteps, tuningAsJson, tuningAsText } from '../tune/show.js';
import { addExamples } from './examples.js';
import { findProgram } from './program-file.js';

export function define(program: Command): void {
  const command = program
    .command('tune')
    .description('find the hot loops, try each in parallel, and print the markers that gain')
    .option('--write', 'put those markers into the source')
    .option('--json', 'print the findings as data')
    .argument('<program>', 'a JavaScript or TypeScript file')
    .argument('[arguments...]', "the program's own arguments")
    .passThroughOptions()
    .action(run);
  addExamples(command, ['parfor tune blur.js photo.png', 'parfor tune --write blur.js photo.png']);
}

const showStep: ShowStep = (step) => {
  writeStderr(`  ${printable(step)}… `);
  return (outcome) => writeStderr(`${outcome}\n`);
};

async function run(
  name: string,
  programArguments: string[],
  options: { write?: boolean; json?: boolean },
): Promise<void> {
  const program = { file: findProgram(name), commandLine: [name, ...programArguments] };
  const folder = mkdtempSync(join(tmpdir(), 'parfor-tune-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.on(signal, () => process.exit(128 + constants.signals[signal]));

  writeStderr(
    `parfor tune runs ${printable(name)} several times, for up to ${MOST_SERIAL_RUNS} times its usual time, and may stop it early.\n` +
      'Whatever it writes or sends, it does so each time. Its output is compared, not shown.\n',
  );
  const startedAt = Date.now();
  const tuning = await tune(program, folder, showStep);
  writeStderr(options.json && tuning.note ? `${tuning.note}\n` : '\n');
  // The findings quote the source, so they are put into words before it changes.
  process.stdout.write(options.json ? tuningAsJson(tuning, program) : tuningAsText(tuning, program, paintFor(1)));
  const chosen = tuning.loops.filter(({ reason }) => !reason);
  const steps = nextSteps(tuning, program, options.write ? writeMarkers(chosen, startedAt) : undefined);
  if (options.json) writeStderr(steps);
  else process.stdout.write(steps);
}
