// The engine gives objects one hidden class only if they have the same prototype, keys and attributes. So once one of
// them has been examined key by key, the others need not be, which makes capturing and comparing several times quicker.
import { isIndex, ORDINARY, type Shape } from './graph.js';
import { intrinsic } from './intrinsics.js';

export interface Layout {
  readonly prototype: object | null;
  readonly shape: number;
  /** All are ordinary properties, so reading them runs no code. An array or a view has none. */
  readonly keys: readonly string[];
  readonly isIndexed: boolean;
  readonly example: object;
}

const haveSameClass = intrinsic<boolean>('%HaveSameMap(value, other)');
/** Dictionaries share their hidden classes, whatever is in them. */
const isDescribedByClass = intrinsic<boolean>('%HasFastProperties(value) && !%HasDictionaryElements(value)');

/** Real data has few layouts at a time, and each that does not fit costs a comparison. */
const MOST_LAYOUTS = 8;

const { keys: enumerableKeysOf } = Object;

/** Valid only while the program does not run, since that may change the examples. Proxies must be kept from it. */
export class Layouts {
  readonly #recent: Layout[] = [];
  #next = 0;

  layoutOf(value: object): Layout | undefined {
    const recent = this.#recent;
    for (let at = 0; at < recent.length; at++) {
      const layout = recent[at]!;
      if (!haveSameClass(value, layout.example)) continue;
      // An object's class does not show which indices it has.
      return layout.isIndexed || enumerableKeysOf(value).length === layout.keys.length ? layout : undefined;
    }
    return undefined;
  }

  /** `example` is a plain object, an array or a view, which has just been found to have this shape. */
  add(example: object, shapeId: number, { keys, attributes, lock }: Shape): void {
    const isIndexed = Array.isArray(example) || ArrayBuffer.isView(example);
    const isName = (key: unknown, at: number): boolean =>
      typeof key === 'string' && !isIndex(key) && attributes[at] === ORDINARY;
    if (lock || (isIndexed ? keys.length > 0 : !keys.every(isName)) || !isDescribedByClass(example)) return;
    const prototype: object | null = Object.getPrototypeOf(example);
    this.#recent[this.#next] = { prototype, shape: shapeId, keys: keys as string[], isIndexed, example };
    this.#next = (this.#next + 1) % MOST_LAYOUTS;
  }

  clear(): void {
    this.#recent.length = this.#next = 0;
  }
}
