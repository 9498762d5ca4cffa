// A marked loop stays in place in its serial form. It runs for a window of iterations, then pauses and lets the
// runtime run any number of them elsewhere, and resumes from the state that those leave. The runtime is called
// outside the loop, since a call inside would keep the engine from optimising a tiny one.
import { markableAt, type MarkableLoop } from '../markers.js';
import type { SiteDescriptor } from '../site.js';
import { isCaptured, onlyValueOf } from '../scopes.js';
import {
  ancestorsInFunction,
  ancestorsOf,
  findNode,
  memberName,
  textOf,
  type Node,
  type NodeOf,
  type Tree,
} from '../syntax.js';
import { literal, type Edits } from './edits.js';
import { linesIfWithoutFinally } from './finally.js';
import { LAST_MATCH_REFUSAL, readsEarlierMatch } from './last-match.js';
import { mayTakeLong } from './length.js';
import type { Marked } from './marked.js';
import { textWithSuffixes } from './private-fields.js';
import { siteAccess, type FileContext, type SiteAccess } from './site-variables.js';

export interface LoopContext extends FileContext {
  readonly file: string;
  readonly edits: Edits;
  readonly avoidsTry: boolean;
}

export function writeSerialLoop(context: LoopContext, marked: Marked, index: number): void {
  const { tree, edits } = context;
  let site = `(__pf_site${index}??=__parfor.site(__pf_describe${index}()))`;
  const { descriptor: described, access } = describeSite(context, marked);
  const linesWithoutFinally = context.avoidsTry ? linesIfWithoutFinally(context, marked) : undefined;
  const descriptor = { ...described, linesWithoutFinally };
  if (descriptor.perWorker)
    site = perWorkerCode().writePerWorker(context, marked, descriptor.perWorker, site, `__pf_site${index}`);
  const describe = `function __pf_describe${index}(){return${literal(descriptor)}}`;
  edits.insert(tree.text.length, `\n;var __pf_site${index};${describe}`);

  const keepsMatch = descriptor.refusal === LAST_MATCH_REFUSAL;
  const refuse = keepsMatch ? `__parfor.keepingLastMatch(()=>${site}.refuse())` : `${site}.refuse()`;
  if ('call' in marked) {
    const { callee } = marked.call;
    // The semicolon keeps the bracket from continuing a previous line that has none.
    const isFirst = marked.statement.start === callee.start;
    if (isFirst) edits.wrap(marked.statement, '{', '}');
    if (descriptor.refusal) edits.wrap(marked.call, `(${refuse},`, ')');
    else if (callee.type !== 'MemberExpression')
      edits.wrap(callee, `${site}.over({${marked.method}:(`, `)}).${marked.method}`);
    else wrapReceiver(context, marked.call, site);
    if (descriptor.gathers && !descriptor.refusal) edits.insert(startOfCode(tree), ';__parfor.watchJobs();');
  } else if (descriptor.refusal) {
    edits.wrap(marked.statement, `{${refuse};`, '}');
    edits.wrap(marked.loop.body, `{__pf_site${index}.iterations++;`, '}');
  } else if (marked.loop.type === 'ForStatement')
    countedSerialLoop(context, marked.statement, marked.loop, site, access!, !linesWithoutFinally);
  else iteratedSerialLoop(context, marked.statement, marked.loop, site, access!);
}

function startOfCode({ program }: Tree): number {
  return program.body.find((statement) => !('directive' in statement))!.start;
}

const OWN_PROMISE_REFUSAL = "Its Promise is not the language's own.";
const OPTIONAL_CALL_REFUSAL = 'Its items come from an optional call. Put them in a variable first.';

function wrapReceiver(context: LoopContext, call: NodeOf<'CallExpression'>, site: string): void {
  const { edits } = context;
  const callee = call.callee as NodeOf<'MemberExpression'>;
  const receiver = { start: callee.start, end: endOfObject(context, callee) };
  const closing = call.optional ? ',true)' : ')';
  const link = lastOptionalLink(call);
  if (link?.type !== 'MemberExpression') return edits.wrap(receiver, `${site}.over(`, closing);
  edits.wrap(receiver, `${site}.overChain(`, `${closing}?.receiver`);
  edits.wrap({ start: callee.start, end: endOfObject(context, link) }, `${site}.chainFrom(`, ')');
}

