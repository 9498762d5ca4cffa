// The scopes of the running program. The inspector shows them only as copies, without identity, and each question
// copies all the scopes around one function. Outlines tell when a copy that is already at hand serves another function.
import { OUTSIDE, UNRESOLVED, type Binding, type ScopeOutline } from '../compiler/outline.js';
import { HANDLE_PREFIX, type ScopeHandle } from '../compiler/site.js';
import { callSites, pathOfFrame } from './call-sites.js';
import { compiledFiles } from './compiled.js';
import { isObject } from './graph.js';
import { scopesOf, type ScopeCopy } from './inspector.js';
import { definitionOf, scriptOf, type Script } from './scripts.js';

/** The value of a variable before its declaration has run, or of one that cannot be found. */
export const UNREADABLE: unique symbol = Symbol('unreadable');

export function orUnreadable(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return UNREADABLE;
  }
}

/** Innermost first. */
type Chain = readonly ScopeCopy[];

/** The copies that have been taken since the program last ran. */
class FreshCopies {
  /** Each instance's own copy, and after it those around it. */
  readonly ofInstances = new WeakMap<ScopeInstance, Chain>();
  readonly instances = new WeakMap<ScopeCopy, Map<unknown, ScopeInstance>>();
  readonly handles = new WeakMap<ScopeCopy, ScopeHandle[]>();
  /** For declared functions, which were found in their own scopes. */
  readonly ofDeclared = new WeakMap<object, Chain>();
  /** The files that have a frame on the stack. */
  running: ReadonlySet<unknown> | undefined;
  /** A function's variables are looked up one after another, and keeping every chain would take much memory. */
  last: { fn: object; chain: Chain } | undefined;
}

let fresh = new FreshCopies();

/** Call when the program may have run. */
export function forgetCopies(): void {
  fresh = new FreshCopies();
}

function chainOf(fn: object): Chain {
  const declared = fresh.ofDeclared.get(fn);
  if (declared) return declared;
  if (fresh.last?.fn !== fn) fresh.last = { fn, chain: scopesOf(fn) };
  return fresh.last.chain;
}

/** The main thread runs a capture from within the program's own frames. */
function mayBeRunning({ source }: Script): boolean {
  const { file, times } = compiledFiles.get(source ?? '') ?? {};
  if (times !== 1) return true;
  fresh.running ??= filesOnStack();
  return fresh.running.has(file) || fresh.running.has(undefined);
}

/** It has `undefined` where the program keeps the stack from being seen. */
function filesOnStack(): Set<unknown> {
  return new Set(callSites()?.map(pathOfFrame) ?? [undefined]);
}

/** Newer engines throw even here for a variable whose declaration has not run yet. */
function has({ object }: ScopeCopy, name: string): boolean {
  return orUnreadable(() => Object.hasOwn(object, name)) !== false;
}

function valueIn({ object }: ScopeCopy, name: string): unknown {
  return orUnreadable(() => object[name]);
}

/** What the function sees under that name at this very moment. */
export function readAfresh(fn: object, name: string): unknown {
  const copy = scopesOf(fn).find((each) => has(each, name));
  return copy ? valueIn(copy, name) : UNREADABLE;
}

/** One run of one scope. Two objects may stand for the same one, unless it runs once or has a witness. */
export class ScopeInstance {
  readonly #constants = new Map<string, unknown>();

  /** It is the scope in which `fn` finds `name`. */
  constructor(
    private readonly fn: object,
    private readonly name: string,
  ) {}

