// What some code that runs on the main thread can reach, and which of it that code may change.
import { EventEmitter } from 'node:events';
import { WriteStream } from 'node:fs';
import { types } from 'node:util';
import { mergeWrites, noWrites, writesOf, type Writes } from '../compiler/writes.js';
import { Capture, type CaptureOptions } from '../heap/capture.js';
import { Kind, viewFacts } from '../heap/graph.js';
import { hostPathOf, isGuardedPath } from '../heap/hosts.js';
import { VALUE_EDGE, VariableEdge } from '../heap/origins.js';
import { findPatches } from '../heap/patches.js';
import { Variable, type Variables } from '../heap/variables.js';
import { isContainer, mayChangeWhole } from '../tracking/coverage.js';
import type { Claim } from './claims.js';

/** Functions of Node that fill the buffer that they are given. */
const FILLS_ARGUMENT = ['readSync', 'readvSync', 'randomFillSync', 'getRandomValues'];
/** Methods of strings that set the `lastIndex` of the RegExp that they are given. */
const RESETS_PATTERN = ['match', 'replace', 'replaceAll'];

export class Reach extends Capture {
  readonly writes: Writes = noWrites();
  /** Every name under which each node is held. */
  readonly #heldAs = new Map<string, Set<number>>();
  readonly #roots = new Map<number, string>();
  #analysed = 0;

  /** With a set of `methods`, only those that the code names are followed. */
  constructor(variables: Variables, budget: CaptureOptions['budget'], methods: CaptureOptions['methods'] = true) {
    super(variables, { methods, private: [], budget });
  }

  add(value: object, root: string): void {
    const id = this.root(value, root.slice(root.lastIndexOf('.') + 1));
    if (!this.#roots.has(id)) this.#roots.set(id, root);
  }

  override idOf(value: object | symbol, edge?: unknown): number {
    const id = super.idOf(value, edge);
    const variable = edge === VALUE_EDGE ? this.nodes[this.current] : edge;
    const key: unknown = Array.isArray(edge) ? edge[0] : edge;
    const name = variable instanceof Variable || variable instanceof VariableEdge ? variable.name : key;
    if (typeof name === 'string') this.#heldAs.set(name, (this.#heldAs.get(name) ?? new Set<number>()).add(id));
    return id;
  }

  /** An emitter's own code leads into the whole of Node. All that matters of it is that it keeps and calls listeners. */
  protected override writeSpecial(value: object): Kind | undefined {
    if (value !== EventEmitter && value !== EventEmitter.prototype) return super.writeSpecial(value);
    this.writes.holders.set('_events', 'anyObject');
    return this.refuse(value, 'EventEmitter');
  }

  /** Finds all that has been added leads to. */
  complete(): void {
    const { writes } = this;
    this.drain();
    for (let count = 0; count < this.nodes.length; this.drain()) {
      count = this.nodes.length;
      for (const [, key, , ...parts] of findPatches((name) => this.names.has(name)))
        for (const part of parts) if (typeof part === 'function') this.add(part, String(key));
    }
    for (const { closure } of this.functions.slice(this.#analysed)) mergeWrites(writes, writesOf(closure.unit));
    this.#analysed = this.functions.length;
    // What a name holds now says nothing if the code puts something else there.
    const reassigned = new Set([...writes.names, ...writes.aliases, ...[...this.assigned].map(({ name }) => name)]);
    for (const [name, unnamed] of writes.holders) {
      const mayBeGetter = this.methods.has(name);
      const isGiven = writes.constructs && writes.fieldAliases.has(name);
      if (reassigned.has(name) || mayBeGetter || isGiven) writes[unnamed] = true;
    }
    if (FILLS_ARGUMENT.some((name) => this.names.has(name))) writes.anyContainer = true;
  }

  /** The paths of the parts of Node that it holds. */
  get hosts(): string[] {
    const paths = this.nodes.flatMap((node, id) => (this.kinds[id] === Kind.Host ? [hostPathOf(node)!] : []));
    return paths.filter(isGuardedPath);
  }

  /** A node behind which there may be code that cannot be seen, and what it is. */
  get unseenCode(): string | undefined {
    // A file's stream only queues what it is given. Any other may pass it to the program's own code at once.
    const hidesCode = ([id, what]: [number, string]): boolean =>
      /Proxy|iterator|function that|instance of stream\./.test(what) &&
      (types.isProxy(this.nodes[id]) || !(this.nodes[id] instanceof WriteStream));
    const [id, what] = [...this.refused].find(hidesCode) ?? [];
    return id === undefined ? undefined : `${this.origins.pathOf(id)}, ${what}`;
  }

  /** Those of the nodes that may be changed. */
  writtenClaims(): Claim[] {
    const { writes } = this;
    const named = new Set([...writes.holders.keys()].flatMap((name) => [...(this.#heldAs.get(name) ?? [])]));
    const usesPrototypes = this.names.has('prototype') || this.names.has('getPrototypeOf');
    const names = [...writes.names];
    const roots = this.#rootOfEach();
    return this.kinds.flatMap((kind, id): Claim[] => {
      const node = this.nodes[id] as object;
      if (kind === Kind.Host || kind === Kind.Symbol || kind === Kind.Opaque) return [];
      const claim = (part: Claim['part'], target = node): Claim[] => [
        { node: target, part, isWritten: true, root: roots[id]! },
      ];
      if (node instanceof Variable) return this.assigned.has(node) ? claim('whole') : [];
      const mayMove =
        kind === Kind.RegExp &&
        /[gy]/.test((node as RegExp).flags) &&
        RESETS_PATTERN.some((name) => this.names.has(name));
      if (named.has(id) || mayMove || mayChangeWhole(writes, node, undefined))
        return claim('whole', ArrayBuffer.isView(node) ? viewFacts(node).buffer : node);
      // Every instance's reads pass through its prototype, which only code that asks for it can give a new name.
      const keepsNames = isContainer(node) || (kind === Kind.ClassPrototype && !usesPrototypes);
      const mayGetName = !keepsNames || names.some((name) => name in node);
      return writes.names.size > 0 && mayGetName && !Object.isFrozen(node) ? claim(writes.names) : [];
    });
  }

  /** A node is found after the one that holds it. */
  #rootOfEach(): string[] {
    const roots: string[] = [];
    this.origins.parents.forEach((parent, id) => roots.push((parent < 0 ? this.#roots.get(id) : roots[parent]) ?? ''));
    return roots;
  }
}
