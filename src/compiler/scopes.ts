// Which variable each name means.
import { analyze, type Reference, type Scope, type Variable } from 'eslint-scope';
import type { Program } from 'estree';
import { ancestorsOf, childrenOf, isLoop, targetsOf, type Node, type NodeOf, type Tree } from './syntax.js';

export type { Reference, Scope, Variable };

export interface Scopes {
  readonly all: readonly Scope[];
  /** Undefined for an identifier that is no use of a variable, such as a property's name. */
  referenceAt(identifier: Node): Reference | undefined;
  /** Undefined for a global. */
  variableAt(identifier: Node): Variable | undefined;
  /** The innermost scope that this node opens. */
  scopeOpenedBy(node: Node): Scope | undefined;
}

export function analyseScopes(tree: Tree): Scopes {
  const isModule = tree.program.sourceType === 'module';
  const manager = analyze(tree.program as unknown as Program, {
    ecmaVersion: 2022,
    sourceType: isModule ? 'module' : 'commonjs',
    optimistic: true,
    fallback: (node) => {
      const children = new Set<unknown>(childrenOf(node as Node));
      const fields = Object.entries(node).filter(([, value]) => [value].flat().some((part) => children.has(part)));
      return fields.map(([key]) => key);
    },
  });
  const references = new Map<unknown, Reference>();
  for (const scope of manager.scopes) {
    for (const reference of scope.references) references.set(reference.identifier, reference);
  }
  return {
    all: manager.scopes,
    referenceAt: (identifier) => references.get(identifier),
    variableAt: (identifier) => references.get(identifier)?.resolved ?? undefined,
    scopeOpenedBy: (node) => manager.acquire(node as unknown as Program, true) ?? undefined,
  };
}

export function declaredIn(scope: Scope, name: string): Variable | undefined {
  return scope.set.get(name) as Variable | undefined;
}

export function identifierOf(reference: Pick<Reference, 'identifier'>): NodeOf<'Identifier'> {
  return reference.identifier as unknown as NodeOf<'Identifier'>;
}

export function blockOf(scope: Scope): Node {
  return scope.block as unknown as Node;
}

/** The declaration's keyword; undefined for a parameter, a function, a class or an import. */
export function keywordOf(variable: Variable): string | undefined {
  const [definition] = variable.defs;
  return definition?.type === 'Variable' ? definition.parent.kind : undefined;
}

export function isConstant(variable: Variable): boolean {
  const keyword = keywordOf(variable);
  if (keyword !== undefined) return keyword !== 'let' && keyword !== 'var';
  const isOwnName = variable.scope.type === 'function-expression-name' || variable.scope.type === 'class';
  return isOwnName || variable.defs[0]?.type === 'ImportBinding';
}

/** For the variables that code left out of the tree may use: whether it seems to assign them. */
export const usedOutOfSight = new WeakMap<Variable, boolean>();

/** Whether a function other than the one that declares it uses it. */
export function isCaptured(variable: Variable): boolean {
  if (usedOutOfSight.has(variable)) return true;
  return variable.references.some((reference) => reference.from.variableScope !== variable.scope.variableScope);
}

export function isReassigned(variable: Variable): boolean {
  if (usedOutOfSight.get(variable)) return true;
  return variable.references.some((reference) => reference.isWrite() && !reference.init);
}

/** Also by a second declaration, or by that of a `var` which a loop repeats. */
export function isAssignedAgain(tree: Tree, variable: Variable): boolean {
  if (variable.defs.length > 1 || isReassigned(variable)) return true;
  if (keywordOf(variable) !== 'var') return false;
  for (const outer of ancestorsOf(tree, variable.defs[0]!.node as Node)) {
    if (outer === blockOf(variable.scope)) break;
    if (isLoop(outer)) return true;
  }
  return false;
}

/** The expression that a variable is declared with, if nothing else is ever assigned to it. */
export function onlyValueOf(variable: Variable | undefined): Node | undefined {
  if (!variable || variable.defs.length !== 1 || isReassigned(variable)) return undefined;
  const declarator = variable.defs[0]?.node as Node;
  const isPlain = declarator.type === 'VariableDeclarator' && declarator.id.type === 'Identifier';
  return (isPlain && declarator.init) || undefined;
}

/** A direct `eval` can capture and assign any variable around it. */
export function scopesThatEvaluate(scopes: Scopes): Set<Scope> {
  const evaluating = new Set<Scope>();
  for (const scope of scopes.all) {
    if (!scope.references.some((use) => use.identifier.name === 'eval')) continue;
    for (let outer: Scope | null = scope; outer && !evaluating.has(outer); outer = outer.upper) evaluating.add(outer);
  }
  return evaluating;
}

/** The module's own names for the variables that it exports. */
export function exportedNames({ program }: Tree): string[] {
  const exported = program.body.flatMap((node): Node[] => {
    if (node.type === 'ExportDefaultDeclaration') {
      const { declaration } = node;
      const isDeclared = declaration.type === 'FunctionDeclaration' || declaration.type === 'ClassDeclaration';
      return isDeclared && declaration.id ? [declaration.id] : [];
    }
    if (node.type !== 'ExportNamedDeclaration') return [];
    const { declaration } = node;
    if (!declaration) return node.specifiers.map(({ local }) => local);
    if (declaration.type !== 'VariableDeclaration') return [declaration.id];
    return declaration.declarations.flatMap(({ id }) => targetsOf(id));
  });
  return exported.flatMap((node) => (node.type === 'Identifier' ? [node.name] : []));
}
