// The variables that functions capture. Two closures over one variable must get the same `Variable`.
import { types } from 'node:util';
import { FILE_FACTS, HANDLE_PREFIX, THIS_HANDLE, type FileFacts, type ScopeHandle } from '../compiler/site.js';
import { isHostGlobal } from './hosts.js';
import { fileOf, scopesOf, type ScopeCopy } from './inspector.js';

/** The value of a global that does not exist. */
export const ABSENT: unique symbol = Symbol('absent');
/** The value of a variable before its declaration has run, or of one that cannot be found. */
export const UNREADABLE: unique symbol = Symbol('unreadable');

export class Variable {
  /** Set where it may be the same variable as another, so that a worker must not assign it. */
  isAmbiguous = false;
  isGlobal = false;
  isExported = false;
  isImported = false;

  constructor(
    readonly name: string,
    readonly read: () => unknown,
    /** Undefined where the master cannot assign it. */
    readonly write?: (value: unknown) => void,
  ) {}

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
  /** Undefined for code that was not rewritten as it was loaded. */
  readonly facts: FileFacts | undefined;
  /** Node's own code leads to the whole of its insides, and ends in native functions. */
  readonly isOfNode?: boolean;
}

/** Copies of scopes that look alike, and the functions that they were seen from. */
interface Lookalikes {
  copy: ScopeCopy;
  readonly variables: Map<string, Variable>;
  /** With the scope's depth in each one's chain. */
  readonly functions: Map<object, number>;
  readonly isOutermost: boolean;
}

/** A function's scopes, innermost first, and the handles in each. */
interface Chain {
  readonly copies: readonly ScopeCopy[];
  readonly handles: readonly ScopeHandle[][];
}

function chainOf(fn: object): Chain {
  const copies = scopesOf(fn);
  const handles = copies.map(({ object }) => {
    const keys = Object.keys(object).filter(
      (key) => key.startsWith(HANDLE_PREFIX) && typeof orUnreadable(() => object[key]) === 'function',
    );
    return keys.map((key) => object[key] as ScopeHandle);
  });
  return { copies, handles };
}

/** Asking for a function's file is slow, so it is done only where its scope has names that Node's files use. */
function isOfNode(fn: object, { copies }: Chain): boolean {
  const names = Object.keys(copies.at(-1)?.object ?? {});
  const isLikely = names.some((name) => /^(ERR_[A-Z_]+|internalBinding|(Array|String)Prototype[A-Z]\w+)$/.test(name));
  return isLikely && /^node:(?!events$|internal\/(validators|util)$)/.test(fileOf(fn) ?? '');
}

interface Origin extends Required<Omit<Scope, 'variable'>> {
  readonly homes: Map<string, ScopeHandle | 'global' | { readonly value: unknown }>;
}

/** Where a function's variables live never changes, so later snapshots need not ask the inspector, which is slow. */
const origins = new WeakMap<object, Origin>();

function originOf(fn: object, chain: Chain): Origin {
  const answers = chain.handles.flat().map((handle) => handle(FILE_FACTS));
  const facts = answers.find((answer) => typeof answer === 'object') as FileFacts | undefined;
  return { facts, isOfNode: !facts && isOfNode(fn, chain), homes: new Map() };
}

/** After the program has run, call `reread` before anything else. */
export class Variables {
  readonly #byHandle = new Map<ScopeHandle | typeof globalThis, Map<string, Variable>>();
  readonly #lookalikes = new Map<string, Lookalikes[]>();
  readonly #scopes = new WeakMap<object, Scope>();
  /** The copies that have been taken since the program last ran. */
  #chains = new WeakMap<object, Chain>();

