// A chunk must leave the built-ins as it found them, and finds them with the changes that the program has made.
import { hostAt, LANGUAGE_GLOBALS } from '../../heap/hosts.js';
import { builtInHolders } from '../../heap/patches.js';
import type { Patch } from '../../heap/snapshot.js';
import { Guard, running, setGuard, WRITE } from '../guard.js';

const { ownKeys, defineProperty, deleteProperty, getOwnPropertyDescriptor } = Reflect;

class BuiltInGuard extends Guard {
  protected override unexpectedWrite(key: unknown, site: number): void {
    // Libraries lower this while they make an error. That they put it back is checked at the chunk's end.
    if (this.target === Error && key === 'stackTraceLimit') return;
    running.chunk?.refuse('untracked-effect', `changes the property ${String(key)} of a built-in`, site);
  }
}

/** A prototype gets no guard, since every object would inherit it. Those are compared instead. */
export function guardBuiltIns(): void {
  for (const name of LANGUAGE_GLOBALS) {
    const holder = hostAt(name) as object;
    setGuard(holder, new BuiltInGuard(holder, -1), false);
  }
}

type Property = readonly [holder: object, key: PropertyKey, descriptor: PropertyDescriptor | undefined];

function put([holder, key, descriptor]: Property): void {
  if (descriptor) defineProperty(holder, key, descriptor);
  else deleteProperty(holder, key);
}

/** Returns what takes them off again. */
export function applyPatches(patches: readonly Patch[]): () => void {
  const saved = patches.map(([holder, key]): Property => [holder, key, getOwnPropertyDescriptor(holder, key)]);
  for (const [holder, key, enumerable, value, get, set] of patches) {
    const kind = get || set ? { get, set } : { value, writable: true };
    put([holder, key, { ...kind, enumerable, configurable: true } as PropertyDescriptor]);
  }
  return () => saved.forEach(put);
}

/** The prototypes as they are now. */
export class PrototypeWatch {
  readonly #saved = builtInHolders()
    .filter((holder) => !Object.hasOwn(holder, WRITE))
    .map((holder) => ({
      holder,
      properties: new Map(ownKeys(holder).map((key) => [key, getOwnPropertyDescriptor(holder, key)!])),
    }));

  /** Puts back whatever has changed. True if anything had. */
  restore(): boolean {
    const changed: Property[] = [];
    for (const { holder, properties } of this.#saved) {
      const keys = ownKeys(holder);
      for (const key of keys.length === properties.size ? keys : new Set([...keys, ...properties.keys()])) {
        const [was, is] = [properties.get(key), getOwnPropertyDescriptor(holder, key)];
        if (!was || !is || !Object.is(was.value, is.value) || was.get !== is.get) changed.push([holder, key, was]);
      }
    }
    changed.forEach(put);
    return changed.length > 0;
  }
}
