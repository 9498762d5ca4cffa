// A chunk must leave the built-ins as it found them.
import { hostPathOf, setHostPath } from '../../heap/hosts.js';
import { HOLDERS, isSameProperty, putProperty, type Key } from '../../heap/originals.js';
import { ObjectState } from '../../heap/patches.js';
import { Guard, running, setGuard, WRITE } from '../guard.js';

const { ownKeys, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, setPrototypeOf } = Reflect;
const { getOwnPropertySymbols, hasOwn } = Object;

class BuiltInGuard extends Guard {
  protected override unexpectedWrite(key: unknown, site: number): void {
    // Libraries lower this while they make an error. That they put it back is checked at the chunk's end.
    if (this.target === Error && key === 'stackTraceLimit') return;
    const name = typeof key === 'object' ? 'a property' : `the property ${String(key)}`;
    running.chunk?.refuse('untracked-effect', `changes ${name} of a built-in`, site);
  }
}

/** Any other prototype than that of functions gets no guard, since every write to an object would meet it. */
const prototypes: object[] = [];

export function guardBuiltIns(): void {
  defineProperty(Function.prototype, WRITE, {
    get(this: object) {
      return hostPathOf(this) === undefined ? undefined : new BuiltInGuard(this, -1);
    },
  });
  for (const { object, path } of HOLDERS) {
    if (/^(Math|JSON|Reflect|Intl)$/.test(path)) guardObject(object, path);
    else if (typeof object !== 'function') prototypes.push(object);
  }
}

export function guardObject(object: object, path: string): void {
  setHostPath(object, path);
  setGuard(object, new BuiltInGuard(object, -1), false);
}

/** For the prototype of one of Node's classes, whose instances an iteration can make. */
export function watchPrototype(prototype: object): void {
  statesOfNode.push(new PrototypeState(prototype));
}

/**
 * A prototype as it is now. A chunk can only assign and delete there, since the functions that define properties
 * refuse to. So plain reads find every change, at a fraction of the cost of comparing descriptors.
 */
class PrototypeState extends ObjectState {
  readonly #dataKeys = this.keys.filter((_, at) => hasOwn(this.properties[at]!, 'value'));
  readonly #values = this.#dataKeys.map((key) => Reflect.get(this.object, key) as unknown);
  /** Reading might not show that these have been deleted. */
  readonly #unreadKeys = this.keys.filter(
    (key) => !this.#dataKeys.includes(key) || (!!this.prototype && key in this.prototype),
  );
  readonly #enumerable = countEnumerable(this.object);
  readonly #symbols = getOwnPropertySymbols(this.object).length;

  override hasChanged(): boolean {
    const object = this.object as Record<Key, unknown>;
    const keys = this.#dataKeys;
    for (let at = 0; at < keys.length; at++) if (object[keys[at]!] !== this.#values[at]) return super.hasChanged();
    for (const key of this.#unreadKeys) if (!hasOwn(object, key)) return true;
    if (countEnumerable(object) !== this.#enumerable || getPrototypeOf(object) !== this.prototype) return true;
    return getOwnPropertySymbols(object).length !== this.#symbols;
  }

  restore(): void {
    const { object, keys, properties } = this;
    setPrototypeOf(object, this.prototype);
    for (const key of new Set([...keys, ...ownKeys(object)])) {
      const was = properties[keys.indexOf(key)];
      if (!isSameProperty(was, getOwnPropertyDescriptor(object, key))) putProperty(object, key, was);
    }
  }
}

function countEnumerable(object: object): number {
  let count = 0;
  for (const _ in object) count++;
  return count;
}

const statesOfNode: PrototypeState[] = [];

/** The prototypes as they are now. */
export class PrototypeWatch {
  readonly #states = prototypes.map((prototype) => new PrototypeState(prototype));

  /** Puts back whatever has changed. True if anything had. */
  restore(): boolean {
    const changed = [...this.#states, ...statesOfNode].filter((state) => state.hasChanged());
    for (const state of changed) state.restore();
    return changed.length > 0;
  }
}
