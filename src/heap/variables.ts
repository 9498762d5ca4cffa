// The variables that functions capture. Two closures over one variable that either may assign get the same `Variable`.
import { types } from 'node:util';
import type { Binding, FunctionOutline } from '../compiler/outline.js';
import { FILE_FACTS, THIS_HANDLE, type FileFacts, type ScopeHandle } from '../compiler/site.js';
import { isHostGlobal } from './hosts.js';
import { evaluateInside } from './inspector.js';
import { forgetCopies, homeOf, orUnreadable, ScopeInstance, UNREADABLE } from './scope-instances.js';
import { definitionOf, scriptOf } from './scripts.js';
import { SharedVariables, type VariableAccess } from './shared-variables.js';

export { orUnreadable, UNREADABLE };

/** The value of a global that does not exist. */
export const ABSENT: unique symbol = Symbol('absent');

type Write = (value: unknown) => void;

export class Variable {
  isGlobal = false;
  isExported = false;
  isImported = false;
  readonly #access: VariableAccess | undefined;
  readonly #write: Write | undefined;

  constructor(
    readonly name: string,
    readonly read: () => unknown,
    write?: Write | VariableAccess,
  ) {
    if (typeof write === 'object') this.#access = write;
    else this.#write = write;
  }

  /**
   * Undefined where the main thread cannot assign it. For a variable that has no handle the first use needs the debugger,
   * and is slow: ask `seemsWritable` until there is something to write, and this before anything is committed.
   */
  get write(): Write | undefined {
    return this.#access ? this.#access.open() : this.#write;
  }

  get seemsWritable(): boolean {
    return this.#access ? this.#access.mayOpen : !!this.#write;
  }

  /** Whether it may be the same variable as another, so that a worker must not assign it. */
  get isAmbiguous(): boolean {
    return !!this.#access?.isAmbiguous;
  }

  /** As the code of an ordered statement uses it. */
  get v(): unknown {
    const value = this.read();
    if (value === ABSENT || value === UNREADABLE) throw new ReferenceError(`${this.name} is not defined`);
    return value;
  }

  set v(value: unknown) {
    if (!this.write) throw new TypeError('Assignment to constant variable.');
    this.write(value);
  }
}

export interface Scope {
  variable(name: string): Variable;
  readonly facts: (Pick<FileFacts, 'strict'> & Partial<FileFacts>) | undefined;
}

const UNKNOWN_VARIABLE: VariableAccess = { isAmbiguous: true, mayOpen: false, open: () => undefined };

/** Before V8 12, a copy shows a variable whose declaration has not run as undefined. */
const HIDES_DEAD_ZONE = parseInt(process.versions.v8) < 12;

/** After the program has run, call `reread` before anything else. */
export class Variables {
  /** The modules' namespace objects that have been captured. */
  readonly namespaces = new Set<object>();
  readonly #byOwner = new WeakMap<object, Map<string, Variable>>();
  readonly #scopes = new WeakMap<object, Scope>();
  readonly #shared = new SharedVariables();
  readonly #imports: Variable[] = [];

  constructor() {
    forgetCopies();
  }

  /** Makes every variable read its current value. The work is done by the reads, and only for those that can change. */
  reread(): void {
    forgetCopies();
  }

  /** An import is the exporter's variable under another name, which shows here only as an equal value. */
  importedValues(): Set<unknown> {
    const values = this.#imports.map((variable) => variable.read());
    const namespaces = [...this.namespaces, ...values.filter(types.isModuleNamespaceObject)] as object[];
    return new Set([...values, ...namespaces.flatMap((each) => orUnreadable(() => Object.values(each)))]);
  }

