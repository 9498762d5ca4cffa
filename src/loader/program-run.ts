// What parfor does around the program: progress, and at exit the report, the warnings and the summary.
import { fstatSync, writeFileSync } from 'node:fs';
import { displayPath, warn } from '../diagnostics/index.js';
import { isSameFile } from '../diagnostics/paths.js';
import { isTerminal, paintFor, writeMessage } from '../diagnostics/terminal.js';
import { tryWithOriginalBuiltIns } from '../heap/originals.js';
import { settings } from '../settings/index.js';
import { tracer } from '../report/index.js';
import { checkWritable, writeOrWarn } from '../report/output.js';
import { showProgressOn } from '../report/progress.js';
import { allFigures, noteParsing, type Figures, type Report } from '../report/report.js';
import { hasReportedSerialRun, reportSerialRun } from './not-rewritten.js';
import type { LoadedModule, LoadPlan } from './prepare.js';
import { hasStartedWorkers } from './workers.js';

export class ProgramRun {
  readonly #filesWithLoops = new Set<string>();

  constructor(
    private readonly plan: LoadPlan,
    private readonly options = { expectsWork: true },
  ) {}

  /** On the main thread only. */
  begin(): void {
    const { report, trace, restriction } = settings();
    for (const path of [report, trace]) if (path) checkWritable(path);
    process.on('exit', (exitCode) => tryWithOriginalBuiltIns(() => this.#end(exitCode)));
    tracer();
    if (restriction)
      reportSerialRun({ code: 'restricted-process', message: `Everything runs serially: ${restriction}.` });
    if (isWatched())
      showProgressOn((require('../report/progress-bar.js') as typeof import('../report/progress-bar.js')).progressBar);
  }

  noteLoaded({ file, startMs, endMs }: LoadedModule): void {
    this.#filesWithLoops.add(file);
    noteParsing(file, endMs - startMs);
    tracer()?.span('parsing', { name: displayPath(file) }, startMs, endMs);
  }

  #end(exitCode: number): void {
    const figures = allFigures();
    const report: Report = { version: 1, loops: figures.loops };
    const path = settings().report;
    if (path) writeOrWarn(path, () => writeFileSync(path, `${JSON.stringify(report, null, 2)}\n`));
    if (!this.plan.rewrite) return;
    // A program that failed may not have got as far as its loops, and a Worker may have had them.
    if (this.options.expectsWork && exitCode === 0 && !hasStartedWorkers() && !hasReportedSerialRun())
      this.#warnOfIdleness(figures);
    if (!hasWork(figures) || !isWatched()) return;
    const { summaryOf } = require('../report/summary.js') as typeof import('../report/summary.js');
    writeMessage(`${paintFor(2)('dim', summaryOf(figures, performance.now()))}\n`);
  }

  #warnOfIdleness(figures: Figures): void {
    const loaded = [...this.#filesWithLoops];
    const unloaded = this.plan.marks.filter((mark) => !loaded.some((file) => isSameFile(mark.file, file)));
    for (const place of unloaded)
      warn({ code: 'mark-not-loaded', message: 'The program never loaded this file.', place });
    if (hasWork(figures) || unloaded.length > 0 || settings().auto) return;
    const hasLoops = this.#filesWithLoops.size > 0;
    warn({
      code: 'no-work',
      message: `The program ${hasLoops ? 'reached none of its marked loops' : 'has no marked loop'}.`,
    });
  }
}

function hasWork({ loops, calls, tasks }: Figures): boolean {
  return loops.length + calls + tasks > 0;
}

/** The next command of a pipeline writes to the same terminal, at times that parfor cannot know. */
function isWatched(): boolean {
  if (settings().quiet || !fstatSync(2).isCharacterDevice() || !isTerminal(2)) return false;
  const stdout = fstatSync(1);
  return !stdout.isFIFO() && !stdout.isSocket();
}
