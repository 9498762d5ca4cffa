// Makes a failing call of Node's `assert` from the place that it has in the file. See `compiler/load/assertions.ts`.
import { callSites } from '../../heap/call-sites.js';

type Assert = (this: unknown, ...values: unknown[]) => unknown;

const { apply } = Reflect;

/** `column` counts from 0. */
export function asserting(assert: Assert, receiver: unknown, line: number, column: number): unknown {
  if (typeof assert !== 'function') return assert;
  return function call(...values: unknown[]): unknown {
    if (values[0] || !isNodeAssert(assert)) return apply(assert, receiver, values);
    const { compileFunction } = require('node:vm') as typeof import('node:vm');
    const filename = callSites(call, 1)?.[0]?.getFileName() ?? '';
    const options = { filename, lineOffset: line - 1, columnOffset: column };
    return compileFunction('assert(...values)', ['assert', 'values'], options)(assert, values);
  };
}

function isNodeAssert(fn: Assert): boolean {
  const assert = require('node:assert') as typeof import('node:assert');
  return fn === assert.ok || fn === (assert.strict as unknown);
}
