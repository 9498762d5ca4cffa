// For values that Node's own code looks into, where no guard sees it.
import { types } from 'node:util';
import { viewFacts } from '../../heap/graph.js';
import { walkContents } from '../contents.js';
import { ownGuardOf, privateNameOf, READ, running, type Guarded } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { UnwatchedBuffer } from '../trackers/buffer.js';

const { ownKeys, defineProperty } = Reflect;

export function readDeeply(value: unknown, visit?: (object: object) => void): void {
  const { chunk } = running;
  if (!chunk || typeof value !== 'object') return;
  walkContents(value, new Set(), (object) => {
    // A stand-in refuses this read, and names itself.
    (object as Guarded)[READ]?.readAll(NO_SITE);
    if (types.isProxy(object)) chunk.refuse('unsupported-loop', "looks into one of Node's own objects");
    const isError = types.isNativeError(object) || object instanceof DOMException;
    if (isError && !ownGuardOf(object)) chunk.refuse('unsupported-loop', "uses an error's stack");
    visit?.(object);
    if (ArrayBuffer.isView(object) || Array.isArray(object)) return;
    for (const key of ownKeys(object)) {
      const isShown = privateNameOf(key) !== undefined && !defineProperty(object, key, { enumerable: false });
      if (isShown) chunk.refuse('unsupported-loop', 'looks into a frozen object that has private fields');
    }
  });
}

/** For code that takes a view's whole buffer, and treats shared memory differently from other memory. */
export function readUnshared(value: unknown): void {
  readDeeply(value, readBufferUnshared);
}

/** Threads share a large buffer that no iteration writes. One that is watched is each worker's own. */
export function readBufferUnshared(object: object): void {
  const buffer = ArrayBuffer.isView(object) ? viewFacts(object).buffer : object;
  if (buffer !== object) (buffer as Guarded)[READ]?.readAll(NO_SITE);
  const guard = types.isSharedArrayBuffer(buffer) ? ownGuardOf(buffer) : undefined;
  if (guard instanceof UnwatchedBuffer) guard.rewrite(buffer);
  else if (guard) running.chunk!.refuse('untracked-effect', 'hands Node the shared memory of', NO_SITE, guard.id);
}
