// Variables that closures assign, in code that the loader has not rewritten. The debugger gives them a setter when
// there is something to write, and writing a mark through it shows whether two closures mean the same variable.
import type { Binding } from '../compiler/outline.js';
import { evaluateInside } from './inspector.js';
import { orUnreadable, readAfresh, UNREADABLE, type ScopeInstance } from './scope-instances.js';
import { definitionOf, scriptOf } from './scripts.js';

type Write = (value: unknown) => void;

export interface Access {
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

class SharedVariable implements Access {
  /** Set where it could not be told from another. */
  hasLookalike = false;
  /** A function that uses it, and that the debugger can enter. */
  #entrance: object | undefined;

  constructor(
    private readonly user: object,
    private readonly name: string,
    readonly scope: ScopeInstance,
  ) {}

  addUser(fn: object): void {
    const { inertArguments, shadowed } = definitionOf(fn).outline!;
    if (inertArguments >= 0 && !shadowed.includes(this.name)) this.#entrance ??= fn;
  }

  get isAmbiguous(): boolean {
    return this.hasLookalike || scriptOf(this.user).doubtfulNames.has(this.name);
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
      if (made && indexSeenBy(fn, name, [made]) === 0)
        accessorsByScope.set(scope, (accessorsByScope.get(scope) ?? new Map<string, Accessors>()).set(name, made));
      else this.#entrance = undefined;
    }
    return this.#accessors?.set;
  }

  /** Undefined if it cannot be opened. */
  accessors(): Accessors | undefined {
    return this.open() && this.#accessors;
  }
}

/** Which of these variables the function has under that name, or -1. Each holds a mark for the time of one question. */
function indexSeenBy(fn: object, name: string, variables: readonly Accessors[]): number {
  const values = variables.map(({ get }) => orUnreadable(get));
  if (values.includes(UNREADABLE)) return -1;
  const marks: unknown[] = variables.map(() => ({}));
  try {
    variables.forEach(({ set }, index) => set(marks[index]));
    return marks.indexOf(readAfresh(fn, name));
  } finally {
    variables.forEach(({ set }, index) => set(values[index]));
  }
}

/** Each new variable is compared with all that its declaration has made before. */
const MOST_COMPARED = 256;

interface Declaration {
  readonly byScope: WeakMap<ScopeInstance, SharedVariable>;
  readonly compared: SharedVariable[];
}

export class SharedVariables {
  readonly #declarations = new WeakMap<Binding, Declaration>();

  find(fn: object, name: string, scope: ScopeInstance, binding: Binding): SharedVariable {
    if (!this.#declarations.has(binding)) this.#declarations.set(binding, { byScope: new WeakMap(), compared: [] });
    const { byScope, compared } = this.#declarations.get(binding)!;
    if (!byScope.has(scope)) {
      let variable = new SharedVariable(fn, name, scope);
      const isUnique = scriptOf(fn).outline!.scopes[binding.scope]!.witness !== undefined;
      if (compared.length >= MOST_COMPARED) for (const each of [variable, ...compared]) each.hasLookalike = true;
      else if (!isUnique) {
        variable = sameAmong(
          compared.filter((each) => each.scope.looksLike(scope)),
          fn,
          name,
          variable,
        );
        if (variable.scope === scope) compared.push(variable);
      }
      byScope.set(scope, variable);
    }
    const variable = byScope.get(scope)!;
    variable.addUser(fn);
    return variable;
  }
}

function sameAmong(lookalikes: SharedVariable[], fn: object, name: string, own: SharedVariable): SharedVariable {
  const opened = lookalikes.filter((each) => each.accessors());
  const same =
    opened.length > 0 &&
    opened[
      indexSeenBy(
        fn,
        name,
        opened.map((each) => each.accessors()!),
      )
    ];
  if (same) return same;
  const closed = lookalikes.filter((each) => !opened.includes(each));
  if (closed.length > 0) for (const each of [own, ...closed]) each.hasLookalike = true;
  return own;
}
