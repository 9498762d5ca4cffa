// Walks what some code can reach on the main thread: its variables, their objects, and the functions among those.
// A method that no captured code names is left behind; a worker that meets its stand-in asks for it.
import { types } from 'node:util';
import { withPlainJson } from '../cache/plain-json.js';
import type { Unit } from '../compiler/unit.js';
import { Kind, type ShapeKey } from './graph.js';
import { hostPathOf, isNative, noteLoadedModules, sourceOf } from './hosts.js';
import { boundPartsOf } from './inspector.js';
import { isModule, isRequire, MODULE_KEYS, MODULE_PROTOTYPE, modulesOf } from './modules.js';
import { Origins, VALUE_EDGE, VariableEdge } from './origins.js';
import type { PerWorker } from './per-worker.js';
import { OverBudget, whyNotCopied } from './not-copied.js';
import { classOf, hasClashingPrivates, readPrivateFields } from './private-fields.js';
import { propertyKeysOf, type OwnKey } from './properties.js';
import { recipeOf } from './recipes.js';
import { LEFT_BEHIND, OF_EACH_WORKER, type PerWorkerRecipe } from './snapshot.js';
import { Closure, strictnessOf, unitOf } from './units.js';
import { ABSENT, orUnreadable, UNREADABLE, Variable, type Variables } from './variables.js';
import { GraphWriter, PROTOTYPE_EDGE } from './writer.js';

export { OverBudget };
export interface CaptureOptions {
  /** Methods to take although no code names them; true for all. */
  readonly methods: ReadonlySet<string> | true;
  /** As in the `private` clause. */
  readonly private: readonly string[];
  /** Other code for workers to run as this function. */
  unitInPlaceOf?(fn: object): Unit | undefined;
  readonly perWorker?: PerWorker | undefined;
  readonly budget: { readonly ms: number; readonly bytes: number };
}

export interface CapturedFunction {
  readonly id: number;
  readonly closure: Closure;
  readonly variables: ReadonlyMap<string, Variable>;
}

/** Among the methods, these stand for the names of functions that are held under none. */
export const UNDER_SYMBOL = '<symbol>';
export const AS_ELEMENT = '<element>';

/** The language calls these by itself. */
const IMPLICIT_NAMES = [
  PROTOTYPE_EDGE,
  'constructor',
  'valueOf',
  'toString',
  'toJSON',
  'then',
  'next',
  'return',
  'throw',
  'join',
  'exec',
];
/** What a node costs in memory, on the main thread and on a worker, beside its record. */
const BYTES_PER_NODE = 150;
/** What the simplest node takes to be found, written and sent. */
const MS_PER_NODE = 0.002;

export class Capture extends GraphWriter {
  readonly origins = new Origins();
  /** The first is the code that is to be run. */
  functions: CapturedFunction[] = [];
  /** The nodes, in the order in which they were reached. */
  reached: number[] = [];
  readonly names = new Set<string>(IMPLICIT_NAMES);
  readonly assigned = new Set<Variable>();
  readonly privateIds = new Set<number>();
  /** The nodes of the variables that are reached through the global object. */
  readonly globals = new Map<string, number>();
  /** The objects that have been reached in more than one way. */
  readonly shared = { has: (id: number): boolean => this.visits[id] === this.walk + 1 };
  /** The variables that had no value. */
  readonly valueless = new Map<number, typeof ABSENT | typeof UNREADABLE>();
  /** For each `require`, the files that the code may ask it for, with their exports if they were loaded. */
  readonly required = new Map<number, Map<string, unknown>>();
  /** What each node that was not copied is. */
  readonly refused = new Map<number, string>();
  /** The objects that hold each method. */
  readonly holders = new Map<number, Set<number>>();
  /** Every function that an object holds, by the property's name. */
  readonly methods = new Map<string, Set<number>>();
  /** The methods left behind, by name. */
  readonly waiting = new Map<string, Set<number>>();
  readonly #waitingIds = new Set<number>();
  readonly #released: number[] = [];
  readonly #modules = new Set<string>();
  /** How many of those each `require` has been tried with. */
  readonly #modulesAt = new Map<number, number>();
  /** For each node, the last walk that reached it, plus 1 if it did so again. So walks have even numbers. */
  protected readonly visits: number[] = [];
  protected walk = 0;
  protected budget: CaptureOptions['budget'];
  protected deadline: number;

