// Objects of which a capture takes only a part, because the rest would drag much of the program along: a server's
// request, and an object that the code uses only through some of its properties. A stand-in takes the place of the rest.
import { types } from 'node:util';
import { Capture } from './capture.js';
import { isObject, type Kind } from './graph.js';
import { hostPathOf } from './hosts.js';
import { VALUE_EDGE } from './origins.js';
import { isRequest } from './snapshot.js';
import { Variable } from './variables.js';

const UNUSED = 'data that its paths did not seem to lead to';

/** For each object that is used only through named properties, the variable or the other such object that holds it. */
export type Holders = ReadonlyMap<object, object>;

export class PartialCapture extends Capture {
  /** The objects that were left behind, each with the node and the property that hold it. */
  readonly unused = new Map<number, { readonly holder: number; readonly name: string }>();
  /** For each request, a plain object with those of its properties that the code names. */
  readonly #requests = new Map<number, Record<string, unknown>>();
  readonly #toWrite = new Set<number>();
  #holders: Holders = new Map();

  /** From here on, what these hold under a name that no code has is left behind. */
  leaveUnused(holders: Holders): void {
    this.#holders = holders;
  }

  /** Call when all has been reached. An object that is also reached in another way may be used in any way. Returns whether there is more to drain. */
  takeExposed(): boolean {
    const isReachedOnce = (holder: object): boolean => {
      const id = this.find(holder)!;
      if (!this.#holders.has(holder) || this.shared.has(id)) return false;
      const outer = this.#holders.get(holder)!;
      return outer instanceof Variable ? !this.shared.has(this.find(outer)!) : isReachedOnce(outer);
    };
    for (const [id, { holder }] of this.unused) if (!isReachedOnce(this.nodes[holder] as object)) this.#take(id);
    return this.#toWrite.size > 0;
  }

  /** Whether a request still has what was taken of it. True for any other node. */
  hasSameFields(id: number): boolean {
    const before = this.#requests.get(id);
    if (!before) return true;
    const now = Object.entries(this.#fieldsOf(this.nodes[id] as object));
    return now.length === Object.keys(before).length && now.every(([name, value]) => Object.is(before[name], value));
  }

  override idOf(value: object | symbol, edge?: unknown): number {
    if (this.#holders.size + this.unused.size === 0) return super.idOf(value, edge);
    const [holder, known] = [this.current, this.nodes.length];
    const id = super.idOf(value, edge);
    const isUnnamed = typeof value === 'object' && typeof edge === 'string' && !this.names.has(edge);
    if (!isUnnamed || !this.#holders.has(this.nodes[holder] as object)) this.#take(id);
    else if (id >= known) this.unused.set(id, { holder, name: edge });
    return id;
  }

  override addName(name: string): void {
    if (!this.names.has(name)) {
      for (const [id, unused] of this.unused) if (unused.name === name) this.#take(id);
      for (const id of this.#requests.keys()) if (name in (this.nodes[id] as object)) this.#toWrite.add(id);
    }
    super.addName(name);
  }

  override drain(): void {
    do {
      for (const id of this.#toWrite) if (this.#toWrite.delete(id)) this.write(id);
      super.drain();
    } while (this.#toWrite.size > 0);
  }

  /** Whether the code that is to run has this name for a property. */
  protected isNamed(name: string): boolean {
    return this.names.has(name);
  }

  /** Call when nothing leads to a node any more. */
  protected forgetPartial(id: number): void {
    this.unused.delete(id);
    this.#requests.delete(id);
  }

  protected override writeSpecial(value: object): Kind | undefined {
    return this.unused.has(this.current) ? this.refuse(value, UNUSED) : super.writeSpecial(value);
  }

  protected override refuse(value: unknown, what: string): Kind {
    const kind = super.refuse(value, what);
    if (!isRequest(what)) return kind;
    this.#requests.set(this.current, this.#fieldsOf(value as object));
    this.tape.value(this.#requests.get(this.current), VALUE_EDGE);
    return kind;
  }

  #take(id: number): void {
    // One that has no record yet gets it in its turn.
    if (this.unused.delete(id) && this.kinds[id] !== undefined) this.#toWrite.add(id);
  }

  #fieldsOf(request: object): Record<string, unknown> {
    const fields: Record<string, unknown> = Object.create(null);
    for (const name of [...Object.getOwnPropertyNames(request), ...GETTERS_OF_NODE]) {
      const field = this.isNamed(name) ? fieldOf(request, name) : undefined;
      if (field) fields[name] = field.value;
    }
    return fields;
  }
}

/** They give the same value every time, and change nothing that the program can see. */
const GETTERS_OF_NODE = ['headers', 'method', 'url', 'httpVersion'];

/** Undefined where reading it would run the program's code. */
function fieldOf(request: object, name: string): { value: unknown } | undefined {
  for (
    let owner: object | null = request;
    isObject(owner) && !types.isProxy(owner);
    owner = Object.getPrototypeOf(owner)
  ) {
    const property = Object.getOwnPropertyDescriptor(owner, name);
    if (!property) continue;
    if (owner === request && 'value' in property) return { value: property.value };
    return property.get && hostPathOf(owner) !== undefined ? { value: property.get.call(request) } : undefined;
  }
  return undefined;
}
