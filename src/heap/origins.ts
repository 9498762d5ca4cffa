// How each node of a snapshot was first reached. That names it in diagnostics, and lets what one entry of a loop
// has learned about its objects apply to those of the next.
import { isIndex } from './graph.js';
import { PROTOTYPE_EDGE } from './writer.js';

/** The edge from a variable to its value. */
export const VALUE_EDGE: unique symbol = Symbol('value');

/** A variable's name, as the edge that leads to it. */
export class VariableEdge {
  constructor(readonly name: string) {}
}

export class Origins {
  readonly parents: number[] = [];
  readonly edges: unknown[] = [];
  /** Objects that play one role: the last name on the way to them, and a `[]` for each step by key after it. */
  readonly groups: string[] = [];
  readonly #indexed = new Map<string, string>();

  add(parent: number, edge: unknown): void {
    this.parents.push(parent);
    this.edges.push(edge);
    this.groups.push(this.#groupOf(this.groups[parent] ?? '', edge));
  }

  #groupOf(outer: string, edge: unknown): string {
    if (edge instanceof VariableEdge) return edge.name;
    if (edge === VALUE_EDGE || edge === -1) return outer;
    if (typeof edge === 'string' && !isIndex(edge)) return edge;
    if (outer.endsWith('[][][]')) return outer;
    if (!this.#indexed.has(outer)) this.#indexed.set(outer, `${outer}[]`);
    return this.#indexed.get(outer)!;
  }

  /** As the source would write it, from the nearest variable. */
  pathOf(id: number): string {
    const steps: string[] = [];
    for (let at = id; at >= 0; at = this.parents[at]!) {
      const edge = this.edges[at];
      if (edge instanceof VariableEdge) {
        steps.push(edge.name);
        break;
      }
      if (edge !== VALUE_EDGE && edge !== -1 && edge !== undefined && edge !== PROTOTYPE_EDGE)
        steps.push(stepText(Array.isArray(edge) ? edge[0] : edge));
    }
    const shown = steps.length > 8 ? [...steps.slice(0, 3), '…', ...steps.slice(-3)] : steps;
    return shown.reverse().join('').replace(/^\./, '');
  }
}

export function stepText(key: unknown): string {
  if (typeof key === 'string')
    return /^[#a-z_$][\w$]*$/i.test(key) ? `.${key}` : `[${isIndex(key) ? key : JSON.stringify(key.slice(0, 40))}]`;
  return typeof key === 'object' || typeof key === 'function' ? '[…]' : `[${String(key)}]`;
}