/** The last `?.` in a method's receiver, where it can skip the call and the method has no `?.` of its own. */
function lastOptionalLink({ callee }: NodeOf<'CallExpression'>): Node | undefined {
  for (let link: Node = callee; link.type === 'MemberExpression' || link.type === 'CallExpression';) {
    if (link.optional) return link === callee ? undefined : link;
    link = link.type === 'MemberExpression' ? link.object : link.callee;
  }
  return undefined;
}

function perWorkerCode(): typeof import('./per-worker.js') {
  return require('./per-worker.js');
}

export function describeSite(
  context: FileContext & { file: string },
  marked: Marked,
): { descriptor: SiteDescriptor; access?: SiteAccess } {
  const { tree, scopes, file } = context;
  const around = [...ancestorsOf(tree, marked.statement)];
  const scope = around.map((node) => scopes.scopeOpenedBy(node)).find(Boolean);
  const common = {
    file,
    line: marked.line,
    clauses: marked.clauses,
    perWorker: marked.clauses.perWorker && perWorkerCode().describePerWorker(context, marked),
    strict: scope?.isStrict ?? false,
  };
  const matchRefusal = readsEarlierMatch(tree) ? LAST_MATCH_REFUSAL : undefined;
  if ('call' in marked) {
    const { call, gathers } = marked;
    const source = textOf(tree, call.callee.type === 'MemberExpression' ? call.callee.object : call.callee);
    const gatherer =
      gathers && ((tree.parentOf(call) as NodeOf<'CallExpression'>).callee as NodeOf<'MemberExpression'>);
    const promiseRefusal = gatherer && scopes.variableAt(gatherer.object) ? OWN_PROMISE_REFUSAL : undefined;
    return {
      descriptor: {
        ...common,
        kind: marked.method,
        source,
        outerLabels: [],
        awaits: false,
        gathers,
        variables: [],
        refusal:
          promiseRefusal ??
          matchRefusal ??
          (lastOptionalLink(marked.call)?.type === 'CallExpression' ? OPTIONAL_CALL_REFUSAL : undefined),
        mayBeLong: marked.call.arguments.some((part) => mayTakeLong(scopes, part, true)),
      },
    };
  }
  const { loop } = marked;
  const named = (marked.clauses.private ?? []).map((path) => path.split('.')[0]!);
  const access = siteAccess(context, loop, named);
  const inFunction = ancestorsInFunction(tree, marked.statement);
  const repeated = loop.type === 'ForStatement' ? [loop.test, loop.update, loop.body] : [loop.left, loop.body];
  const descriptor: SiteDescriptor = {
    ...common,
    kind: ({ ForStatement: 'for', ForOfStatement: 'for-of', ForInStatement: 'for-in' } as const)[loop.type],
    source: textWithSuffixes(tree, marked.statement),
    outerLabels: inFunction.flatMap((node) => (node.type === 'LabeledStatement' ? [node.label.name] : [])),
    isForAwait: isAwait(loop),
    awaits: isAwait(loop) || repeated.some((part) => part && findNode(part, isAwait, true)),
    mayBeLong: mayTakeLong(scopes, loop.body, false),
    variables: access.variables,
    iterable: loop.type === 'ForOfStatement' ? textOf(tree, loop.right) : undefined,
    refusal:
      matchRefusal ??
      refusalOf(loop, around) ??
      (common.strict ? undefined : (evalRefusalOf(context, around) ?? hoistingRefusalOf(context, loop))),
  };
  return { descriptor, access };
}

function isAwait(node: Node): boolean {
  return node.type === 'AwaitExpression' || (node.type === 'ForOfStatement' && node.await);
}

function refusalOf(loop: MarkableLoop, around: readonly Node[]): string | undefined {
  if (around.some((node) => node.type === 'WithStatement')) return 'It stands inside a with statement.';
  if (findNode(loop, (node) => node.type === 'YieldExpression', true)) return 'Its body yields to other code.';
  const head = loop.type === 'ForStatement' ? loop.init : loop.left;
  if (head?.type !== 'VariableDeclaration') return undefined;
  if (/using/.test(head.kind)) return 'Its head declares a resource with using.';
  const isOdd = ({ id, init }: NodeOf<'VariableDeclarator'>): boolean =>
    loop.type === 'ForStatement' ? id.type !== 'Identifier' : !!init;
  return head.declarations.some(isOdd) ? 'Its head declares something other than plain counters.' : undefined;
}

