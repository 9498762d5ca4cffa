// Bundlers drop comments, move statements and rename variables. So before bundling each marker becomes a call that
// none of them can remove, and afterwards the call becomes a marker again, with the variables' new names.
//
//   // @parallel private(cache)
//   for (const x of xs) …        for (const x of MARK(xs, "parfor:parallel private(@0)", () => [cache])) …
//
//   // @ordered
//   out.push(y);                 try { out.push(y); } finally { MARK(0, "parfor:ordered") }
import MagicString from 'magic-string';
import { findMarked, placeFinder, type ModuleToRewrite } from '../compiler/load/marked.js';
import { findMarkers, gatheringOf, markableAt, type Markable, type Marker } from '../compiler/markers.js';
import { ancestorsOf, findNode, textOf, walk, type Node, type NodeOf, type Tree } from '../compiler/syntax.js';
import { ParforError } from '../diagnostics/error.js';

/** It returns its first argument, so code that never reaches the second step, as under a dev server, still runs. */
const MARK = '(globalThis.__parforMark ?? ((value) => value))';
const PARALLEL = 'parfor:parallel ';
const ORDERED = 'parfor:ordered';

/** The brackets of the clauses that name variables, and in them the start of each name or path. */
const NAMING_CLAUSE = /\b(?:private|perWorker)\s*\([^()]*\)/gi;
const VARIABLE = /(?<=[(,]\s*)(?!package:|this\b)[\p{ID_Start}_$][\p{ID_Continue}$]*/gu;
const NUMBERED_VARIABLE = /@(\d+)([^\s,)]*)/g;

export function hasPlaceholders(code: string): boolean {
  return code.includes('__parforMark');
}

/** Throws a ParforError for a bad marker. */
export function protectMarkers(tree: Tree, module: ModuleToRewrite): MagicString {
  const text = new MagicString(tree.text);
  const marked = findMarked(tree, module);
  const refuse = ({ comment }: Marker, message: string): never => {
    throw new ParforError({ code: 'bad-marker', message, place: placeFinder(module)(comment.start) });
  };
  for (const marker of findMarkers(tree)) {
    const { name, rest, comment, statement } = marker;
    const { start, end, type } = statement!;
    text.update(comment.start, comment.end, textOf(tree, comment).replace(/./g, ' '));
    if (name === 'ordered') {
      if (type.endsWith('Declaration')) refuse(marker, 'A declaration cannot keep @ordered through a bundler.');
      text.appendLeft(start, 'try{').prependLeft(end, `}finally{${MARK}(0,"${ORDERED}")}`);
      continue;
    }
    const markable = marked.find((each) => each.statement.start <= start && each.statement.end === end)!;
    const variables: string[] = [];
    const clauses = rest.replace(NAMING_CLAUSE, (clause) =>
      clause.replace(VARIABLE, (variable) => `@${variables.push(variable) - 1}`),
    );
    const others = `,${JSON.stringify(PARALLEL + clauses.trim())},()=>[${variables.join()}])`;
    const carrier = carrierOf(markable);
    if (carrier?.type === 'SpreadElement') refuse(marker, 'A call with spread arguments cannot be marked in a bundle.');
    if (carrier) text.appendRight(carrier.start, `${MARK}((`).prependLeft(carrier.end, `)${others}`);
    else text.appendLeft(missingTestAt(tree, markable), `${MARK}(true${others}`);
  }
  return text;
}

/** The expression that the call is put around. */
function carrierOf(markable: Markable): Node | null | undefined {
  if ('call' in markable) return markable.call.arguments[0];
  return markable.loop.type === 'ForStatement' ? markable.loop.test : markable.loop.right;
}

function missingTestAt({ text, comments }: Tree, markable: Markable): number {
  const { init, start } = (markable as { loop: NodeOf<'ForStatement'> }).loop;
  let at = text.indexOf(';', init?.end ?? start);
  while (comments.some((comment) => comment.start <= at && at < comment.end)) at = text.indexOf(';', at + 1);
  return at + 1;
}

