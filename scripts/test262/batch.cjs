// Runs wrapped tests in one process, and prints a line for each. The built-ins are put back after each test; where
// that fails the process ends, and the caller starts another for the rest.
'use strict';
const { writeSync } = require('node:fs');
const { runInNewContext } = require('node:vm');

const { ownKeys, getOwnPropertyDescriptor, getPrototypeOf, setPrototypeOf, defineProperty, deleteProperty } = Reflect;
const { is, isExtensible } = Object;
const { stringify } = JSON;
const now = performance.now.bind(performance);
const files = process.argv.slice(2);

const languageNames = runInNewContext('Object.getOwnPropertyNames(globalThis)');
const samples = [[].values(), ''[Symbol.iterator](), ''.matchAll(/-/g), new Map().keys(), new Set().keys()];
const functions = [function* () {}, async function* () {}, async () => {}];
const builtIns = new Set([...samples, ...functions].map(getPrototypeOf));
for (const name of languageNames) if (!/^(globalThis|console)$/.test(name)) builtIns.add(globalThis[name]);

const saved = [];
function save(object, keys) {
  const properties = { __proto__: null };
  for (const key of keys) properties[key] = { __proto__: null, ...getOwnPropertyDescriptor(object, key) };
  saved.push({ object, keys, properties, prototype: getPrototypeOf(object), wasExtensible: isExtensible(object) });
  return keys.flatMap((key) => [properties[key].value, properties[key].get, properties[key].set]);
}
for (const object of builtIns) {
  if (Object(object) !== object) continue;
  for (const part of [getPrototypeOf(object), ...save(object, ownKeys(object))]) builtIns.add(part);
}
save(globalThis, languageNames);
const globalNames = { __proto__: null };
for (const key of ownKeys(globalThis)) globalNames[key] = true;

/** False if something could not be put back. It uses no method and no iterator, which the test may have broken. */
function restore() {
  let isRestored = true;
  for (let at = 0; at < saved.length; at++) {
    const { object, keys, properties, prototype, wasExtensible } = saved[at];
    const present = ownKeys(object);
    const known = object === globalThis ? globalNames : properties;
    for (let k = 0; k < present.length; k++) {
      if (!known[present[k]] && !deleteProperty(object, present[k])) isRestored = false;
    }
    for (let k = 0; k < keys.length; k++) {
      const was = properties[keys[k]];
      const found = { __proto__: null, ...getOwnPropertyDescriptor(object, keys[k]) };
      const isSame = is(was.value, found.value) && was.get === found.get && was.set === found.set;
      const hasFlags = was.writable === found.writable && was.enumerable === found.enumerable;
      if (isSame && hasFlags && was.configurable === found.configurable) continue;
      if (!defineProperty(object, keys[k], was)) isRestored = false;
    }
    if (!setPrototypeOf(object, prototype) || isExtensible(object) !== wasExtensible) isRestored = false;
  }
  return isRestored;
}

let unhandled = 0;
process.on('unhandledRejection', () => unhandled++);

async function runAll() {
  for (const file of files) {
    const startedAtMs = now();
    let result;
    try {
      const test = require(file);
      result = test[Symbol.toStringTag] === 'AsyncFunction' ? await test() : test();
    } catch (error) {
      result = Object(error) === error ? `threw ${error.message}` : 'threw';
    }
    const isRestored = restore();
    await new Promise(setImmediate);
    writeSync(1, `\n${stringify({ file, ms: now() - startedAtMs, result: stringify([result, unhandled]) })}\n`);
    unhandled = 0;
    if (!isRestored) return;
  }
}

runAll();
