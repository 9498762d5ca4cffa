// What the functions of Object, Reflect and JSON read and write.
import { isIndex, isObject } from '../../heap/graph.js';
import { hostPathOf } from '../../heap/hosts.js';
import { readDeeply } from '../effects/deep-read.js';
import { isOwnSymbol, ownGuardOf, privateNameOf, READ, running, usesPrivateNames, type Guarded } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { readNested } from './arrays.js';
import { noteConstruction } from './constructors.js';
import { around, before, guardOf, method, reads, readWhole, READS_FIRST } from './wrap.js';
import type { Anything, BuiltIn, Effect, EffectRow, EffectTable } from './wrap.js';

const { ownKeys, getOwnPropertyDescriptor } = Reflect;
const { assign: assignAll, getOwnPropertySymbols, hasOwn, isSealed } = Object;
const { propertyIsEnumerable } = Object.prototype;

const READS_KEY = before('objects', (_holder, owner, key) => readKey(owner, key));
const HIDES_GUARDS = around('writers', (original) =>
  method((_holder, [target]) => original(target).filter((key: unknown) => !isHidden(key))),
);

function reshaping(names: string): EffectRow[] {
  const effectOf = (name: string): Effect => before('writers', (_holder, target) => refuseReshaping(name, target));
  return names.split(' ').map((name) => [name, effectOf(name)]);
}

export const OBJECTS: EffectTable = {
  'Object, Reflect': [
    ['is getPrototypeOf isExtensible'],
    ['keys values entries groupBy isSealed', READS_FIRST],
    ['get has hasOwn getOwnPropertyDescriptor', READS_KEY],
    ['ownKeys getOwnPropertyNames getOwnPropertySymbols', HIDES_GUARDS, READS_FIRST],
    ['getOwnPropertyDescriptors', around('writers', hidingDescriptors), READS_FIRST],
    ['isFrozen', around('writers', () => method((_object, [target]) => isFrozen(target))), READS_FIRST],
    [
      'setPrototypeOf',
      before('writers', (_holder, target) => refuseReshaping('setPrototypeOf', target)),
      before('writers', (_holder, _target, prototype) => checkPrototype(prototype)),
    ],
    ...reshaping('preventExtensions seal freeze'),
    [
      'defineProperty',
      before('writers', (_holder, target, key, property) => checkDefinition('defineProperty', target, key, property)),
      before('objects', (_holder, _target, _key, property) => readWhole(property)),
    ],
    ['defineProperties', before('writers', checkDefinitions), before('objects', readDescriptors)],
    [
      'create',
      before('writers', (_object, prototype) => checkPrototype(prototype)),
      before('objects', readDescriptors),
    ],
    ['assign', around('writers', () => method((_object, values) => assign(values)))],
    ['fromEntries', around('objects', readingPairs)],
    ['set', before('writers', checkSet)],
    ['deleteProperty', before('writers', checkDeletion)],
    ['apply', before('objects', (_reflect, _target, _receiver, values) => readWhole(values))],
    ['construct', around('writers', notingConstruction)],
  ],
  'Object.prototype': [
    ['isPrototypeOf toString toLocaleString valueOf __proto__'],
    ['hasOwnProperty propertyIsEnumerable', reads('objects', (_guard, owner, key) => readKey(owner, key))],
    ['__lookupGetter__ __lookupSetter__', before('objects', readKey)],
    [
      '__defineGetter__ __defineSetter__',
      before('writers', (target, key) => checkDefinition('__defineGetter__', target, key, { get: undefined })),
    ],
  ],
  JSON: [['parse rawJSON isRawJSON'], ['stringify', around('objects', readingWhatIsWritten)]],
};

function isHidden(key: unknown): boolean {
  return isOwnSymbol(key) || (typeof key === 'symbol' && privateNameOf(key) !== undefined);
}

function readKey(owner: unknown, key: unknown): void {
  if (isObject(owner)) (owner as Guarded)[READ]?.read(owner, key, NO_SITE);
}

function refuseReshaping(name: string, target: unknown): void {
  const { chunk } = running;
  if (!chunk) return;
  const path = hostPathOf(target);
  if (path !== undefined) chunk.refuse('untracked-effect', `calls ${name} on ${path}`);
  const guard = ownGuardOf(target);
  const isDone = name === 'freeze' && guard && isFrozen(target);
  if (guard && !isDone && !guard.isPrivate) chunk.refuse('untracked-effect', `calls ${name} on`, NO_SITE, guard.id);
}

