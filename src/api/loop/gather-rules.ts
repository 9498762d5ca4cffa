// When the callbacks of a marked `Promise.all` may be put off, and then run as one step: none of the program's other
// code may come between their start and their end.
import { readFileSync, realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { types } from 'node:util';
import { isLastBeforeWaiting } from '../../compiler/continuation.js';
import { isFunction, textOf, type Node } from '../../compiler/syntax.js';
import { displayPath, type Code, type Diagnostic } from '../../diagnostics/index.js';
import { callSites } from '../../heap/call-sites.js';
import { compiledFiles } from '../../heap/compiled.js';
import { reasonOfReplaced, replacedCoreBuiltIn } from '../../heap/originals.js';
import { unitOf } from '../../heap/units.js';
import { Variables } from '../../heap/variables.js';
import { settings } from '../../settings/index.js';
import { peekMember, peekRoot } from '../../speculation/peek.js';
import { UNKNOWN } from '../../compiler/header.js';
import type { GatherCall } from './gather.js';
import { isWatchingJobs } from './jobs.js';
import { OWN_FOLDER } from './pending-work.js';

/** These parts of Node run no more of the program's code before the promise jobs have had their turn. */
const QUIET_CALLER = /^node:(internal\/(modules|main|process|timers|per_context)|diagnostics_channel|async_hooks|fs$)/;

const verdicts = new Map<string, boolean>();

export function obstacleToGathering(
  call: GatherCall,
  caller: object,
  hasOwnPromise: boolean,
): Diagnostic<Code> | undefined {
  const unsupported = (message: string): Diagnostic<Code> => ({ code: 'unsupported-loop', message });
  const pending = (message: string): Diagnostic<Code> => ({ code: 'other-work-pending', message });
  const replaced = hasOwnPromise ? replacedCoreBuiltIn() : 'Promise';
  if (replaced) return reasonOfReplaced(replaced);
  if (settings().seed !== undefined) return unsupported('Callbacks that take turns cannot keep their seeded streams.');
  if (!isPlainList(call.list)) return unsupported('The array has holes, or is of a class of its own.');
  if (!cannotThrow(call)) return unsupported('The callback is not async, and so might throw before the others start.');
  const busy = callerThatGoesOn(caller);
  if (busy) return pending(`The code at ${busy} goes on without waiting, and would run between the callbacks.`);
  if (!isWatchingJobs()) return pending('It is reached before its file has started to run.');
  return undefined;
}

function isPlainList(list: unknown[]): boolean {
  if (Object.getPrototypeOf(list) !== Array.prototype || Object.hasOwn(list, 'constructor')) return false;
  for (let at = 0; at < list.length; at++)
    if (!('value' in (Object.getOwnPropertyDescriptor(list, at) ?? {}))) return false;
  return true;
}

function isAsync(fn: unknown): boolean {
  return types.isAsyncFunction(fn) && !types.isGeneratorFunction(fn);
}

/** An async function, or an arrow that only passes its item on to one: `(file) => convert(file.path, options)`. */
function cannotThrow({ callback, list }: GatherCall): boolean {
  if (isAsync(callback)) return true;
  const unit = unitOf(callback);
  if (!unit || !isFunction(unit.node) || unit.node.body.type !== 'CallExpression') return false;
  const { params, body } = unit.node;
  const names = params.map((param) => (param.type === 'Identifier' ? param.name : undefined));
  const scope = new Variables().scopeOf(callback);
  const valuesOf = (node: Node): unknown[] => {
    if (node.type === 'Literal') return [node.value];
    const path = textOf(unit.tree, node);
    if (!/^[\w$]+(\.[\w$]+)*$/.test(path)) return [UNKNOWN];
    const [name = '', ...steps] = path.split('.');
    if (name === names[0]) return list.map((item) => steps.reduce(peekMember, item));
    if (names.includes(name)) return [steps.length === 0 ? undefined : UNKNOWN];
    return [peekRoot(scope, path)];
  };
  const isSafe = (node: Node): boolean => !valuesOf(node).includes(UNKNOWN);
  return !names.includes(undefined) && valuesOf(body.callee).every(isAsync) && body.arguments.every(isSafe);
}

/** An `await` returns to the function's caller, which may run any code before the callbacks have their next turn. */
function callerThatGoesOn(caller: object): string | undefined {
  const sites = callSites(caller);
  if (!sites) return 'a caller that the program hides';
  for (const site of sites) {
    if (site.isAsync()) break;
    const name = site.getFileName() ?? 'a built-in function';
    const file = name.startsWith('file:') ? fileURLToPath(name) : name;
    if (QUIET_CALLER.test(file) || file.startsWith(OWN_FOLDER)) continue;
    const key = `${name}:${site.getPosition()}`;
    if (!verdicts.has(key)) verdicts.set(key, waitsAt(file, site.getPosition(), name !== file));
    if (!verdicts.get(key)) return site.getFileName() ? `${displayPath(file)}:${site.getLineNumber()}` : file;
  }
  return undefined;
}

function waitsAt(file: string, position: number, isModule: boolean): boolean {
  try {
    const code = [...compiledFiles].find(([, each]) => each.file === file)?.[0] ?? readFileSync(file, 'utf8');
    // The modules that import this one, or are imported beside it, would go on.
    const endsAtTopLevel = !isModule || file === realpathSync(process.argv[1]!);
    return isLastBeforeWaiting(code, isModule ? 'module' : 'commonjs', position, endsAtTopLevel);
  } catch {
    return false;
  }
}
