// What the text of a file says about its loops. Nothing here is relied on: a run checks everything again.
import { ParforError } from '../../diagnostics/index.js';
import { callbackBody, loopBody, type Body } from '../body.js';
import { Handles } from '../load/handles.js';
import { findMarked, placeFinder, type Marked, type ModuleToRewrite } from '../load/marked.js';
import { describeSite } from '../load/serial-loop.js';
import { findMarkables, type Markable } from '../markers.js';
import { analyseScopes } from '../scopes.js';
import { contains, isFunction, parseTree, textOf, walk, type Node, type Tree } from '../syntax.js';
import { parseUnit } from '../unit.js';
import { Names, type Module } from './names.js';
import { judge, type LoopFindings, type Verdict } from './verdict.js';

export interface SurveyedLoop {
  readonly line: number;
  readonly endLine: number;
  readonly kind: string;
  /** Its first line of code. */
  readonly head: string;
  readonly isMarked: boolean;
  readonly verdict: Verdict;
  /** Undefined for a loop whose body is not looked at. */
  readonly findings?: LoopFindings | undefined;
  readonly source: string;
  /** The text of an array method's callback, where the file shows it. */
  readonly callback?: string | undefined;
  /** Where `source` is in the file's JavaScript. */
  readonly start: number;
  readonly names: Names;
  readonly loops: SurveyedLoop[];
}

/** The outermost loops, each with those inside it. */
export function surveyLoops(file: ModuleToRewrite): SurveyedLoop[] {
  const tree = parseOrRefuse(file);
  const scopes = analyseScopes(tree);
  const module = { tree, scopes, handles: new Handles(tree, scopes), file: file.file };
  const placeAt = placeFinder(file);
  const marked = new Map(findMarked(tree, file).map((each) => [each.statement, each]));
  const found: { statement: Node; markable?: Markable }[] = findMarkables(tree).map((markable) => ({
    statement: markable.statement,
    markable,
  }));
  walk(tree.program, (statement) => void (/WhileStatement$/.test(statement.type) && found.push({ statement })));

  const outermost: SurveyedLoop[] = [];
  const open: { statement: Node; loop: SurveyedLoop }[] = [];
  for (const { statement, markable } of found.sort((a, b) => a.statement.start - b.statement.start)) {
    const { line } = placeAt(statement.start);
    const source = textOf(tree, statement);
    const names = new Names(module, statement);
    const site = markable && (marked.get(statement) ?? { ...markable, line, clauses: {} });
    const loop: SurveyedLoop = {
      ...(site ? examine(module, site, names) : WHILE_LOOP),
      line,
      endLine: Math.max(line, placeAt(statement.end - 1).line),
      head: source.split(/\r?\n/, 1)[0]!.replace(/\s*\{?\s*$/, ''),
      isMarked: marked.has(statement),
      source,
      callback: site && 'call' in site ? callbackSource(tree, site, names) : undefined,
      start: statement.start,
      names,
      loops: [],
    };
    while (open.length > 0 && !contains(open.at(-1)!.statement, statement)) open.pop();
    (open.at(-1)?.loop.loops ?? outermost).push(loop);
    open.push({ statement, loop });
  }
  return outermost;
}

type Examined = Pick<SurveyedLoop, 'kind' | 'verdict' | 'findings'>;

const WHILE_LOOP: Examined = {
  kind: 'while',
  verdict: { name: 'serial', reason: 'A while loop cannot be marked: its iterations are not known in advance.' },
};

function examine(module: Module & Parameters<typeof describeSite>[0], site: Marked, names: Names): Examined {
  const { descriptor } = describeSite(module, site);
  const { gathers, isForAwait, refusal } = descriptor;
  const kind = (gathers && `Promise.${gathers}`) || (isForAwait ? 'for-await' : descriptor.kind);
  if (refusal) return { kind, verdict: { name: 'serial', code: 'unsupported-loop', reason: refusal } };
  const body = 'call' in site ? bodyOfCallback(module.tree, site, names) : loopBody(descriptor);
  if (body) return { kind, ...judge(body, descriptor, names) };
  return { kind, verdict: { name: 'depends', reason: 'Its callback is looked at only when it runs.' } };
}

type MarkedCall = Extract<Marked, { call: unknown }>;

function callbackSource(tree: Tree, { call, method }: MarkedCall, names: Names): string | undefined {
  // lodash's functions take their items first.
  const isSecond =
    method === 'from' || (method !== 'reduce' && call.arguments.length > 1 && !isFunction(call.arguments[0]!));
  const callback = call.arguments[isSecond ? 1 : 0]!;
  if (isFunction(callback)) return textOf(tree, callback);
  return callback.type === 'Identifier' ? names.functionSource(callback.name) : undefined;
}

function bodyOfCallback(tree: Tree, site: MarkedCall, names: Names): Body | undefined {
  const source = callbackSource(tree, site, names);
  const unit = source === undefined ? undefined : parseUnit(source);
  return unit && callbackBody(unit, site.method, !!site.gathers);
}

function parseOrRefuse(file: ModuleToRewrite): Tree {
  try {
    return parseTree(file.code, file.format);
  } catch (error) {
    const { message, pos = 0 } = error as SyntaxError & { pos?: number };
    const place = placeFinder(file)(pos);
    throw new ParforError({ code: 'syntax-error', message: `${message.replace(/ \(\d+:\d+\)$/, '')}.`, place });
  }
}
