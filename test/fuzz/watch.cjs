// Prints a generated program's whole state when it ends: values, identities, classes, key order and attributes.
const { types } = require('node:util');

let readState;

// Programs share a process, so what one does to the built-ins is undone when it ends.
const CLASSES = [Array, String, Number, BigInt, Error, Date, Map, Set, RegExp, Buffer, URL, Function];
const BUILT_INS = [Math, Object, Object.getPrototypeOf([].values()), ...CLASSES.map(({ prototype }) => prototype)];
const ORIGINALS = BUILT_INS.map((holder) => [holder, Object.getOwnPropertyDescriptors(holder)]);
const GLOBALS = { parseFloat, escape };

function undoPatches() {
  for (const [holder, fields] of ORIGINALS) {
    for (const key of Reflect.ownKeys(holder)) if (!Object.hasOwn(fields, key)) delete holder[key];
    Object.defineProperties(holder, fields);
  }
  Object.assign(globalThis, GLOBALS);
}

exports.watch = (read) => {
  readState = read;
};

exports.attempt = (main) => {
  const failed = (error) => finish({ error });
  try {
    const returned = main();
    if (types.isPromise(returned)) return returned.then((value) => finish({ returned: value }), failed);
    return finish({ returned });
  } catch (error) {
    return failed(error);
  }
};

function finish(ending = {}) {
  if (!readState) return;
  const state = { ...ending, ...readState() };
  readState = undefined;
  undoPatches();
  // State that only a call can reveal.
  if (state.later) state.called = state.later.map((closure) => [closure(), closure()]);
  for (const [name, value] of Object.entries(state)) {
    if (types.isWeakMap(value)) state[name] = state.things?.map((thing) => value.get(thing));
    if (name === 'random') state[name] = value();
    if (name === 'source') state[name] = value.next();
  }
  state.shared = globalThis.shared;
  delete globalThis.shared;

  const ids = new Map();
  for (const [name, value] of Object.entries(state)) console.log(`${name} = ${show(value, ids)}`);
}
exports.finish = finish;
process.on('exit', () => finish());

function show(value, ids) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (Object(value) !== value) return Object.is(value, -0) ? '-0' : String(value);
  if (ids.has(value)) return `#${ids.get(value)}`;
  ids.set(value, ids.size);
  if (types.isProxy(value)) return `Proxy(${value.reads})`;

  const prototype = Object.getPrototypeOf(value);
  const kind = prototype && Object.hasOwn(prototype, 'constructor') ? classOf(prototype, ids) : show(prototype, ids);
  const inside = internalsOf(value).map((part) => show(part, ids));
  const fields = keysOf(value).map((key) => showField(value, key, ids));
  return `#${ids.get(value)}=${kind}${Object.isExtensible(value) ? '' : '!'}(${inside}){${fields}}`;
}

/** With its identity, so that a copy of a class does not pass for the class. */
function classOf(prototype, ids) {
  if (!ids.has(prototype)) ids.set(prototype, ids.size);
  return `${prototype.constructor.name}@${ids.get(prototype)}`;
}

function internalsOf(value) {
  if (types.isMap(value) || types.isSet(value)) return [...value];
  if (types.isDate(value)) return [value.getTime()];
  if (types.isRegExp(value)) return [String(value)];
  if (types.isTypedArray(value)) return [...value];
  return typeof value.peek === 'function' ? [value.peek()] : [];
}

function keysOf(value) {
  const keys = typeof value === 'function' ? Object.keys(value) : Reflect.ownKeys(value);
  if (types.isTypedArray(value)) return keys.slice(value.length);
  return types.isNativeError(value) ? keys.filter((key) => key !== 'stack') : keys;
}

function showField(holder, key, ids) {
  const field = Object.getOwnPropertyDescriptor(holder, key);
  const attributes = ['writable', 'enumerable', 'configurable'].filter((name) => field[name] === false);
  const marks = attributes.map((name) => `-${name[0]}`).join('');
  return `${String(key)}${marks}:${'value' in field ? show(field.value, ids) : 'accessor'}`;
}
