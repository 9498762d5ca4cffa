// Checks what a library call was given, before anything is copied.
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { lostAssignmentIn } from '../../compiler/assignments.js';
import { displayPath, ParforError } from '../../diagnostics/index.js';
import { sourceOf } from '../../heap/hosts.js';
import { unitOf } from '../../heap/units.js';
import { tracer } from '../../report/index.js';
import { noteWork } from '../../report/report.js';
import type { CallMethod } from '../../tracking/messages.js';
import type { Origin } from '../../speculation/plan.js';
import { badOption, refuseOption, resolveOptions, type ResolvedOptions } from '../options.js';
import type { Options } from './types.js';

export type AnyFunction = (...values: unknown[]) => unknown;

export interface Request extends ResolvedOptions {
  readonly method: CallMethod;
  readonly callback: AnyFunction;
  /** Whether each item is a list of arguments. */
  readonly spreads: boolean;
  readonly private: readonly string[];
  readonly origin: Origin;
  /** For traces and errors. */
  readonly name: string;
}

export type CallName = CallMethod | 'stream' | 'prepare';

/** `entry` is the exported function that the program called. */
export function requestFor(call: CallName, entry: object, callback: unknown, options: Options | undefined): Request {
  noteWork('call');
  if (typeof callback !== 'function') throw badArgument(call, 'a function', callback);
  const resolved = resolveOptions(options, ['private']);
  const names: unknown = options?.private ?? [];
  if (!Array.isArray(names) || names.some((name) => typeof name !== 'string')) {
    refuseOption('private', "an array of names such as 'cache' or 'package:terser'", names);
  }
  const origin = callerOf(entry);
  const unit = unitOf(callback);
  const variable = unit && lostAssignmentIn(unit, names);
  if (variable !== undefined) {
    const message = `The callback assigns to ${variable}, which it captures. The change would be lost.`;
    throw new ParforError({ code: 'assigned-capture', variable, message, place: origin });
  }
  resolved.signal?.throwIfAborted();
  const name = `${call} at ${displayPath(origin.file)}:${origin.line}`;
  tracer()?.source({ name, ...origin, text: sourceOf(callback) });
  const method = call === 'stream' || call === 'prepare' ? 'map' : call;
  const spreads = call === 'prepare';
  return { ...resolved, method, spreads, origin, name, callback: callback as AnyFunction, private: [...names] };
}

export function badArgument(call: CallName, expected: string, value: unknown): ParforError {
  return badOption(`${call} takes ${expected}, not ${inspect(value, { depth: 0, maxStringLength: 80 })}.`);
}

function callerOf(entry: object): Origin {
  const trace: { stack?: unknown } = {};
  Error.captureStackTrace(trace, entry as AnyFunction);
  const [, file = 'unknown', line = '1'] = /^ +at (?:.*? \()?(.+?):(\d+):\d+\)?$/m.exec(String(trace.stack)) ?? [];
  return { file: file.startsWith('file:') ? fileURLToPath(file) : file, line: Number(line) };
}
