// The global object that rewritten code calls. This file is loaded on every start, so it imports little.
import { withoutEdits, type PrivateAccess, type SiteDescriptor } from '../../compiler/site.js';
import { settings } from '../../settings/index.js';
import { withOriginalBuiltIns } from '../../heap/originals.js';
import { classPrivates, construction } from '../../heap/privates.js';
import { wrappers } from '../../heap/wrappers.js';
import { asserting } from './asserting.js';
import type { Site } from './site.js';

export function installRuntime(): void {
  const runtime = Object.assign(construction, {
    site: (descriptor: SiteDescriptor): Site =>
      withOriginalBuiltIns(
        (replaced) => new (require('./site.js') as typeof import('./site.js')).Site(descriptor, replaced),
      ),
    asserting,
    privates(Class: object, ofInstances: PrivateAccess[], ofClass: PrivateAccess[], parameters: number): void {
      classPrivates.set(Class, { ofInstances, ofClass, parameters });
    },
  });
  Object.defineProperty(globalThis, '__parfor', { value: runtime, configurable: true });
  hideEdits();
  const { seed } = settings();
  if (seed !== undefined) (require('./seeding.js') as typeof import('./seeding.js')).seedRandom(seed);
}

/** A function's text is the one in its file. */
function hideEdits(): void {
  const original = Function.prototype.toString;
  const { toString } = {
    toString(this: object): string {
      return wrappers.has(this)
        ? `function ${(this as () => void).name}() { [native code] }`
        : withoutEdits(original.call(this));
    },
  };
  wrappers.add(toString);
  Object.defineProperty(Function.prototype, 'toString', { value: toString });
}
