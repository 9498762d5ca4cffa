// Rebuilds a snapshot on a worker, or the new part of a delta: its data, and its functions with their variables.
import { compileFunction } from 'node:vm';
import { rememberByText } from '../../cache/by-text.js';
import { FACTORY_PARAMETERS } from '../../compiler/instrument/names.js';
import { instrumentAll } from '../../heap/code.js';
import type { DigestRecorder } from '../../heap/digest.js';
import { Kind } from '../../heap/graph.js';
import { hostAt, isGuardedPath } from '../../heap/hosts.js';
import { readWhole } from '../builtins/wrap.js';
import {
  isRequest,
  OF_EACH_WORKER,
  WORKER_FILE,
  type FunctionRecord,
  type PerWorkerRecipe,
  type Snapshot,
} from '../../heap/snapshot.js';
import type { StandIns } from '../effects/stand-ins.js';
import { chunk, MADE, READ, WHOLE, WRITE } from '../guard.js';
import { entriesOf } from '../stores.js';
import { Cell } from '../trackers/cell.js';
import { Care, GuardingReader, type Guarding } from './guarding-reader.js';
import type { Heap } from './heap.js';
import { hooks } from './hooks.js';
import { opaque } from './opaque.js';

type Factory = () => Generator<object, void, unknown[]>;

/** Kept from one entry of a loop to the next, so that the engine keeps what it has optimised. */
const factoryOf = rememberByText(64_000_000, (code): Factory => {
  const compiled = compileFunction(code, FACTORY_PARAMETERS, { filename: WORKER_FILE });
  return compiled(WRITE, READ, WHOLE, MADE, hooks);
});

/** The last runner under `perWorker` to have been opened or given a chunk. */
export const underPerWorker: {
  runner?: { valueFor(recipe: PerWorkerRecipe): unknown; readonly recorder: DigestRecorder | undefined };
} = {};

const { setPrototypeOf, getPrototypeOf } = Object;

export class SnapshotReader extends GuardingReader {
  readonly #unlinked: { record: FunctionRecord; steps: ReturnType<Factory>; yielded: object }[] = [];
  readonly #records: ReadonlyMap<number, FunctionRecord>;
  readonly #cells = new Map<number, Cell>();
  #texts: readonly string[] | undefined;

  constructor(
    private readonly snapshot: Omit<Snapshot, 'fingerprints'>,
    heap: Heap,
    guarding: Guarding,
    private readonly standIns: StandIns,
  ) {
    super(snapshot.graph, heap, guarding);
    this.#records = new Map(snapshot.functions.map((record) => [record.id, record]));
    for (const record of snapshot.cells) {
      const care = guarding.careOf(record.id);
      const cell = new Cell({ ...record, id: record.id + this.shift }, care === Care.Private);
      cell.isPinned = care === Care.Pinned;
      this.#cells.set(record.id, cell);
    }
  }

  /** Called when the objects are there, and the functions have yet to be given their variables. */
  protected beforeLinking?(): void;

  override readAll(): void {
    super.readAll();
    this.beforeLinking?.();
    for (const { record, steps, yielded } of this.#unlinked) {
      const ownClass = record.ownClass === undefined ? undefined : this.nodeAt(record.ownClass);
      steps.next([...record.variables.map((id) => this.nodeAt(id)), ownClass]);
      if (record.home === undefined) continue;
      const parent =
        record.home < 0
          ? opaque('super in a method that several objects share', 'object', undefined)
          : getPrototypeOf(this.nodeAt(record.home));
      setPrototypeOf(yielded, parent);
    }
    const weak = this.nodeAt(this.snapshot.weakEntries) as object[];
    for (let at = 0; at < weak.length; at += 3) entriesOf(weak[at]!)!.set(weak[at]!, weak[at + 1], weak[at + 2]);
  }

  protected override special(kind: Kind, id: number): unknown {
    const { tape } = this;
    switch (kind) {
      case Kind.Host: {
        const path = tape.value() as string;
        if (path === 'Function.prototype.apply') return apply;
        return isGuardedPath(path) ? this.standIns.at(path) : hostAt(path);
      }
      case Kind.Function:
        return this.#newFunction(this.#records.get(id)!);
      case Kind.BoundFunction: {
        const [target, receiver] = [tape.value(), tape.value()];
        const values = Array.from({ length: tape.word() }, () => tape.value());
        return Function.prototype.bind.call(target as () => void, receiver, ...values);
      }
      case Kind.ClassPrototype:
        return (tape.value() as { prototype?: object }).prototype ?? {};
      case Kind.Constructed: {
        const Class = hostAt(tape.value() as string) as new (...values: unknown[]) => object;
        return new Class(...JSON.parse(tape.value() as string));
      }
      case Kind.Require:
        return requireFrom(tape.value() as Map<unknown, unknown>);
      case Kind.Variable:
        return this.#cells.get(id) ?? tape.value();
      case Kind.Earlier:
        return this.heap.nodes[tape.word()];
      default: {
        const [what, detail] = [tape.value() as string, tape.value() as string];
        if (isRequest(what)) return opaque(what, detail, id + this.shift, tape.value() as Record<string, unknown>);
        if (what !== OF_EACH_WORKER) return opaque(what, detail, id + this.shift);
        const own = underPerWorker.runner!.valueFor(JSON.parse(detail) as PerWorkerRecipe);
        return own ?? opaque("something that the worker's own package lacks", 'function', id + this.shift);
      }
    }
  }

  protected override fill(kind: Kind, target: object, id: number): void {
    if (kind === Kind.Variable) return this.#cells.get(id)?.start(this.tape.value());
    if (kind === Kind.Constructed || kind === Kind.Require) return this.filled(target, id);
    if (kind === Kind.Function || kind === Kind.ClassPrototype) {
      const prototype = this.tape.value() as object | null;
      if (getPrototypeOf(target) !== prototype) setPrototypeOf(target, prototype);
    } else if (kind !== Kind.BoundFunction) return super.fill(kind, target, id);
    this.fillProperties(target, id);
  }

  #newFunction(record: FunctionRecord): object {
    const steps = factoryOf((this.#texts ??= instrumentAll(this.snapshot.codes))[record.code]!)();
    const yielded = steps.next().value as object;
    this.#unlinked.push({ record, steps, yielded });
    return record.isMethod ? (yielded as { m: object }).m : yielded;
  }
}

/** Where code calls `apply` by that name, it tells the list's guard itself. This is for where it keeps it in a value. */
function apply(this: () => unknown, receiver: unknown, values: unknown[] | undefined): unknown {
  readWhole(values);
  return Reflect.apply(this, receiver, values ?? []);
}

function requireFrom(loaded: ReadonlyMap<unknown, unknown>): object {
  const load = (specifier: unknown): unknown =>
    loaded.has(specifier)
      ? loaded.get(specifier)
      : chunk().refuse('untracked-effect', `loads the module ${String(specifier)}`);
  const refuse = (): never => chunk().refuse('untracked-effect', "uses the module loader's own state");
  return Object.defineProperties(load, { cache: { get: refuse }, main: { get: refuse }, resolve: { get: refuse } });
}
