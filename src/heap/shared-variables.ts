// Variables that closures assign, in code that the loader has not rewritten. The debugger gives them a setter when
// there is something to write, and writing a mark through it shows whether two closures mean the same variable.
import type { Binding, ScopeOutline } from '../compiler/outline.js';
import { evaluateInside } from './inspector.js';
import { orUnreadable, UNREADABLE, type ScopeInstance } from './scope-instances.js';
import { definitionOf, scriptOf } from './scripts.js';

type Write = (value: unknown) => void;

export interface VariableAccess {
  readonly isAmbiguous: boolean;
  /** False if `open` is known to fail. */
  readonly mayOpen: boolean;
  open(): Write | undefined;
}

interface Accessors {
  get(): unknown;
  readonly set: Write;
}

/** They outlast a capture, as making them is slow. */
const accessorsByScope = new WeakMap<ScopeInstance, Map<string, Accessors>>();

class SharedVariable implements VariableAccess {
  /** A function that uses it, and that the debugger can enter. */
  #entrance: object | undefined;

  constructor(
    private readonly user: object,
    private readonly name: string,
    private readonly scope: ScopeInstance,
    private readonly doubtful: WeakSet<ScopeInstance>,
  ) {}

  addUser(fn: object): void {
    const { inertArguments, shadowed } = definitionOf(fn).outline!;
    if (inertArguments >= 0 && !shadowed.includes(this.name)) this.#entrance ??= fn;
  }

  get isAmbiguous(): boolean {
    return this.doubtful.has(this.scope) || scriptOf(this.user).doubtfulNames.has(this.name);
  }

  get mayOpen(): boolean {
    return !!this.#accessors || !!this.#entrance;
  }

  get #accessors(): Accessors | undefined {
    return accessorsByScope.get(this.scope)?.get(this.name);
  }

  read(): unknown {
    const accessors = this.#accessors;
    return accessors ? orUnreadable(accessors.get) : this.scope.read(this.name, undefined);
  }

  open(): Write | undefined {
    const { name, scope } = this;
    const fn = this.#entrance;
    if (!this.#accessors && fn) {
      const code = `{get:()=>${name},set:(__pf_v)=>{${name}=__pf_v}}`;
      const made = evaluateInside(fn, definitionOf(fn).outline!.inertArguments, code)?.value as Accessors | undefined;
      if (made && showsIn(scope, name, made))
        accessorsByScope.set(scope, (accessorsByScope.get(scope) ?? new Map<string, Accessors>()).set(name, made));
      else this.#entrance = undefined;
    }
    return this.#accessors?.set;
  }

  get isOpen(): boolean {
    return !!this.#accessors;
  }

  showsIn(other: ScopeInstance): boolean | undefined {
    return showsIn(other, this.name, this.#accessors!);
  }
}

/** Whether the scope has this very variable, which holds a mark for the time of one question. Undefined if it has no value. */
function showsIn(scope: ScopeInstance, name: string, { get, set }: Accessors): boolean | undefined {
  const [value, mark] = [orUnreadable(get), {}];
  if (value === UNREADABLE) return undefined;
  try {
    set(mark);
    return scope.readAfresh(name) === mark;
  } finally {
    set(value);
  }
}

/** Each new run of a scope is compared with all the earlier ones. */
const MOST_COMPARED = 256;

/** The runs of one scope of the source. */
interface Runs {
  /** For each instance, the first that was met of those which stand for the same run. */
  readonly firsts: WeakMap<ScopeInstance, ScopeInstance>;
  readonly compared: ScopeInstance[];
}

export class SharedVariables {
  readonly #runs = new WeakMap<ScopeOutline, Runs>();
  readonly #variables = new WeakMap<ScopeInstance, Map<string, SharedVariable>>();
  /** Those that could not be told from another. */
  readonly #doubtful = new WeakSet<ScopeInstance>();

  find(fn: object, name: string, instance: ScopeInstance, binding: Binding): SharedVariable {
    const scope = scriptOf(fn).outline!.scopes[binding.scope]!;
    if (!this.#runs.has(scope)) this.#runs.set(scope, { firsts: new WeakMap(), compared: [] });
    const { firsts, compared } = this.#runs.get(scope)!;
    if (!firsts.has(instance))
      firsts.set(instance, scope.witness === undefined ? this.#firstOf(compared, instance) : instance);
    const variable = this.#variableIn(firsts.get(instance)!, fn, name);
    variable.addUser(fn);
    return variable;
  }

  #variableIn(instance: ScopeInstance, fn: object, name: string): SharedVariable {
    const known = this.#variables.get(instance) ?? new Map<string, SharedVariable>();
    this.#variables.set(instance, known);
    if (!known.has(name)) known.set(name, new SharedVariable(fn, name, instance, this.#doubtful));
    return known.get(name)!;
  }

  #firstOf(compared: ScopeInstance[], instance: ScopeInstance): ScopeInstance {
    if (compared.length >= MOST_COMPARED) {
      for (const each of [instance, ...compared]) this.#doubtful.add(each);
      return instance;
    }
    for (const other of compared.filter((each) => each.looksLike(instance))) {
      const isSame = this.#isSame(other, instance);
      if (isSame) return other;
      if (isSame === undefined) for (const each of [instance, other]) this.#doubtful.add(each);
    }
    compared.push(instance);
    return instance;
  }

  /** Undefined if none of the first one's variables can be marked. */
  #isSame(first: ScopeInstance, second: ScopeInstance): boolean | undefined {
    const variables = [...this.#variables.get(first)!.values()];
    const marked = variables.find((each) => each.isOpen) ?? variables.find((each) => each.open());
    return marked?.showsIn(second);
  }
}
