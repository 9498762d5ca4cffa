import { parseSettings, type Settings } from './parse.js';
import type { Flags } from './options.js';

export type { LocalBackendName, Mark, Settings } from './parse.js';

let current: Settings | undefined;

/** This thread's settings: from `parfor run`'s flags, else from PARFOR_* variables. Read once. */
export function settings(): Settings {
  return current ?? useFlags({});
}

/** Flags are kept here and never put in `process.env`, which belongs to the program and its children. */
export function useFlags(flags: Flags): Settings {
  const parsed = parseSettings(flags, process.env);
  const nodeFlags = [...process.execArgv, process.env.NODE_OPTIONS ?? ''].join(' ');
  const isOff = parsed.off || underDebugger(nodeFlags) || underCoverage(parsed);
  const restriction = isOff ? undefined : restrictionOf(nodeFlags);
  current = { ...parsed, off: isOff || restriction !== undefined, restriction };
  return current;
}

/** In a Worker of the program, which takes its parent's. */
export function useSettings(inherited: Settings): void {
  current = inherited;
}

/** A breakpoint in a loop's body would never be hit on a worker. */
function underDebugger(nodeFlags: string): boolean {
  const inspecting = /(^|\s)--inspect(-brk|-wait)?(=|\s|$)/.test(nodeFlags);
  return inspecting || Boolean(process.env.VSCODE_INSPECTOR_OPTIONS);
}

/**
 * Coverage must be that of the serial program. V8's counts go by places in the text, which rewriting moves, and miss
 * what ran on workers. nyc rewrites the text first, so that markers no longer stand above their loops.
 */
function underCoverage({ force }: Settings): boolean {
  return Boolean(process.env.NYC_CONFIG || (process.env.NODE_V8_COVERAGE && !force));
}

function restrictionOf(nodeFlags: string): string | undefined {
  // Even with `--allow-worker`, a worker would not be held to the program's permissions.
  if (process.permission) return "Node's permission model is on";
  // The flag takes effect only after the `--require` preloads.
  const isFrozen = Object.isFrozen(Function.prototype) || /(^|\s)--frozen[-_]intrinsics\b/.test(nodeFlags);
  if (isFrozen) return 'the built-in objects are frozen';
  return process.features.inspector
    ? undefined
    : 'this build of Node has no inspector, through which closures are read';
}
