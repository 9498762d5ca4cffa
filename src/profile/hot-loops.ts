// From sampled stacks to the loops that hold the time, each with those that run inside it.
import { fileURLToPath } from 'node:url';
import { placeFinder, type ModuleToRewrite } from '../compiler/load/marked.js';
import { findMarkables, findMarkers, markableAt, startOfRepeated } from '../compiler/markers.js';
import { parseTree, walk, type Node, type Tree } from '../compiler/syntax.js';
import type { Stack } from './channel.js';

export interface LoopPlace {
  readonly file: string;
  /** In the file as the user wrote it. Columns count from 0. */
  readonly line: number;
  readonly column: number;
  /** A while loop cannot be marked, and `--loop` names only the first loop on a line. */
  readonly kind: 'markable' | 'marked' | 'while' | 'later on its line';
}

export interface HotLoop extends LoopPlace {
  /** Of the whole run, with all that it calls, from 0 to 1. */
  readonly share: number;
  /** The hottest first. */
  readonly inner: readonly HotLoop[];
}

export type ReadSource = (file: string) => Omit<ModuleToRewrite, 'file' | 'marks'> | undefined;

interface Frame {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** The code that runs once for each iteration, as offsets. */
interface Region {
  readonly loop: LoopPlace;
  readonly start: number;
  readonly end: number;
}

interface FileLoops {
  /** Outer ones first. */
  readonly regions: readonly Region[];
  readonly lineStarts: readonly number[];
}

/** Even on many cores, a loop below this share cannot gain more than the noise of a measurement. */
export const LEAST_SHARE = 0.1;
/** On a longer line, as in a minified file, the line alone does not tell which loop a frame is in. */
const LONGEST_PLAIN_LINE = 500;

export class Profile {
  totalMs = 0;
  readonly #stacks = new Map<Stack, { readonly frames: readonly Frame[]; ms: number }>();
  readonly #files = new Map<string, FileLoops>();

  /**
   * `readSource` may decline a file, and is then asked again the next time. Code that the loader has rewritten keeps
   * its lines but not its columns.
   */
  constructor(
    private readonly readSource: ReadSource,
    private readonly precision: 'columns' | 'lines',
  ) {}

