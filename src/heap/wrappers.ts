/** The functions that parfor itself puts in the place of built-in ones. */
export const wrappers = new WeakSet<object>();

/** The functions through which a program starts work of parfor's. They are never copied to a worker. */
export const waysIn = new WeakSet<object>();

const { toString } = Function.prototype;

/** With the edits of the load-time rewrite, which are hidden from everyone else once this file has been loaded. */
export function editedTextOf(fn: object): string {
  return toString.call(fn);
}
