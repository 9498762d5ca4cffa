// The ways in to `perWorker`: a marked loop's clause, and a library call's option.
import type { FunctionOutline } from '../compiler/outline.js';
import { folderOfPackage, modulesToLoad } from '../compiler/package-folder.js';
import { splitItems, withoutEdits, type SetUp, type SiteDescriptor } from '../compiler/site.js';
import { ParforError } from '../diagnostics/index.js';
import { PerWorker } from '../heap/per-worker.js';
import { orUnreadable, readAfresh, UNREADABLE } from '../heap/scope-instances.js';
import { definitionOf } from '../heap/scripts.js';
import type { Pool } from '../runtime/pool/index.js';
import { loadEarly } from './early-loading.js';

/** `readers` gives those of the loop's latest entry. */
export function perWorkerOfLoop(
  { file, clauses, perWorker }: SiteDescriptor,
  readers: () => Readonly<Record<string, () => unknown>>,
): PerWorker {
  const read = (name: string): unknown => valueOrNothing(orUnreadable(readers()[name]!));
  return new PerWorker({ items: clauses.perWorker!, file, ...perWorker!, read });
}

/** By the callback's place in its file, and by the option. */
const setUps = new WeakMap<FunctionOutline, Map<string, SetUp>>();

/**
 * The workers of a local `pool` start to load the packages. Throws a ParforError for a package that is not installed,
 * or a name that is not in scope.
 */
export function perWorkerOfCallback(callback: object, items: readonly string[], pool?: Pool): PerWorker {
  const { script, outline } = definitionOf(callback);
  if (script.source === undefined || !outline) refuse("perWorker needs the source of the callback's file.");
  const file = script.file ?? 'callback';
  const known = setUps.get(outline) ?? new Map<string, SetUp>();
  setUps.set(outline, known);
  if (!known.has(items.join())) known.set(items.join(), setUpOfCallback(script.source, outline.end, file, items));
  const setUp = known.get(items.join())!;
  if (pool) loadEarly({ file, modules: modulesToLoad(setUp.specifiers, file, setUp.isModule) }, pool);
  const read = (name: string): unknown => valueOrNothing(readAfresh(callback, name));
  return new PerWorker({ items, file, setUp, tapped: [], read });
}

function setUpOfCallback(source: string, end: number, file: string, items: readonly string[]): SetUp {
  const missing = splitItems(items).packages.find((name) => !folderOfPackage(name, file));
  if (missing !== undefined) refuse(`perWorker names package:${missing}, which is not installed for ${file}.`);
  const { NotInScope, setUpOfSource } = require('../compiler/set-up.js') as typeof import('../compiler/set-up.js');
  try {
    return setUpOfSource(withoutEdits(source), withoutEdits(source.slice(0, end)).length, items);
  } catch (error) {
    if (error instanceof NotInScope) refuse(error.message);
    throw error;
  }
}

function valueOrNothing(value: unknown): unknown {
  return value === UNREADABLE ? undefined : value;
}

function refuse(message: string): never {
  throw new ParforError({ code: 'bad-option', message });
}
