// Finds the addresses of the running engine's own `Math` functions, which the Node binary exports. Which of them V8
// uses depends on its version and flags, so a function is taken only if it agrees with `Math` on many inputs.
import { runInNewContext } from 'node:vm';
import type * as Koffi from 'koffi';

/** Two libraries' versions of a function differ in the last bit for some percent of their inputs. */
const SAMPLES = 1500;
const EDGES = [0, -0, 0.5, -0.5, 1, -1, 2, -2, 3, 10, 710, -750, 1e22, 1e-310, Infinity, -Infinity, NaN];

type Numeric = (...operands: number[]) => number;

let pristineMath: Record<string, Numeric> | undefined;

/** Undefined if there is no such function. `threads` is the library that has the power of newer versions of V8. */
export function findMathFunction(koffi: typeof Koffi, threads: Koffi.LibraryHandle, name: string): bigint | undefined {
  // The program may have replaced the function in its own `Math`.
  pristineMath ??= runInNewContext('Math') as Record<string, Numeric>;
  const expected = pristineMath[name]!;
  const parameters = Array<string>(expected.length).fill('double');
  const mangled = `${name.length}${name}E${'d'.repeat(parameters.length)}`;
  const node = koffi.load(null);
  const candidates = [
    [node, `_ZN2v84base7ieee754${mangled}`],
    [node, `_ZN2v84base7ieee7546legacy${mangled}`],
    [threads, `parfor_${name}`],
  ] as const;
  for (const [library, symbol] of candidates) {
    try {
      if (agrees(library.func(symbol, 'double', parameters), expected)) return koffi.address(library.symbol(symbol));
    } catch {
      // It is not exported.
    }
  }
  return undefined;
}

function agrees(candidate: Numeric, expected: Numeric): boolean {
  const isBinary = expected.length === 2;
  const agreesOn = (a: number, b: number): boolean =>
    isBinary ? Object.is(candidate(a, b), expected(a, b)) : Object.is(candidate(a), expected(a));
  for (let at = 1; at <= SAMPLES; at++) {
    const fraction = (at * 0.6180339887498949) % 1;
    const scale = [1, -1, 4, 30, -30, 1e5][at % 6]!;
    if (!agreesOn(fraction * scale, ((at * 0.7548776662466927) % 1) * 12 - 4)) return false;
  }
  return EDGES.every((a) => (isBinary ? EDGES : [0]).every((b) => agreesOn(a, b)));
}
