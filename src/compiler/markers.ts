// Marker comments, and the statements that they stand above.
import type { Comment } from 'acorn';
import { lodashMethodNamedBy } from './lodash-imports.js';
import { MARKABLE_METHODS, type MarkableMethod, type Gathering } from './site.js';
import { memberName, walk, type Node, type NodeOf, type Tree } from './syntax.js';

export interface Marker {
  readonly name: 'parallel' | 'ordered';
  /** What follows the marker's name. */
  readonly rest: string;
  readonly comment: Comment;
  /** The outermost statement that starts right after it. */
  readonly statement: Node | undefined;
}

const MARKER = /^[\s!*/]*@(parallel|ordered)(?![\w@/.:-])([^]*)$/i;

export function findMarkers(tree: Tree): Marker[] {
  const markers: Marker[] = [];
  let statements: Map<number, Node> | undefined;
  for (const [index, comment] of tree.comments.entries()) {
    const [, name, rest = ''] = MARKER.exec(comment.value) ?? [];
    if (!name) continue;
    statements ??= statementsByStart(tree);
    markers.push({
      name: name.toLowerCase() as Marker['name'],
      rest: rest.replace(/^\s*\*/gm, ' ').replace(/\s\/\/.*|\*+$/g, ''),
      comment,
      statement: statements.get(nextCodeAfter(tree, index)),
    });
  }
  return markers;
}

function statementsByStart(tree: Tree): Map<number, Node> {
  const statements = new Map<number, Node>();
  walk(tree.program, (node) => {
    if (/(Statement|Declaration)$/.test(node.type) && !statements.has(node.start)) statements.set(node.start, node);
  });
  return statements;
}

function nextCodeAfter({ text, comments }: Tree, commentIndex: number): number {
  for (let index = commentIndex; ; index++) {
    let at = comments[index]!.end;
    while (/\s/.test(text[at] ?? '')) at++;
    if (comments[index + 1]?.start !== at) return at;
  }
}

export type MarkableLoop = NodeOf<'ForStatement' | 'ForOfStatement' | 'ForInStatement'>;

export type Markable =
  | { readonly loop: MarkableLoop; /** The loop with its labels. */ readonly statement: Node }
  | {
      readonly method: MarkableMethod;
      readonly call: NodeOf<'CallExpression'>;
      readonly statement: Node;
      readonly gathers?: Gathering;
    };

/** What a marker above this statement would run in parallel. The tree shows which names are lodash's functions. */
export function markableAt(statement: Node, tree?: Tree): Markable | undefined {
  let inner = statement;
  while (inner.type === 'LabeledStatement') inner = inner.body;
  if (inner.type === 'ForStatement' || inner.type === 'ForOfStatement' || inner.type === 'ForInStatement') {
    return { loop: inner, statement };
  }
  const call = outermostCall(inner);
  const gathering = call && gatheringOf(call);
  if (gathering) return { ...gathering, method: 'map', statement };
  if (call && call.callee.type !== 'MemberExpression') {
    const method = tree && call.arguments.length > 1 ? lodashMethodNamedBy(tree, call.callee) : undefined;
    return method && { method, call, statement };
  }
  if (call?.callee.type !== 'MemberExpression' || call.callee.object.type === 'Super') return undefined;
  const method = MARKABLE_METHODS.find((name) => name === memberName(call.callee as NodeOf<'MemberExpression'>));
  const takesCallback = call.arguments.length > (method === 'from' || method === 'each' || method === 'times' ? 1 : 0);
  return method && takesCallback ? { method, call, statement } : undefined;
}

/** For `Promise.all(items.map(callback))`: the call of `map`. */
export function gatheringOf({
  callee,
  arguments: values,
}: NodeOf<'CallExpression'>): { gathers: Gathering; call: NodeOf<'CallExpression'> } | undefined {
  if (callee.type !== 'MemberExpression' || callee.object.type !== 'Identifier' || callee.object.name !== 'Promise')
    return undefined;
  const [gathers, call] = [memberName(callee), values[0]];
  if ((gathers !== 'all' && gathers !== 'allSettled') || values.length !== 1 || call?.type !== 'CallExpression')
    return undefined;
  const isMap =
    call.callee.type === 'MemberExpression' && call.callee.object.type !== 'Super' && memberName(call.callee) === 'map';
  return isMap && call.arguments.length > 0 ? { gathers, call } : undefined;
}

/** What makes a marked call's items ends here, and its callback is among the rest. */
export function startOfRepeated({ callee }: NodeOf<'CallExpression'>): number {
  return callee.type === 'MemberExpression' ? callee.object.end : callee.end;
}

function outermostCall(node: Node | null | undefined): NodeOf<'CallExpression'> | undefined {
  switch (node?.type) {
    case 'CallExpression':
      return node;
    case 'ExpressionStatement':
    case 'ChainExpression':
      return outermostCall(node.expression);
    case 'ReturnStatement':
    case 'AwaitExpression':
      return outermostCall(node.argument);
    case 'AssignmentExpression':
      return outermostCall(node.right);
    case 'VariableDeclaration':
      return node.declarations.map((declarator) => outermostCall(declarator.init)).find(Boolean);
    case 'ExportNamedDeclaration':
    case 'ExportDefaultDeclaration':
      return outermostCall(node.declaration);
    default:
      return undefined;
  }
}

/** Every statement of a file that can be marked, outer ones first. */
export function findMarkables(tree: Tree): Markable[] {
  const found: Markable[] = [];
  walk(tree.program, (node, parent) => {
    const isPartOfParent = parent && /^(Labeled|Export)/.test(parent.type);
    const isHead = parent?.type === 'ForStatement' && parent.init === node;
    const markable = /(Statement|Declaration)$/.test(node.type) && !isPartOfParent && !isHead && markableAt(node, tree);
    if (markable) found.push(markable);
  });
  return found;
}
