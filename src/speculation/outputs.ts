// An output is an array or object that the body only stores into, as in `results[i] = work(i)`, and that nothing else
// leads to. It cannot be read, so the packages that the body calls need no guards on their reads for its sake.
import { types } from 'node:util';
import type { StateUse } from '../compiler/accesses.js';
import type { Body } from '../compiler/body.js';
import { variableOf } from '../compiler/paths.js';
import type { Capture } from '../heap/capture.js';
import { isObject, Kind, viewFacts } from '../heap/graph.js';
import { hostPathOf } from '../heap/hosts.js';
import type { Closure } from '../heap/units.js';
import { peekRoot } from './peek.js';
import { outlineOf } from './plan.js';

/** The arrays and buffers that its variables hold, each of which may turn out to be an output. */
export function containersOf({ uses, scope }: Closure): Set<unknown> {
  const values = [...uses.variables.keys()].map((name) => peekRoot(scope, name));
  const containers = values.filter(
    (value) => !types.isProxy(value) && (Array.isArray(value) || ArrayBuffer.isView(value)),
  );
  return new Set(containers.map((value) => (ArrayBuffer.isView(value) ? viewFacts(value).buffer : value)));
}

/** For a typed array, the node is that of its buffer. */
export function outputNodes(capture: Capture, body: Body): number[] {
  const [own, ...others] = capture.functions;
  const outputs: number[] = [];
  for (const [name, variable] of own?.variables ?? []) {
    const value = variable.read();
    if (!isObject(value) || capture.assigned.has(variable)) continue;
    const isTyped = ArrayBuffer.isView(value);
    const uses = outlineOf(body).uses.filter(({ root }) => variableOf(root) === name);
    const isHarmless = (use: StateUse): boolean => isStore(use) || (isTyped && use.root === `${name}.length`);
    if (!uses.some(isStore) || !uses.every(isHarmless)) continue;
    if (others.some(({ variables }) => variables.get(name) === variable)) continue;
    const ids = (isTyped ? [viewFacts(value).buffer, value] : [value]).map((node) => capture.find(node));
    const isHeldOnce = (id: number | undefined): boolean =>
      id !== undefined && !capture.shared.has(id) && capture.kinds[id]! <= Kind.View;
    if (ids.every(isHeldOnce) && hasNoSetter(value)) outputs.push(ids[0]!);
  }
  return outputs;
}

function isStore({ root, rest, method, assignment }: StateUse): boolean {
  return assignment === 'store' && !method && !root.includes('.') && rest.length === 1;
}

/** A setter would be handed the object itself. */
function hasNoSetter(value: object): boolean {
  const prototype: object | null = Object.getPrototypeOf(value);
  if (prototype !== null && hostPathOf(prototype) === undefined) return false;
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return true;
  return Object.values(Object.getOwnPropertyDescriptors(value)).every((descriptor) => 'value' in descriptor);
}