  /**
   * Makes every variable read its current value. False if two variables that were taken for one have turned out to
   * differ: whatever was captured with them must then be dropped, with this object.
   */
  reread(): boolean {
    this.#chains = new WeakMap();
    for (const same of [...this.#lookalikes.values()].flat()) {
      const copies = [...same.functions].map(([fn, depth]) => this.#chainOf(fn).copies[depth]!);
      same.copy = copies[0]!;
      for (const name of same.variables.keys())
        if (copies.some((copy) => !Object.is(valueIn(copy, name), valueIn(same.copy, name)))) return false;
    }
    return true;
  }

  #chainOf(fn: object): Chain {
    if (!this.#chains.has(fn)) this.#chains.set(fn, chainOf(fn));
    return this.#chains.get(fn)!;
  }

  /** The modules' namespace objects that have been captured. */
  readonly namespaces = new Set<object>();

  /** An import is the exporter's variable under another name, which shows here only as an equal value. */
  importedValues(): Set<unknown> {
    const known = [...this.#byHandle.values()].flatMap((variables) => [...variables.values()]);
    const values = known.filter(({ isImported }) => isImported).map((variable) => variable.read());
    const namespaces = [...this.namespaces, ...values.filter(types.isModuleNamespaceObject)] as object[];
    return new Set([...values, ...namespaces.flatMap((each) => orUnreadable(() => Object.values(each)))]);
  }

  global(name: string): Variable {
    return this.#interned(globalThis, name, () => {
      const property = Object.getOwnPropertyDescriptor(globalThis, name);
      // The program's own getter may answer differently each time. Node's only load their value late.
      const isOpaque = !!property && !('value' in property) && !isHostGlobal(name);
      const read = (): unknown => {
        if (isOpaque) return UNREADABLE;
        return name in globalThis ? Reflect.get(globalThis, name) : ABSENT;
      };
      const write = (value: unknown): void => void Reflect.set(globalThis, name, value);
      const variable = new Variable(name, read, isOpaque || property?.writable === false ? undefined : write);
      variable.isGlobal = true;
      return variable;
    });
  }

  throughHandle(handle: ScopeHandle, name: string): Variable {
    return this.#interned(handle, name, () => {
      const read = (): unknown => orUnreadable(() => handle(name));
      const value = read();
      // A handle ignores an assignment to a constant, which a trial shows.
      const isAssignable = value !== UNREADABLE && handle(name, true, UNREADABLE) === UNREADABLE;
      if (isAssignable) handle(name, true, value);
      const variable = new Variable(
        name,
        read,
        isAssignable ? (assigned) => void handle(name, true, assigned) : undefined,
      );
      const facts = handle(FILE_FACTS);
      variable.isExported = facts !== handle && (facts as FileFacts).exports.includes(name);
      variable.isImported = facts !== handle && (facts as FileFacts).imports.includes(name);
      return variable;
    });
  }

  scopeOf(fn: object): Scope {
    let scope = this.#scopes.get(fn);
    if (!scope) this.#scopes.set(fn, (scope = this.#inspect(fn)));
    return scope;
  }

  #inspect(fn: object): Scope {
    const origin = (): Origin => {
      if (!origins.has(fn)) origins.set(fn, originOf(fn, this.#chainOf(fn)));
      return origins.get(fn)!;
    };
    const variable = (name: string): Variable => {
      const { facts, homes } = origin();
      const home = homes.get(name);
      if (typeof home === 'object') return new Variable(name, () => home.value);
      if (home) return home === 'global' ? this.global(name) : this.throughHandle(home, name);
      const isSteady = facts?.unsteady?.includes(name) === false;
      const { copies, handles } = this.#chainOf(fn);
      const sought = name === 'this' ? THIS_HANDLE : name;
      for (const [depth, copy] of copies.entries()) {
        const handle = handles[depth]!.find((each) => orUnreadable(() => each(name)) !== each);
        if (handle) homes.set(name, handle);
        if (handle) return this.throughHandle(handle, name);
        if (!Object.hasOwn(copy.object, sought)) continue;
        const value = valueIn(copy, sought);
        if (name === 'this') return new Variable(name, () => orUnreadable(value as () => unknown));
        // A CommonJS file's parameters have no declaration, so nothing is known of them.
        if (isSteady && value !== undefined && value !== UNREADABLE && depth < copies.length - 1)
          homes.set(name, { value });
        if (!facts) return this.#ofLookalike(fn, depth, name);
        return new Variable(name, () => (homes.has(name) ? value : valueIn(this.#chainOf(fn).copies[depth]!, name)));
      }
      if (name === 'this') return new Variable(name, () => UNREADABLE);
      // A copy may lack a variable that is yet to be declared.
      if (isSteady && name in globalThis) homes.set(name, 'global');
      return this.global(name);
    };
    const known = new Map<string, Variable>();
    // Many functions use no outer variable, and the inspector need never be asked about them.
    return {
      variable: (name) => known.get(name) ?? known.set(name, variable(name)).get(name)!,
      get facts() {
        return origin().facts;
      },
      get isOfNode() {
        return origin().isOfNode;
      },
    };
  }

  /** Without a handle, a scope has no identity. Copies with equal contents are taken for one, and that is judged later. */
  #ofLookalike(fn: object, depth: number, name: string): Variable {
    const { copies } = this.#chainOf(fn);
    const [copy, isOutermost] = [copies[depth]!, depth === copies.length - 1];
    const names = Object.keys(copy.object);
    const key = `${copy.description} ${names.length} ${names[0]} ${names.at(-1)}`;
    const candidates = this.#lookalikes.get(key) ?? [];
    this.#lookalikes.set(key, candidates);
    const isEqual = (other: Lookalikes): boolean =>
      names.every((each) => Object.is(valueIn(other.copy, each), valueIn(copy, each)));
    let same = candidates.findLast(isEqual);
    if (!same) candidates.push((same = { copy, variables: new Map(), functions: new Map(), isOutermost }));
    same.functions.set(fn, depth);
    if (!same.variables.has(name)) same.variables.set(name, new Variable(name, () => valueIn(same.copy, name)));
    return same.variables.get(name)!;
  }

  /** Equal copies are surely of one scope if it is a file's, or if it holds one of the functions that close over it. */
  judgeLookalikes(): void {
    for (const { copy, variables, functions, isOutermost } of [...this.#lookalikes.values()].flat()) {
      const isFileScope = isOutermost && /^(Module|Script|Closure)$/.test(copy.description);
      const isSure =
        functions.size === 1 ||
        isFileScope ||
        Object.keys(copy.object).some((name) => functions.has(valueIn(copy, name) as object));
      for (const variable of variables.values()) variable.isAmbiguous = !isSure;
    }
  }

  #interned(owner: ScopeHandle | typeof globalThis, name: string, create: () => Variable): Variable {
    const known = this.#byHandle.get(owner) ?? new Map<string, Variable>();
    this.#byHandle.set(owner, known);
    if (!known.has(name)) known.set(name, create());
    return known.get(name)!;
  }
}

/** Newer engines throw for a variable whose declaration has not run yet. */
function valueIn({ object }: ScopeCopy, name: string): unknown {
  try {
    return object[name];
  } catch {
    return UNREADABLE;
  }
}

export function orUnreadable(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return UNREADABLE;
  }
}