  global(name: string): Variable {
    return this.#interned(globalThis, name, () => {
      // The program's own getter may answer differently each time. Node's only load their value late.
      const isOpaque = (): boolean => !isHostGlobal(name) && !!Object.getOwnPropertyDescriptor(globalThis, name)?.get;
      const read = (): unknown => {
        if (isOpaque()) return UNREADABLE;
        return name in globalThis ? Reflect.get(globalThis, name) : ABSENT;
      };
      const property = Object.getOwnPropertyDescriptor(globalThis, name);
      const isWritable = !property || (property.writable ?? isHostGlobal(name));
      const write = (value: unknown): void => void Reflect.set(globalThis, name, value);
      return Object.assign(new Variable(name, read, isWritable ? write : undefined), { isGlobal: true });
    });
  }

  throughHandle(handle: ScopeHandle, name: string): Variable {
    return this.#interned(handle, name, () => {
      const read = (): unknown => orUnreadable(() => handle(name));
      const value = read();
      // A handle ignores an assignment to a constant, which a trial shows.
      const isAssignable = value !== UNREADABLE && handle(name, true, UNREADABLE) === UNREADABLE;
      if (isAssignable) handle(name, true, value);
      const write = (assigned: unknown): void => void handle(name, true, assigned);
      const variable = new Variable(name, read, isAssignable ? write : undefined);
      const facts = factsOf(handle);
      variable.isExported = !!facts?.exports.has(name);
      variable.isImported = !!facts?.imports.has(name);
      return variable;
    });
  }

  scopeOf(fn: object): Scope {
    let scope = this.#scopes.get(fn);
    if (!scope) this.#scopes.set(fn, (scope = this.#newScope(fn)));
    return scope;
  }

  #newScope(fn: object): Scope {
    const known = new Map<string, Variable>();
    return {
      variable: (name) => {
        if (!known.has(name)) known.set(name, name === 'this' ? this.#thisOf(fn) : this.#find(fn, name));
        return known.get(name)!;
      },
      facts: {
        get strict() {
          return !!definitionOf(fn).outline?.isStrict;
        },
        get file() {
          return scriptOf(fn).file ?? '';
        },
      },
    };
  }

  #find(fn: object, name: string): Variable {
    const { script, outline } = definitionOf(fn);
    const { home, binding } = homeOf(fn, name);
    if (home === 'global') return this.global(name);
    if (typeof home === 'function') return this.throughHandle(home, name);
    if (!binding) script.doubtfulNames.add(name);
    if (home === 'with') return new Variable(name, () => UNREADABLE);
    if (home === 'hidden') return insideVariable(fn, outline, name);
    const read = (): unknown => home.read(name, binding);
    if (!binding) return this.#interned(home, name, () => new Variable(name, read, UNKNOWN_VARIABLE));
    if (HIDES_DEAD_ZONE && outline!.early.includes(name) && read() === undefined)
      return this.#interned(home, name, () => insideVariable(fn, outline, name));
    if (binding.assigner !== 'closures')
      return this.#interned(home, name, () => described(new Variable(name, read), binding));
    const shared = this.#shared.find(fn, name, home, binding);
    return this.#interned(shared, name, () => described(new Variable(name, () => shared.read(), shared), binding));
  }

  /** A copy does not show an arrow's `this`. */
  #thisOf(fn: object): Variable {
    const { outline } = definitionOf(fn);
    const home = outline?.hasThisHandle ? homeOf(fn, THIS_HANDLE).home : undefined;
    const handle = home instanceof ScopeInstance ? home.read(THIS_HANDLE, { assigner: 'nobody' }) : undefined;
    if (typeof handle !== 'function') return insideVariable(fn, outline, 'this');
    return this.#interned(handle, 'this', () => new Variable('this', () => orUnreadable(handle as () => unknown)));
  }

  #interned(owner: object, name: string, create: () => Variable): Variable {
    const known = this.#byOwner.get(owner) ?? new Map<string, Variable>();
    this.#byOwner.set(owner, known);
    if (!known.has(name)) {
      const variable = create();
      known.set(name, variable);
      if (variable.isImported) this.#imports.push(variable);
    }
    return known.get(name)!;
  }
}

function described(variable: Variable, { kind, isExported }: Binding): Variable {
  return Object.assign(variable, { isImported: kind === 'import', isExported: !!isExported });
}

const readers = new WeakMap<object, Map<string, () => unknown>>();

/** A constant that only the function's own code can read. */
function insideVariable(fn: object, outline: FunctionOutline | undefined, name: string): Variable {
  const known = readers.get(fn) ?? new Map<string, () => unknown>();
  readers.set(fn, known);
  if (!known.has(name)) {
    const canAsk = outline && !outline.shadowed.includes(name);
    const found = canAsk ? evaluateInside(fn, outline.inertArguments, name) : undefined;
    // One that has no value yet is asked for again by the next capture.
    if (!found) return new Variable(name, () => UNREADABLE);
    known.set(name, () => found.value);
  }
  return new Variable(name, known.get(name)!);
}

const factsByHandle = new WeakMap<ScopeHandle, Record<'imports' | 'exports', Set<string>> | undefined>();

function factsOf(handle: ScopeHandle): Record<'imports' | 'exports', Set<string>> | undefined {
  if (!factsByHandle.has(handle)) {
    const answer = handle(FILE_FACTS);
    const facts = answer === handle ? undefined : (answer as FileFacts);
    factsByHandle.set(handle, facts && { imports: new Set(facts.imports), exports: new Set(facts.exports) });
  }
  return factsByHandle.get(handle);
}
