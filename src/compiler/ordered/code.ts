// The two halves of a body as code: the function that workers run, and the replay of its ordered statements.
import { CHUNK, type Body } from '../body.js';
import { HOOKS } from '../instrument/names.js';
import { variableOf } from '../paths.js';
import { childrenOf, textOf, type FunctionNode, type Node, type Tree } from '../syntax.js';
import { outerNameOf } from '../unit.js';
import type { Hole, OrderedStatement } from './holes.js';
import { isIteratedCall } from './quote.js';
import { isStatement } from './sections.js';

/** A node's text, with other text for some of the nodes in it. */
function rewritten(tree: Tree, node: Node, replace: (node: Node) => string | undefined): string {
  return replace(node) ?? withChildrenRewritten(tree, node, replace);
}

function withChildrenRewritten(tree: Tree, node: Node, replace: (node: Node) => string | undefined): string {
  if (node.type === 'Property' && node.shorthand) {
    const [name, value] = [textOf(tree, node.key), rewritten(tree, node.value, replace)];
    if (value === textOf(tree, node.value)) return value;
    return `${name === '__proto__' ? '["__proto__"]' : name}:${value}`;
  }
  let code = '';
  let done = node.start;
  for (const child of childrenOf(node)) {
    code += tree.text.slice(done, child.start) + rewritten(tree, child, replace);
    done = child.end;
  }
  return code + tree.text.slice(done, node.end);
}

export interface WorkerPart {
  readonly statements: readonly OrderedStatement[];
  readonly firstStatement: number;
  readonly temporaries: readonly string[];
  /** Expressions whose `forEach` must turn out to be the built-in one. */
  readonly forEachReceivers: ReadonlySet<Node>;
  /** Statements in whose holes no other statement may be logged. */
  readonly exclusive: ReadonlySet<OrderedStatement>;
}

/** The source of the function that workers run. Each ordered statement logs its number and the values of its holes. */
export function workerSource(body: Body, part: WorkerPart): string {
  const { tree, node: fn } = body.unit;
  const replace = (node: Node): string | undefined => {
    const index = part.statements.findIndex(({ section }) => section.nodes.includes(node));
    if (index >= 0) return part.statements[index]!.section.nodes[0] === node ? logCode(part, index, sourceOf) : ';';
    if (!part.forEachReceivers.has(node)) return undefined;
    return `${HOOKS}.builtInForEach((${withChildrenRewritten(tree, node, replace)}))`;
  };
  const sourceOf = (node: Node): string => rewritten(tree, node, replace);
  if (part.temporaries.length === 0) return sourceOf(fn);
  const { body: block } = fn as FunctionNode;
  return tree.text.slice(fn.start, block.start) + withLocals(sourceOf(block), part.temporaries);
}

/** Only a temporary's last value is assigned to the outer variable. Until it has one, it holds the chunk. */
function withLocals(code: string, temporaries: readonly string[]): string {
  const lasts = temporaries.map((_, at) => `__pfLast${at}`);
  const locals = temporaries.map((name) => `${name}=${CHUNK}`);
  const keep = temporaries.map((name, at) => `${lasts[at]}=${name};`).join('');
  const assign = temporaries.map((name, at) => `if(${lasts[at]}!==${CHUNK})${name}=${lasts[at]};`).join('');
  return `{let ${lasts};{let ${locals};${code}${keep}}${assign}}`;
}

function logCode(
  { statements, exclusive, firstStatement }: WorkerPart,
  index: number,
  sourceOf: (node: Node) => string,
): string {
  const statement = statements[index]!;
  // All the holes come first, since evaluating one may log something else.
  const values = statement.holes.map(({ node }, at) => [`__pfH${at}`, `(${sourceOf(node)})`]);
  let before = exclusive.size > 0 ? `${HOOKS}.logged++;` : '';
  if (exclusive.has(statement)) {
    values.unshift(['__pfLogged', `${HOOKS}.logged`]);
    const what = JSON.stringify('runs one ordered statement in the middle of another');
    before = `if(__pfLogged!==${HOOKS}.logged)${HOOKS}.refuse(${what},-1);${before}`;
  }
  const log = `${before}${HOOKS}.entry(${firstStatement + index});${statement.holes.map(logOfHole).join('')}`;
  if (!isStatement(statement.section.nodes[0]!))
    return `void((${values.map(([name]) => name)})=>{${log}})(${values.map(([, value]) => value)})`;
  return `{${values.map(([name, value]) => `const ${name}=${value};`).join('')}${log}}`;
}

