// An outline is all that a capture needs to know of a script's functions, found in one parse and stored as JSON. With
// it the main thread parses no function, and asks the inspector about a scope once instead of once for each function.
import { unitTextOf } from './load/private-fields.js';
import { canStopAtStart, declaresInOwnCode } from './first-statement.js';
import { runsOnce } from './runs-once.js';
import { analyseScopes, blockOf, identifierOf, isCaptured, isConstant, isAssignedAgain, keywordOf } from './scopes.js';
import { declaredIn, exportedNames, scopesThatEvaluate, type Scope, type Scopes, type Variable } from './scopes.js';
import { THIS_HANDLE, withoutEdits } from './site.js';
import { ancestorsOf, assignedBy, contains, isFunction, isLoop, parseTree, thisOwnerOf, walk } from './syntax.js';
import type { FunctionNode, Node, NodeOf, Tree } from './syntax.js';
import { parseUnit, summarise, unitAt, withoutName, type Summary } from './unit.js';
import { writesOf, type WriteSummary } from './writes.js';

export interface Outline {
  readonly isModule: boolean;
  /** By the offset at which each one's text starts. */
  readonly functions: Readonly<Record<number, FunctionOutline>>;
  readonly bindings: readonly Binding[];
  readonly scopes: readonly ScopeOutline[];
  /** The names that the script assigns and does not declare. */
  readonly assignedOutside: readonly string[];
}

export interface FunctionOutline {
  readonly end: number;
  readonly summary: Summary;
  readonly writes: WriteSummary;
  readonly isStrict: boolean;
  /** It is declared under a name that is later assigned, so in its own code that name may mean another function. */
  readonly isRenamed: boolean;
  /** With this many empty arrays as arguments, a call reaches its first statement having done nothing; or else -1. */
  readonly inertArguments: number;
  /** Whether the load-time rewrite has given its `this` a handle. */
  readonly hasThisHandle: boolean;
  /** For each of the summary's variables: its place in `bindings`, or OUTSIDE, or UNRESOLVED. */
  readonly bindings: readonly number[];
  /** Those of its variables whose names it also declares. */
  readonly shadowed: readonly string[];
  /** Those of its constants that may be yet to be initialised once the function exists. */
  readonly early: readonly string[];
}

/** A global, or a parameter of the function that a CommonJS file is wrapped in. */
export const OUTSIDE = -1;
/** Only running the code shows which variable is meant. */
export const UNRESOLVED = -2;

export interface Binding {
  readonly scope: number;
  /** Who may assign it once it has a value: nobody, the code that declares it (or exports it), or closures too. */
  readonly assigner: 'nobody' | 'owner' | 'closures';
  /** `function`: it always holds the function that is declared in its scope. `ownName`: a function expression's. */
  readonly kind?: 'function' | 'ownName' | 'import';
  readonly isExported?: true;
  /** Only the function that declares it assigns it, and that cannot be suspended: it is constant once that has returned. */
  readonly settles?: true;
}

export interface ScopeOutline {
  /** Whether each run of the script enters it at most once. */
  readonly runsOnce: boolean;
  /** A function that it declares, whose identity is therefore that of one run of the scope. */
  readonly witness: string | undefined;
}

type Definition = FunctionNode | NodeOf<'ClassDeclaration' | 'ClassExpression'>;

