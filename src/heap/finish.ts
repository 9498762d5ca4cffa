// Turns a capture into what is sent. Code is written last: only then is it known which variables are assigned.
import type { Instrumentation } from '../compiler/instrument/index.js';
import type { Capture, CapturedFunction } from './capture.js';
import { isObject, Kind, viewFacts } from './graph.js';
import { hostAt, hostPathOf, isGuardedPath, LANGUAGE_GLOBALS } from './hosts.js';
import { releaseInspected } from './inspector.js';
import { addFingerprints, findPatches } from './patches.js';
import { privateNodes } from './privacy.js';
import type { CellRecord, FunctionRecord, Snapshot } from './snapshot.js';
import { codeOf, type Closure, type Code } from './units.js';
import { ABSENT, UNREADABLE, type Variable } from './variables.js';

/** Finds all that the roots lead to. Returns the nodes of the lists that the snapshot needs beside them. */
export function completeCapture(capture: Capture): Pick<Snapshot, 'patches' | 'weakEntries'> {
  capture.drain();
  let patches: number;
  let namesBefore: number;
  const weakEntries: unknown[] = [];
  const probed = new Map<object, number>();
  do {
    namesBefore = capture.names.size;
    const found = findPatches((key) => capture.names.has(key));
    patches = capture.root(found, 'a built-in');
    addNamedGlobals(capture);
    capture.drain();
    while (probeWeakCollections(capture, probed, weakEntries)) capture.drain();
  } while (capture.names.size > namesBefore);
  const lists = { patches, weakEntries: capture.root(weakEntries, 'a weak collection') };
  capture.drain();
  capture.variables.judgeLookalikes();
  for (const id of privateNodes(capture, capture.options.private)) capture.privateIds.add(id);
  releaseInspected();
  return lists;
}

/** Code that has the global object may read the program's own globals as its properties. */
function addNamedGlobals(capture: Capture): void {
  if (capture.find(globalThis) === undefined) return;
  for (const name of Object.keys(globalThis)) {
    const isData = 'value' in Object.getOwnPropertyDescriptor(globalThis, name)!;
    if (isData && capture.names.has(name) && hostPathOf(Reflect.get(globalThis, name)) === undefined)
      capture.globals.set(name, capture.root(capture.variables.global(name), name));
  }
}

/** A weak collection cannot be listed, but only keys that the code can reach matter. True if it had any more. */
function probeWeakCollections(capture: Capture, probed: Map<object, number>, entries: unknown[]): boolean {
  const { nodes, kinds } = capture;
  const [known, count] = [entries.length, kinds.length];
  for (let id = 0; id < count; id++) {
    if (kinds[id] !== Kind.WeakMap && kinds[id] !== Kind.WeakSet) continue;
    const collection = nodes[id] as WeakMap<object, unknown>;
    const isMap = kinds[id] === Kind.WeakMap;
    // The code reaches the language's classes without their being nodes.
    const keys = [...(probed.has(collection) ? [] : languageClasses()), ...nodes.slice(probed.get(collection), count)];
    for (const key of keys as object[]) {
      if (!(isMap ? WeakMap : WeakSet).prototype.has.call(collection, key)) continue;
      const value = isMap ? WeakMap.prototype.get.call(collection, key) : undefined;
      entries.push(collection, key, value);
      if (isObject(value)) capture.root(value, `${capture.origins.groups[id]}[]`);
    }
    probed.set(collection, count);
    capture.checkBudget();
  }
  return entries.length > known;
}

function languageClasses(): unknown[] {
  const globals = LANGUAGE_GLOBALS.map(hostAt) as { prototype?: object }[];
  return [...globals, ...globals.map(({ prototype }) => prototype)];
}

export interface FinishOptions extends Pick<Instrumentation, 'reads' | 'flushesOnce'> {
  /** Undefined where workers may come to watch other nodes too. */
  readonly watched?: ReadonlySet<number> | undefined;
  /** Variables that must be cells although no captured code assigns them. */
  readonly cells: ReadonlySet<Variable>;
  /** Whether what a worker assigns is to be assigned on the master. */
  readonly writesBack: boolean;
  copyBuffer(buffer: ArrayBufferLike, id: number): ArrayBufferLike;
}

