// Makes this thread load the program through parfor.
import Module from 'node:module';
import { isMainThread } from 'node:worker_threads';
import { ParforError } from '../diagnostics/error.js';
import { settings, type Settings } from '../settings/index.js';
import { hookCommonJs } from './commonjs.js';
import { declaredFormat } from './files.js';
import { reportSerialRun } from './not-rewritten.js';
import { Preparer, type LoadPlan } from './prepare.js';
import { ProgramRun } from './program-run.js';
import { followWorkers } from './workers.js';

export interface Loader {
  /** Call before Node loads an ES module. A CommonJS program does not pay for these hooks. */
  hookImports(): void;
}

let installed: Loader | undefined;

/** Throws a ParforError for settings that cannot be used. `program` is an absolute path. */
export function installLoader(program: string): Loader {
  return (installed ??= install(program));
}

/** Runs a file as this thread's main module. */
export function runProgram(file: string): void {
  const loader = installLoader(file);
  // With an `--import`, Node starts any program through its loader of ES modules.
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
  if (declaredFormat(file) === 'module' || /--(import|(experimental.)?loader)\b/.test(flags)) loader.hookImports();
  // Outside any promise, so that its errors are uncaught ones, and its ticks and microtasks keep Node's order.
  process.nextTick(Module.runMain, file);
}

function install(program: string): Loader {
  checkSchedule(settings());
  const plan = { ...planFor(settings(), program), auto: autoPlanFor(settings(), program) };
  const run = new ProgramRun(plan);
  if (isMainThread) run.begin();
  const preparer = new Preparer(plan, (loaded) => run.noteLoaded(loaded));
  let hasEsmHooks = false;
  const hookImports = (): void => {
    if (hasEsmHooks) return;
    hasEsmHooks = true;
    hookEsm(plan, preparer);
  };
  hookCommonJs(preparer, hookImports);
  followWorkers(plan);
  if (plan.rewrite) (require('../api/loop/runtime.js') as typeof import('../api/loop/runtime.js')).installRuntime();
  return { hookImports };
}

function hookEsm(plan: LoadPlan, preparer: Preparer): void {
  const { EsmHooks } = require('./esm.js') as typeof import('./esm.js');
  const { installEsmHooks } = require('./esm-install.js') as typeof import('./esm-install.js');
  try {
    installEsmHooks(new EsmHooks(preparer));
  } catch (error) {
    const message = `ES modules are loaded as they are, so their marked loops run serially: ${(error as Error).message}.`;
    if (plan.rewrite) reportSerialRun({ code: 'not-rewritten', message });
  }
}

function planFor({ off, marks }: Settings, program: string): LoadPlan {
  if (off || marks.length === 0) return { rewrite: !off, marks: [] };
  const { checkMarks, locateMark } = require('./marks.js') as typeof import('./marks.js');
  const plan = { rewrite: true, marks: marks.map((mark) => locateMark(mark, program)) };
  checkMarks(plan);
  return plan;
}

function autoPlanFor({ off, auto }: Settings, program: string): LoadPlan['auto'] {
  return auto && !off ? (require('./auto.js') as typeof import('./auto.js')).beginAuto(program) : undefined;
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
