import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, extname, normalize } from 'node:path';
import type { Command } from 'commander';
import { GENERATED_HEADER, Generator } from '../tasks/generate.js';
import { findWorkerFile, workerStem } from '../tasks/worker-file.js';
import { fail, ParforError } from '../diagnostics/index.js';
import { addExamples } from './examples.js';

const EXIT_STALE = 1;

interface GeneratedFiles {
  readonly source: string;
  readonly workerFiles: readonly string[];
  /** The files that are missing or out of date, with what they should hold. */
  readonly writes: ReadonlyMap<string, string>;
}

export function define(program: Command): void {
  const command = program
    .command('gen')
    .description("generate a declared task's types and master function, and a worker file if there is none")
    .argument('<file.par...>', 'the declarations')
    .option('--check', 'write nothing; exit with 1 if the generated code is not up to date')
    .action((files: string[], options: { check?: boolean }) => {
      // Every file is checked before any is written.
      const plans = [...new Set(files.map(normalize))].map(planFor);
      refuseSharedWorkers(plans);
      plans.forEach(options.check ? requireUpToDate : carryOut);
    });
  addExamples(command, ['parfor gen count.par', 'parfor gen --check tasks/*.par']);
}

function planFor(source: string): GeneratedFiles {
  const { parseDeclarations } = require('../tasks/language/parse.js') as typeof import('../tasks/language/parse.js');
  const declarations = parseDeclarations(readText(source), source);
  const generator = new Generator(declarations, basename(source));
  const stem = source.slice(0, source.length - extname(source).length);
  const generated = `${stem}.gen.ts`;
  const writes = new Map<string, string>();

  // Git may have given the file other line endings.
  const present = existsSync(generated) ? readText(generated).replaceAll('\r\n', '\n') : '';
  if (present !== '' && !present.includes(GENERATED_HEADER)) {
    const message = `${generated} was not written by parfor gen, and is left as it is.`;
    throw new ParforError({ code: 'unwritable-file', message, advice: 'Move or delete it.' });
  }
  const workerFiles = declarations.tasks.map((task) => {
    const found = findWorkerFile(generated, task.name);
    const file = found ?? `${workerStem(generated, task.name)}.ts`;
    if (!found) writes.set(file, generator.workerStub(task, `${basename(stem)}.gen.js`));
    return file;
  });
  const wanted = generator.module(workerFiles.map((file) => basename(file)));
  if (present !== wanted) writes.set(generated, wanted);
  return { source, workerFiles, writes };
}

function refuseSharedWorkers(plans: readonly GeneratedFiles[]): void {
  const owners = new Map<string, string>();
  for (const { source, workerFiles } of plans) {
    for (const file of workerFiles) {
      const other = owners.get(file.toLowerCase());
      if (other) {
        const message = `Tasks of ${other} and ${source} would share the worker file ${file}.`;
        throw new ParforError({
          code: 'bad-declaration',
          message,
          advice: 'Rename one, or move it to another folder.',
        });
      }
      owners.set(file.toLowerCase(), source);
    }
  }
}

function requireUpToDate({ source, writes }: GeneratedFiles): void {
  const faults = [...writes.keys()].map((file) => `${file} is ${existsSync(file) ? 'out of date' : 'missing'}.`);
  if (faults.length === 0) return;
  fail(
    { code: 'stale-generated-code', message: faults.join('\n'), advice: `Run parfor gen on ${source}.` },
    EXIT_STALE,
  );
}

function carryOut({ source, writes }: GeneratedFiles): void {
  if (writes.size === 0) console.log(`${source}: up to date`);
  for (const [file, text] of writes) {
    try {
      // The user's worker file is never replaced, not even one that has appeared since the plan was made.
      writeFileSync(file, text, { flag: file.endsWith('.gen.ts') ? 'w' : 'wx' });
    } catch (error) {
      throw new ParforError({ code: 'unwritable-file', message: `Cannot write ${file}: ${(error as Error).message}` });
    }
    console.log(`wrote ${file}`);
  }
}

function readText(file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new ParforError({ code: 'missing-file', message: `Cannot read ${file}: ${(error as Error).message}` });
  }
}
