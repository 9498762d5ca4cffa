// Which nodes of a snapshot a `private` clause covers. A node belongs where it was first reached from.
import { types } from 'node:util';
import { isObject, Kind } from './graph.js';
import type { Capture } from './capture.js';
import { packageIn } from './compiled.js';
import { isNative } from './hosts.js';
import { VariableEdge } from './origins.js';
import { scriptOf } from './scripts.js';
import { PROTOTYPE_EDGE } from './writer.js';

const PACKAGE = 'package:';

export function privateNodes(capture: Capture, clause: readonly string[]): number[] {
  if (clause.length === 0) return [];
  const { nodes, origins } = capture;
  const packages = clause.some((item) => item.startsWith(PACKAGE)) ? packagesOf(capture) : [];
  const paths = clause.filter((item) => !item.startsWith(PACKAGE)).map((path) => path.split('.'));
  const byPath = new Set<number>();
  for (const [id, parent] of origins.parents.entries()) {
    const edge = origins.edges[id];
    const isNamed = (steps: readonly string[]): boolean =>
      edge instanceof VariableEdge
        ? steps.length === 1 && steps[0] === edge.name
        : steps.length > 1 && steps.at(-1) === edge && steps.at(-2) === origins.groups[parent];
    const isHeld = byPath.has(parent) && edge !== PROTOTYPE_EDGE && !(edge instanceof VariableEdge);
    if (paths.some(isNamed) || (isHeld && typeof nodes[id] !== 'function')) byPath.add(id);
  }
  return [...byPath, ...packages.flatMap((name, id) => (clause.includes(PACKAGE + name) ? [id] : []))];
}

/** For each node, the package whose own state it is: its functions and exports, and all that those lead to. */
export function packagesOf(capture: Capture): (string | undefined)[] {
  const { nodes, kinds, origins } = capture;
  const exported = exportsOfPackages();
  const packages: (string | undefined)[] = [];
  for (const [id, parent] of origins.parents.entries()) {
    const node = nodes[id];
    const isPrototype = origins.edges[id] === PROTOTYPE_EDGE && kinds[id] !== Kind.Opaque && typeof node === 'object';
    const code: unknown = isPrototype ? Object.getOwnPropertyDescriptor(node, 'constructor')?.value : node;
    const hasFile = typeof code === 'function' && !types.isProxy(code) && !isNative(code);
    // Code that was made from text has no file, and is taken to be its holder's.
    const script = hasFile ? scriptOf(code) : undefined;
    packages.push(script?.file ? script.package : (exported.get(node) ?? packages[parent]));
  }
  return packages;
}

function exportsOfPackages(): Map<unknown, string> {
  const exported = new Map<unknown, string>();
  for (const [file, module] of Object.entries(require.cache)) {
    const name = packageIn(file);
    const value: unknown = module && Object.getOwnPropertyDescriptor(module, 'exports')?.value;
    if (name !== undefined && isObject(value)) exported.set(value, name);
  }
  return exported;
}
