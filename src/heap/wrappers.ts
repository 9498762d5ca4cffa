/** The functions that parfor itself puts in the place of built-in ones. */
export const wrappers = new WeakSet<object>();

/** The functions through which a program starts work of parfor's. They are never copied to a worker. */
export const waysIn = new WeakSet<object>();

/** Polyfills and tracers replace this method with one that hides their own functions. Only theirs has a prototype. */
function engineToString(): () => string {
  const { toString } = Function.prototype;
  if (!Object.hasOwn(toString, 'prototype') && toString.call(toString).includes('[native code]')) return toString;
  return (require('node:vm') as typeof import('node:vm')).runInNewContext('Function.prototype.toString');
}

const toString = engineToString();

/** With the edits of the load-time rewrite, which are hidden from everyone else once this file has been loaded. */
export function editedTextOf(fn: object): string {
  return toString.call(fn);
}
