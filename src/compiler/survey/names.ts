// What the outer names in a piece of code stand for, as far as its file shows.
import { isReassigned, onlyValueOf, type Scope, type Scopes, type Variable } from '../scopes.js';
import { ancestorsOf, isFunction, textOf, walk, type Node, type Tree } from '../syntax.js';

export interface Module {
  readonly tree: Tree;
  readonly scopes: Scopes;
}

export class Names {
  constructor(
    private readonly module: Module,
    private readonly code: Node,
  ) {}

  isGlobal(name: string): boolean {
    return name !== 'this' && !this.#variable(name);
  }

  functionSource(name: string): string | undefined {
    const fn = this.#function(name);
    return fn && textOf(this.module.tree, fn);
  }

  /** The value of a name that stands for one number. */
  numberOf(name: string): number | undefined {
    const value = onlyValueOf(this.#variable(name));
    return value?.type === 'Literal' && typeof value.value === 'number' ? value.value : undefined;
  }

  /** The sources of the file's classes. */
  classes(): string[] {
    const { tree } = this.module;
    const sources: string[] = [];
    walk(tree.program, (node) => {
      if (node.type === 'ClassDeclaration' || node.type === 'ClassExpression') sources.push(textOf(tree, node));
    });
    return sources;
  }

  /** The names that a function of this file sees. */
  insideFunction(name: string): Names {
    return new Names(this.module, this.#function(name)!);
  }

  /** The module that the name is imported or required from, without `node:`. */
  moduleOf(name: string): string | undefined {
    const [definition] = this.#variable(name)?.defs ?? [];
    const declaration = (definition?.type === 'ImportBinding' ? definition.parent : definition?.node) as
      Node | undefined;
    if (declaration?.type !== 'ImportDeclaration' && declaration?.type !== 'VariableDeclarator') return undefined;
    const text = textOf(this.module.tree, declaration);
    return /(?:from\s*|=\s*require\()['"](?:node:)?([^'"]+)['"]\)?;?$/.exec(text)?.[1];
  }

  /** Unless its declaration shows otherwise, what has a collection's methods is taken for one. */
  mayBeCollection(root: string): boolean {
    const value = onlyValueOf(this.#variable(root));
    return value?.type !== 'NewExpression' || /^(Map|Set|Array)$/.test(textOf(this.module.tree, value.callee));
  }

  /** Whether it could be another name for some other variable's data. */
  mayBeAlias(root: string): boolean {
    const variable = this.#variable(root);
    const declarator = variable?.defs[0]?.node as Node | undefined;
    if (declarator?.type !== 'VariableDeclarator' || !declarator.init || isReassigned(variable!)) return true;
    const isMade = /^(New|Call|Array|Object)Expression$|Literal$/.test(declarator.init.type);
    return !isMade || /\.subarray\(|buffer\b/i.test(textOf(this.module.tree, declarator.init));
  }

  #function(name: string): Node | undefined {
    const variable = this.#variable(name);
    const [definition] = variable?.defs ?? [];
    const node = definition?.type === 'FunctionName' ? (definition.node as Node) : onlyValueOf(variable);
    return node && isFunction(node) ? node : undefined;
  }

  #variable(name: string): Variable | undefined {
    const { tree, scopes } = this.module;
    let scope: Scope | null | undefined;
    for (const node of ancestorsOf(tree, this.code)) if ((scope = scopes.scopeOpenedBy(node))) break;
    for (; scope; scope = scope.upper) if (scope.set.has(name)) return scope.set.get(name) as Variable;
    return undefined;
  }
}
