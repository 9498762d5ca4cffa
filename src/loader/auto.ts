// `--auto`: which loops get a mark without a marker, and what a run leaves in the cache for the next.
//
// A first run marks the likely loops of the program's own files, and a thread samples its stack. At exit the loops'
// figures and the profile say which marks to drop and which to add, in packages too. A wrong entry costs only time,
// since a loop that is marked this way is checked like any other.
import { statSync } from 'node:fs';
import { isMainThread, receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { cacheKey, readCache, writeCache } from '../cache/index.js';
import { withPlainJson } from '../cache/plain-json.js';
import type { AutoMarks } from '../compiler/load/guess.js';
import type { HotLoop } from '../profile/hot-loops.js';
import { sum } from '../report/figures.js';
import { ownLoops, type LoopRecord } from '../report/report.js';
import { settings } from '../settings/index.js';
import { isInstalled } from './files.js';

export interface AutoPlan {
  /** Undefined where the file gets no marks. */
  marksFor(file: string, code: string): AutoMarks | undefined;
}

export interface Learnt {
  readonly files: Record<string, LearntFile>;
  /** The marked loops sped up most of the last run, so there is nothing to look for. */
  readonly isSettled: boolean;
}

interface LearntFile {
  /** What is known of a file is forgotten when it changes. */
  readonly changedAtMs: number;
  readonly added: number[];
  readonly dropped: number[];
}

/** Of all files together. Reading more for their loops would take more time than a first run may lose. */
const MOST_GUESSED_CHARACTERS = 32_000;
const MAY_HAVE_LOOP = /\bfor\b|\.(map|forEach|filter|flatMap|reduce|from)\b/;
/** A shorter run says little about a longer one. */
const SHORTEST_TELLING_MS = 300;
/** A mark costs some tens of nanoseconds at each entry, which is 1% of the run at this rate. */
const MOST_ENTRIES_PER_MS = 200;
const LEAST_WORKER_SHARE = 0.1;
const SETTLED_SHARE = 0.7;
/** A loop that ran this long without any help has had its chance. */
const FAIR_CHANCE_MS = 1000;

const NOTHING_LEARNT: Learnt = { files: {}, isSettled: false };

export function beginAuto(program: string): AutoPlan {
  const key = cacheKey('auto', program);
  // Each marked loop has random numbers of its own, so a run that is to repeat must mark the same loops.
  const learns = settings().seed === undefined;
  const learnt = learns ? readLearnt(key) : NOTHING_LEARNT;
  if (learns && isMainThread) learnAtExit(key, learnt);
  let charactersLeft = MOST_GUESSED_CHARACTERS;
  return {
    marksFor(file, code) {
      const { added = [], dropped = [] } = learnt.files[file] ?? {};
      const guesses = !isInstalled(file) && code.length <= charactersLeft && MAY_HAVE_LOOP.test(code);
      if (guesses) charactersLeft -= code.length;
      return guesses || added.length > 0 ? { guesses, added, dropped } : undefined;
    },
  };
}

function learnAtExit(key: string, learnt: Learnt): void {
  const profile = learnt.isSettled ? undefined : startProfile();
  process.on('exit', () => {
    const runMs = performance.now();
    if (runMs < SHORTEST_TELLING_MS) return;
    try {
      writeCache(
        key,
        withPlainJson(() => JSON.stringify(learn(learnt, ownLoops(), latestOn(profile), runMs))),
      );
    } catch {
      // The program may have replaced a built-in by now. A throw here would change its exit code.
    }
  });
}

function readLearnt(key: string): Learnt {
  const stored = readCache(key);
  if (!stored) return NOTHING_LEARNT;
  const { files, isSettled } = JSON.parse(stored.toString()) as Learnt;
  const current = Object.entries(files).filter(([file, { changedAtMs }]) => changedAtMs === changeTimeOf(file));
  return { files: Object.fromEntries(current), isSettled: isSettled && current.length === Object.keys(files).length };
}

function changeTimeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
}

function startProfile(): MessagePort | undefined {
  try {
    const { startSampling } = require('../profile/start.js') as typeof import('../profile/start.js');
    return startSampling(require.resolve('./auto-thread.js'), undefined);
  } catch {
    // Where no thread may start, the guesses stand.
    return undefined;
  }
}

function latestOn(port: MessagePort | undefined): readonly HotLoop[] {
  let latest: readonly HotLoop[] = [];
  for (let next; port && (next = receiveMessageOnPort(port));) latest = next.message as HotLoop[];
  return latest;
}

function hasGained({ iterations, workerIterations, engine }: LoopRecord): boolean {
  return engine === 'compiled' || workerIterations > iterations * LEAST_WORKER_SHARE;
}

/** What the next run is to know. */
export function learn(
  learnt: Learnt,
  records: readonly LoopRecord[],
  hotLoops: readonly HotLoop[],
  runMs: number,
): Learnt {
  const files = structuredClone(learnt.files);
  const fileOf = (file: string): LearntFile =>
    (files[file] ??= { changedAtMs: changeTimeOf(file), added: [], dropped: [] });
  const note = (list: 'added' | 'dropped', { file, line }: { file: string; line: number }): void => {
    if (!fileOf(file)[list].includes(line)) fileOf(file)[list].push(line);
  };
  for (const record of records) {
    fileOf(record.file);
    const isRefused = record.reason && record.reason.code !== 'not-worth-it';
    if (!hasGained(record) && (isRefused || record.entries > runMs * MOST_ENTRIES_PER_MS)) note('dropped', record);
  }

  // Each nest gets one new level a run, as every level that is tried costs a little.
  const visit = (loop: HotLoop, isInsideGain: boolean): void => {
    const record = records.find(({ file, line }) => file === loop.file && line === loop.line);
    const gained = record !== undefined && hasGained(record);
    const { added = [], dropped = [] } = learnt.files[loop.file] ?? {};
    const isMarkable = loop.kind === 'markable';
    const isNew = isMarkable && !record && !added.includes(loop.line) && !dropped.includes(loop.line);
    if (isInsideGain && isMarkable && record && !gained) note('dropped', loop);
    if (isMarkable && record && !isInsideGain) {
      // Until it is refused or dropped, a loop keeps those inside it serial.
      const isInTheWay = !gained && record.totalMs > FAIR_CHANCE_MS && loop.inner.some(({ kind }) => kind !== 'while');
      note(isInTheWay ? 'dropped' : 'added', loop);
    }
    if (!isInsideGain && isNew) note('added', loop);
    else for (const inner of loop.inner) visit(inner, isInsideGain || gained);
  };
  for (const loop of hotLoops) visit(loop, false);

  const gainedMs = sum(records.filter(hasGained).map(({ totalMs }) => totalMs));
  return { files, isSettled: gainedMs > runMs * SETTLED_SHARE };
}