export interface Finished {
  readonly snapshot: Snapshot;
  /** By their places in the snapshot's codes. */
  readonly codes: readonly { code: Code; closure: Closure }[];
}

export function finishCapture(
  capture: Capture,
  lists: ReturnType<typeof completeCapture>,
  options: FinishOptions,
): Finished {
  const isCell = (variable: Variable): boolean =>
    capture.assigned.has(variable) || options.cells.has(variable) || stateOf(variable) !== 'present';
  const codes: Finished['codes'][number][] = [];
  const places = new Map<unknown, Map<string, number>>();
  const recordOf = ({ id, closure, variables }: CapturedFunction): FunctionRecord => {
    const names = [...variables.keys()];
    const cells = new Set(names.filter((name) => isCell(variables.get(name)!)));
    const constantsThat = (test: (value: unknown) => boolean): Set<string> =>
      new Set(names.filter((name) => !cells.has(name) && test(variables.get(name)!.read())));
    const ownClasses = constantsThat((value) => isOwnClass(capture, value));
    const unwatched = constantsThat((value) => isUnwatchedView(capture, value, options.watched));
    const variants = places.get(closure.uses) ?? new Map<string, number>();
    places.set(closure.uses, variants);
    const variant = `${names} ${[...cells]} ${[...ownClasses]} ${[...unwatched]} ${closure.strict}`;
    if (!variants.has(variant)) {
      variants.set(variant, codes.length);
      const guarding = { cells, ownClasses, unwatched, reads: options.reads, flushesOnce: options.flushesOnce };
      codes.push({ closure, code: codeOf(closure, names, guarding, codes.length) });
    }
    const holders = [...(capture.holders.get(id) ?? [])];
    return {
      code: variants.get(variant)!,
      variables: [...variables.values()].map((variable) => capture.find(variable)!),
      isMethod: closure.unit.isMethod,
      ...(closure.uses.usesSuper && { home: holders.length === 1 ? holders[0]! : -1 }),
    };
  };
  const functions = capture.functions.map(recordOf);

  const variables: Variable[] = [];
  const fingerprints: Record<string, string> = {};
  capture.kinds.forEach((kind, id) => {
    const node = capture.nodes[id] as object;
    if (kind === Kind.Variable) variables.push(node as Variable);
    else if (kind === Kind.Host && isGuardedPath(hostPathOf(node)!)) addFingerprints(fingerprints, node, capture.names);
  });
  const imported = capture.variables.importedValues();
  const cells = variables.filter(isCell).map((variable): CellRecord => {
    const isShared = variable.isAmbiguous || (variable.isExported && imported.has(variable.read()));
    const frozen = isShared || (options.writesBack && !variable.write);
    return { id: capture.find(variable)!, name: variable.name, state: stateOf(variable), frozen };
  });
  const graph = capture.finish(options.copyBuffer);
  const privateIds = Uint32Array.from(capture.privateIds);
  return {
    codes,
    snapshot: {
      graph,
      codes: codes.map(({ code }) => code.text),
      functions,
      cells,
      fingerprints,
      privateIds,
      ...lists,
    },
  };
}

function isOwnClass(capture: Capture, held: unknown): boolean {
  const isOwn = (value: unknown): boolean => capture.kinds[capture.find(value) ?? -1] === Kind.Function;
  let Class = held;
  if (!isOwn(Class)) return false;
  while (isOwn(Class)) Class = Object.getPrototypeOf(Class);
  return Class === Function.prototype;
}

function isUnwatchedView(capture: Capture, value: unknown, watched: FinishOptions['watched']): boolean {
  if (!watched || capture.kinds[capture.find(value) ?? -1] !== Kind.View) return false;
  // An object inherits the guard of a watched prototype.
  const isPlain = hostPathOf(Object.getPrototypeOf(value)) !== undefined;
  return isPlain && !watched.has(capture.find(viewFacts(value as ArrayBufferView).buffer)!);
}

function stateOf(variable: Variable): CellRecord['state'] {
  const value = variable.read();
  if (value === ABSENT) return 'absent';
  return value === UNREADABLE ? 'unreadable' : 'present';
}
