// Why a function, or a whole capture, is not copied to the workers; and the clause that would have them load their own.
import { hostPathOf, isNative, isOfAnotherContext } from './hosts.js';
import { restOfModule } from './modules.js';
import type { PerWorker } from './per-worker.js';
import { classOf } from './private-fields.js';
import { scriptOf } from './scripts.js';
import { WAY_IN } from './snapshot.js';
import { mayMeanAnother, unitOf } from './units.js';
import type { Variables } from './variables.js';
import { waysIn } from './wrappers.js';

/** With fewer functions than this, a package is not what makes a capture large. */
const MANY_FUNCTIONS = 100;

interface Walk {
  readonly functions: readonly { readonly id: number }[];
  readonly nodes: readonly unknown[];
  readonly origins: { readonly parents: readonly number[] };
}

export class OverBudget extends Error {
  readonly advice: string | undefined;

  constructor(message: string, { functions, nodes, origins }: Walk) {
    super(message);
    const packages: (string | undefined)[] = [];
    for (const { id } of functions.length < MANY_FUNCTIONS ? [] : functions)
      if (typeof nodes[id] === 'function') packages[id] = scriptOf(nodes[id]).package;
    const counts = new Map<string | undefined, number>();
    packages.forEach((_, id) => {
      const name = importedPackageOf(id, packages, origins.parents);
      counts.set(name, (counts.get(name) ?? 0) + 1);
    });
    const large = [...counts].flatMap(([name, count]) => (name && count >= MANY_FUNCTIONS ? [name] : []));
    this.advice = large.length > 0 ? adviceFor(large) : undefined;
  }
}

/** The first package on the way from the program to a node: the others are its dependencies. */
export function importedPackageOf(
  id: number,
  packages: readonly (string | undefined)[],
  parents: readonly number[],
): string | undefined {
  let first: string | undefined;
  for (let at = id; at >= 0; at = parents[at]!) first = packages[at] ?? first;
  return first;
}

export function adviceFor(packages: readonly string[]): string {
  const clause = `perWorker(${packages.map((name) => `package:${name}`).join(', ')})`;
  return `With \`${clause}\` each worker loads its own copy. Use it only if what earlier calls leave behind there changes no result.`;
}

/** What the function is said to be, if it must travel as a stand-in. */
export function whyNotCopied(fn: object, variables: Variables, perWorker: PerWorker | undefined): string | undefined {
  if (waysIn.has(fn)) return WAY_IN;
  if (fn === restOfModule) return "the module loader's own state";
  if (isOfAnotherContext(fn)) return 'a function from another context';
  if (isNative(fn)) return undefined;
  const named = perWorker?.packageOf(fn);
  if (named) return `a function that ${named} has made (name the variable that holds it in perWorker too)`;
  const script = scriptOf(fn);
  if (script.isTooLongToParse && script.package) return 'a function that is part of a package too large to copy';
  const unit = unitOf(fn);
  if (!unit) return undefined;
  if (unit.uses.refusal) return `a function that ${unit.uses.refusal}`;
  if (unit.isClass && !ownsPrototype(fn)) return 'a class whose prototype names another constructor';
  if (unit.uses.variables.size > 0 && script.isOfNode) return 'a function that is part of Node';
  return mayMeanAnother(fn, unit, variables.scopeOf(fn)) ? 'a function whose own name may mean another' : undefined;
}

/** A worker's copy of a class comes with its prototype, which therefore must travel as that class's. */
function ownsPrototype(Class: object): boolean {
  const { prototype } = Class as { prototype: object };
  return hostPathOf(prototype) === undefined && classOf(prototype)?.Class === Class;
}
