// How the runtime reaches each variable of a marked loop.
import type { MarkableLoop } from '../markers.js';
import { blockOf, identifierOf, isCaptured, isConstant, keywordOf, type Scopes, type Variable } from '../scopes.js';
import type { SiteVariable } from '../site.js';
import { ancestorsInFunction, contains, findNode, thisOwnerOf, walk, type Node, type Tree } from '../syntax.js';
import type { Handles } from './handles.js';

export interface SiteAccess {
  readonly variables: SiteVariable[];
  /** Expressions, by slot. */
  readonly values: string[];
  readonly getters: string[];
  /** The value slots that the loop assigns. */
  readonly assigned: number[];
}

export interface FileContext {
  readonly tree: Tree;
  readonly scopes: Scopes;
  readonly handles: Handles;
}

/** The variables of a counted loop's head take the first value slots. `named` are those of a `private` clause. */
export function siteAccess(context: FileContext, loop: MarkableLoop, named: readonly string[]): SiteAccess {
  const { tree, scopes, handles } = context;
  const access: SiteAccess = { variables: [], values: [], getters: [], assigned: [] };
  const mayCatch = ancestorsInFunction(tree, loop).some(({ type }) => type === 'TryStatement');
  const add = (name: string, by: SiteVariable['by'], expression: string, constant = false): number => {
    const slot = by === 'global' ? -1 : (by === 'value' ? access.values : access.getters).push(expression) - 1;
    access.variables.push({ name, by, slot, constant, ...(by === 'value' && !mayCatch && { unseenAfterThrow: true }) });
    return slot;
  };
  const head = loop.type === 'ForStatement' ? (scopes.scopeOpenedBy(loop)?.variables ?? []) : [];
  for (const [index, variable] of head.entries()) add(variable.name, 'value', `__pf_h[${index}]`, isConstant(variable));

  const parts: Node[] =
    loop.type === 'ForStatement'
      ? [loop.test, loop.update, loop.body].filter((part) => !!part)
      : [loop.left, loop.body];
  const uses = new Map<string, { variable: Variable | undefined; assigned: boolean }>();
  for (const part of parts) {
    walk(part, (node) => {
      const reference = scopes.referenceAt(node);
      const variable = reference?.resolved ?? undefined;
      if (!reference || (variable && contains(loop, blockOf(variable.scope)) && !isFile(variable))) return;
      const { name } = identifierOf(reference);
      uses.set(name, { variable, assigned: reference.isWrite() || !!uses.get(name)?.assigned });
    });
  }
  for (const name of named) {
    const variable = uses.has(name) ? undefined : visibleVariable(context, loop, name);
    if (variable) uses.set(name, { variable, assigned: false });
  }

  for (const [name, { variable, assigned }] of uses) {
    const isModuleParameter = tree.program.sourceType !== 'module' && MODULE_PARAMETERS.includes(name);
    if (!variable) add(name, isModuleParameter ? 'getter' : 'global', name, isModuleParameter);
    else if (isPrivateToActivation(context, variable, loop)) {
      const slot = add(name, 'value', name, isConstant(variable));
      if (assigned && !isConstant(variable)) access.assigned.push(slot);
    } else {
      const handle = visibleHandle(handles, variable, loop);
      add(name, handle ? 'handle' : 'getter', handle ?? name, isConstant(variable) || !handle);
    }
  }
  const isOuterThis = (node: Node): boolean =>
    node.type === 'ThisExpression' && thisOwnerOf(tree, node) === thisOwnerOf(tree, loop);
  if (parts.some((part) => findNode(part, isOuterThis))) add('this', 'getter', 'this', true);
  return access;
}

const MODULE_PARAMETERS = ['require', 'module', 'exports', '__dirname', '__filename'];

function isFile(variable: Variable): boolean {
  return blockOf(variable.scope).type === 'Program';
}

function visibleHandle(handles: Handles, variable: Variable, loop: Node): string | undefined {
  const owner = blockOf(variable.scope);
  const body = 'body' in owner && !Array.isArray(owner.body) ? (owner.body as Node) : owner;
  return variable.defs.length > 0 && contains(body, loop) ? handles.cover(variable) : undefined;
}

function visibleVariable({ tree, scopes }: FileContext, loop: Node, name: string): Variable | undefined {
  for (let node: Node | undefined = tree.parentOf(loop); node; node = tree.parentOf(node)) {
    const variable = scopes.scopeOpenedBy(node)?.set.get(name);
    if (variable) return variable as Variable;
  }
  return undefined;
}

/** True if nothing but the code of the loop's own function can see the variable, and reading it cannot throw. */
function isPrivateToActivation({ tree }: FileContext, variable: Variable, loop: Node): boolean {
  const { scope, defs } = variable;
  if (isCaptured(variable) || scope.type === 'switch' || defs[0]?.type === 'ImportBinding') return false;
  if (scope.type === 'module' && !isConstant(variable) && /\bexport\b/.test(tree.text)) return false;
  if (scope.through.some((reference) => reference.identifier.name === 'eval')) return false;
  const argumentsObject = scope.set.get('arguments');
  if (!scope.isStrict && defs[0]?.type === 'Parameter' && argumentsObject?.references.length) return false;
  const hasDeadZone = defs[0]?.type === 'ClassName' || (keywordOf(variable) ?? 'var') !== 'var';
  return !hasDeadZone || (variable.identifiers[0] as unknown as Node).end < loop.start;
}
