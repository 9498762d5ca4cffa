import { writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { ParforError } from '../diagnostics/error.js';
import { paintFor } from '../diagnostics/terminal.js';
import { analyse } from '../report/explain/analyse.js';
import { explainAsPage } from '../report/explain/page.js';
import { readTrace } from '../report/explain/read.js';
import { explainAsText } from '../report/explain/text.js';
import { checkWritable } from '../report/output.js';
import { addExamples } from './examples.js';

export function define(program: Command): void {
  const command = program
    .command('report')
    .description('explain a run: where the time went, and what would help most')
    .argument('<trace.json>', 'what `parfor run --trace` wrote')
    .option('--html <file>', 'write one self-contained page with a timeline')
    .action(report);
  addExamples(command, [
    'parfor run --trace trace.json matmul.ts',
    'parfor report trace.json',
    'parfor report trace.json --html run.html',
  ]);
}

function report(path: string, { html }: { html?: string }): void {
  const trace = readTrace(path);
  const analysis = analyse(trace);
  if (html === undefined) {
    process.stdout.write(explainAsText(analysis, paintFor(1)));
    return;
  }
  if (resolve(html) === resolve(path)) {
    throw new ParforError({ code: 'unwritable-file', message: `The page would overwrite the trace, ${path}.` });
  }
  checkWritable(resolve(html));
  writeFileSync(html, explainAsPage(basename(path), trace, analysis));
  console.log(`Wrote ${html}`);
}
