// A unit is one function or class, parsed from its own text: the piece in which code travels to a worker.
import { HOOKS } from './instrument/names.js';
import { analyseScopes, blockOf, type Scopes } from './scopes.js';
import { contains, memberName, parseTree, thisOwnerOf, walk } from './syntax.js';
import type { FunctionNode, Node, NodeOf, Tree } from './syntax.js';

export interface Unit {
  readonly tree: Tree;
  readonly scopes: Scopes;
  readonly node: FunctionNode | NodeOf<'ClassExpression'>;
  readonly isMethod: boolean;
  /** What travels. A class's public methods are units of their own, and its static fields are data. */
  readonly parts: readonly Node[];
  readonly uses: Uses;
}

export interface Uses {
  /** Each outer variable, and whether it is assigned. An arrow's outer `this` counts as one. */
  readonly variables: ReadonlyMap<string, boolean>;
  /** Every property name and short string in the code. */
  readonly names: ReadonlySet<string>;
  /** The arguments of its calls of `require`. */
  readonly modules: ReadonlySet<string>;
  readonly usesSuper: boolean;
  /** Why it cannot run on a worker. */
  readonly refusal: string | undefined;
}

/** Undefined for text that is no function, such as that of a native one. */
export function parseUnit(source: string): Unit | undefined {
  // A failed parse is slow, so the likelier form is tried first.
  const looksLikeMethod = /^(?!function\b|async\b)[\w$]+\s*\(|^[gs]et [\w$]+\(/.test(source);
  for (const isMethod of [looksLikeMethod, !looksLikeMethod]) {
    let tree: Tree;
    try {
      tree = parseTree(isMethod ? `({${source}\n})` : `(${source}\n)`, 'fragment');
    } catch {
      continue;
    }
    const { expression } = tree.program.body[0] as NodeOf<'ExpressionStatement'>;
    const found =
      expression.type === 'ObjectExpression' ? (expression.properties[0] as NodeOf<'Property'>).value : expression;
    const node = found as Unit['node'];
    const parts = node.type === 'ClassExpression' ? node.body.body.filter(staysInClass) : [node];
    const unit = { tree, scopes: analyseScopes(tree), node, isMethod, parts };
    return { ...unit, uses: usesOf(unit, parts) };
  }
  return undefined;
}

function staysInClass(member: NodeOf<'ClassBody'>['body'][number]): boolean {
  if (member.type === 'StaticBlock') return false;
  if (member.type === 'PropertyDefinition') return !member.static;
  return member.kind === 'constructor' || member.key.type === 'PrivateIdentifier';
}

type Code = Pick<Unit, 'tree' | 'scopes' | 'node'>;

/** The name of the outer variable that this node is, if it is one. */
export function outerNameOf({ tree, scopes }: Code, node: Node): string | undefined {
  if (node.type === 'ThisExpression') return thisOwnerOf(tree, node).type === 'Program' ? 'this' : undefined;
  if (node.type !== 'Identifier' || node.name === HOOKS) return undefined;
  const reference = scopes.referenceAt(node);
  if (!reference) return undefined;
  const isInner = reference.resolved && blockOf(reference.resolved.scope).type !== 'Program';
  return isInner ? undefined : node.name;
}

const LONGEST_NAME = 64;

/** `replaced` gives the nodes to look at in place of one. */
export function usesOf(
  code: Code,
  parts: readonly Node[],
  replaced?: (node: Node) => readonly Node[] | undefined,
): Uses {
  const variables = new Map<string, boolean>();
  const names = new Set<string>();
  const modules = new Set<string>();
  let usesSuper = false;
  let refusal: string | undefined;
  const visit = (node: Node): boolean => {
    const instead = replaced?.(node);
    if (instead) {
      for (const part of instead) walk(part, visit);
      return false;
    }
    const outer = outerNameOf(code, node);
    if (outer) variables.set(outer, !!variables.get(outer) || !!code.scopes.referenceAt(node)?.isWrite());
    const name = nameIn(node);
    if (name !== undefined && name.length <= LONGEST_NAME) names.add(name);
    if (node.type === 'CallExpression' && outerNameOf(code, node.callee) === 'require') {
      const [specifier] = node.arguments;
      if (specifier?.type === 'Literal') modules.add(String(specifier.value));
    }
    usesSuper ||= node.type === 'Super' && thisOwnerOf(code.tree, node) === code.node;
    refusal ??= refusalOf(code, node, outer);
    return true;
  };
  for (const part of parts) walk(part, visit);
  return { variables, names, modules, usesSuper, refusal };
}

function nameIn(node: Node): string | undefined {
  if (node.type === 'MemberExpression') return memberName(node);
  if (node.type === 'PrivateIdentifier') return `#${node.name}`;
  if (node.type === 'Property' && !node.computed && node.key.type === 'Identifier') return node.key.name;
  return node.type === 'Literal' && typeof node.value === 'string' ? node.value : undefined;
}

function refusalOf({ tree, node: root }: Code, node: Node, outer: string | undefined): string | undefined {
  if (node.type === 'WithStatement') return 'has a with statement';
  if (outer === 'arguments') return "uses an outer function's arguments";
  const needsOwner = node.type === 'Super' || (node.type === 'MetaProperty' && node.meta.name === 'new');
  if (needsOwner && !contains(root, thisOwnerOf(tree, node))) return "uses an outer function's super or new.target";
  const isOwnField = node.type === 'PropertyDefinition' && tree.parentOf(tree.parentOf(node)!) === root;
  return isOwnField && node.computed ? 'has a field with a computed name' : undefined;
}

/** The private fields that a class declares for its instances, or for itself. */
export function privateFieldsOf({ node }: Unit, isStatic: boolean): string[] {
  if (node.type !== 'ClassExpression') return [];
  return node.body.body.flatMap((member) => {
    const isField = member.type === 'PropertyDefinition' && member.static === isStatic;
    return isField && member.key.type === 'PrivateIdentifier' ? [`#${member.key.name}`] : [];
  });
}
