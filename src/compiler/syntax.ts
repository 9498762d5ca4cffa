// Parsing, and the few ways in which every pass looks at a tree.
import { Parser, type AnyNode, type Comment, type Function as AcornFunction, type Program } from 'acorn';

export type Node = AnyNode;
export type NodeOf<Type extends Node['type']> = Extract<Node, { type: Type }>;
export type FunctionNode = Extract<Node, AcornFunction>;

export interface Tree {
  readonly text: string;
  readonly program: Program;
  readonly comments: readonly Comment[];
  parentOf(node: Node): Node | undefined;
}

/** A fragment or a CommonJS file stands in a function, but Acorn has no option for `new.target` outside one. */
class FunctionBodyParser extends Parser {
  get allowNewDotTarget(): boolean {
    return true;
  }
}

/** A fragment is a function or a loop cut out of its file, so it may use what only its surroundings allow. */
export function parseTree(text: string, form: 'module' | 'commonjs' | 'fragment'): Tree {
  const comments: Comment[] = [];
  const isFragment = form === 'fragment';
  const program = (form === 'module' ? Parser : FunctionBodyParser).parse(text, {
    ecmaVersion: 'latest',
    sourceType: form === 'module' ? 'module' : 'script',
    allowReturnOutsideFunction: form !== 'module',
    allowImportExportEverywhere: isFragment,
    allowSuperOutsideMethod: isFragment,
    checkPrivateFields: !isFragment,
    ranges: true,
    onComment: comments,
  });
  walk(program, (node, parent) => void ((node as Linked)[PARENT] = parent));
  return { text, program, comments, parentOf: (node) => (node as Linked)[PARENT] };
}

// Every pass walks the tree, so its links are kept on the nodes.
const PARENT = Symbol('parent');
const CHILDREN = Symbol('children');
type Linked = Node & { [PARENT]?: Node | undefined; [CHILDREN]?: readonly Node[] };

/** In source order. */
export function childrenOf(node: Node): readonly Node[] {
  return ((node as Linked)[CHILDREN] ??= findChildren(node));
}

function findChildren(node: Node): Node[] {
  if (node.type === 'Identifier' || node.type === 'Literal') return [];
  const children: Node[] = [];
  for (const value of Object.values(node)) {
    if (!Array.isArray(value)) {
      if (isNode(value)) children.push(value);
      continue;
    }
    for (const element of value) if (isNode(element)) children.push(element);
  }
  const isOutOfOrder =
    node.type === 'TemplateLiteral' || node.type === 'SwitchCase' || node.type === 'LabeledStatement';
  return isOutOfOrder ? children.sort((a, b) => a.start - b.start) : children;
}

function isNode(value: unknown): value is Node {
  return typeof value === 'object' && value !== null && typeof (value as Node).type === 'string';
}

/** Parents before children. Returning false skips a node's children. */
export function walk(root: Node, visit: (node: Node, parent: Node | undefined) => boolean | void): void {
  const nodes = [root];
  const parents: Node[] = [];
  for (let node = nodes.pop(); node; node = nodes.pop()) {
    if (visit(node, parents.pop()) === false) continue;
    const children = childrenOf(node);
    for (let index = children.length - 1; index >= 0; index--) {
      nodes.push(children[index]!);
      parents.push(node);
    }
  }
}

/** The first node that passes the test. With `ownCode`, nested functions are not entered. */
export function findNode(root: Node, test: (node: Node) => boolean, ownCode = false): Node | undefined {
  let found: Node | undefined;
  walk(root, (node) => {
    if (!found && test(node)) found = node;
    return !found && !(ownCode && node !== root && isFunction(node));
  });
  return found;
}

/** Innermost first. */
export function* ancestorsOf(tree: Tree, node: Node): Generator<Node> {
  for (let parent = tree.parentOf(node); parent; parent = tree.parentOf(parent)) yield parent;
}

/** Innermost first, and without the function that the node stands in. */
export function ancestorsInFunction(tree: Tree, node: Node): Node[] {
  const around = [...ancestorsOf(tree, node)];
  return around.some(isFunction) ? around.slice(0, around.findIndex(isFunction)) : around;
}

export function textOf(tree: Tree, node: { start: number; end: number }): string {
  return tree.text.slice(node.start, node.end);
}

export function contains(outer: { start: number; end: number }, inner: { start: number; end: number }): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function isFunction(node: Node): node is FunctionNode {
  const { type } = node;
  return type === 'FunctionDeclaration' || type === 'FunctionExpression' || type === 'ArrowFunctionExpression';
}

export type Loop = NodeOf<'ForStatement' | 'ForOfStatement' | 'ForInStatement' | 'WhileStatement' | 'DoWhileStatement'>;

const LOOPS = new Set(['ForStatement', 'ForOfStatement', 'ForInStatement', 'WhileStatement', 'DoWhileStatement']);

export function isLoop(node: Node): node is Loop {
  return LOOPS.has(node.type);
}

/** The key of `a.b`, `a['b']` or `a.#b`; undefined where it is computed. */
export function memberName(member: NodeOf<'MemberExpression'>): string | undefined {
  const { property, computed } = member;
  if (property.type === 'PrivateIdentifier') return `#${property.name}`;
  if (!computed && property.type === 'Identifier') return property.name;
  const isName = property.type === 'Literal' && typeof property.value === 'string' && /^[a-z_$]/i.test(property.value);
  return isName ? (property.value as string) : undefined;
}

/** What gives `this` its value at a node: a function that is not an arrow, a class's member, or the file. */
export function thisOwnerOf(tree: Tree, node: Node): Node {
  for (const ancestor of ancestorsOf(tree, node)) {
    if (isFunction(ancestor) && ancestor.type !== 'ArrowFunctionExpression') return ancestor;
    if (ancestor.type === 'StaticBlock') return ancestor;
    if (ancestor.type === 'PropertyDefinition' && !contains(ancestor.key, node)) return ancestor;
  }
  return tree.program;
}

/** The variables and members that a pattern, or the plain left side of an assignment, assigns. */
export function targetsOf(pattern: Node): Node[] {
  switch (pattern.type) {
    case 'ArrayPattern':
      return pattern.elements.flatMap((element) => (element ? targetsOf(element) : []));
    case 'ObjectPattern':
      return pattern.properties.flatMap((part) => targetsOf(part.type === 'Property' ? part.value : part));
    case 'AssignmentPattern':
      return targetsOf(pattern.left);
    case 'RestElement':
      return targetsOf(pattern.argument);
    default:
      return [pattern];
  }
}

/** What one node assigns or deletes by itself. */
export function assignedBy(node: Node): Node[] {
  if (node.type === 'AssignmentExpression') return targetsOf(node.left);
  if (node.type === 'UpdateExpression') return [node.argument];
  if (node.type === 'UnaryExpression' && node.operator === 'delete') return [node.argument];
  const isEach = node.type === 'ForOfStatement' || node.type === 'ForInStatement';
  return isEach && node.left.type !== 'VariableDeclaration' ? targetsOf(node.left) : [];
}