/** In sloppy code, `eval` can declare variables that the text does not show. */
function evalRefusalOf({ tree }: FileContext, around: readonly Node[]): string | undefined {
  const isEval = (node: Node): boolean =>
    node.type === 'CallExpression' && node.callee.type === 'Identifier' && node.callee.name === 'eval';
  const hasEval = (outer: Node): boolean =>
    (outer.type === 'BlockStatement' || outer.type === 'Program') && !!findNode(outer, isEval, true);
  return tree.text.includes('eval') && around.some(hasEval)
    ? 'The code around it may declare variables with eval.'
    : undefined;
}

/** In sloppy code, a function that a block declares is also assigned to a variable around the block. */
function hoistingRefusalOf({ scopes }: FileContext, loop: MarkableLoop): string | undefined {
  const isUsedOutside = (name: string): boolean =>
    scopes.all.some(({ references }) => references.some((use) => !use.resolved && use.identifier.name === name));
  const leaks = findNode(loop, (node) => node.type === 'FunctionDeclaration' && isUsedOutside(node.id!.name));
  return leaks && 'Its body declares a function that is used outside its block.';
}

/** Statements that call the runtime and assign back what was passed by value. */
function pauseCode({ values, getters, assigned }: SiteAccess, call: string): string {
  const cases = getters.map((expression, slot) => `case ${slot}:return ${expression};`).join('');
  const back = assigned.map((slot) => `${values[slot]}=__pf_v[${slot}];`).join('');
  return `const __pf_v=[${values}];try{${call}.pause(__pf_v,__pf_k=>{switch(__pf_k){${cases}}})}finally{${back}}`;
}

function countedSerialLoop(
  context: LoopContext,
  statement: Node,
  loop: NodeOf<'ForStatement'>,
  site: string,
  access: SiteAccess,
  hasFinally: boolean,
): void {
  const { edits, scopes } = context;
  const { init, test } = loop;
  const head = scopes.scopeOpenedBy(loop)?.variables.map(({ name }) => name) ?? [];
  const enter = `__pf_n=++__pf_s.entries<__pf_s.due?__pf_s.window:0`;
  // Iterations are counted by the window, unless an exception would lose the last one.
  const tally = (count: string): string => (hasFinally ? `__pf_s.iterations+=${count};` : '');
  const resume = `__pf_h=__pf_v;${tally('__pf_g')}__pf_g=__pf_n=__pf_e.window`;
  edits.wrap(
    statement,
    `{const __pf_s=${site};let ${enter},__pf_g=__pf_n,__pf_e,__pf_h,__pf_p;${hasFinally ? 'try' : ''}{for(;;){__pf_p=false;`,
    `;if(!__pf_p)break;${pauseCode(access, '(__pf_e??=__pf_s.enter())')}${resume}}}` +
      `${hasFinally ? 'finally' : ''}{${tally('__pf_g-__pf_n')}__pf_e?.leave()}}`,
  );
  if (init?.type === 'VariableDeclaration') {
    for (const declarator of init.declarations) {
      const { name } = declarator.id as NodeOf<'Identifier'>;
      const saved = init.kind === 'var' ? name : `__pf_h[${head.indexOf(name)}]`;
      if (declarator.init) edits.wrap(declarator.init, `__pf_e?${saved}:(`, ')');
      else if (init.kind !== 'var') edits.wrap(declarator, '', `=__pf_e&&${saved}`);
    }
  } else if (init) edits.wrap(init, '__pf_e||(', ')');

  const guard = `(__pf_n>0||(__pf_h=[${head}],__pf_p=true,false))`;
  const count = `(__pf_n=__pf_n-1|0,${hasFinally ? '' : '__pf_s.iterations++,'}true)`;
  if (test) edits.wrap(test, `${guard}&&(`, `)&&${count}`);
  else edits.insert(indexOfCode(context, ';', init?.end ?? loop.start) + 1, `${guard}&&${count}`);
}

