// The clauses after a marker: `schedule(tss) private(cache, package:terser) perWorker(md) workers(2) unchecked`.
import { closest, distance } from 'fastest-levenshtein';
import { parseSchedule } from '../../settings/schedule.js';
import type { Clauses } from '../site.js';

const NAMES = ['schedule', 'workers', 'private', 'perWorker', 'unchecked'];
const CLAUSE = /^([^\s(),]+)\s*(?:\(([^()]*)\))?[\s,]*/;
const PRIVATE_ITEM = /^(package:(@[\w.-]+\/)?[\w.-]+|[\p{ID_Start}_$][\p{ID_Continue}$]*(\.#?[\p{ID_Continue}$]+)*)$/u;

/** Throws an Error whose message says what is wrong. */
export function parseClauses(text: string): Clauses {
  let clauses: Clauses = {};
  for (let rest = text.trim(); rest !== '';) {
    const [whole, written = '', inside] = CLAUSE.exec(rest) ?? [];
    if (!whole) throw new Error(`Cannot read a clause at ${JSON.stringify(rest)}: check its brackets.`);
    const name = NAMES.find((each) => each.toLowerCase() === written.toLowerCase()) ?? written.toLowerCase();
    if (name in clauses && name !== 'private' && name !== 'perWorker')
      throw new Error(`The clause ${name} is given twice.`);
    clauses = { ...clauses, ...parseClause(name, inside?.trim(), clauses) };
    rest = rest.slice(whole.length);
  }
  return clauses;
}

function parseClause(name: string, inside: string | undefined, earlier: Clauses): Clauses {
  if (!NAMES.includes(name)) {
    const nearest = closest(name, NAMES);
    const hint = distance(name, nearest) <= 3 ? `Did you mean ${nearest}?` : `The clauses are ${NAMES.join(', ')}.`;
    throw new Error(`There is no clause ${name}. ${hint}`);
  }
  if (name === 'unchecked') {
    if (inside !== undefined) throw new Error('The clause unchecked takes no brackets.');
    return { unchecked: true };
  }
  if (!inside) throw new Error(`The clause ${name} needs a value in closed brackets: ${name}(…).`);
  if (name === 'schedule') {
    parseSchedule(inside);
    return { schedule: inside };
  }
  if (name === 'workers') {
    if (!/^0*[1-9]\d{0,5}$/.test(inside)) throw new Error(`workers(${inside}) needs a whole number above 0.`);
    return { workers: Number(inside) };
  }
  const items = inside.split(',').map((item) => item.trim());
  if (name === 'perWorker') return { perWorker: [...(earlier.perWorker ?? []), ...checkPerWorkerItems(items)] };
  const bad = items.find((item) => !PRIVATE_ITEM.test(item));
  if (bad !== undefined) throw new Error(`private(…) takes variables and package:name, not ${JSON.stringify(bad)}.`);
  return { private: [...(earlier.private ?? []), ...items] };
}

/** Throws an Error whose message says what is wrong. */
export function checkPerWorkerItems(items: readonly string[]): readonly string[] {
  const bad = items.find((item) => !PRIVATE_ITEM.test(item) || (!item.startsWith('package:') && item.includes('.')));
  if (bad !== undefined) throw new Error(`perWorker takes variables and package:name, not ${JSON.stringify(bad)}.`);
  return items;
}
