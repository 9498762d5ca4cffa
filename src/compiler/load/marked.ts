// Which statements of a file are marked, by a comment or from the command line.
import { ParforError, type Code, type Place } from '../../diagnostics/index.js';
import { findMarkables, findMarkers, markableAt, type Markable, type Marker } from '../markers.js';
import type { Clauses } from '../site.js';
import { isLoop, type Node, type Tree } from '../syntax.js';
import { parseClauses } from './clauses.js';
import { autoMarkables, type AutoMarks } from './guess.js';

export interface ModuleToRewrite {
  readonly code: string;
  readonly file: string;
  readonly format: 'module' | 'commonjs';
  /** Loops marked from the command line, by their original lines. */
  readonly marks: readonly { line: number; clauses: string }[];
  readonly auto?: AutoMarks | undefined;
  /** The code is for an engine on which a `try` slows the functions that a loop calls. */
  readonly avoidsTry?: boolean;
  readonly originalPosition?:
    ((line: number, column: number) => { line: number; column: number } | undefined) | undefined;
}

export type Marked = Markable & { readonly line: number; readonly clauses: Clauses };

export function findMarked(tree: Tree, module: ModuleToRewrite): Marked[] {
  const placeAt = placeFinder(module);
  const marked = new Map<Node, Marked>();
  const add = (markable: Markable, text: string, place: Place): void => {
    const node = 'loop' in markable ? markable.loop : markable.call;
    const clauses = { ...marked.get(node)?.clauses, ...clausesOrRefuse(text, place) };
    marked.set(node, { ...markable, clauses, line: placeAt(markable.statement.start).line });
  };
  for (const marker of findMarkers(tree)) {
    const { statement, comment } = marker;
    const place = placeAt(comment.start);
    if (marker.name === 'ordered') {
      if (!statement) refuse('bad-marker', '@ordered must stand directly above a statement.', place);
      continue;
    }
    const markable = statement && markableAt(withLabels(tree, statement), tree);
    add(markable ?? refuse('bad-marker', whyNotMarkable(marker), place), marker.rest, place);
  }
  const candidates = module.marks.length > 0 ? findMarkables(tree) : [];
  for (const { line, clauses } of module.marks) {
    const linesOf = (each: Markable): number[] =>
      [each.statement, 'loop' in each ? each.loop : each.statement].map((node) => placeAt(node.start).line);
    const markable = candidates.find((candidate) => linesOf(candidate).includes(line));
    const place = { file: module.file, line };
    add(markable ?? refuse('no-such-loop', noLoopAt(line, candidates.flatMap(linesOf)), place), clauses, place);
  }
  const own = [...marked.values()];
  const lineOf = (statement: Node): number => placeAt(statement.start).line;
  const { auto } = module;
  const guessed = (auto ? autoMarkables(tree, auto, lineOf, own) : []).map((markable): Marked => {
    const line = lineOf(markable.statement);
    return { ...markable, line, clauses: { auto: auto!.added.includes(line) ? 'hot' : 'guessed' } };
  });
  return [...own, ...guessed].sort((a, b) => a.statement.start - b.statement.start);
}

/** From an offset in the code to its place in the file as the user wrote it. */
export function placeFinder({ code, file, originalPosition }: ModuleToRewrite): (offset: number) => Place {
  let starts: number[] | undefined;
  return (offset) => {
    starts ??= [0, ...Array.from(code.matchAll(/\r\n?|[\n\u2028\u2029]/g), (end) => end.index + end[0].length)];
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if (starts[middle]! <= offset) low = middle;
      else high = middle;
    }
    const position = { line: low + 1, column: offset - starts[low]! };
    return { file, ...(originalPosition?.(position.line, position.column) ?? position) };
  };
}

function withLabels(tree: Tree, statement: Node): Node {
  const parent = tree.parentOf(statement);
  return parent?.type === 'LabeledStatement' ? withLabels(tree, parent) : statement;
}

function whyNotMarkable({ statement }: Marker): string {
  if (!statement) return '@parallel must stand directly above a loop, and no statement starts after this one.';
  if (isLoop(statement)) return 'A while loop cannot be marked: its iterations are not known in advance.';
  return 'The statement below @parallel is not a for loop, a call of an array method or of lodash, or Promise.all over a map.';
}

function noLoopAt(line: number, lines: readonly number[]): string {
  const nearest = [...new Set(lines)].sort((a, b) => Math.abs(a - line) - Math.abs(b - line)).slice(0, 3);
  const others = nearest.length > 0 ? `The nearest start on line ${nearest.join(', ')}.` : 'The file has none.';
  return `No loop that can be marked starts on line ${line}. ${others}`;
}

function clausesOrRefuse(text: string, place: Place): Clauses {
  try {
    return parseClauses(text);
  } catch (error) {
    return refuse('bad-clause', (error as Error).message, place);
  }
}

function refuse(code: Code, message: string, place: Place): never {
  throw new ParforError({ code, message, place });
}
