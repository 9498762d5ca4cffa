// Which marked loop this thread is inside. One that is reached from there runs serially.
//
// A loop that has no `finally` (see `serial-loop.ts`) does not tell when an exception leaves it. Its entry is ended when
// the stack shows that it is over: as another loop begins, or at exit.
import type { SiteDescriptor } from '../../compiler/site.js';
import { callSites, pathOfFrame } from '../../heap/call-sites.js';
import { tryWithOriginalBuiltIns } from '../../heap/originals.js';

export interface OuterEntry {
  readonly state: { readonly descriptor: SiteDescriptor };
  endAfterThrow(): void;
}

export interface InnerLoop {
  readonly descriptor: SiteDescriptor;
  /** When it last looked for an outer loop on the stack, and the number of that entry. */
  seenNested: { readonly outerNumber: number; readonly atMs: number } | undefined;
}

/** Reading the stack takes as long as hundreds of short inner loops, so each of those does it only this often. */
const LOOK_MS = 20;

const now = performance.now.bind(performance);

let outer: OuterEntry | undefined;
let outerNumber = 0;
let watchesExit = false;

export function enterOuter(entry: OuterEntry): void {
  outer = entry;
  outerNumber++;
  if (watchesExit || !entry.state.descriptor.linesWithoutFinally) return;
  watchesExit = true;
  // Before the report is written.
  process.prependListener('exit', () => endIfLeft(undefined));
}

export function leaveOuter(entry: OuterEntry): void {
  if (outer === entry) outer = undefined;
}

/** For a loop that is beginning. */
export function isInsideLoop(inner: InnerLoop): boolean {
  if (!outer?.state.descriptor.linesWithoutFinally) return outer !== undefined;
  const atMs = now();
  if (atMs - (inner.seenNested?.outerNumber === outerNumber ? inner.seenNested.atMs : -Infinity) < LOOK_MS) return true;
  inner.seenNested = { outerNumber, atMs };
  endIfLeft(inner.descriptor);
  return outer !== undefined;
}

function endIfLeft(inner: SiteDescriptor | undefined): void {
  tryWithOriginalBuiltIns(() => {
    if (!outer) return;
    const { descriptor } = outer.state;
    // A new entry of the same loop has a frame there too.
    if (framesInside(descriptor) <= Number(inner === descriptor)) outer.endAfterThrow();
  });
}

/** Infinity where that is not known. */
function framesInside({ file, linesWithoutFinally: lines }: SiteDescriptor): number {
  if (!lines) return Infinity;
  const isInside = (frame: NodeJS.CallSite): boolean => {
    const line = frame.getLineNumber() ?? 0;
    return line >= lines.first && line <= lines.last && pathOfFrame(frame) === file;
  };
  return callSites()?.filter(isInside).length ?? Infinity;
}
