// The ways in to `perWorker`: a marked loop's clause, and a library call's option.
import { folderOfPackage } from '../compiler/package-folder.js';
import { splitItems, withoutEdits, type SetUp, type SiteDescriptor } from '../compiler/site.js';
import { ParforError } from '../diagnostics/index.js';
import { PerWorker } from '../heap/per-worker.js';
import { orUnreadable, readAfresh, UNREADABLE } from '../heap/scope-instances.js';
import { definitionOf } from '../heap/scripts.js';

/** `readers` gives those of the loop's latest entry. */
export function perWorkerOfLoop(
  { file, clauses, perWorker }: SiteDescriptor,
  readers: () => Readonly<Record<string, () => unknown>>,
): PerWorker {
  const read = (name: string): unknown => valueOrNothing(orUnreadable(readers()[name]!));
  return new PerWorker({ items: clauses.perWorker!, file, ...perWorker!, read });
}

/**
 * It parses the callback's file, so keep it for as long as the callback is used. Throws a ParforError for a package
 * that is not installed, or a name that is not in scope.
 */
export function perWorkerOfCallback(callback: object, items: readonly string[]): PerWorker {
  const { script, outline } = definitionOf(callback);
  const file = script.file ?? 'callback';
  const missing = splitItems(items).packages.find((name) => !folderOfPackage(name, file));
  if (missing !== undefined) refuse(`perWorker names package:${missing}, which is not installed for ${file}.`);
  if (script.source === undefined || !outline) refuse("perWorker needs the source of the callback's file.");
  const { NotInScope, setUpOfSource } = require('../compiler/set-up.js') as typeof import('../compiler/set-up.js');
  let setUp: SetUp;
  try {
    setUp = setUpOfSource(withoutEdits(script.source), withoutEdits(script.source.slice(0, outline.end)).length, items);
  } catch (error) {
    if (error instanceof NotInScope) refuse(error.message);
    throw error;
  }
  const read = (name: string): unknown => valueOrNothing(readAfresh(callback, name));
  return new PerWorker({ items, file, setUp, tapped: [], read });
}

function valueOrNothing(value: unknown): unknown {
  return value === UNREADABLE ? undefined : value;
}

function refuse(message: string): never {
  throw new ParforError({ code: 'bad-option', message });
}
