// What is known of one place in the program that makes library calls, over all of them.
import { writeFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import { displayPath, ParforError, warn, type Code, type Diagnostic } from '../../diagnostics/index.js';
import { withOriginalBuiltIns } from '../../heap/originals.js';
import { tracer } from '../../report/index.js';
import { checkWritable, writeOrWarn } from '../../report/output.js';
import { addLoopRecord, allFigures, type LoopRecord, type Report } from '../../report/report.js';
import { RangeFigures } from '../../runtime/figures.js';
import { settings } from '../../settings/index.js';
import type { Origin } from '../../speculation/plan.js';
import { CallbackCosts } from './costs.js';
import { inLibraryWords } from './wording.js';

/** A place that is handed more callbacks than this forgets what it knew of them. */
const MOST_CALLBACKS = 64;

const sites = new Map<string, CallSite>();

/** `source` is the callback's text. */
export function callSiteAt(origin: Origin, source: string): CallSite {
  const key = `${origin.file}:${origin.line}`;
  if (sites.size === 0) reportAtExit();
  if (!sites.has(key)) sites.set(key, new CallSite(origin, source));
  return sites.get(key)!;
}

export class CallSite {
  entries = 0;
  iterations = 0;
  readonly figures = new RangeFigures();
  readonly name: string;
  readonly #costs = new Map<string, CallbackCosts>();

  constructor(
    readonly origin: Origin,
    source: string,
  ) {
    this.name = `${displayPath(origin.file)}:${origin.line}`;
    const counts = { entries: { get: () => this.entries }, iterations: { get: () => this.iterations } };
    addLoopRecord(Object.assign(Object.create(this.figures, counts), origin) as LoopRecord);
    tracer()?.source({ name: this.name, ...origin, text: source });
  }

  /** Closures of one text are taken to cost the same. */
  costsOf(source: string): CallbackCosts {
    const costs = this.#costs;
    if (!costs.has(source) && costs.size >= MOST_CALLBACKS) costs.clear();
    if (!costs.has(source)) costs.set(source, new CallbackCosts(this.origin.file, source));
    return costs.get(source)!;
  }

  /** Says why items run on the calling thread. Under `strict` it throws instead, unless that is only for speed. */
  fallBack(reason: Diagnostic<Code>, strict: boolean): void {
    // The items that have run here may have replaced a built-in.
    withOriginalBuiltIns(() => {
      const diagnostic = inLibraryWords(reason, this.origin);
      this.figures.reason ??= diagnostic;
      if (strict && reason.code !== 'not-worth-it') throw new ParforError(diagnostic);
      warn(diagnostic, 'ran serially');
    });
  }
}

/** Under plain `node` nothing else would. */
function reportAtExit(): void {
  const { report: path } = settings();
  if (!path || !isMainThread) return;
  checkWritable(path);
  const write = (): void => {
    const report: Report = { version: 1, loops: allFigures().loops };
    writeFileSync(path, `${JSON.stringify(report, null, 2)}\n`);
  };
  process.on('exit', () => withOriginalBuiltIns(() => writeOrWarn(path, write)));
}
