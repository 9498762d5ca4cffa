// The engine's diagnostics speak of loops and clauses. These speak of a call and its options.
import { types } from 'node:util';
import { ParforError, type Code, type Diagnostic } from '../../diagnostics/index.js';
import { WORKER_FILE } from '../../heap/snapshot.js';
import type { Stop } from '../../tracking/messages.js';
import type { Request } from './request.js';

const ADVICE: Partial<Record<Code, string>> = {
  'untracked-effect': 'Return what that needs, and do it with the results. A declared task may have any effect.',
  'cannot-capture': 'Take what the callback needs out of it beforehand.',
  'cannot-return': 'Return plain data or class instances.',
  'unsupported-loop': 'Move that out of the callback.',
  'carried-dependence': 'Do the heavy part in `map`, and reduce its results.',
  'ordered-flows-back': 'Do the heavy part in `map`, and reduce its results.',
};

const ADVICE_ON_THIS =
  "An arrow function's `this` is hidden without `parfor run`. Write `const self = this`, and use that.";

export function inLibraryWords({ origin }: Request, diagnostic: Diagnostic<Code>): Diagnostic<Code> {
  const advice = diagnostic.variable === 'this' ? ADVICE_ON_THIS : ADVICE[diagnostic.code];
  return { ...diagnostic, place: origin, ...(advice && { advice }) };
}

export function dependenceWarning(
  { origin }: Request,
  { variable = '', labels = [] }: Diagnostic<Code>,
): Diagnostic<Code> {
  return {
    code: 'dependent-items',
    place: origin,
    variable,
    labels,
    message: `Items read ${variable}, which earlier ones wrote, so the rest run in order.`,
  };
}

export function lostState({ origin }: Request, why: string): ParforError {
  const message = `${why} It cannot run on the program's own thread, which no longer has what the callback would see.`;
  return new ParforError({ code: 'lost-captures', place: origin, message });
}

/** The engine's error, as far as a worker can tell it. */
export function errorOf({ name, message = 'The callback ends the process.' }: Extract<Stop, { kind: 'exit' }>): Error {
  const Class = [TypeError, RangeError, ReferenceError].find((each) => each.name === name) ?? Error;
  return new Class(message);
}

/** A worker's frames name the program's functions, but none of its files. The place of the call follows them. */
export function withCallersStack(thrown: unknown, { origin }: Request): unknown {
  const stack: unknown = types.isNativeError(thrown) && Object.getOwnPropertyDescriptor(thrown, 'stack')?.value;
  if (typeof stack !== 'string' || !stack.includes(WORKER_FILE)) return thrown;
  const lines = stack.split('\n');
  const own = lines.slice(0, lines.findLastIndex((line) => line.includes(WORKER_FILE)) + 1).join('\n');
  const frames = own.replaceAll(new RegExp(`${WORKER_FILE}:\\d+:\\d+`, 'g'), '<worker>');
  Reflect.set(thrown as Error, 'stack', `${frames}\n    at ${origin.file}:${origin.line}`);
  return thrown;
}