/** The checks of built-ins look at an array's elements, which must not run the program's code a second time. */
function checkDefinition(name: string, target: unknown, key: unknown, property: unknown): void {
  refuseReshaping(name, target);
  if (!Array.isArray(target) || !isObject(property) || !('get' in property || 'set' in property)) return;
  if (typeof key === 'string' ? isIndex(key) : typeof key !== 'symbol')
    running.chunk?.refuse('unsupported-loop', "gives an array's element a getter or a setter");
}

function checkDefinitions(_object: unknown, target: unknown, properties: unknown): void {
  refuseReshaping('defineProperties', target);
  for (const key of Array.isArray(target) && isObject(properties) ? ownKeys(properties) : [])
    checkDefinition(
      'defineProperties',
      target,
      key,
      getOwnPropertyDescriptor(properties as object, key)!.value ?? { get: undefined },
    );
}

/** On a worker private fields are properties, which would be inherited. A class's prototype has its private methods. */
function checkPrototype(prototype: unknown): void {
  if (typeof prototype === 'object' && prototype && hasPrivateFields(prototype) && !hasOwn(prototype, 'constructor'))
    running.chunk?.refuse('unsupported-loop', 'inherits from an object that has private fields');
}

function readDescriptors(_object: unknown, _first: unknown, properties: unknown): void {
  if (!isObject(properties)) return;
  readWhole(properties);
  for (const key of ownKeys(properties)) {
    if (!isHidden(key)) readWhole(getOwnPropertyDescriptor(properties, key)!.value);
  }
}

function checkSet(_reflect: unknown, target: object, key: unknown, value: unknown, receiver = target): void {
  guardOf(receiver)?.write(receiver, key, NO_SITE, value);
}

function checkDeletion(_reflect: unknown, target: object, key: unknown): void {
  readKey(target, key);
  guardOf(target)?.remove(target, key, NO_SITE);
}

function notingConstruction(original: BuiltIn): BuiltIn {
  return method((_reflect, values) => {
    const [Class, list] = values;
    readWhole(list);
    const instance: object = original(...values);
    noteConstruction(Class, instance, getOwnPropertyDescriptor(list, 0)?.value);
    return instance;
  });
}

function hasPrivateFields(source: object): boolean {
  return usesPrivateNames() && getOwnPropertySymbols(source).some((key) => privateNameOf(key) !== undefined);
}

function assign(values: readonly Anything[]): object {
  const target: Record<PropertyKey, unknown> = assignAll(values[0]);
  for (let at = 1; at < values.length; at++) {
    const source = values[at];
    if (source === null || source === undefined) continue;
    readWhole(source);
    if (!running.chunk || (!ownGuardOf(target) && !ArrayBuffer.isView(target) && !hasPrivateFields(source))) {
      assignAll(target, source);
      continue;
    }
    for (const key of ownKeys(Object(source))) {
      if (isHidden(key) || !propertyIsEnumerable.call(source, key)) continue;
      const value = source[key];
      guardOf(target)?.write(target, key, NO_SITE, value);
      target[key] = value;
    }
  }
  return target;
}

/** A guard's own property stays writable on a frozen object. */
function isFrozen(target: unknown): boolean {
  const isFixed = (key: PropertyKey): boolean =>
    isHidden(key) || !getOwnPropertyDescriptor(target as object, key)!.writable;
  return !isObject(target) || (isSealed(target) && ownKeys(target).every(isFixed));
}

function hidingDescriptors(original: BuiltIn): BuiltIn {
  return method((_object, [target]) => {
    const descriptors: Record<PropertyKey, unknown> = original(target);
    for (const key of ownKeys(descriptors)) if (isHidden(key)) delete descriptors[key];
    return descriptors;
  });
}

function readingPairs(original: BuiltIn): BuiltIn {
  return method((_object, [source]) => {
    readNested(source, 1);
    return original(Array.isArray(source) || !isObject(source) ? source : readingEach(source as Iterable<unknown>));
  });
}

function* readingEach(items: Iterable<unknown>): Generator<unknown> {
  for (const item of items) {
    readWhole(item);
    yield item;
  }
}

function readingWhatIsWritten(original: BuiltIn): BuiltIn {
  return method((_json, [value, replacer, space]) => {
    const isKeyList = Array.isArray(replacer);
    if (isKeyList) readDeeply([value, replacer]);
    const needsReplacer = running.chunk && !isKeyList && (isObject(value) || typeof value === 'bigint' || replacer);
    return original(value, needsReplacer ? readingReplacer(replacer) : replacer, space);
  });
}

/** It sees each object just before it is listed, those that `toJSON` returns too. */
function readingReplacer(replacer: Anything): (this: unknown, key: string, value: unknown) => unknown {
  return function (key, value) {
    const result: unknown = typeof replacer === 'function' ? Reflect.apply(replacer, this, [key, value]) : value;
    readWhole(result);
    return result;
  };
}