function iteratedSerialLoop(
  context: LoopContext,
  statement: Node,
  loop: NodeOf<'ForOfStatement' | 'ForInStatement'>,
  site: string,
  access: SiteAccess,
): void {
  const { edits } = context;
  const { right } = loop;
  const opening = `{const __pf_s=${site};let __pf_c=0,__pf_e,__pf_x;`;
  const closing = '}finally{__pf_s.iterations+=__pf_c;__pf_e?.leave()}}';
  if (isAwait(loop)) {
    edits.wrap(statement, `${opening}const __pf_p=()=>{${pauseCode(access, '__pf_e')}};try{`, closing);
    edits.wrap(right, '((__pf_e=__pf_s.enterAwaiting(__pf_x=(', '),__pf_p))??__pf_x)');
  } else {
    edits.wrap(
      statement,
      `${opening}try{for(;;){`,
      `;if(!__pf_e?.paused)break;${pauseCode(access, '__pf_e')}}${closing}`,
    );
    if (loop.type === 'ForInStatement') edits.replaceWord(indexOfCode(context, 'in', loop.left.end), 'in', 'of');
    const items = loop.type === 'ForInStatement' ? '__pf_s.keysOf' : '';
    edits.wrap(right, `(__pf_e??(__pf_x=${items}((`, ')),__pf_e=__pf_s.enterOver(__pf_x))??__pf_x)');
  }
  edits.wrap(loop.body, '{__pf_c++;', '}');
  if (loop.type !== 'ForOfStatement') return;
  const earlier = earlierValueOf(context, statement, right);
  if (earlier) showCall(context, earlier, site, true);
  else showCall(context, right, '__pf_s', false);
}

/** The value of a constant that is declared beside the loop, and that nothing else uses. */
function earlierValueOf({ tree, scopes }: FileContext, statement: Node, iterable: Node): Node | undefined {
  const variable = scopes.variableAt(iterable);
  const value = onlyValueOf(variable);
  const declaration = value && tree.parentOf(tree.parentOf(value)!);
  const isBeside =
    !!declaration && tree.parentOf(declaration) === tree.parentOf(statement) && declaration.end <= statement.start;
  const isPrivate = variable?.references.length === 2 && !isCaptured(variable);
  if (!isBeside || !isPrivate) return undefined;
  // The call may be marked itself, which `Readable.from(list)`, with no callback, is not.
  return markableAt(declaration, tree) ? undefined : value;
}

/** The runtime is shown the call that makes an iterator, to judge whether it can be drawn ahead. */
function showCall(context: LoopContext, call: Node, site: string, isEarlier: boolean): void {
  const { edits, tree } = context;
  if (call.type !== 'CallExpression') return;
  const { callee } = call;
  const text = isEarlier ? `,${literal(textOf(tree, callee))}` : '';
  if (callee.type === 'Identifier' && !/^(eval|require)$/.test(callee.name))
    edits.wrap(callee, `${site}.calling(`, `${text})`);
  // Compilers write the call of an import as `(0, module.name)(…)`.
  if (callee.type === 'SequenceExpression') edits.wrap(callee, `${site}.calling((`, `)${text})`);
  if (callee.type !== 'MemberExpression' || callee.computed || callee.object.type === 'Super') return;
  const name = memberName(callee)!;
  const receiver = { start: callee.start, end: endOfObject(context, callee) };
  if (!name.startsWith('#')) edits.wrap(receiver, `${site}.callingOn(`, `,${literal(name)}${text})`);
}

/** Past the brackets around a member's object. */
function endOfObject(context: LoopContext, member: NodeOf<'MemberExpression'>): number {
  const plainAccess = member.computed ? '[' : '.';
  return indexOfCode(context, member.optional ? '?.' : plainAccess, member.object.end);
}

function indexOfCode({ tree }: LoopContext, token: string, from: number): number {
  let at = tree.text.indexOf(token, from);
  while (tree.comments.some(({ start, end }) => start <= at && at < end)) at = tree.text.indexOf(token, at + 1);
  return at;
}
