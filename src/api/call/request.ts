// Checks what a library call was given, before anything runs.
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { sourceOf } from '../../heap/hosts.js';
import { noteWork } from '../../report/report.js';
import { settings } from '../../settings/index.js';
import type { Origin } from '../../speculation/plan.js';
import type { CallMethod } from '../../tracking/messages.js';
import { badOption, refuseOption, resolveOptions, wholeNumberOption, type ResolvedOptions } from '../options.js';
import { callSiteAt, type CallSite } from './call-site.js';
import type { PrepareOptions } from './types.js';

export type AnyFunction = (...values: unknown[]) => unknown;

export interface Request extends Omit<ResolvedOptions, 'signal'> {
  readonly method: CallMethod;
  readonly callback: AnyFunction;
  /** The callback's text. */
  readonly source: string;
  readonly site: CallSite;
  /** Any one of them stops the call. */
  readonly signals: readonly AbortSignal[];
  readonly private: readonly string[];
  readonly perWorker: readonly string[];
  readonly strict: boolean;
  readonly force: boolean;
  readonly maxQueue: number;
}

const OWN_OPTIONS = ['private', 'perWorker', 'strict', 'force'];

/** `entry` is the exported function that the program called. */
export function requestFor(
  method: CallMethod,
  entry: object,
  callback: unknown,
  options: PrepareOptions = {},
): Request {
  noteWork('call');
  if (typeof callback !== 'function') throw badArgument(method, 'a function', callback);
  const { signal, ...resolved } = resolveOptions(
    options,
    method === 'prepare' ? [...OWN_OPTIONS, 'maxQueue'] : OWN_OPTIONS,
  );
  const own = {
    private: namesOption('private', options.private),
    perWorker: perWorkerOption(options.perWorker),
    strict: switchOption('strict', options.strict) ?? settings().strict,
    // A call that names a cluster is meant to run there, and must find out if that cannot be joined.
    force: switchOption('force', options.force) ?? (settings().force || options.cluster !== undefined),
    maxQueue:
      options.maxQueue === Infinity ? Infinity : (wholeNumberOption('maxQueue', options.maxQueue, 0) ?? Infinity),
  };
  signal?.throwIfAborted();
  const source = sourceOf(callback);
  const site = callSiteAt(callerOf(entry), source);
  site.entries++;
  return {
    ...resolved,
    ...own,
    method,
    callback: callback as AnyFunction,
    source,
    site,
    signals: signal ? [signal] : [],
  };
}

export function badArgument(method: CallMethod, expected: string, value: unknown): Error {
  return badOption(`${method} takes ${expected}, not ${inspect(value, { depth: 0, maxStringLength: 80 })}.`);
}

function namesOption(option: string, names: unknown = []): string[] {
  if (Array.isArray(names) && names.every((name) => typeof name === 'string')) return [...names];
  return refuseOption(option, "an array of names such as 'cache' or 'package:terser'", names);
}

function perWorkerOption(given: unknown): readonly string[] {
  const names = namesOption('perWorker', given);
  if (names.length === 0) return names;
  const { checkPerWorkerItems } =
    require('../../compiler/load/clauses.js') as typeof import('../../compiler/load/clauses.js');
  try {
    return checkPerWorkerItems(names);
  } catch (error) {
    throw badOption(`options.${(error as Error).message}`);
  }
}

function switchOption(option: string, value: unknown): boolean | undefined {
  return value === undefined || typeof value === 'boolean' ? value : refuseOption(option, 'true or false', value);
}

function callerOf(entry: object): Origin {
  const trace: { stack?: unknown } = {};
  const { stackTraceLimit } = Error;
  // The first frame may be a built-in's, as where the call is itself a callback.
  Reflect.set(Error, 'stackTraceLimit', 2);
  Error.captureStackTrace(trace, entry as AnyFunction);
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  const [, file = 'unknown', line = '1'] = /^ +at (?:.*? \()?(.+?):(\d+):\d+\)?$/m.exec(String(trace.stack)) ?? [];
  return { file: file.startsWith('file:') ? fileURLToPath(file) : file, line: Number(line) };
}
