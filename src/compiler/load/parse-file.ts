// Parses a file for the load-time rewrite. In a large one, the function bodies and data that are away from the marks
// are left blank: their code stays as it is, and a capture learns about it from the file's outline.
import { analyseScopes, blockOf, isConstant, usedOutOfSight, type Scopes, type Variable } from '../scopes.js';
import { contains, parseTree, walk, type Tree } from '../syntax.js';
import { findMarked, type Marked, type ModuleToRewrite } from './marked.js';
import { hideableSpans, type Span } from './skim.js';

/** Below this, a whole parse takes no more than about 30 ms. */
const LARGE_FILE_CHARACTERS = 32_000;

export interface ParsedFile {
  readonly tree: Tree;
  readonly scopes: Scopes;
  readonly marked: readonly Marked[];
  readonly isWhole: boolean;
}

/** Throws a ParforError for a bad marker or mark, and the parser's error for code that it cannot read. */
export function parseFile(module: ModuleToRewrite): ParsedFile {
  try {
    const parsed = module.code.length > LARGE_FILE_CHARACTERS ? parseAroundMarks(module) : undefined;
    if (parsed) return parsed;
  } catch {
    // The whole file tells better what is wrong.
  }
  return parseWithout(module, []);
}

function parseAroundMarks(module: ModuleToRewrite): ParsedFile | undefined {
  const marks = placesOfMarks(module);
  const spans = marks && hideableSpans(module.code);
  if (!spans) return undefined;
  const bodies = outermost(spans.filter((span) => !marks.some((mark) => overlap(mark, span))));
  let hidden = bodies.map((body) => declarationAround(module.code, body) ?? insideOf(body));
  let parsed = parseWithout(module, hidden);
  const statements = parsed.marked.map(({ statement }) => statement);
  const words = new Set(statements.flatMap(({ start, end }) => module.code.slice(start, end).split(/[^\w$]+/)));
  const isInLoop = (span: Span): boolean => statements.some((statement) => overlap(statement, span));
  const isNamed = ({ declares }: Hidden): boolean => declares !== undefined && words.has(declares);
  if (hidden.some((span) => isInLoop(span) || isNamed(span))) {
    hidden = hidden.map((span, at) => (isNamed(span) ? insideOf(bodies[at]!) : span)).filter((span) => !isInLoop(span));
    parsed = parseWithout(module, hidden);
  }
  // Its set-up is cut out of the tree.
  if (parsed.marked.some(({ clauses }) => clauses.perWorker)) return undefined;
  noteHiddenUses(parsed, module.code, hidden);
  return parsed;
}

interface Hidden extends Span {
  /** The function whose whole declaration it is. */
  readonly declares?: string;
}

function insideOf({ start, end }: Span): Hidden {
  return { start: start + 1, end: end - 1 };
}

/** Matched backwards from a body: a declaration that follows the end of another statement. */
const DECLARATION = /(?<=[;}]\s*\n[ \t]*(function ([\w$]+) ?\([\w$, ]*\) ?))\{/y;

function declarationAround(code: string, body: Span): Hidden | undefined {
  DECLARATION.lastIndex = body.start;
  const [, head, declares] = DECLARATION.exec(code) ?? [];
  return head === undefined ? undefined : { start: body.start - head.length, end: body.end, declares: declares! };
}

function parseWithout(module: ModuleToRewrite, hidden: readonly Span[]): ParsedFile {
  const { code } = module;
  const parts = hidden.map(
    ({ start, end }, at) => code.slice(hidden[at - 1]?.end ?? 0, start) + ' '.repeat(end - start),
  );
  const tree = parseTree(parts.join('') + code.slice(hidden.at(-1)?.end ?? 0), module.format);
  return { tree, scopes: analyseScopes(tree), marked: findMarked(tree, module), isWhole: hidden.length === 0 };
}

/** Undefined where a mark's line is one of another text. */
function placesOfMarks({ code, marks, auto, originalPosition }: ModuleToRewrite): Span[] | undefined {
  const lines = [...marks.map(({ line }) => line), ...(auto?.added ?? [])];
  if (lines.length > 0 && originalPosition) return undefined;
  const ends = lines.length > 0 ? Array.from(code.matchAll(/\r\n?|[\n\u2028\u2029]/g), ({ index }) => index) : [];
  return [
    ...Array.from(code.matchAll(/@(parallel|ordered)/gi), ({ index }) => ({ start: index, end: index + 1 })),
    ...lines.map((line) => ({ start: ends[line - 2] ?? 0, end: ends[line - 1] ?? code.length })),
  ];
}

function overlap(first: Span, second: Span): boolean {
  return first.start < second.end && second.start < first.end;
}

/** Of spans that are listed inner ones first. */
function outermost(spans: readonly Span[]): Span[] {
  const kept: Span[] = [];
  for (const span of spans) {
    while (kept.length > 0 && contains(span, kept.at(-1)!)) kept.pop();
    kept.push(span);
  }
  return kept;
}

/** A loop keeps to itself a variable that no other code can see, so any word in hidden code counts as a use. */
function noteHiddenUses({ scopes, marked }: ParsedFile, code: string, hidden: readonly Span[]): void {
  const variables = new Set<Variable>();
  for (const { statement } of marked) {
    walk(statement, (node) => {
      const variable = scopes.variableAt(node);
      const block = variable && blockOf(variable.scope);
      if (block && (block.type === 'Program' || !contains(statement, block))) variables.add(variable);
    });
  }
  const texts = new Map<unknown, string>();
  for (const variable of variables) {
    if (isConstant(variable)) continue;
    const block = blockOf(variable.scope);
    if (!texts.has(block)) {
      const inside = hidden.filter((span) => contains(block, span));
      texts.set(block, inside.map(({ start, end }) => code.slice(start, end)).join(' '));
    }
    const text = texts.get(block)!;
    const name = `(?<![\\w$])${variable.name.replaceAll('$', '\\$')}(?![\\w$])`;
    const isInArguments = variable.defs[0]?.type === 'Parameter' && text.includes('arguments');
    if (!isInArguments && !new RegExp(name).test(text)) continue;
    // An assignment that this misses finds no setter, and so is made by a serial iteration.
    const assignment = new RegExp(`${name}\\s*(\\+\\+|--|[-+*/%&|^?<>]*=(?![=>]))|(\\+\\+|--)${name}`);
    usedOutOfSight.set(variable, assignment.test(text));
  }
}
