// Changes that programs make to built-ins, each with an expression that shows it. watch.cjs undoes them.
import { lines } from './store.js';

export interface Patch {
  readonly statement: string;
  /** Works with and without the patch. */
  readonly expression: string;
}

export const PATCHES: readonly Patch[] = lines(`
  Math.sign = (x) => x / 4;  →  Math.sign(<n>)
  Math.cbrt = (x) => x + ticket.issued++;  →  Math.cbrt(<n>)
  { const { hypot } = Math; Math.hypot = (...parts) => hypot(...parts) + 1; }  →  Math.hypot(<n>, 2)
  delete Math.expm1;  →  typeof Math.expm1
  Math.TAU = things[1];  →  num(Math.TAU)
  Array.prototype.last = function () { return this[this.length - 1]; };  →  [1, <n>].last?.()
  Array.prototype.extra = 1;  →  keysOf([i])
  Array.prototype.toJSON = function () { return this.length; };  →  JSON.stringify([1, <n>])
  Object.defineProperty(Array.prototype, 'middle', { get() { return this[this.length >> 1]; }, configurable: true });  →  [1, <n>, 3].middle
  { const { lastIndexOf } = Array.prototype; Array.prototype.lastIndexOf = function (x) { return lastIndexOf.call(this, x) + 10; }; }  →  [1, 2].lastIndexOf(i)
  String.prototype.shout = function () { return this.toUpperCase() + things[2].x; };  →  ('t' + i).shout?.()
  String.prototype.trimEnd = function () { seen.push(String(this)); return 'trimmed'; };  →  ('t' + i).trimEnd()
  Number.prototype.toPrecision = function () { return 'about ' + this; };  →  (<n>).toPrecision(3)
  BigInt.prototype.toJSON = function () { return this + 'n'; };  →  (1n.toJSON ? JSON.stringify(BigInt(i)) : 0)
  Error.prototype.toJSON = function () { return this.message; };  →  JSON.stringify(new Fault(i))
  Date.prototype.toJSON = function () { return +this; };  →  JSON.stringify(new Date(i))
  Map.prototype.toJSON = function () { return [...this]; };  →  JSON.stringify(new Map([[i, <n>]]))
  RegExp.prototype.toJSON = RegExp.prototype.toString;  →  JSON.stringify(/a/g)
  Buffer.prototype.toJSON = function () { return this.toString('hex'); };  →  JSON.stringify(Buffer.of(i))
  URL.prototype.toJSON = function () { return this.pathname; };  →  JSON.stringify(new URL('file:///p' + i))
  Set.prototype.first = function () { return this.values().next().value; };  →  new Set([<n>]).first?.()
  Object.getPrototypeOf([].values()).count = function () { return [...this].length; };  →  [1, i].values().count?.()
  Function.prototype.twice = function (x) { return this(this(x)); };  →  scale.twice?.(<n>)
  Object.pick = (from, key) => from[key];  →  Object.pick?.(things[i], 'x')
  globalThis.parseFloat = (text) => text.length;  →  parseFloat('1.' + i)
  globalThis.escape = ((calls) => () => calls++)(0);  →  escape('a' + i)`).map((line) => {
  const [statement, expression] = line.split('  →  ');
  return { statement: statement!, expression: expression! };
});
