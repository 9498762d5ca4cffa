// On a worker, Node's modules and globals are stand-ins. Each member is replaced, allowed, or stops the chunk.
import { types } from 'node:util';
import { isObject } from '../../heap/graph.js';
import { fingerprintOf, hostAt, hostPathOf, LANGUAGE_GLOBALS } from '../../heap/hosts.js';
import { before, guardOf, readArguments, wrapAll, type BuiltIn } from '../builtins/wrap.js';
import { openWebClasses, webPathOf } from '../builtins/web.js';
import { chunk, isOwnSymbol, running } from '../guard.js';
import type { Payload } from '../messages.js';
import { Cell } from '../trackers/cell.js';
import { printingReplacements } from './console.js';
import { readDeeply } from './deep-read.js';
import { fileReplacements } from './files.js';
import { fillsFirstArgument, isHarmless } from './harmless.js';
import { processReplacements } from './process.js';
import type { Effects, Replacements } from './surroundings.js';
import { timerReplacements } from './timers.js';

const GLOBAL = 'global:globalThis';
/** What code asks of a module to find out how it was loaded. */
const INTEROP_KEY = /^(__esModule|default|then|browser)$/;

export class StandIns {
  readonly #made = new Map<string, unknown>();
  readonly #real = new WeakMap<object, unknown>();
  #replacements: Replacements | undefined;

  constructor(
    private readonly payload: Payload,
    private readonly effects: () => Effects,
  ) {}

  at(path: string): unknown {
    if (!this.#made.has(path)) this.#made.set(path, this.#make(path));
    return this.#made.get(path);
  }

  #make(path: string): unknown {
    const { ambient, work, snapshot, unchecked } = this.payload;
    const surroundings = { ambient, effects: this.effects };
    this.#replacements ??= {
      ...printingReplacements(surroundings),
      ...fileReplacements(surroundings),
      ...processReplacements(surroundings),
      ...(work.kind === 'call' && timerReplacements(surroundings)),
    };
    const webPath = webPathOf(path);
    if (webPath) {
      const changed = openWebClasses(webPath, snapshot.fingerprints);
      return changed ? this.#replaced(`global:${changed}`) : hostAt(webPath);
    }
    const real = hostAt(path);
    // A thread has functions of its own on `process`.
    const expected = path.startsWith('global:process') ? undefined : snapshot.fingerprints[path];
    if (expected !== undefined && (!isObject(real) || fingerprintOf(real) !== expected)) return this.#replaced(path);
    if (path in this.#replacements) return this.#replacements[path];
    if (!isObject(real)) return unchecked || isHarmless(path) ? real : refuseUse(path);
    if (hostPathOf(real) !== undefined) return real;
    return this.#proxy(path, real, () => unchecked || isHarmless(path) || refuseUse(path));
  }

  #replaced(path: string): object {
    const refuse = (): undefined => running.chunk && refuseUse(path, ', which the program has changed');
    return new Proxy(function () {}.bind(undefined), { get: refuse, apply: refuse, construct: refuse as () => never });
  }

  #member(path: string, real: object, key: string | symbol): unknown {
    if (isOwnSymbol(key)) return undefined;
    if (key === Symbol.hasInstance && typeof real === 'function')
      return (value: object) => (this.#real.get(value) ?? value) instanceof real;
    if (typeof key === 'symbol' && path === GLOBAL && !key.description?.startsWith('Symbol.'))
      return refuseUse(`globalThis[${String(key)}]`);
    if (typeof key === 'symbol') return Reflect.get(real, key);
    if (path === GLOBAL) return this.#global(key);
    if (typeof real === 'function' && /^(call|apply|bind|name|length)$/.test(key)) return Reflect.get(real, key);
    if (INTEROP_KEY.test(key) && !(key in real)) return undefined;
    return this.at(`${path}.${key}`);
  }

  #global(name: string): unknown {
    const id = this.payload.ambient.globals.get(name);
    if (id !== undefined) {
      const value = this.effects().heap.nodes[id];
      // What is returned here is kept, so it must not be a variable that changes.
      return types.isProxy(value) || !(value instanceof Cell) ? value : refuseUse(`globalThis.${name}`);
    }
    if (LANGUAGE_GLOBALS.includes(name)) return hostAt(name);
    if (!this.payload.ambient.globalNames.includes(name) && !(name in Object.prototype)) return undefined;
    return name in globalThis ? this.at(`global:${name}`) : refuseUse(`globalThis.${name}`);
  }

  #proxy(path: string, real: object, allow: () => unknown): object {
    const members = new Map<string | symbol, unknown>();
    const refuse = (): never => refuseUse(path);
    const invoke = (values: unknown[], run: (values: unknown[]) => unknown): unknown => {
      allow();
      const given = values.map((value) => this.#real.get(value as object) ?? value);
      if (
        values.some((value) => typeof value === 'function') &&
        !this.payload.unchecked &&
        !path.startsWith('node:assert')
      )
        refuse();
      for (const value of values) if (!this.#real.has(value as object)) readDeeply(value);
      if (fillsFirstArgument(path)) guardOf(values[0])?.rewrite(values[0] as object);
      return withReadingMethods(run(given));
    };
    const proxy = new Proxy(typeof real === 'function' ? function () {}.bind(undefined) : {}, {
      get: (_target, key) => {
        if (!running.chunk) return undefined;
        if (!members.has(key)) members.set(key, this.#member(path, real, key));
        return members.get(key);
      },
      apply: (_target, receiver, values) =>
        invoke(values, (given) => Reflect.apply(real as BuiltIn, this.#real.get(receiver) ?? holderOf(path), given)),
      construct: (_target, values) => invoke(values, (given) => Reflect.construct(real as BuiltIn, given)) as object,
      has: (_target, key) =>
        path === GLOBAL && typeof key === 'string' ? this.payload.ambient.globalNames.includes(key) : key in real,
      set: refuse,
      defineProperty: refuse,
      deleteProperty: refuse,
      ownKeys: refuse,
      getOwnPropertyDescriptor: refuse,
      setPrototypeOf: refuse,
    });
    this.#real.set(proxy, real);
    return proxy;
  }
}

function holderOf(path: string): unknown {
  return path.includes('.') ? hostAt(path.slice(0, path.lastIndexOf('.'))) : undefined;
}

function refuseUse(path: string, remark = ''): never {
  return chunk().refuse('untracked-effect', `uses ${path.replace(/^\w+:/, '')}${remark}`);
}

const readingPrototypes = new WeakSet<object>();

/** Such as a hash, whose `update` reads the bytes that it is given. */
function withReadingMethods(result: unknown): unknown {
  const prototype: unknown = isObject(result) ? Object.getPrototypeOf(result) : undefined;
  if (!isObject(prototype) || readingPrototypes.has(prototype) || hostPathOf(prototype) !== undefined) return result;
  readingPrototypes.add(prototype);
  for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (key === 'constructor' || typeof value !== 'function') continue;
    Reflect.defineProperty(prototype, key, { value: wrapAll([[value, before('objects', readArguments)]])[0] });
  }
  return result;
}
