// A bundle that `parfor/plugin` has made: its loops are rewritten already, and it only needs the runtime.
import { isMainThread } from 'node:worker_threads';
import type { LoopState } from '../api/loop/state.js';
import type { SiteDescriptor } from '../compiler/site.js';
import { settings } from '../settings/index.js';
import { ProgramRun } from './program-run.js';

/** As it stands in the bundle's first statement. The comment tells it from an import that the user wrote. */
export const BUNDLE_RUNTIME = '/*rewritten*/"parfor/bundled"';

export function isRewrittenBundle(code: string): boolean {
  return code.slice(0, 1000).includes(BUNDLE_RUNTIME);
}

export function startBundle(): void {
  if ('__parfor' in globalThis) return;
  const { off } = settings();
  // The bundle may be a library, whose loops a program need not reach.
  if (isMainThread) new ProgramRun({ rewrite: !off, marks: [] }, { expectsWork: false }).begin();
  try {
    (require('../api/loop/runtime.js') as typeof import('../api/loop/runtime.js')).installRuntime();
  } catch (error) {
    // Frozen built-ins only keep the rewritten text of functions from being hidden.
    if (!off) throw error;
  }
  if (!off) return;
  const runtime = Reflect.get(globalThis, '__parfor') as { site(descriptor: SiteDescriptor): LoopState };
  const { site } = runtime;
  runtime.site = (descriptor) => Object.assign(site(descriptor), { serialUntil: Infinity });
}
