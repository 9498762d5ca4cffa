// The records and the code of a capture's functions. They are written last: only then is it known which variables
// are assigned.
import type { Instrumentation } from '../compiler/instrument/index.js';
import type { Capture, CapturedFunction } from './capture.js';
import { codeOf, type FunctionCode } from './code.js';
import { Kind, viewFacts } from './graph.js';
import { hostPathOf, sourceOf } from './hosts.js';
import { classOf } from './private-fields.js';
import type { CellRecord, FunctionRecord, Snapshot } from './snapshot.js';
import type { Closure } from './units.js';
import { ABSENT, UNREADABLE, type Variable } from './variables.js';

export interface CodeOptions extends Pick<Instrumentation, 'reads' | 'flushesOnce'> {
  /** Undefined where workers may come to watch other nodes too. */
  readonly watched?: ReadonlySet<number> | undefined;
  /** Whether a variable must be a cell although no captured code assigns it. */
  mayChange(variable: Variable): boolean;
}

/** It serves one snapshot and its deltas, which share their codes. */
export class FunctionWriter {
  /** By their places in the snapshot's codes. */
  readonly codes: { code: FunctionCode; closure: Closure }[] = [];
  readonly #places = new Map<unknown, Map<string, number>>();

  constructor(
    private readonly capture: Capture,
    private readonly options: CodeOptions,
  ) {}

  /** Those of the functions from this node on, with the codes that no earlier one has. */
  functionsFrom(firstId: number): Pick<Snapshot, 'functions' | 'codes' | 'perWorker'> {
    const known = this.codes.length;
    const functions = this.capture.functions.filter(({ id }) => id >= firstId).map((each) => this.#recordOf(each));
    const { perWorker } = this.capture.options;
    const plan = perWorker && { perWorker: perWorker.planFor(this.capture.find(perWorker.shared)!) };
    return { functions, codes: this.codes.slice(known).map(({ code }) => code.request), ...plan };
  }

  /** Of all the variables. */
  cells(): CellRecord[] {
    const { capture } = this;
    const cells: CellRecord[] = [];
    let imported: Set<unknown> | undefined;
    for (const id of capture.reached) {
      const variable = capture.nodes[id] as Variable;
      if (capture.kinds[id] !== Kind.Variable || !this.#isCell(variable)) continue;
      const isImported = variable.isExported && (imported ??= capture.variables.importedValues()).has(variable.read());
      const frozen = variable.isAmbiguous || isImported || !variable.seemsWritable;
      cells.push({ id, name: variable.name, state: stateOf(variable), frozen });
    }
    return cells;
  }

  #tappedIn(id: number): Set<string> | undefined {
    const { options, functions } = this.capture;
    return options.perWorker && new Set(id === functions[0]!.id ? options.perWorker.clause.tapped : []);
  }

  #isCell(variable: Variable): boolean {
    return this.capture.assigned.has(variable) || this.options.mayChange(variable) || stateOf(variable) !== 'present';
  }

  #recordOf({ id, closure, variables }: CapturedFunction): FunctionRecord {
    const { capture, options, codes } = this;
    const names = [...variables.keys()];
    const cells = new Set(names.filter((name) => this.#isCell(variables.get(name)!)));
    const constantsThat = (test: (value: unknown) => boolean): Set<string> =>
      new Set(names.filter((name) => !cells.has(name) && test(variables.get(name)!.read())));
    const ownClasses = constantsThat((value) => isOwnClass(capture, value));
    const unwatched = constantsThat((value) => isUnwatchedView(capture, value, options.watched));
    const variants = this.#places.get(closure.unit.uses) ?? new Map<string, number>();
    this.#places.set(closure.unit.uses, variants);
    const variant = `${names} ${[...cells]} ${[...ownClasses]} ${[...unwatched]} ${closure.strict}`;
    if (!variants.has(variant)) {
      variants.set(variant, codes.length);
      const guarding = { cells, ownClasses, unwatched, reads: options.reads, flushesOnce: options.flushesOnce };
      codes.push({ closure, code: codeOf(closure, names, { ...guarding, tapped: this.#tappedIn(id) }, codes.length) });
    }
    const holders = [...(capture.holders.get(id) ?? [])].filter((holder) => capture.nodes[holder] !== undefined);
    return {
      id,
      code: variants.get(variant)!,
      variables: [...variables.values()].map((variable) => capture.find(variable)!),
      isMethod: closure.unit.isMethod,
      ...(closure.unit.uses.usesSuper && { home: holders.length === 1 ? holders[0]! : -1 }),
      ...(closure.unit.source.includes('#') && {
        ownClass: closure.unit.isClass ? id : classAmong(capture, holders, id),
      }),
    };
  }
}

/** The one holder of a method that is the class, or the prototype of the class, in whose text the method stands. */
function classAmong({ kinds, nodes }: Capture, holders: readonly number[], method: number): number | undefined {
  const declares = (holder: number): boolean => {
    const Class = kinds[holder] === Kind.ClassPrototype ? classOf(nodes[holder] as object)?.Class : nodes[holder];
    const isCopied = kinds[holder] !== Kind.Opaque && typeof Class === 'function';
    return isCopied && sourceOf(Class).includes(sourceOf(nodes[method] as object));
  };
  const classes = holders.filter(declares);
  return classes.length === 1 ? classes[0] : undefined;
}

function isOwnClass(capture: Capture, held: unknown): boolean {
  const isOwn = (value: unknown): boolean => capture.kinds[capture.find(value) ?? -1] === Kind.Function;
  let Class = held;
  if (!isOwn(Class)) return false;
  while (isOwn(Class)) Class = Object.getPrototypeOf(Class);
  return Class === Function.prototype;
}

function isUnwatchedView(capture: Capture, value: unknown, watched: CodeOptions['watched']): boolean {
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
