// Which loops to try, in what order, and which of them to recommend. It does no I/O and reads no clock of its own.
//
// It starts with the outermost loop of each hot nest, which has the most work to share for each capture. It goes a
// level down where that loop is refused, or gains less than it might.
import { allOf, type HotLoop } from '../profile/hot-loops.js';
import type { FallbackReason, LoopReport } from '../report/report.js';

export interface Choice {
  readonly loop: HotLoop;
  /** Those to add to its marker. */
  readonly clauses: readonly string[];
}

export interface Trial {
  /** Undefined where it did not run to its end. */
  readonly speedup: number | undefined;
  /** Of the first choice's loop. */
  readonly figures: Pick<LoopReport, 'entries' | 'iterations' | 'workerIterations' | 'engine' | 'reason'> | undefined;
  /** How its result differed from the serial one. */
  readonly difference: string | undefined;
}

export interface Finding extends Choice {
  /** The whole program's. */
  readonly speedup: number | undefined;
  /** Why it is not recommended. Null where it is. */
  readonly reason: FallbackReason | null;
}

export interface Trials {
  readonly cores: number;
  run(choices: readonly Choice[]): Promise<Trial>;
  /** Whether one more trial fits, beside a last one of this speed-up. */
  hasTimeFor(lastSpeedup: number | undefined): boolean;
}

export interface Findings {
  /** The best first. */
  readonly loops: readonly Finding[];
  /** With all that are recommended. */
  readonly speedup: number | undefined;
}

