// Which loops to try, in what order, and which of them to recommend. It does no I/O and reads no clock of its own.
//
// It starts with the outermost loop of each hot nest, which has the most work to share for each capture. It goes a
// level down where that loop is refused, or gains less than it might.
import { allOf, type HotLoop } from '../profile/hot-loops.js';
import type { FallbackReason, LoopReport } from '../report/report.js';

export interface TunedLoop {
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

export interface Finding extends TunedLoop {
  /** The whole program's. */
  readonly speedup: number | undefined;
  /** Why it is not recommended. Null where it is. */
  readonly reason: FallbackReason | null;
}

export interface Trials {
  readonly cores: number;
  run(choices: readonly TunedLoop[]): Promise<Trial>;
  /** Forces the loop onto the workers for a short while, and gives the reason if it is refused. */
  diagnose(choice: TunedLoop): Promise<FallbackReason | undefined>;
  /** Whether one more run fits, beside a last trial of this speed-up. */
  hasTimeFor(run: 'trial' | 'diagnosis', lastSpeedup: number | undefined): boolean;
}

export interface TuneFindings {
  /** The best first. */
  readonly loops: readonly Finding[];
  /** With all that are recommended. */
  readonly speedup: number | undefined;
}

interface Bounds {
  readonly leastSpeedup: number;
  hasTime(run: 'trial' | 'diagnosis'): boolean;
}

interface Attempt {
  readonly finding: Finding;
  readonly trial: Trial;
}

/** Two runs of one program differ by a few percent. */
const LEAST_GAIN = 1.07;
/** A loop that reaches this part of its possible saving leaves little for a loop inside it. */
const GOOD_EFFICIENCY = 0.6;
/** With fewer iterations for each core, the last ones leave cores idle. */
const FEW_ITERATIONS = 8;
/** A second trial that is this much faster than the first owes it to the cache. */
const CACHE_EFFECT = 1.1;
const MOST_CLAUSES = 3;
/** These say that an attempt was not worth its cost, and not what it would have met. */
const ABOUT_COST = ['not-worth-it', 'snapshot-too-large'];
const OFFERED_CLAUSE = /`((?:private|perWorker)\([^`()]+\))`/;

export async function search(hotLoops: readonly HotLoop[], trials: Trials): Promise<TuneFindings> {
  const findings: Finding[] = [];
  const waiting = [...hotLoops];
  // Loops inside one that gains come last, since there is an answer for their nest already.
  const spare: HotLoop[] = [];
  for (let loop; (loop = takeNext(waiting) ?? takeNext(spare));) {
    const unmarkable = whyUnmarkable(loop);
    if (unmarkable) {
      findings.push(rejected({ loop, clauses: [] }, unmarkable));
      waiting.push(...loop.inner);
      continue;
    }
    const recommended = recommendedOf(findings);
    const hasTime: Bounds['hasTime'] = (run) => trials.hasTimeFor(run, recommended[0]?.speedup);
    if (!hasTime('trial')) {
      findings.push(rejected({ loop, clauses: [] }, { code: 'not-tried', message: 'No time was left to try it.' }));
      continue;
    }
    // The markers that the program has already are in every trial.
    const asMarked = loop.kind === 'marked' ? undefined : recommended.find((each) => each.loop.kind === 'marked');
    const { finding, trial } = await tryLoop(loop, trials, {
      hasTime,
      leastSpeedup: LEAST_GAIN * (asMarked?.speedup ?? 1),
    });
    findings.push(finding);
    if (finding.reason) waiting.push(...loop.inner);
    else if (mayDoBetter(loop, trial, trials.cores)) spare.push(...loop.inner);
  }
  return confirm(oneForEachNest(findings), trials);
}

/** Those that are marked already, and then the hottest. */
function takeNext(loops: HotLoop[]): HotLoop | undefined {
  const rankOf = ({ kind, share }: HotLoop): number => Number(kind === 'marked') + share;
  return loops.sort((one, other) => rankOf(other) - rankOf(one)).shift();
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

/** Where the diagnostic names state that a clause could cover, the loop is tried again with it. */
async function tryLoop(loop: HotLoop, trials: Trials, bounds: Bounds): Promise<Attempt> {
  const plain = await attempt({ loop, clauses: [] }, trials, bounds);
  let last = plain;
  while (last.finding.reason && last.finding.clauses.length < MOST_CLAUSES && bounds.hasTime('trial')) {
    const { clauses, reason } = last.finding;
    const clause = clauseFor(reason);
    if (!clause || clauses.includes(clause)) break;
    last = await attempt({ loop, clauses: [...clauses, clause] }, trials, bounds);
  }
  const { clauses, reason } = last.finding;
  if (!reason || (last === plain && !offerIn(reason))) return last;
  const obstacle = plain.finding.reason!;
  const remark =
    last === plain
      ? 'A clause might help, but no time was left to check that it keeps the result.'
      : `It was also tried with ${clauses.join(' ')}, which is no help. ${reason.message}`;
  // The diagnostic's own advice may send the user to a clause that has failed, or that no trial has checked.
  const advice = OFFERED_CLAUSE.test(obstacle.advice ?? '') ? undefined : obstacle.advice;
  const remarked = { ...obstacle, message: `${obstacle.message}\n${remark}`, advice };
  return { ...plain, finding: { ...plain.finding, reason: remarked } };
}

/** A first run pays for compiling the loop and for analysing its packages, which may be all that it would have gained. */
function mayGainWhenCached({ speedup = 0, figures, difference }: Trial, leastSpeedup: number): boolean {
  if (!figures || difference !== undefined) return false;
  const wasCut = figures.reason?.code === 'snapshot-too-large';
  const wasHelped = figures.workerIterations > 0 || figures.engine === 'compiled';
  return (wasHelped || wasCut) && speedup < leastSpeedup;
}

async function attempt(choice: TunedLoop, trials: Trials, { leastSpeedup, hasTime }: Bounds): Promise<Attempt> {
  const first = await trials.run([choice]);
  const trial = mayGainWhenCached(first, leastSpeedup) && hasTime('trial') ? await trials.run([choice]) : first;
  const { speedup, figures, difference } = trial;
  const ending = (reason: FallbackReason | null): Attempt => ({ trial, finding: { ...choice, speedup, reason } });
  if (difference !== undefined) return ending(changedResult(difference));
  const wasHelped = figures !== undefined && (figures.workerIterations > 0 || figures.engine === 'compiled');
  if (wasHelped && speedup !== undefined && speedup >= leastSpeedup) return ending(null);

  // With default settings parfor may give up before it meets the obstacle, and does not see where the main thread writes.
  const reason = figures?.reason ?? { code: 'not-worth-it', ...whyNoGain(figures, wasHelped) };
  const isVague =
    ABOUT_COST.includes(reason.code) || (reason.code === 'carried-dependence' && (reason.labels?.length ?? 0) < 2);
  const isWorthAsking = isVague && !clauseFor(reason) && (!wasHelped || !!figures.reason);
  const obstacle = isWorthAsking && hasTime('diagnosis') ? await trials.diagnose(choice) : undefined;
  return ending(obstacle && !ABOUT_COST.includes(obstacle.code) ? obstacle : reason);
}

function offerIn({ message, advice }: FallbackReason): string | undefined {
  return OFFERED_CLAUSE.exec(`${message} ${advice}`)?.[1];
}

function clauseFor(reason: FallbackReason): string | undefined {
  return offerIn(reason) ?? (reason.suspect && `private(${reason.suspect})`);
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

function rejected(choice: TunedLoop, reason: FallbackReason): Finding {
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
async function confirm(findings: readonly Finding[], trials: Trials): Promise<TuneFindings> {
  const chosen = recommendedOf(findings);
  const others = findings.filter(({ reason }) => reason).sort((one, other) => other.loop.share - one.loop.share);
  const [best, ...rest] = chosen;
  if (!best) return { loops: others, speedup: undefined };

  const { speedup = 0, difference } = await trials.run(chosen);
  // Later runs find the cache filled, as this one did. Where that made little difference, the mean has less noise.
  const later = speedup > best.speedup! * CACHE_EFFECT ? speedup : 2 / (1 / best.speedup! + 1 / speedup);
  const withdrawn = (some: readonly Finding[], reason: FallbackReason): Finding[] =>
    some.map((each) => ({ ...each, reason }));
  if (difference !== undefined)
    return { loops: [...withdrawn(chosen, changedResult(difference)), ...others], speedup: undefined };
  if (Math.min(speedup, later) < LEAST_GAIN) {
    const reason = { code: 'not-worth-it', message: 'A second trial did not repeat the gain of the first.' };
    return { loops: [...withdrawn(chosen, reason), ...others], speedup: undefined };
  }
  if (rest.length === 0) return { loops: [{ ...best, speedup: later }, ...others], speedup: later };
  if (speedup > best.speedup!) return { loops: [...chosen, ...others], speedup };
  const reason = { code: 'not-worth-it', message: 'It adds nothing to the gain of the best loop.' };
  return { loops: [best, ...withdrawn(rest, reason), ...others], speedup: best.speedup };
}