  constructor(
    readonly variables: Variables,
    readonly options: CaptureOptions,
  ) {
    super(0);
    noteLoadedModules();
    this.budget = options.budget;
    this.deadline = performance.now() + options.budget.ms;
    if (options.methods !== true) for (const name of options.methods) this.names.add(name);
  }

  /** Adds a value that no variable holds. */
  root(value: object, name: string): number {
    this.current = -1;
    return this.idOf(value, new VariableEdge(name));
  }

  find(value: unknown): number | undefined {
    return this.ids.get(value);
  }

  override idOf(value: object | symbol, edge?: unknown): number {
    const known = this.nodes.length;
    const id = super.idOf(value, edge);
    const isNew = id >= known;
    if (!isNew) this.visit(id);
    if (typeof value !== 'function') return id;
    if (typeof edge === 'string' || typeof edge === 'symbol')
      this.holders.set(id, (this.holders.get(id) ?? new Set<number>()).add(this.current));
    const key = typeof edge === 'number' ? AS_ELEMENT : edge;
    const name = typeof edge === 'symbol' && edge !== VALUE_EDGE ? UNDER_SYMBOL : key;
    if (typeof name === 'string') this.methods.set(name, (this.methods.get(name) ?? new Set<number>()).add(id));
    const canWait = typeof edge === 'string' && this.options.methods !== true && !this.names.has(edge);
    if (!canWait) this.#release(id);
    else if (isNew || this.#waitingIds.has(id)) {
      this.#waitingIds.add(id);
      this.waiting.set(edge, (this.waiting.get(edge) ?? new Set<number>()).add(id));
    }
    return id;
  }