/** Keeps every line where it is. `onLost` is told of each marker whose statement the bundler has taken apart. */
export function restoreMarkers(tree: Tree, onLost: (offset: number) => void): string {
  const text = new MagicString(tree.text);
  const remove = (start: number, end: number, replacement = ''): void =>
    void text.update(start, end, replacement + tree.text.slice(start, end).replace(/.+/g, ''));

  walk(tree.program, (node) => {
    if (node.type === 'TryStatement' && !node.handler && isOrdering(node.finalizer!)) {
      const { block } = node;
      remove(node.start, block.start);
      remove(block.end, node.end);
      if (block.body.length === 1) text.appendLeft(block.body[0]!.start, '/*@ordered*/');
      else text.appendLeft(node.start, '/*@ordered*/');
    }
    const label = labelOf(node);
    if (node.type !== 'CallExpression' || !label?.startsWith(PARALLEL)) return;
    const [value, , variables] = node.arguments as [Node, Node, Node];
    remove(node.start, value.start, value.type === 'SequenceExpression' ? ' (' : ' ');
    remove(value.end, node.end, value.type === 'SequenceExpression' ? ')' : '');
    const marker = `/*@parallel ${withNewNames(tree, label.slice(PARALLEL.length), variables)}*/`;
    const statement = statementFor(tree, node);
    const call = withGathering(tree, tree.parentOf(node)!);
    if (statement) text.appendLeft(statement.start, marker);
    // A minifier has joined the call's statement with others. `return` in front of a call makes a new one.
    else if (canStandAlone(tree, call))
      text.appendLeft(call.start, `(()=>{${marker}return `).prependLeft(call.end, '})()');
    else onLost(node.start);
  });
  return text.toString();
}

function isOrdering(finalizer: Node): boolean {
  const [only, ...others] = (finalizer as NodeOf<'BlockStatement'>).body;
  return others.length === 0 && only?.type === 'ExpressionStatement' && labelOf(only.expression) === ORDERED;
}

/** A call's second argument, if that is text. A minifier may have made it a template. */
function labelOf(node: Node): string | undefined {
  const label = node.type === 'CallExpression' ? node.arguments[1] : undefined;
  if (label?.type === 'TemplateLiteral') return label.quasis[0]!.value.cooked ?? undefined;
  return label?.type === 'Literal' && typeof label.value === 'string' ? label.value : undefined;
}

/** A variable that has become a constant is left out, and so is a clause that has none left. */
function withNewNames(tree: Tree, clauses: string, variables: Node): string {
  const { elements } = findNode(variables, ({ type }) => type === 'ArrayExpression') as NodeOf<'ArrayExpression'>;
  const renamed = clauses.replace(NUMBERED_VARIABLE, (_, index: string, path: string) => {
    const name = textOf(tree, elements[Number(index)]!).replace(/\/\*.*?\*\/|\s/g, '');
    return /^[\p{ID_Start}_$][\p{ID_Continue}$.]*$/u.test(name) ? name + path : '';
  });
  return renamed.replace(NAMING_CLAUSE, (clause) => {
    const [name, ...items] = clause.split(/[\s(),]+/).filter(Boolean);
    return items.length > 0 ? `${name}(${items.join()})` : '';
  });
}

/** The statement above which a marker means the loop or the call that has this placeholder. */
function statementFor(tree: Tree, placeholder: Node): Node | undefined {
  const parent = tree.parentOf(placeholder)!;
  const inner = [...ancestorsOf(tree, placeholder)].find(({ type }) => /(Statement|Declaration)$/.test(type))!;
  const outer = tree.parentOf(inner)!;
  const statement = outer.type.startsWith('Export') ? outer : inner;
  const markable = markableAt(statement, tree);
  if (parent.type !== 'CallExpression') return markable && 'loop' in markable ? statement : undefined;
  const isHead = outer.type === 'ForStatement' && outer.init === inner;
  return markable && !isHead && carrierOf(markable) === placeholder ? statement : undefined;
}

/** The marker of a `map` inside `Promise.all` stands above both. */
function withGathering(tree: Tree, call: Node): Node {
  const outer = tree.parentOf(call);
  return outer?.type === 'CallExpression' && gatheringOf(outer)?.call === call ? outer : call;
}

/** Whether the call means the same inside an arrow function. */
function canStandAlone(tree: Tree, call: Node): boolean {
  if (call.type !== 'CallExpression') return false;
  const pauses = findNode(call, ({ type }) => type === 'AwaitExpression' || type === 'YieldExpression', true);
  const endsChain = tree.parentOf(call)!.type === 'ChainExpression' || !findNode(call.callee, isOptional, true);
  const asStatement = { type: 'ReturnStatement', argument: call, start: call.start, end: call.end } as const;
  return !pauses && endsChain && markableAt(asStatement, tree) !== undefined;
}

function isOptional(node: Node): boolean {
  return 'optional' in node && node.optional;
}
