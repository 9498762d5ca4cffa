// Makes this thread load the program through parfor.
import Module from 'node:module';
import { isMainThread } from 'node:worker_threads';
import { ParforError } from '../diagnostics/error.js';
import { settings, type Settings } from '../settings/index.js';
import { hookCommonJs } from './commonjs.js';
import { canReadEntry, endReadingEntry, readEntry } from './esm-entry.js';
import { declaredFormat, isTypeScript } from './files.js';
import { Preparer, type LoadedModule, type LoadPlan } from './prepare.js';
import { ProgramRun } from './program-run.js';
import { followWorkers } from './workers.js';

export interface Loader {
  /** Call before Node loads the program as an ES module. `ownPreloads` are parfor's own, as in `--import`. */
  beforeEntry(ownPreloads?: readonly string[]): void;
}

let installed: Loader | undefined;

/** Throws a ParforError for settings that cannot be used. `program` is an absolute path. */
export function installLoader(program: string): Loader {
  return (installed ??= install(program));
}

/** Runs a file as this thread's main module. */
export function runProgram(file: string): void {
  const loader = installLoader(file);
  if (declaredFormat(file) === 'module') loader.beforeEntry();
  // Outside any promise, so that its errors are uncaught ones, and its ticks and microtasks keep Node's order.
  process.nextTick(Module.runMain, file);
}

function install(program: string): Loader {
  checkSchedule(settings());
  const plan = planFor(settings(), program);
  const run = new ProgramRun(plan);
  if (isMainThread) run.begin();
  const onLoaded = (loaded: LoadedModule): void => {
    if (isTypeScript(loaded.file)) process.setSourceMapsEnabled(true);
    run.noteLoaded(loaded);
  };
  const preparer = new Preparer(plan, onLoaded);
  let hasEsmHooks = false;
  // Put off, since it starts a thread on Node 20.
  const beforeAnyImport = (): void => {
    if (hasEsmHooks) return;
    hasEsmHooks = true;
    (require('./esm-install.js') as typeof import('./esm-install.js')).hookEsm(plan, preparer, onLoaded);
  };
  const beforeEntry = (ownPreloads: readonly string[] = []): void => {
    endReadingEntry();
    if (canReadEntry(program, ownPreloads)) readEntry(preparer, beforeAnyImport);
    else beforeAnyImport();
  };
  if (isTypeScript(program)) process.setSourceMapsEnabled(true);
  hookCommonJs(preparer, { beforeEntry, beforeAnyImport });
  followWorkers(plan);
  if (plan.rewrite) (require('../api/loop/runtime.js') as typeof import('../api/loop/runtime.js')).installRuntime();
  return { beforeEntry };
}

function planFor({ off, marks }: Settings, program: string): LoadPlan {
  if (off || marks.length === 0) return { rewrite: !off, marks: [] };
  const { checkMarks, locateMark } = require('./marks.js') as typeof import('./marks.js');
  const plan = { rewrite: true, marks: marks.map((mark) => locateMark(mark, program)) };
  checkMarks(plan);
  return plan;
}

function checkSchedule({ schedule }: Settings): void {
  if (schedule === undefined) return;
  const { parseSchedule } = require('../settings/schedule.js') as typeof import('../settings/schedule.js');
  try {
    parseSchedule(schedule);
  } catch (cause) {
    throw new ParforError({ code: 'bad-option', message: (cause as Error).message }, { cause });
  }
}
