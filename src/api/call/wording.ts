// The engine's diagnostics speak of loops and clauses. These speak of a call and its options.
import { types } from 'node:util';
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import { WORKER_FILE } from '../../heap/snapshot.js';
import type { Origin } from '../../speculation/plan.js';

const SPLIT_IT = 'Do the heavy part in `map`, and use the shared state in a loop over its results.';

const ADVICE: Partial<Record<Code, string>> = {
  'untracked-effect': 'Return what that needs, and do it with the results. A declared task may have any effect.',
  'cannot-capture': 'Take what the callback needs out of it beforehand.',
  'cannot-return': 'Return plain data or class instances.',
  'unsupported-loop': 'Move that out of the callback.',
  'carried-dependence': SPLIT_IT,
  'ordered-flows-back': SPLIT_IT,
  'snapshot-too-large': 'Let the callback capture just what it needs, or keep bulk data in typed arrays.',
  'not-worth-it': 'Give each item more work for what it returns.',
};

export function inLibraryWords(diagnostic: Diagnostic<Code>, place: Origin): Diagnostic<Code> {
  const message = diagnostic.message
    .replace(/\b([Tt])he body\b/g, '$1he callback')
    .replace(/\bthe loop's\b/g, "the call's")
    .replace(/\biteration(s?)\b/g, 'item$1')
    .replace(/\bIteration(s?)\b/g, 'Item$1')
    .replace(/`perWorker\((.*?)\)`/, (_, names: string) => `\`perWorker: ['${names.replaceAll(', ', "', '")}']\``);
  const advice = diagnostic.advice?.includes('`private') ? diagnostic.advice : ADVICE[diagnostic.code];
  return { ...diagnostic, message, place, ...(advice && { advice }) };
}

/** A worker's frames name the program's functions, but none of its files. The place of the call follows them. */
export function withCallersStack(thrown: unknown, origin: Origin): unknown {
  const stack: unknown = types.isNativeError(thrown) && Object.getOwnPropertyDescriptor(thrown, 'stack')?.value;
  if (typeof stack !== 'string' || !stack.includes(WORKER_FILE)) return thrown;
  const lines = stack.split('\n');
  const own = lines.slice(0, lines.findLastIndex((line) => line.includes(WORKER_FILE)) + 1).join('\n');
  const frames = own.replaceAll(new RegExp(`${WORKER_FILE}:\\d+:\\d+`, 'g'), '<worker>');
  Reflect.set(thrown as Error, 'stack', `${frames}\n    at ${origin.file}:${origin.line}`);
  return thrown;
}
