// The global object that rewritten code calls. This file is loaded on every start, so it imports little.
import { withoutEdits, type PrivateAccess, type SiteDescriptor } from '../../compiler/site.js';
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import { settings } from '../../settings/index.js';
import { reasonOfReplaced, withOriginalBuiltIns } from '../../heap/originals.js';
import { addClassPrivates, construction } from '../../heap/privates.js';
import { wrappers } from '../../heap/wrappers.js';
import { asserting } from './asserting.js';
import { inertSite } from './inert-site.js';
import { keepingLastMatch } from './last-match.js';

const READS_LAST_MATCH: Diagnostic<Code> = {
  code: 'unsupported-loop',
  message:
    'The program reads RegExp.$1 or its kin, other than straight after testing for a match, and workers do not set them.',
};

function newSite(descriptor: SiteDescriptor, obstacle?: Diagnostic<Code>): object {
  try {
    return withOriginalBuiltIns((replaced) => {
      const { Site } = require('./site.js') as typeof import('./site.js');
      return new Site(descriptor, replaced ? reasonOfReplaced(replaced) : obstacle);
    });
  } catch {
    return inertSite();
  }
}

export function installRuntime(): void {
  const runtime = Object.assign(construction, {
    /** Set by a file that reads `RegExp.$1` or its kin. */
    readsLastMatch: false,
    site(descriptor: SiteDescriptor): object {
      if (!runtime.readsLastMatch) return newSite(descriptor);
      return keepingLastMatch(() => newSite(descriptor, READS_LAST_MATCH));
    },
    keepingLastMatch,
    watchJobs: (): void => withOriginalBuiltIns(() => (require('./jobs.js') as typeof import('./jobs.js')).watchJobs()),
    asserting,
    privates(
      Class: object,
      ofInstances: PrivateAccess[],
      ofClass: PrivateAccess[],
      parameters: number,
      checksum: number,
    ): void {
      addClassPrivates(Class, { ofInstances, ofClass, parameters, checksum });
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
