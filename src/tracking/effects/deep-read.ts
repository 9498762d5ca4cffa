// For values that Node's own code looks into, where no guard sees it.
import { types } from 'node:util';
import { walkContents } from '../contents.js';
import { ownGuardOf, privateNameOf, READ, running, type Guarded } from '../guard.js';
import { NO_SITE } from '../messages.js';

const { ownKeys, defineProperty } = Reflect;

export function readDeeply(value: unknown): void {
  const { chunk } = running;
  if (!chunk || typeof value !== 'object') return;
  walkContents(value, new Set(), (object) => {
    // A stand-in refuses this read, and names itself.
    (object as Guarded)[READ]?.readAll(NO_SITE);
    if (types.isProxy(object)) chunk.refuse('unsupported-loop', "looks into one of Node's own objects");
    if (types.isNativeError(object) && !ownGuardOf(object)) chunk.refuse('unsupported-loop', "uses an error's stack");
    if (ArrayBuffer.isView(object) || Array.isArray(object)) return;
    for (const key of ownKeys(object)) {
      const isShown = privateNameOf(key) !== undefined && !defineProperty(object, key, { enumerable: false });
      if (isShown) chunk.refuse('unsupported-loop', 'looks into a frozen object that has private fields');
    }
  });
}