  add(stack: Stack, ms: number): void {
    if (!this.#stacks.has(stack)) this.#stacks.set(stack, { frames: framesOf(stack), ms: 0 });
    this.#stacks.get(stack)!.ms += ms;
    this.totalMs += ms;
  }

  /** The outermost ones, the hottest first. */
  hotLoops(): HotLoop[] {
    const leastMs = this.totalMs * LEAST_SHARE;
    const samples = [...this.#stacks.values()];
    const fileMs = totals(samples.map(({ frames, ms }) => [frames.map(({ file }) => file), ms]));
    for (const [file, ms] of fileMs) if (ms >= leastMs) this.#load(file);

    const chains = samples.map(({ frames, ms }): Sample<LoopPlace> => [frames.flatMap((at) => this.#loopsAt(at)), ms]);
    const hot = new Map([...totals(chains)].filter(([, ms]) => ms >= leastMs));
    const hotChains = chains.map(([loops, ms]): Sample<LoopPlace> => [
      [...new Set(loops)].filter((loop) => hot.has(loop)),
      ms,
    ]);
    const parents = new Map([...hot].map(([loop, ms]) => [loop, parentOf(loop, ms, hotChains)]));
    const inside = (parent: LoopPlace | undefined): HotLoop[] =>
      [...hot]
        .filter(([loop]) => parents.get(loop) === parent)
        .sort(([, oneMs], [, otherMs]) => otherMs - oneMs)
        .map(([loop, ms]) => ({ ...loop, share: ms / this.totalMs, inner: inside(loop) }));
    return inside(undefined);
  }

  #load(file: string): void {
    const source = this.#files.has(file) ? undefined : this.readSource(file);
    if (source) this.#files.set(file, loopsOf({ ...source, file, marks: [] }));
  }

  #loopsAt({ file, line, column }: Frame): LoopPlace[] {
    const { regions = [], lineStarts = [] } = this.#files.get(file) ?? {};
    const [lineStart, nextLine] = [lineStarts[line - 1], lineStarts[line]];
    if (lineStart === undefined || nextLine === undefined) return [];
    const [from, to] =
      this.precision === 'columns' ? [lineStart + column, lineStart + column + 1] : [lineStart, nextLine];
    if (to - from > LONGEST_PLAIN_LINE) return [];
    return regions.filter(({ start, end }) => start < to && from < end).map(({ loop }) => loop);
  }
}

export function allOf(loops: readonly HotLoop[]): HotLoop[] {
  return loops.flatMap((loop) => [loop, ...allOf(loop.inner)]);
}

/** What was on the stack, outermost first, and for how long. */
type Sample<Item> = readonly [items: readonly Item[], ms: number];

function totals<Item>(samples: readonly Sample<Item>[]): Map<Item, number> {
  const totalMs = new Map<Item, number>();
  for (const [items, ms] of samples)
    for (const item of new Set(items)) totalMs.set(item, (totalMs.get(item) ?? 0) + ms);
  return totalMs;
}

/** The nearest loop that is around this one for most of its time. */
function parentOf(loop: LoopPlace, loopMs: number, chains: readonly Sample<LoopPlace>[]): LoopPlace | undefined {
  const around = chains
    .filter(([loops]) => loops.includes(loop))
    .map(([loops, ms]): Sample<LoopPlace> => [loops.slice(0, loops.indexOf(loop)), ms]);
  const usual = totals(around);
  const nearest = totals(
    around.map(([loops, ms]) => [loops.filter((outer) => usual.get(outer)! > loopMs / 2).slice(-1), ms]),
  );
  return [...nearest].sort(([, oneMs], [, otherMs]) => otherMs - oneMs)[0]?.[0];
}

/** Outermost first. */
function framesOf(stack: Stack): Frame[] {
  return stack
    .split('\n')
    .reverse()
    .flatMap((text) => {
      const [, line, column, name] = /^(\d+) (\d+) (.+)$/.exec(text) ?? [];
      if (!name || name.startsWith('node:')) return [];
      return {
        file: name.startsWith('file:') ? fileURLToPath(name) : name,
        line: Number(line),
        column: Number(column) - 1,
      };
    });
}

function loopsOf(module: ModuleToRewrite): FileLoops {
  const { code, format } = module;
  const lineEnds = Array.from(code.matchAll(/\r\n?|[\n\u2028\u2029]/g), (end) => end.index + end[0].length);
  const lineStarts = [0, ...lineEnds, code.length];
  try {
    return { lineStarts, regions: regionsOf(module, parseTree(code, format)) };
  } catch {
    // Node can run some code that the parser cannot read.
    return { lineStarts, regions: [] };
  }
}

function regionsOf(module: ModuleToRewrite, tree: Tree): Region[] {
  const placeAt = placeFinder(module);
  const regions: Region[] = [];
  const add = (statement: Node, kind: LoopPlace['kind'], start: number, end: number): void => {
    const { file, line, column = 0 } = placeAt(statement.start);
    regions.push({ loop: { file, line, column, kind }, start, end });
  };
  const marked = findMarkers(tree).flatMap(
    ({ name, statement }) => (name === 'parallel' && statement && markableAt(statement, tree)) || [],
  );
  const markedNodes = new Set(marked.map((markable) => ('loop' in markable ? markable.loop : markable.call)));
  const takenLines = new Set<number>();
  for (const markable of findMarkables(tree)) {
    const { statement } = markable;
    const { line } = placeAt(statement.start);
    const node = 'loop' in markable ? markable.loop : markable.call;
    const unmarked = takenLines.has(line) ? 'later on its line' : 'markable';
    takenLines.add(line);
    // What makes the items runs only once.
    const start = 'loop' in markable ? markable.loop.body.start : startOfRepeated(markable.call);
    add(statement, markedNodes.has(node) ? 'marked' : unmarked, start, node.end);
  }
  walk(tree.program, (node) => {
    if (node.type === 'WhileStatement' || node.type === 'DoWhileStatement') add(node, 'while', node.start, node.end);
  });
  return regions.sort((one, other) => one.start - other.start);
}