  /** `binding` is undefined where nothing is known of the variable. */
  read(name: string, binding: Omit<Binding, 'scope'> | undefined): unknown {
    if (this.#constants.has(name)) return this.#constants.get(name);
    const chain = this.#chain();
    const value = has(chain[0]!, name) ? valueIn(chain[0]!, name) : UNREADABLE;
    const hasItsValue = binding?.assigner === 'nobody' && value !== undefined && value !== UNREADABLE;
    if (hasItsValue || (binding?.settles && !mayBeRunning(scriptOf(this.fn)))) this.#constants.set(name, value);
    if (binding?.kind === 'function' && isObject(value)) fresh.ofDeclared.set(value, chain);
    return value;
  }

  /** From a copy of its own, which is not kept. */
  readAfresh(name: string): unknown {
    return valueIn(
      scopesOf(this.fn).find((copy) => has(copy, this.name))!,
      name,
    );
  }

  /** Two that differ are surely not the same. */
  looksLike(other: ScopeInstance): boolean {
    const [own, others] = [this.#chain()[0]!, other.#chain()[0]!];
    return Reflect.ownKeys(own.object).every((key) =>
      Object.is(valueIn(own, key as string), valueIn(others, key as string)),
    );
  }

  handleFor(name: string): ScopeHandle | undefined {
    return handleIn(this.#chain()[0]!, name);
  }

  #chain(): Chain {
    if (!fresh.ofInstances.has(this)) {
      const chain = chainOf(this.fn);
      fresh.ofInstances.set(this, chain.slice(chain.findIndex((copy) => has(copy, this.name))));
    }
    return fresh.ofInstances.get(this)!;
  }
}

function handleIn(copy: ScopeCopy, name: string): ScopeHandle | undefined {
  if (!fresh.handles.has(copy)) {
    const keys = Object.getOwnPropertyNames(copy.object).filter((key) => key.startsWith(HANDLE_PREFIX));
    const values = keys.map((key) => valueIn(copy, key));
    fresh.handles.set(copy, values.filter((value) => typeof value === 'function') as ScopeHandle[]);
  }
  return fresh.handles.get(copy)!.find((handle) => orUnreadable(() => handle(name)) !== handle);
}

/** Where a variable lives. `with`: perhaps in the object of a `with` statement. */
type Home = ScopeHandle | ScopeInstance | 'global' | 'with';

const onlyInstances = new WeakMap<ScopeOutline, ScopeInstance>();
const instancesByWitness = new WeakMap<object, ScopeInstance>();

/** `scope` is the one that declares the variable, if that is known. */
function findHome(fn: object, script: Script, name: string, scope: ScopeOutline | undefined): Home {
  const isOnly = !!scope?.runsOnce && script.ranOnce;
  const only = isOnly ? onlyInstances.get(scope) : undefined;
  if (only) return (script.isEdited && only.handleFor(name)) || only;
  const chain = chainOf(fn);
  for (const [depth, copy] of chain.entries()) {
    if (copy.description.startsWith('With')) return 'with';
    const handle = script.isEdited ? handleIn(copy, name) : undefined;
    if (!has(copy, name)) {
      if (handle) return handle;
      continue;
    }
    const instance = instanceOf(copy, scope, () => new ScopeInstance(fn, name));
    if (!fresh.ofInstances.has(instance)) fresh.ofInstances.set(instance, chain.slice(depth));
    if (isOnly) onlyInstances.set(scope, instance);
    return handle ?? instance;
  }
  return 'global';
}

function instanceOf(copy: ScopeCopy, scope: ScopeOutline | undefined, create: () => ScopeInstance): ScopeInstance {
  const witness = scope?.witness === undefined ? undefined : valueIn(copy, scope.witness);
  if (typeof witness === 'function') {
    if (!instancesByWitness.has(witness)) instancesByWitness.set(witness, create());
    return instancesByWitness.get(witness)!;
  }
  const known = fresh.instances.get(copy) ?? new Map<unknown, ScopeInstance>();
  fresh.instances.set(copy, known);
  if (!known.has(scope)) known.set(scope, create());
  return known.get(scope)!;
}

/** `hidden`: the outline says that it is declared, but no copy shows it. */
export interface FoundVariable {
  readonly home: Home | 'hidden';
  /** Undefined where the outline does not tell which variable it is. */
  readonly binding: Binding | undefined;
}

/** Where a function's variables live never changes. */
const foundByFunction = new WeakMap<object, Map<string, FoundVariable>>();
/** What a script does not declare is the same for all its functions. */
const foundOutside = new WeakMap<Script, Map<string, FoundVariable>>();

const MODULE_PARAMETERS = ['require', 'module', 'exports', '__dirname', '__filename'];
const MODULE_PARAMETER: Binding = { scope: -1, assigner: 'nobody' };

export function homeOf(fn: object, name: string): FoundVariable {
  const known = foundByFunction.get(fn) ?? new Map<string, FoundVariable>();
  foundByFunction.set(fn, known);
  if (!known.has(name)) known.set(name, resolve(fn, name));
  return known.get(name)!;
}

function resolve(fn: object, name: string): FoundVariable {
  const { script, outline } = definitionOf(fn);
  const id = outline?.bindings[outline.summary.variables.findIndex(([each]) => each === name)] ?? UNRESOLVED;
  if (id === UNRESOLVED) return { home: findHome(fn, script, name, undefined), binding: undefined };
  if (id === OUTSIDE) return resolveOutside(fn, script, name);
  const { bindings, scopes } = script.outline!;
  const binding = bindings[id]!;
  const home = binding.kind === 'ownName' ? 'global' : findHome(fn, script, name, scopes[binding.scope]);
  return { home: home === 'global' ? 'hidden' : home, binding };
}

function resolveOutside(fn: object, script: Script, name: string): FoundVariable {
  const known = foundOutside.get(script) ?? new Map<string, FoundVariable>();
  foundOutside.set(script, known);
  const earlier = known.get(name);
  if (earlier && (earlier.home === 'global' || script.ranOnce)) return earlier;
  const { isModule, assignedOutside } = script.outline!;
  const isParameter = !isModule && MODULE_PARAMETERS.includes(name);
  // A file has nothing around it but those parameters, and the declarations of scripts that `vm` has run.
  const isGlobal = script.ranOnce && !isParameter && name in globalThis;
  const isConstant = isParameter && script.ranOnce && !assignedOutside.includes(name);
  const home = isGlobal ? 'global' : findHome(fn, script, name, undefined);
  const found = { home, binding: isConstant ? MODULE_PARAMETER : undefined };
  known.set(name, found);
  return found;
}
