import { writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { surveyLoops, type SurveyedLoop } from '../compiler/survey/index.js';
import { ParforError } from '../diagnostics/error.js';
import { paintFor } from '../diagnostics/terminal.js';
import { readText } from '../loader/files.js';
import { readSource } from '../loader/source.js';
import type { TraceSource } from '../report/events.js';
import { analyse } from '../report/explain/analyse.js';
import { explainAsPage } from '../report/explain/page.js';
import { readTrace } from '../report/explain/read.js';
import { explainAsText } from '../report/explain/text.js';
import { checkWritable } from '../report/output.js';
import { addExamples } from './examples.js';

export function define(program: Command): void {
  const command = program
    .command('report')
    .description('explain a run: its gain, where the rest of the time went, and what would help most')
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
  const recorded = readTrace(path);
  const trace = {
    ...recorded,
    otherData: { ...recorded.otherData, sources: recorded.otherData.sources.map(annotated) },
  };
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

/** Where the file still holds the loop, this gives its whole lines as the user wrote them, and which are ordered. */
function annotated(source: TraceSource): TraceSource {
  const { file, line } = source;
  const within = (loops: readonly SurveyedLoop[]): SurveyedLoop[] =>
    loops.flatMap((loop) => [loop, ...within(loop.loops)]);
  try {
    const loops = within(surveyLoops({ ...readSource(file), file, marks: [] }));
    const loop = loops.find((each) => each.line === line && each.source.includes(source.text));
    if (!loop) return source;
    const lines = readText(file)
      .split(/\r\n?|\n/)
      .slice(line - 1, loop.endLine);
    const starts = (loop.findings?.ordered ?? []).map((statement) => statement.split(/\r?\n/, 1)[0]!);
    const orderedLines = lines.flatMap((text, index) =>
      starts.some((start) => text.includes(start)) ? line + index : [],
    );
    return { ...source, text: lines.join('\n'), orderedLines };
  } catch {
    // The trace may come from another machine.
    return source;
  }
}
