// The built-in methods of arrays and strings, written in the subset that kernels compile, so that they are inlined as
// any helper is. Each does what the language's own does on an array without holes, or bails out.
// Names that start with `$` are operations of the compiler's (see intrinsics.ts).
import {
  parseExpressionAt,
  type FunctionExpression,
  type Identifier,
  type ObjectExpression,
  type Property,
} from 'acorn';
import { LoweringScope, type ClosureValue } from './values.js';

/** Searching a longer list would take longer than the engine's own Set does. */
const LARGEST_SET = 64;

/** A method's name may end in the number of arguments that it is for. */
export const METHODS_TEXT = `{
  forEach(f) { for (let k = 0, n = this.length; k < n; k++) f(this[k], k, this); },
  map(f) {
    const n = this.length, out = $like(this, n);
    for (let k = 0; k < n; k++) $add(out, k, f(this[k], k, this));
    return out;
  },
  filter(f) {
    const out = $like(this, 0);
    for (let k = 0, n = this.length; k < n; k++) { const item = this[k]; if (f(item, k, this)) $push(out, item); }
    return out;
  },
  flatMap(f) {
    const out = $like(this, 0);
    for (let k = 0, n = this.length; k < n; k++) $pushFlat(out, f(this[k], k, this));
    return out;
  },
  flat() {
    const out = $like(this, 0);
    for (let k = 0, n = this.length; k < n; k++) $pushFlat(out, this[k]);
    return out;
  },
  concat1(other) {
    const out = $like(this, 0);
    $pushFlat(out, this);
    $pushFlat(out, other);
    return out;
  },
  concat2(other, last) { return $call('concat1', $call('concat1', this, other), last); },
  reduce1(f) {
    let total = this[0];
    for (let k = 1, n = this.length; k < n; k++) total = f(total, this[k], k, this);
    return total;
  },
  reduce2(f, total) {
    for (let k = 0, n = this.length; k < n; k++) total = f(total, this[k], k, this);
    return total;
  },
  reduceRight2(f, total) {
    for (let k = this.length - 1; k >= 0; k--) total = f(total, this[k], k, this);
    return total;
  },
  some(f) { for (let k = 0, n = this.length; k < n; k++) if (f(this[k], k, this)) return true; return false; },
  every(f) { for (let k = 0, n = this.length; k < n; k++) if (!f(this[k], k, this)) return false; return true; },
  find(f) { for (let k = 0, n = this.length; k < n; k++) { const item = this[k]; if (f(item, k, this)) return item; } },
  findIndex(f) { for (let k = 0, n = this.length; k < n; k++) if (f(this[k], k, this)) return k; return -1; },
  indexOf1(x) { for (let k = 0, n = this.length; k < n; k++) if (this[k] === x) return k; return -1; },
  lastIndexOf1(x) { for (let k = this.length - 1; k >= 0; k--) if (this[k] === x) return k; return -1; },
  includes1(x) {
    for (let k = 0, n = this.length; k < n; k++) {
      const item = this[k];
      if (item === x || (typeof x === 'number' && x !== x && item !== item)) return true;
    }
    return false;
  },
  at1(k) { return this[k < 0 ? this.length + k : k]; },
  slice(start = 0, end = this.length) {
    const from = $bound(start, this.length), n = $atLeast(0, $bound(end, this.length) - from), out = $like(this, n);
    for (let k = 0; k < n; k++) $copy(out, k, this[from + k]);
    return out;
  },
  fill(value, start = 0, end = this.length) {
    for (let k = $bound(start, this.length), n = $bound(end, this.length); k < n; k++) this[k] = value;
    return this;
  },
  set(source, offset = 0) {
    const n = source.length, copy = $like(source, n);
    for (let k = 0; k < n; k++) $add(copy, k, source[k]);
    if (!(offset >= 0 && offset + n <= this.length)) throw 0;
    for (let k = 0; k < n; k++) this[offset + k] = copy[k];
  },
  reverse() {
    for (let k = 0, n = this.length >> 1, last = this.length - 1; k < n; k++) {
      const item = this[k];
      $move(this, k, this[last - k]);
      $move(this, last - k, item);
    }
    return this;
  },
  pop() { const n = this.length - 1, item = this[n]; this.length = n; return item; },
  shift() {
    const n = this.length - 1, item = this[0];
    for (let k = 0; k < n; k++) $move(this, k, this[k + 1]);
    this.length = n;
    return item;
  },
  sort0() { return $call('sort1', this, (a, b) => (a === 0 && b === 0 ? (1 / a < 0 ? 0 : 1) - (1 / b < 0 ? 0 : 1) : a - b)); },
  sort1(compare) {
    const n = this.length, order = $like([], 2 * n), items = $like(this, n);
    for (let k = 0; k < n; k++) { $add(order, k, k); $copy(items, k, this[k]); }
    let from = 0;
    for (let width = 1; width < n; width *= 2, from = n - from) {
      for (let start = 0; start < n; start += 2 * width) {
        const middle = start + width < n ? start + width : n, end = middle + width < n ? middle + width : n;
        for (let k = start, left = start, right = middle; k < end; k++) {
          let takesLeft = right >= end;
          if (!takesLeft && left < middle) {
            const difference = compare(items[order[from + left]], items[order[from + right]]);
            if (difference !== difference) throw 0;
            takesLeft = difference <= 0;
          }
          order[n - from + k] = order[from + (takesLeft ? left++ : right++)];
        }
      }
    }
    for (let k = 0; k < n; k++) $move(this, k, items[order[from + k]]);
    return this;
  },
  toReversed() { return $call('reverse', $call('slice', this)); },
  toSorted0() { return $call('sort0', $call('slice', this)); },
  toSorted1(compare) { return $call('sort1', $call('slice', this), compare); },
  add(x) {
    if ($call('includes1', this, x)) return;
    if (this.length >= ${LARGEST_SET}) throw 0;
    $push(this, x);
  },
  delete(x) {
    for (let last = this.length - 1, k = last; k >= 0; k--) {
      const item = this[k];
      if (item === x || (x !== x && item !== item)) { this[k] = this[last]; this.length = last; return true; }
    }
    return false;
  },
  fromLength(n, f = (x) => x) {
    const out = $like(this, n);
    for (let k = 0; k < n; k++) $add(out, k, f(void 0, k));
    return out;
  },
  fromItems(items, f = (x) => x) {
    const n = items.length, out = $like(this, n);
    for (let k = 0; k < n; k++) $add(out, k, f(items[k], k));
    if (items.length !== n) throw 0;
    return out;
  },
}`;

/** The methods above that the language gives to arrays. The others are parts of other built-ins. */
export const ARRAY_METHODS = (
  'forEach map filter flatMap flat concat reduce reduceRight some every find findIndex indexOf lastIndexOf includes ' +
  'at slice fill set reverse pop shift sort toSorted toReversed subarray'
).split(' ');

let methods: Map<string, ClosureValue> | undefined;

/** Undefined if there is none for so many arguments. */
export function methodFor(name: string, count: number): ClosureValue | undefined {
  methods ??= parseMethods();
  const method = methods.get(`${name}${count}`) ?? methods.get(name);
  return method && count <= method.node.params.length ? method : undefined;
}

function parseMethods(): Map<string, ClosureValue> {
  const { properties } = parseExpressionAt(METHODS_TEXT, 0, { ecmaVersion: 'latest' }) as ObjectExpression;
  const scope = new LoweringScope(undefined);
  return new Map(
    (properties as Property[]).map(({ key, value }) => [
      (key as Identifier).name,
      { kind: 'closure', node: value as FunctionExpression, text: METHODS_TEXT, scope },
    ]),
  );
}
