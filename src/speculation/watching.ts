// Which nodes the workers track. A write to any other costs a round, so the text is searched for writes first.
import { writesOf } from '../compiler/writes.js';
import type { Capture } from '../heap/capture.js';
import { isObject, Kind, viewFacts } from '../heap/graph.js';
import type { Scope } from '../heap/variables.js';
import type { Knowledge } from './knowledge.js';
import { peekRoot } from './peek.js';
import type { OrderingPlan } from './plan.js';

export function watchedNodes(
  capture: Capture,
  knowledge: Knowledge,
  body: { plan: OrderingPlan; scope: Scope } | undefined,
): Set<number> {
  const watched = new Set<number>();
  const watch = (value: unknown): void => {
    const id = isObject(value) ? capture.find(ArrayBuffer.isView(value) ? viewFacts(value).buffer : value) : undefined;
    if (id !== undefined && canBeWatched(capture.kinds[id]!)) watched.add(id);
  };
  for (const { root, rest, assignment } of body?.plan.writes ?? []) {
    const steps = [...root.split('.'), ...rest];
    const last = assignment ? steps.pop() : undefined;
    if (steps.length === 0) continue;
    if (typeof last === 'string') knowledge.guarded.add(last);
    if (steps.every((step) => typeof step === 'string')) watch(peekRoot(body!.scope, steps.join('.')));
    else
      knowledge.watchGroup(steps.reduce<string>((group, step) => (typeof step === 'string' ? step : `${group}[]`), ''));
  }
  for (const { closure, variables } of capture.functions.slice(body ? 1 : 0)) {
    for (const [name] of writesOf(closure.unit).holders) watch(variables.get(name)?.read());
  }
  for (const id of capture.reached) {
    if (canBeWatched(capture.kinds[id]!) && knowledge.isWatched(capture, id)) watched.add(id);
  }
  for (const id of capture.privateIds) watched.delete(id);
  return watched;
}

export function canBeWatched(kind: Kind): boolean {
  const isFunction = kind === Kind.Function || kind === Kind.BoundFunction || kind === Kind.ClassPrototype;
  return isFunction || (kind < Kind.View && kind !== Kind.RegExp);
}