  override drain(): void {
    do {
      for (const id of this.#released.splice(0)) this.write(id);
      super.drain();
    } while (this.#released.length > 0);
  }

  /** A node that was known already has been reached. */
  protected visit(id: number): void {
    this.visits[id] = this.walk + 1;
  }

  /** From now on the methods of this name are taken. */
  addName(name: string): void {
    this.names.add(name);
    for (const waiting of this.waiting.get(name) ?? []) this.#release(waiting);
    this.waiting.delete(name);
  }

  /** Takes the methods left behind that are wanted, and those that they lead to. Returns whether there were any. */
  takeMethods(isWanted: (name: string, methods: readonly object[]) => boolean): boolean {
    const methodsAt = (ids: Set<number>): object[] => [...ids].map((id) => this.nodes[id] as object);
    for (let hasTaken = false; ; hasTaken = true) {
      const wanted = [...this.waiting].filter(([name, ids]) => isWanted(name, methodsAt(ids)));
      if (wanted.length === 0) return hasTaken;
      for (const [name] of wanted) this.addName(name);
      this.drain();
    }
  }

  #release(id: number): void {
    if (this.#waitingIds.delete(id) && this.kinds[id] === Kind.Opaque) this.#released.push(id);
  }

  protected override found(id: number, edge: unknown): void {
    this.origins.add(this.current, edge);
    this.visits.push(this.walk);
    this.reached.push(id);
    if (id % 256 === 255) this.checkBudget();
  }

  /** A long list of objects shows at once that the budget will not do. */
  protected override expect(objects: number): void {
    this.checkBudget(objects);
  }

  /** `coming` is how many nodes are known to be still to come. */
  checkBudget(coming = 0): void {
    const { ms, bytes } = this.budget;
    // The budget is for each of two copies, and threads share the one copy of a buffer.
    if (this.size - this.bufferBytes / 2 + (this.nodes.length + coming) * BYTES_PER_NODE > bytes)
      throw new OverBudget(`takes more than ${Math.round(bytes / 1e6)} MB`, this);
    if (performance.now() + coming * MS_PER_NODE > this.deadline)
      throw new OverBudget(`takes longer to copy than the ${Math.round(ms)} ms that the loop's length allows`, this);
  }

  protected refuse(value: unknown, what: string): Kind {
    const recipe = types.isProxy(value) && this.options.perWorker?.recipeOf(value as object);
    if (recipe) return this.#writeOwnOfWorker(value as object, recipe);
    this.refused.set(this.current, what);
    this.tape.value(what);
    const isArray = orUnreadable(() => Array.isArray(value)) === true;
    this.tape.value(isArray ? 'array' : typeof value);
    return Kind.Opaque;
  }

  protected spell(key: symbol): ShapeKey {
    return { symbol: this.idOf(key) };
  }

  override privateFieldsOf(owner: object): readonly (readonly [string, unknown])[] {
    return readPrivateFields(owner);
  }

  /** A CommonJS `module` leads to every other, so it travels as a plain object with a few of its properties. */
  standsForPlain(owner: object): boolean {
    return isModule(owner);
  }

  /** The keys of a node's record. */
  keysOf(owner: object, kind: Kind): readonly OwnKey[] {
    if (kind === Kind.Object && this.standsForPlain(owner)) return MODULE_KEYS;
    const keys = propertyKeysOf(owner, kind);
    if (kind !== Kind.Function || !Object.hasOwn(owner, 'caller')) return keys;
    return keys.filter((key) => key !== 'caller' && key !== 'arguments');
  }

  protected writeSpecial(value: object): Kind | undefined {
    const recipe = this.options.perWorker?.recipeOf(value);
    if (recipe) return this.#writeOwnOfWorker(value, recipe);
    if (typeof value === 'function') return this.#writeFunction(value);
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Variable.prototype) return this.#writeVariable(value as Variable);
    if (prototype === Closure.prototype) return this.#writeClosure(value as Closure, undefined);
    if (isModule(value)) {
      this.tape.value(MODULE_PROTOTYPE, PROTOTYPE_EDGE);
      this.writeProperties(value, this.keysOf(value, Kind.Object));
      return Kind.Object;
    }
    if (types.isModuleNamespaceObject(value) && orUnreadable(() => Object.values(value)) === UNREADABLE) {
      return this.refuse(value, 'a module that has not finished loading');
    }
    if (prototype === null && types.isModuleNamespaceObject(value)) this.variables.namespaces.add(value);
    const owner = Object.hasOwn(value, 'constructor') ? classOf(value) : undefined;
    if (owner && !owner.unit.uses.refusal) return this.#writeClassPrototype(value, owner.Class);
    const isPlain = prototype === Object.prototype || prototype === Array.prototype;
    return isPlain ? undefined : this.#writeConstructed(value, hostPathOf(prototype));
  }

  #writeOwnOfWorker(value: object, recipe: PerWorkerRecipe): Kind {
    this.#waitingIds.delete(this.current);
    this.tape.value(OF_EACH_WORKER);
    this.tape.value(withPlainJson(() => JSON.stringify(recipe)));
    this.tape.value(this.options.perWorker!.returnablePrototypeOf(value), 'prototype');
    return Kind.Opaque;
  }