/** Two runs of one program differ by a few percent. */
const LEAST_GAIN = 1.07;
/** A loop that reaches this part of its possible saving leaves little for a loop inside it. */
const GOOD_EFFICIENCY = 0.6;
/** With fewer iterations for each core, the last ones leave cores idle. */
const FEW_ITERATIONS = 8;
const MOST_CLAUSES = 3;
const OFFERED_CLAUSE = /`((?:private|perWorker)\([^`()]+\))`/;

export async function search(hotLoops: readonly HotLoop[], trials: Trials): Promise<Findings> {
  const findings: Finding[] = [];
  const waiting = [...hotLoops];
  // Loops inside one that gains come last, since there is an answer for their nest already.
  const spare: HotLoop[] = [];
  for (let loop; (loop = takeHottest(waiting) ?? takeHottest(spare));) {
    const unmarkable = whyUnmarkable(loop);
    if (unmarkable) {
      findings.push(rejected({ loop, clauses: [] }, unmarkable));
      waiting.push(...loop.inner);
      continue;
    }
    const hasTime = (): boolean => trials.hasTimeFor(recommendedOf(findings)[0]?.speedup);
    if (!hasTime()) {
      findings.push(rejected({ loop, clauses: [] }, { code: 'not-tried', message: 'No time was left to try it.' }));
      continue;
    }
    const { finding, trial } = await tryLoop(loop, trials, hasTime);
    findings.push(finding);
    if (finding.reason) waiting.push(...loop.inner);
    else if (mayDoBetter(loop, trial, trials.cores)) spare.push(...loop.inner);
  }
  return confirm(oneForEachNest(findings), trials);
}

function takeHottest(loops: HotLoop[]): HotLoop | undefined {
  return loops.sort((one, other) => other.share - one.share).shift();
}

function whyUnmarkable({ kind }: HotLoop): FallbackReason | undefined {
  if (kind === 'while') {
    const message = 'A while loop cannot be marked: its iterations are not known in advance.';
    return { code: 'unsupported-loop', message, advice: 'If they can be counted or listed, write it as a for loop.' };
  }
  if (kind !== 'later on its line') return undefined;
  const message = 'Another loop starts on the same line, and loops are tried by their lines.';
  return { code: 'not-tried', message, advice: 'Give it a line of its own, or use a build that is not minified.' };
}

/** Where the diagnostic offers a clause, the loop is tried again with it. */
async function tryLoop(
  loop: HotLoop,
  trials: Trials,
  hasTime: () => boolean,
): Promise<{ finding: Finding; trial: Trial }> {
  let choice: Choice = { loop, clauses: [] };
  let trial = await trials.run([choice]);
  const plain = { finding: judge(choice, trial), trial };
  let finding = plain.finding;
  while (finding.reason && choice.clauses.length < MOST_CLAUSES && hasTime()) {
    const clause = OFFERED_CLAUSE.exec(finding.reason.advice ?? '')?.[1];
    if (!clause || choice.clauses.includes(clause)) break;
    choice = { loop, clauses: [...choice.clauses, clause] };
    trial = await trials.run([choice]);
    finding = judge(choice, trial);
  }
  if (!finding.reason) return { finding, trial };
  const obstacle = plain.finding.reason!;
  if (!OFFERED_CLAUSE.test(obstacle.advice ?? '') && choice.clauses.length === 0) return plain;
  // The diagnostic's own advice would send the user to a clause that has failed, or that no trial has checked.
  const advice =
    choice.clauses.length > 0
      ? `It was also tried with ${choice.clauses.join(' ')}, which is no help. ${finding.reason.message}`
      : 'A clause might help, but no time was left to check that it keeps the result.';
  return { finding: { ...plain.finding, reason: { ...obstacle, advice } }, trial };
}

function judge(choice: Choice, { speedup, figures, difference }: Trial): Finding {
  if (difference !== undefined) return rejected(choice, changedResult(difference));
  const wasHelped = figures !== undefined && (figures.workerIterations > 0 || figures.engine === 'compiled');
  if (wasHelped && speedup !== undefined && speedup >= LEAST_GAIN) return { ...choice, speedup, reason: null };
  return { ...choice, speedup, reason: figures?.reason ?? { code: 'not-worth-it', ...whyNoGain(figures, wasHelped) } };
}

function changedResult(difference: string): FallbackReason {
  return { code: 'result-changed', message: `The result changed: ${difference}.` };
}

function whyNoGain(figures: Trial['figures'], wasHelped: boolean): Pick<FallbackReason, 'message' | 'advice'> {
  if (!figures) return { message: 'The trial was stopped, since it took longer than the serial run.' };
  if (wasHelped) return { message: 'It ran in parallel, but the gain is within the noise of a measurement.' };
  const message = 'Sharing it out would cost more than it saves, so parfor left it serial.';
  if (figures.entries > 1)
    return { message, advice: 'Each entry is short. Gather the work of many entries into one loop.' };
  return { message, advice: 'It would gain from a longer run, or from more work for each object that it reaches.' };
}

function rejected(choice: Choice, reason: FallbackReason): Finding {
  return { ...choice, speedup: undefined, reason };
}

function mayDoBetter({ share }: HotLoop, { speedup, figures }: Trial, cores: number): boolean {
  const efficiency = (1 - 1 / speedup!) / (share * (1 - 1 / cores));
  return efficiency < GOOD_EFFICIENCY || figures!.iterations < figures!.entries * cores * FEW_ITERATIONS;
}

function recommendedOf(findings: readonly Finding[]): Finding[] {
  return findings.filter(({ reason }) => !reason).sort((one, other) => other.speedup! - one.speedup!);
}

/** A loop inside a marked one runs serially, so of two that gain only the better is marked. */
function oneForEachNest(findings: readonly Finding[]): Finding[] {
  const holds = (outer: Finding, inner: Finding): boolean => allOf(outer.loop.inner).includes(inner.loop);
  const kept: Finding[] = [];
  for (const finding of recommendedOf(findings)) {
    if (!kept.some((better) => holds(better, finding) || holds(finding, better))) kept.push(finding);
  }
  const outdone = { code: 'not-worth-it', message: 'Another loop of its nest gains more.' };
  return findings.map((finding) =>
    finding.reason || kept.includes(finding) ? finding : { ...finding, reason: outdone },
  );
}

/** One more run, with all the markers, since one measurement may be luck. */
async function confirm(findings: readonly Finding[], trials: Trials): Promise<Findings> {
  const chosen = recommendedOf(findings);
  const others = findings.filter(({ reason }) => reason).sort((one, other) => other.loop.share - one.loop.share);
  const [best, ...rest] = chosen;
  if (!best) return { loops: others, speedup: undefined };

  const { speedup = 0, difference } = await trials.run(chosen);
  // The first trial found the cache empty and this one did not. Later runs may find either.
  const mean = 2 / (1 / best.speedup! + 1 / speedup);
  const withdrawn = (some: readonly Finding[], reason: FallbackReason): Finding[] =>
    some.map((each) => ({ ...each, reason }));
  if (difference !== undefined)
    return { loops: [...withdrawn(chosen, changedResult(difference)), ...others], speedup: undefined };
  if (speedup < 1 || mean < LEAST_GAIN) {
    const reason = { code: 'not-worth-it', message: 'A second trial did not repeat the gain of the first.' };
    return { loops: [...withdrawn(chosen, reason), ...others], speedup: undefined };
  }
  if (rest.length === 0) return { loops: [{ ...best, speedup: mean }, ...others], speedup: mean };
  if (speedup > best.speedup!) return { loops: [...chosen, ...others], speedup };
  const reason = { code: 'not-worth-it', message: 'It adds nothing to the gain of the best loop.' };
  return { loops: [best, ...withdrawn(rest, reason), ...others], speedup: best.speedup };
}