/** Undefined for text that cannot be parsed. */
export function outlineOf(source: string): Outline | undefined {
  try {
    return new Outliner(parseScript(source)).outline();
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The engine does not say which kind a script is. It counts as a module only if it can be nothing else. */
export function parseScript(source: string): Tree {
  const isImportOrExport = ({ type }: Node): boolean => /^(Import|Export)/.test(type);
  // Any other module fails early as a script, but a bundle has its exports at the end.
  if (/(^|[;}\n])export ?\{/.test(source)) {
    try {
      const tree = parseTree(source, 'module');
      if (tree.program.body.some(isImportOrExport)) return tree;
    } catch {
      // The words were in a string or a comment.
    }
  }
  try {
    return parseTree(source, 'commonjs');
  } catch {
    return parseTree(source, 'module');
  }
}

class Outliner {
  readonly #scopes: Scopes;
  readonly #evaluating: ReadonlySet<Scope>;
  readonly #exported: ReadonlySet<string>;
  /** Sloppy code also sees a function that a block declares from outside the block. */
  readonly #hoistedFromBlocks = new Map<Scope, Set<string>>();
  readonly #assigners = new Map<Variable, Binding['assigner']>();
  readonly #firstUses = new Map<Scope, number>();
  readonly #bindings: Binding[] = [];
  readonly #bindingIds = new Map<Variable, number>();
  readonly #scopeOutlines: ScopeOutline[] = [];
  readonly #scopeIds = new Map<unknown, number>();
  readonly #isEdited: boolean;

  constructor(private readonly tree: Tree) {
    this.#scopes = analyseScopes(tree);
    this.#evaluating = scopesThatEvaluate(this.#scopes);
    this.#exported = new Set(exportedNames(tree));
    this.#isEdited = withoutEdits(tree.text) !== tree.text;
    for (const scope of this.#scopes.all) {
      if (scope.isStrict || scope === scope.variableScope) continue;
      const hoisted = this.#hoistedFromBlocks.get(scope.variableScope) ?? new Set<string>();
      this.#hoistedFromBlocks.set(scope.variableScope, hoisted);
      if (scope.type !== 'function-expression-name')
        for (const { name, defs } of scope.variables) if (defs[0]?.type === 'FunctionName') hoisted.add(name);
    }
  }

  outline(): Outline {
    const functions: Record<number, FunctionOutline> = {};
    walk(this.tree.program, (node, parent) => {
      if (!isFunction(node) && node.type !== 'ClassDeclaration' && node.type !== 'ClassExpression') return;
      const isCalledAtOnce = parent?.type === 'CallExpression' && parent.callee === node && !node.id;
      const isPartOfClass =
        parent?.type === 'MethodDefinition' &&
        parent.value === node &&
        (parent.kind === 'constructor' || parent.key.type === 'PrivateIdentifier');
      if (isCalledAtOnce || isPartOfClass) return;
      const start = this.#textStartOf(node, parent!);
      const found = this.#functionAt(node, start);
      if (found) functions[start] = found;
    });
    const assignedOutside = this.#scopes.all[0]!.through.filter((use) => use.isWrite());
    return {
      isModule: this.tree.program.sourceType === 'module',
      functions,
      bindings: this.#bindings,
      scopes: this.#scopeOutlines,
      assignedOutside: [...new Set(assignedOutside.map(({ identifier }) => identifier.name))],
    };
  }

  /** A method's text starts with its key, and leaves out `static`. */
  #textStartOf(node: Definition, parent: Node): number {
    const isMethod =
      parent.type === 'MethodDefinition' || (parent.type === 'Property' && (parent.method || parent.kind !== 'init'));
    if (!isMethod || parent.value !== node) return node.start;
    if (parent.type === 'Property' || !parent.static) return parent.start;
    const head = this.tree.text.slice(parent.start, node.start);
    return parent.start + /^static(\s|\/\/.*|\/\*[^]*?\*\/)*/.exec(head)![0].length;
  }

  #functionAt(node: Definition, start: number): FunctionOutline | undefined {
    const own = this.#scopes.scopeOpenedBy(node)!;
    const declared = node.type === 'FunctionDeclaration' ? declaredIn(own.upper!, node.id?.name ?? '') : undefined;
    const isRenamed = !!declared && this.#assignerOf(declared) !== 'nobody';
    const text = this.tree.text.slice(start, node.end);
    const asWritten = this.#isEdited ? unitTextOf(text) : text;
    const unit =
      asWritten === text
        ? unitAt(this.tree, this.#scopes, node, text, start !== node.start, isRenamed ? undefined : declared)
        : parseUnit(isRenamed ? withoutName(asWritten) : asWritten);
    if (!unit) return undefined;
    const summary = summarise(unit);
    const names = summary.variables.map(([name]) => name);
    const variables = names.map((name) => this.#resolve(name, own, node));
    const handle = this.#isEdited ? this.#resolve(THIS_HANDLE, own, node) : OUTSIDE;
    const owner = thisOwnerOf(this.tree, node);
    return {
      end: node.end,
      summary,
      writes: writesOf(unit),
      isStrict: own.isStrict,
      isRenamed,
      inertArguments: isFunction(node) && canStopAtStart(this.tree, node, text) ? node.params.length : -1,
      hasThisHandle: typeof handle === 'object' && contains(owner, blockOf(handle.scope)),
      bindings: variables.map((variable) => (typeof variable === 'number' ? variable : this.#bindingIdOf(variable))),
      shadowed: names.filter((name) => declaresInOwnCode(own, name)),
      early: variables.flatMap((each) => (typeof each === 'object' && this.#isEarly(each, node) ? [each.name] : [])),
    };
  }

  #resolve(name: string, own: Scope, node: Node): Variable | number {
    for (let scope = own.upper; scope; scope = scope.upper) {
      if (scope.type === 'with' || this.#evaluating.has(scope)) return UNRESOLVED;
      if (this.#hoistedFromBlocks.get(scope.variableScope)?.has(name)) return UNRESOLVED;
      const variable = declaredIn(scope, name);
      if (!variable || variable.defs.length === 0) continue;
      // A parameter's default sees nothing that the function's body declares.
      const block = blockOf(scope);
      const isInParameters = scope.type === 'function' && isFunction(block) && node.start < block.body.start;
      if (!isInParameters || variable.defs.every(({ type }) => type === 'Parameter')) return variable;
      if (variable.defs.some(({ type }) => type === 'Parameter')) return UNRESOLVED;
    }
    return OUTSIDE;
  }

  #bindingIdOf(variable: Variable): number {
    if (!this.#bindingIds.has(variable)) {
      const kind = this.#kindOf(variable);
      const isExported = variable.scope.type === 'module' && this.#exported.has(variable.name);
      this.#bindingIds.set(variable, this.#bindings.length);
      this.#bindings.push({
        scope: this.#scopeIdOf(variable),
        assigner: this.#assignerOf(variable),
        ...(kind && { kind }),
        ...(this.#settles(variable) && { settles: true }),
        ...(isExported && { isExported }),
      });
    }
    return this.#bindingIds.get(variable)!;
  }

  #settles(variable: Variable): boolean {
    const { variableScope } = variable.scope;
    const owner = blockOf(variableScope);
    const maySuspend = isFunction(owner) ? owner.async || owner.generator : variableScope.type === 'module';
    const isInArguments = variable.defs[0]!.type === 'Parameter' && !!variableScope.set.get('arguments')?.references[0];
    return !maySuspend && this.#assignerOf(variable) !== 'closures' && (variableScope.isStrict || !isInArguments);
  }

  #kindOf(variable: Variable): Binding['kind'] {
    const { type } = variable.defs[0]!;
    if (variable.scope.type === 'function-expression-name') return 'ownName';
    if (type === 'ImportBinding') return 'import';
    return type === 'FunctionName' && this.#assignerOf(variable) === 'nobody' ? 'function' : undefined;
  }

  #assignerOf(variable: Variable): Binding['assigner'] {
    if (!this.#assigners.has(variable)) this.#assigners.set(variable, this.#findAssigner(variable));
    return this.#assigners.get(variable)!;
  }

  #findAssigner(variable: Variable): Binding['assigner'] {
    const { scope, defs, references, name } = variable;
    if (defs[0]!.type === 'ImportBinding') return 'owner';
    if (isConstant(variable)) return 'nobody';
    if (this.#evaluating.has(scope)) return 'closures';
    if (references.some((use) => use.isWrite() && use.from.variableScope !== scope.variableScope)) return 'closures';
    const isInArguments = !scope.isStrict && defs[0]!.type === 'Parameter' && scope.set.get('arguments')?.references[0];
    const isHoistedOver = this.#hoistedFromBlocks.get(scope.variableScope)?.has(name);
    return isInArguments || isHoistedOver || isAssignedAgain(this.tree, variable) ? 'owner' : 'nobody';
  }

  /** The engine may keep a function's parameters apart from the variables of its body. */
  #scopeIdOf({ scope, defs }: Variable): number {
    const block = blockOf(scope);
    const isApart =
      isFunction(block) &&
      defs.every(({ type }) => type === 'Parameter') &&
      block.params.some(({ type }) => type !== 'Identifier');
    const key = isApart ? block : scope;
    if (!this.#scopeIds.has(key)) {
      const isWitness = (each: Variable): boolean =>
        each.defs.length === 1 && this.#kindOf(each) === 'function' && isCaptured(each);
      this.#scopeIds.set(key, this.#scopeOutlines.length);
      this.#scopeOutlines.push({
        // Finding the handles of an inner scope takes all the scopes of the function that uses it.
        runsOnce: this.#isEdited ? block.type === 'Program' : runsOnce(this.tree, this.#scopes, scope),
        witness: isApart ? undefined : scope.variables.find(isWitness)?.name,
      });
    }
    return this.#scopeIds.get(key)!;
  }

  #isEarly(variable: Variable, user: Node): boolean {
    const [definition] = variable.defs;
    const declarator = definition!.node as Node;
    const hasDeadZone = definition!.type === 'ClassName' || (keywordOf(variable) ?? 'var') !== 'var';
    if (!hasDeadZone || this.#assignerOf(variable) !== 'nobody') return false;
    if (variable.scope.type === 'switch') return true;
    const loop = blockOf(variable.scope);
    if (isLoop(loop)) return !contains(loop.body, user);
    if (user.start < declarator.end) return true;
    // A declared function exists from the start of its scope, but only code that names one can let it out.
    const isHoisted = (node: Node): boolean => node.type === 'FunctionDeclaration' && !contains(node, declarator);
    return (
      [user, ...ancestorsOf(this.tree, user)].some(isHoisted) &&
      this.#firstUseOfFunctionIn(variable.scope) < declarator.end
    );
  }

  #firstUseOfFunctionIn(scope: Scope): number {
    if (!this.#firstUses.has(scope)) {
      const uses = scope.variables.flatMap(({ defs, references }) =>
        defs[0]?.type === 'FunctionName' ? references : [],
      );
      // `Node.prototype = …` neither calls a function nor hands it on.
      const isStoredInto = (use: Node): boolean => {
        const member = this.tree.parentOf(use)!;
        return (
          member.type === 'MemberExpression' &&
          member.object === use &&
          assignedBy(this.tree.parentOf(member)!).includes(member)
        );
      };
      const starts = uses
        .filter((use) => use.from.variableScope === scope.variableScope && !isStoredInto(identifierOf(use)))
        .map((use) => identifierOf(use).start);
      this.#firstUses.set(
        scope,
        starts.reduce((first, start) => Math.min(first, start), Infinity),
      );
    }
    return this.#firstUses.get(scope)!;
  }
}