  #writeVariable(variable: Variable): Kind {
    const value = variable.read();
    if (value === ABSENT || value === UNREADABLE) this.valueless.set(this.current, value);
    else this.valueless.delete(this.current);
    this.tape.value(this.valueless.has(this.current) ? undefined : value, VALUE_EDGE);
    return Kind.Variable;
  }

  #writeClassPrototype(prototype: object, Class: object): Kind {
    this.tape.value(Class, 'constructor');
    const parent = Object.getPrototypeOf(prototype);
    this.tape.value(hasClashingPrivates(prototype) ? CLASH : parent, PROTOTYPE_EDGE);
    this.writeProperties(prototype, this.keysOf(prototype, Kind.ClassPrototype));
    return Kind.ClassPrototype;
  }

  #writeConstructed(value: object, prototypePath: string | undefined): Kind | undefined {
    const recipe = recipeOf(value, prototypePath);
    if (!recipe) return undefined;
    this.tape.value(recipe.path);
    this.tape.value(JSON.stringify(recipe.values));
    return Kind.Constructed;
  }

  #writeFunction(fn: object): Kind {
    this.checkBudget();
    if (this.#waitingIds.has(this.current)) return this.refuse(fn, LEFT_BEHIND);
    if (isRequire(fn)) return this.#writeRequire(fn);
    const whyNot = whyNotCopied(fn, this.variables, this.options.perWorker);
    if (whyNot) return this.refuse(fn, whyNot);
    const unit = unitOf(fn);
    if (unit) {
      const scope = this.variables.scopeOf(fn);
      const strict = this.#isMethodOfClass(fn) || strictnessOf(fn, scope);
      return this.#writeClosure(new Closure(this.options.unitInPlaceOf?.(fn) ?? unit, scope, strict), fn);
    }
    const bound = isNative(fn) ? boundPartsOf(fn) : undefined;
    if (!bound) return this.refuse(fn, 'a native function');
    this.tape.value(bound.target, VALUE_EDGE);
    this.tape.value(bound.receiver, 'this');
    this.tape.word(bound.values.length);
    bound.values.forEach((value, index) => this.tape.value(value, index));
    this.writeProperties(fn, this.keysOf(fn, Kind.BoundFunction));
    return Kind.BoundFunction;
  }

  /** Code that is known to be strict needs no checks for sloppiness, which would keep small methods from being inlined. */
  #isMethodOfClass(fn: object): boolean {
    const holder = this.nodes[this.origins.parents[this.current]!];
    const Class =
      this.kinds[this.origins.parents[this.current]!] === Kind.ClassPrototype && classOf(holder as object)?.Class;
    return !!Class && sourceOf(Class).includes(sourceOf(fn));
  }

  #writeClosure(closure: Closure, fn: object | undefined): Kind {
    const id = this.current;
    const variables = new Map<string, Variable>();
    for (const [name, isAssigned] of closure.unit.uses.variables) {
      const variable = closure.scope.variable(name);
      // A worker has the language's globals already, and the engine is quickest with them where they are.
      if (variable.isGlobal && !isAssigned && (CONSTANT_GLOBAL.test(name) || hostPathOf(variable.read()) === name))
        continue;
      // Strict code cannot bind this name, and a call of it stops the chunk anyway.
      if (name === 'eval' && closure.strict) continue;
      variables.set(name, variable);
      if (isAssigned) this.assigned.add(variable);
      this.idOf(variable, new VariableEdge(name));
    }
    for (const specifier of closure.unit.uses.modules) this.#addModule(specifier, variables.get('require'));
    for (const name of closure.unit.uses.names) this.addName(name);
    this.functions.push({ id, closure, variables });
    this.tape.value(fn ? Object.getPrototypeOf(fn) : Function.prototype, PROTOTYPE_EDGE);
    this.writeProperties(fn ?? {}, fn ? this.keysOf(fn, Kind.Function) : []);
    return Kind.Function;
  }

  #addModule(specifier: string, variable: Variable | undefined): void {
    this.#modules.add(specifier);
    const id = this.ids.get(variable?.read());
    const isNews = id !== undefined && this.kinds[id] === Kind.Require && this.#modulesAt.get(id)! < this.#modules.size;
    if (isNews) this.#released.push(id);
  }

  #writeRequire(load: NodeJS.Require): Kind {
    const { bySpecifier, byFile } = modulesOf(load, this.#modules);
    this.required.set(this.current, byFile);
    this.#modulesAt.set(this.current, this.#modules.size);
    this.tape.value(bySpecifier, VALUE_EDGE);
    return Kind.Require;
  }
}

const CONSTANT_GLOBAL = /^(undefined|NaN|Infinity)$/;
/** It travels as a stand-in, so any use of the class's parent stops the chunk. */
const CLASH = new Proxy({}, {});