/**
 * The engine keeps a number on the stack for all its life if it must outlast a call, which can make the loop that
 * computes it three times slower. Negating twice makes a copy that the engine does not see through.
 */
function logOfHole({ isStored }: Hole, at: number): string {
  const value = `__pfH${at}`;
  return `${HOOKS}.${isStored ? 'value' : 'number'}(typeof ${value}==="number"?-(-${value}):${value});`;
}

/** The outer variables that the main thread's parts use, in the order in which the replay takes them. */
export function replayVariables(statements: readonly OrderedStatement[]): string[] {
  return [...new Set(statements.flatMap(({ mentions }) => mentions.map(({ root }) => variableOf(root))))];
}

/**
 * The body of a function of `__pfLog`, `__pfVariables` and `__pfPrivate`. It runs entries until it meets a record of
 * another kind, and returns that record's code. Each variable and private field is an object with a value `v`. The
 * variables in `inLocals` are kept in locals meanwhile, which is right only if no other code can see them.
 */
export function replayCode(
  body: Body,
  statements: readonly OrderedStatement[],
  firstStatement: number,
  inLocals: readonly string[],
): string {
  const { unit } = body;
  const { tree } = unit;
  const variables = replayVariables(statements);
  const allHoles = statements.flatMap((statement) => statement.holes);
  const nameOf = (hole: Hole): string => `__pfH${allHoles.indexOf(hole)}`;
  let holes: readonly Hole[] = [];
  const replace = (node: Node): string | undefined => {
    const hole = holes.find((each) => each.node === node);
    if (hole) return isIteratedCall(tree, node) ? `${nameOf(hole)}()` : nameOf(hole);
    if (node.type === 'MemberExpression' && node.property.type === 'PrivateIdentifier')
      return `__pfPrivate(${rewritten(tree, node.object, replace)},${JSON.stringify(textOf(tree, node.property))}).v`;
    const slot = variables.indexOf(outerNameOf(unit, node) ?? '');
    if (slot < 0) return undefined;
    if (inLocals.includes(variables[slot]!)) return `__pfL${slot}`;
    const parent = tree.parentOf(node)!;
    const isCalled = ('callee' in parent && parent.callee === node) || ('tag' in parent && parent.tag === node);
    // A function that is called through its variable must not get that as its `this`.
    return isCalled && parent.type !== 'NewExpression' ? `__pfCall${slot}()` : `__pfV${slot}.v`;
  };

  const readOf = (hole: Hole): string => {
    const value = isIteratedCall(tree, hole.node) ? '((value)=>()=>value)(__pfLog.value())' : '__pfLog.value()';
    return `const ${nameOf(hole)}=${value};`;
  };

  let cases = '';
  for (const [index, { section, holes: own }] of statements.entries()) {
    holes = own;
    // Each statement keeps its line, for the stack of an error that it throws.
    const linesBefore = tree.text.slice(0, section.start).split('\n').length - cases.split('\n').length;
    const reads = own.map(readOf).join('');
    const parts = section.nodes.map((node) => {
      const code = rewritten(tree, node, replace);
      return isStatement(node) ? code : `(${code})`;
    });
    cases += `${'\n'.repeat(Math.max(0, linesBefore))}case ${firstStatement + index}:{${reads}{${parts.join(';\n')}}break}`;
  }
  const loop = `for(;;){const __pfCode=__pfLog.word();switch(__pfCode){${cases}default:return __pfCode}}`;

  const mentions = statements.flatMap((statement) => statement.mentions);
  let loads = '';
  let stores = '';
  for (const [slot, name] of variables.entries()) {
    const isLocal = inLocals.includes(name);
    loads += isLocal
      ? `let __pfL${slot}=__pfVariables[${slot}].v;`
      : `const __pfV${slot}=__pfVariables[${slot}],__pfCall${slot}=()=>__pfV${slot}.v;`;
    const isAssigned = mentions.some(({ root, rest, assignment }) => assignment && root === name && rest.length === 0);
    if (isLocal && isAssigned) stores += `__pfVariables[${slot}].v=__pfL${slot};`;
  }
  return stores ? `${loads}try{${loop}}finally{${stores}}` : loads + loop;
}
