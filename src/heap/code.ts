// The code that workers run for a function. The main thread sends the function's text and what is to be guarded, and
// each worker instruments it, or finds it in the disk cache.
import { cacheKey, readCache, writeCache } from '../cache/index.js';
import { withPlainJson } from '../cache/plain-json.js';
import type { Instrumentation, Strictness } from '../compiler/instrument/index.js';
import type { Node } from '../compiler/syntax.js';
import type { Unit } from '../compiler/unit.js';

/** A place in a unit has a number below this; the function's place in the snapshot's codes gives the rest. */
export const SITES_PER_CODE = 2 ** 14;

/** Less than this is not worth a file. */
const STORED_FROM_MS = 5;
const KEPT_CHARACTERS = 32_000_000;

const now = performance.now.bind(performance);

export type CodeGuards = Omit<Instrumentation, 'strict' | 'siteOf'>;

export interface FunctionCode {
  /** What travels: a `Request` as JSON. */
  readonly request: string;
  /** For diagnostics. Asking for them parses and instruments the function. */
  readonly sites: readonly Node[];
}

/** The options have lists in place of their sets. */
type Request = [source: string, variables: readonly string[], options: Record<string, unknown>, place: number];

export function codeOf(
  { unit, strict }: { readonly unit: Unit; readonly strict: Strictness },
  variables: readonly string[],
  guarding: CodeGuards,
  place: number,
): FunctionCode {
  const { reads } = guarding;
  const options: Request[2] = {
    ...guarding,
    strict,
    reads: reads && [...unit.uses.names].filter((name) => reads.has(name)),
  };
  for (const [name, value] of Object.entries(options)) if (value instanceof Set) options[name] = [...value];
  const request: Request = [unit.source, variables, options, place];
  let sites: readonly Node[] | undefined;
  return {
    request: withPlainJson(() => JSON.stringify(request)),
    get sites() {
      return (sites ??= instrumented(unit, request).sites);
    },
  };
}

function instrumented(unit: Unit, [, variables, lists, place]: Request): { text: string; sites: Node[] } {
  const { instrument } = require('../compiler/instrument/index.js') as typeof import('../compiler/instrument/index.js');
  const entries = Object.entries(lists).map(([name, value]) => [name, Array.isArray(value) ? new Set(value) : value]);
  const sites: Node[] = [];
  const siteOf = (node: Node): number => place * SITES_PER_CODE + Math.min(sites.push(node), SITES_PER_CODE) - 1;
  return { text: instrument(unit, variables, { ...Object.fromEntries(entries), siteOf }), sites };
}

const texts = new Map<string, string>();
let characters = 0;

/** On a worker: the instrumented text for each request. */
export function instrumentAll(requests: readonly string[]): string[] {
  if (characters > KEPT_CHARACTERS) {
    texts.clear();
    characters = 0;
  }
  const missing = requests.filter((request) => !texts.has(request));
  const made = missing.length > 0 ? withPlainJson(() => instrumentOrRead(missing)) : [];
  missing.forEach((request, at) => {
    texts.set(request, made[at]!);
    characters += request.length + made[at]!.length;
  });
  return requests.map((request) => texts.get(request)!);
}

function instrumentOrRead(requests: readonly string[]): string[] {
  const key = cacheKey('code', ...requests);
  const stored = readCache(key);
  if (stored) return JSON.parse(stored.toString()) as string[];
  const startMs = now();
  const { parseUnit } = require('../compiler/unit.js') as typeof import('../compiler/unit.js');
  const made = requests.map((json) => {
    const request = JSON.parse(json) as Request;
    return instrumented(parseUnit(request[0])!, request).text;
  });
  if (now() - startMs > STORED_FROM_MS) writeCache(key, JSON.stringify(made));
  return made;
}
