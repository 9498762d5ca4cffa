// What is known of one marked loop, over all its entries.
import type { SiteDescriptor } from '../../compiler/site.js';
import { displayPath, EXIT_STRICT, fail, warn, type Code, type Diagnostic } from '../../diagnostics/index.js';
import type { PerWorker } from '../../heap/per-worker.js';
import { spellingsOf, withoutClassSuffixes } from '../../heap/privates.js';
import { settings } from '../../settings/index.js';
import { tracer } from '../../report/index.js';
import { addLoopRecord, type LoopRecord } from '../../report/report.js';
import { CostModel } from '../../runtime/cost-model.js';
import { RangeFigures } from '../../runtime/figures.js';
import type { InnerLoop } from './nesting.js';

/** The serial loop counts its window down in 32 bits. */
export const ENDLESS = 2 ** 30 - 1;

function newModel(): CostModel {
  const { force } = settings();
  const handover = Number.parseInt(process.env.PARFOR_HANDOVER ?? '');
  if (force || Number.isNaN(handover)) return new CostModel(force);
  return new (require('../../runtime/seeded-model.js') as typeof import('../../runtime/seeded-model.js')).SeededModel(
    handover,
  );
}

function asWritten(diagnostic: Diagnostic<Code>): Diagnostic<Code> {
  const { message, variable, advice } = diagnostic;
  return {
    ...diagnostic,
    message: withoutClassSuffixes(message),
    ...(variable && { variable: withoutClassSuffixes(variable) }),
    ...(advice && { advice: withoutClassSuffixes(advice) }),
  };
}

export class LoopState {
  // The serial loop reads and writes these four itself.
  entries = 0;
  /** Entries before this one may run a window of iterations without calling the runtime. */
  due = 0;
  window = 0;
  iterations = 0;

  readonly figures = new RangeFigures();
  readonly model = newModel();
  readonly descriptor: SiteDescriptor;
  readonly name: string;
  /** Entries before this one run serially. */
  serialUntil = 0;
  /** Made for the first round of a loop that has the clause. */
  perWorker: PerWorker | undefined;
  seenNested: InnerLoop['seenNested'];
  readers: Readonly<Record<string, () => unknown>> = {};
  #fallbacks = 0;

  constructor(descriptor: SiteDescriptor) {
    const { file, line, source, clauses } = descriptor;
    const spelt = clauses.private && { clauses: { ...clauses, private: clauses.private.flatMap(spellingsOf) } };
    this.descriptor = { ...descriptor, ...spelt };
    this.name = `${displayPath(file)}:${line}`;
    const counts = { entries: { get: () => this.entries }, iterations: { get: () => this.iterations } };
    addLoopRecord(Object.assign(Object.create(this.figures, counts), { file, line }) as LoopRecord);
    tracer()?.source({ name: this.name, file, line, text: source });
  }

  /** Whether the entry that has just begun may be one for the workers. */
  get mayBeLong(): boolean {
    return this.entries === 1 || !this.model.hasTinyEntries;
  }

  /** The data of a later entry may be different, so the loop is tried again, ever more rarely. */
  fallBack(reason: Diagnostic<Code>): void {
    const diagnostic = asWritten(reason);
    const { code } = diagnostic;
    const placed = { ...diagnostic, place: { file: this.descriptor.file, line: this.descriptor.line } };
    this.figures.reason ??= diagnostic;
    this.serialUntil = this.entries + 8 ** this.#fallbacks++;
    if (this.descriptor.clauses.auto) return;
    // Unless the run is forced, a capture's budget is a matter of speed.
    const isForSpeed = code === 'not-worth-it' || (code === 'snapshot-too-large' && !settings().force);
    if (settings().strict && !isForSpeed) fail(placed, EXIT_STRICT);
    warn(placed, 'ran serially');
  }
}
