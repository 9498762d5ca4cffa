// The frames of this thread's stack. It is loaded with every marked loop, so it imports next to nothing.
import { fileURLToPath } from 'node:url';

const { defineProperty, deleteProperty, getOwnPropertyDescriptor } = Reflect;

function asFrames(_error: Error, frames: unknown): unknown {
  return frames;
}

/** Innermost first, from the caller of `callee` on. Undefined where the program keeps the stack from being seen. */
export function callSites(callee: object = callSites, limit: number = Infinity): NodeJS.CallSite[] | undefined {
  const savedLimit = getOwnPropertyDescriptor(Error, 'stackTraceLimit');
  const savedPreparer = getOwnPropertyDescriptor(Error, 'prepareStackTrace');
  const holder: { stack?: unknown } = {};
  const canSee =
    defineProperty(Error, 'stackTraceLimit', { value: limit, configurable: true }) &&
    defineProperty(Error, 'prepareStackTrace', { value: asFrames, configurable: true });
  if (canSee) Error.captureStackTrace(holder, callee as () => void);
  const { stack } = holder;
  putBack('stackTraceLimit', savedLimit);
  putBack('prepareStackTrace', savedPreparer);
  return Array.isArray(stack) ? stack : undefined;
}

function putBack(key: string, property: PropertyDescriptor | undefined): void {
  if (property) defineProperty(Error, key, property);
  else deleteProperty(Error, key);
}

/** Empty for a frame that has no file. */
export function pathOfFrame(frame: NodeJS.CallSite | undefined): string {
  const name = frame?.getFileName() ?? '';
  return name.startsWith('file:') ? fileURLToPath(name) : name;
}
