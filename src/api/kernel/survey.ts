// Finds the values of a kernel's places in the running program, and says what shape they have.
import { fileURLToPath } from 'node:url';
import { types } from 'node:util';
import type { PrivateAccess } from '../../compiler/site.js';
import { displayPath } from '../../diagnostics/index.js';
import { decline, Declined } from '../../kernels/declined.js';
import type { Environment, Excerpt, Operand, Path, Shape } from '../../kernels/program.js';
import { settings } from '../../settings/index.js';
import { blankMakerOf, classesOf, privateFieldsOf } from './classes.js';
import { lineOf } from './locate.js';
import {
  builtinName,
  hasBuiltInMethod,
  haveOrdinaryElements,
  isObject,
  lackNearEdges,
  listKindOf,
  lookUp,
  propertyOf,
} from './plain.js';
import type { Binding, KernelRequest, Scope } from './request.js';

export interface Found {
  readonly path: Path;
  readonly shape: Shape;
  /** Empty for the scalars in lists, which are read when they are copied. Of an accessor, its descriptor. */
  readonly values: readonly unknown[];
  /** Of a variable. */
  readonly binding?: Binding;
  /** Of a field: the object that has each value, itself or as a prototype. */
  readonly owners?: readonly object[];
  /** Of a field: whether assigning it changes just that, and whether it does so or adds it. */
  readonly isWritable?: boolean;
  readonly isAssignable?: boolean;
  /** Of a private field. */
  readonly access?: PrivateAccess;
  /** Of a helper. */
  readonly scope?: Scope;
}

/** An iteration may put that right: sloppy code makes its globals by assigning them. */
export class Unreadable extends Declined {}

type Step<Name extends Path['step']> = Path & { readonly step: Name };

const OTHER: Shape = { kind: 'other' };
const PROTOTYPE_STEPS = ['prototype', 'instances', 'Object.prototype'];
/** Looking at one row, or at one field of an object, and checking it for aliases. */
const VALUE_MS = 1e-4;

export class Survey implements Environment {
  /** By the places' numbers. */
  readonly found: Found[] = [];
  private readonly identities = new Map<unknown, number>();
  private valuesSeen = 0;

  constructor(private readonly request: KernelRequest) {}

  shapeOf(path: Path, name: string): Shape {
    const found = this.find(path, name);
    this.found.push(found);
    return found.shape;
  }

  locate(excerpt: Excerpt, within: number | undefined): string | undefined {
    // Only a report shows it.
    if (!settings().report) return undefined;
    const [, loopFile = '', loopLine] = /^(.*):(\d+)$/s.exec(this.request.name) ?? [];
    const file = within === undefined ? loopFile : fileOf(this.found[within]!.values[0] as object);
    const line = file && lineOf(file, excerpt, within === undefined ? Number(loopLine) : undefined);
    if (!line) return undefined;
    return displayPath(file) === loopFile ? `line ${line}` : `${displayPath(file)}:${line}`;
  }

  /** Surveys the places of an earlier lowering, as far as they have the shapes that they had then. */
  matches(places: readonly Operand[]): boolean {
    return places.every(({ path, name, shape }) => isSameShape(this.shapeOf(path, name), shape));
  }

  /** The lists or objects in which a place's values are. */
  holdersOf(place: number): readonly unknown[] {
    const { path } = this.found[place]!;
    return 'parent' in path && path.parent !== undefined ? this.found[path.parent]!.values : [];
  }

  /** Assigns a variable, or the field of one of a place's objects. */
  assignerOf(place: number): (position: number, value: unknown) => void {
    const { path, binding, access } = this.found[place]!;
    const holders = this.holdersOf(place) as Record<string, unknown>[];
    if (path.step !== 'field') return (_, value) => binding!.set!(value);
    if (access) return (position, value) => access[2](holders[position]!, value);
    return (position, value) => void (holders[position]![path.name] = value);
  }

  private find(path: Path, name: string): Found {
    if (path.step === 'variable') return this.variable(path, name);
    if (path.step === 'Object.prototype') return this.prototype(path, Object.prototype);
    const parents = path.parent === undefined ? [] : (this.found[path.parent]!.values as object[]);
    const answer = (holds: boolean): Found => ({ path, shape: holds ? { kind: 'object' } : OTHER, values: [] });
    this.spend(parents.length);
    switch (path.step) {
      case 'field':
        return path.name.startsWith('#') ? this.privateField(path, parents, name) : this.field(path, parents, name);
      case 'items':
        return this.items(path);
      case 'getter':
      case 'setter':
        return this.described(path, [(parents[0] as PropertyDescriptor)[path.step === 'getter' ? 'get' : 'set']]);
      case 'prototype': {
        const prototype: unknown = Object.getPrototypeOf(parents[0]);
        if (parents.some((each) => Object.getPrototypeOf(each) !== prototype))
          decline(`${name} holds objects of several classes`);
        return this.prototype(path, prototype);
      }
      case 'instances': {
        const prototype = propertyOf(parents[0]!, 'prototype')?.value;
        const isOrdinary =
          isObject(prototype) && propertyOf(parents[0]!, Symbol.hasInstance)?.owner === Function.prototype;
        return isOrdinary ? this.prototype(path, prototype) : decline(`${name} is not an ordinary class`);
      }
      case 'class': {
        const helper = path.within === undefined ? undefined : this.found[path.within]!.shape;
        const text = helper?.kind === 'function' ? helper.source : this.request.source;
        const classes = classesOf(parents[0]).filter(({ source }) => source.includes(text));
        return classes.length === 1
          ? this.described(path, [classes[0]!.Class])
          : decline(`the class of ${name} is not known`);
      }
      case 'keys':
        return { path, shape: keysOf(parents), values: [] };
      case 'identity':
        for (const each of parents) if (!this.identities.has(each)) this.identities.set(each, this.identities.size);
        return { path, shape: { kind: 'number' }, values: parents.map((each) => this.identities.get(each)) };
      case 'blank':
        return answer(blankMakerOf(parents[0]!) !== undefined);
      case 'edges':
        return answer(lackNearEdges(parents));
      case 'method':
        return answer(hasBuiltInMethod(path.of, parents, path.name));
    }
  }

  private spend(values: number): void {
    const { force, count, msPerIteration = Infinity } = this.request;
    this.valuesSeen += values;
    if (!force && this.valuesSeen * VALUE_MS > count * msPerIteration)
      decline('looking at its data would take longer than the loop');
  }

  private variable(path: Step<'variable'>, name: string): Found {
    const helper = path.within === undefined ? undefined : this.found[path.within]!;
    const binding = (helper?.scope ?? this.request.scope).lookup(path.name);
    if (path.isOwnName && !binding) return this.described(path, helper!.values);
    if (!binding) throw new Unreadable(`${name} cannot be read`);
    // The text does not tell a declaration, whose name means this variable, from an expression, whose name does not.
    if (path.isOwnName && binding.value !== helper!.values[0]) decline(`${name} may mean either of two functions`);
    const place = this.found.findIndex((earlier) => earlier.binding?.identity === binding.identity);
    if (place >= 0) return { path, shape: { kind: 'alias', place }, values: [] };
    return { ...this.described(path, [binding.value]), binding };
  }

  private prototype(path: Path, value: unknown): Found {
    const place = this.found.findIndex(
      (earlier) => PROTOTYPE_STEPS.includes(earlier.path.step) && earlier.values[0] === value,
    );
    if (place >= 0) return { path, shape: { kind: 'alias', place }, values: [] };
    return value === null ? { path, shape: { kind: 'absent' }, values: [] } : this.described(path, [value]);
  }

  private field(path: Step<'field'>, holders: readonly object[], name: string): Found {
    const [values, owners]: [unknown[], object[]] = [[], []];
    let [isWritable, isAssignable, absent] = [true, true, 0];
    const accessors: PropertyDescriptor[] = [];
    for (const holder of holders) {
      const { owner = holder, descriptor } = lookUp(holder, path.name) ?? decline(`${name} is behind a proxy`);
      const isOwnData = owner === holder && descriptor?.writable === true;
      values.push(descriptor?.value);
      owners.push(owner);
      isWritable &&= isOwnData;
      isAssignable &&= isOwnData || ((!descriptor || descriptor.writable === true) && Object.isExtensible(holder));
      if (!descriptor) absent++;
      else if (!('value' in descriptor)) accessors.push(descriptor);
    }
    const facts = { owners, isWritable, isAssignable };
    if (absent === holders.length) return { path, shape: { kind: 'absent' }, values, ...facts };
    const [first] = accessors;
    if (!first) return { ...this.described(path, values), ...facts };
    const isOne =
      accessors.length === holders.length && accessors.every(({ get, set }) => get === first.get && set === first.set);
    return isOne
      ? { path, shape: { kind: 'accessor' }, values: [first], ...facts }
      : decline(`only some of ${name} have a getter`);
  }

  private privateField(path: Step<'field'>, holders: readonly object[], name: string): Found {
    const [first] = holders;
    const access = privateFieldsOf(typeof first === 'function' ? first : Object.getPrototypeOf(first)).get(path.name);
    if (!access) return decline(`${name} cannot be read`);
    let values: unknown[];
    try {
      values = holders.map((holder) => access[1](holder));
    } catch {
      return decline(`${name} is missing`);
    }
    return { ...this.described(path, values), owners: holders, isWritable: true, isAssignable: true, access };
  }

  private items(path: Path & { readonly parent: number }): Found {
    const { shape, values } = this.found[path.parent]!;
    const scalars = (found: Shape): Found => ({ path, shape: found, values: [] });
    if (shape.kind !== 'list' || shape.typed) return scalars({ kind: 'number' });
    const lists = (values as unknown[][]).filter((list) => list.length > 0);
    const [first, last] = [lists[0]?.[0], lists.at(-1)?.at(-1)];
    if (typeof first === 'boolean' && typeof last === 'boolean') return scalars({ kind: 'boolean' });
    if (typeof first === 'number' && typeof last === 'number') {
      const { done = 0, count } = this.request;
      const isShort = lists.length < values.length || (values.length === 1 && lists[0]!.length < done + count);
      return scalars({ kind: 'number', short: isShort });
    }
    if (![first, last].every((item) => isObject(item) || typeof item === 'string')) return scalars(OTHER);
    this.spend(lists.reduce((sum, { length }) => sum + length, 0));
    const items: unknown[] = [];
    for (const list of lists) for (let at = 0; at < list.length; at++) items.push(list[at]);
    return this.described(path, items);
  }

  private described(path: Path, values: readonly unknown[]): Found {
    const [first] = values;
    const found = (shape: Shape): Found => ({ path, shape, values });
    const areEven = (): boolean => (values as string[]).every(({ length }) => length === (first as string).length);
    const type = typeof first;
    if (values.length === 0 || values.some((value) => typeof value !== type)) return found(OTHER);
    if (type === 'number' || type === 'boolean') return found({ kind: type });
    if (type === 'string') return found({ kind: 'string', even: areEven() });
    if (values.every((value) => value === null || value === undefined))
      return found({ kind: 'other', nullish: `${first as null | undefined}` });
    if (!values.every(isObject)) return found(OTHER);
    if (type === 'function') return values.every((value) => value === first) ? this.helper(path, values) : found(OTHER);
    const kind = listKindOf(first);
    if (!kind) return found(values.some(isExotic) ? OTHER : { kind: 'object' });
    const lists = values as unknown[][];
    if (lists.some((list) => listKindOf(list) !== kind)) return found(OTHER);
    if (kind === 'plain' ? !haveOrdinaryElements(lists) : values.some(isShared)) return found(OTHER);
    return found(kind === 'plain' ? { kind: 'list', even: areEven() } : { kind: 'list', typed: kind, even: areEven() });
  }

  private helper(path: Path, values: readonly object[]): Found {
    const fn = values[0]!;
    const name = builtinName(fn);
    if (name) return { path, shape: { kind: 'builtin', name }, values };
    const earlier = this.found.find((other) => other.shape.kind === 'function' && other.values[0] === fn);
    if (earlier) return { path, shape: earlier.shape, values };
    const closure = this.request.scopeOf(fn);
    if (!closure) return { path, shape: { kind: 'object' }, values };
    return {
      path,
      shape: { kind: 'function', source: closure.source, first: this.found.length },
      values,
      scope: closure.scope,
    };
  }
}

function fileOf(fn: object): string | undefined {
  const { scriptIdOf, urlOfScript } = require('../../heap/inspector.js') as typeof import('../../heap/inspector.js');
  const url = urlOfScript(scriptIdOf(fn) ?? '');
  return url?.startsWith('file:') ? fileURLToPath(url) : url;
}

/** The private fields come last, in the order of their names. */
function keysOf(objects: readonly object[]): Shape {
  const names = Reflect.ownKeys(objects[0]!);
  const isPlain = (object: object, key: string | symbol, at: number): boolean => {
    const descriptor = Object.getOwnPropertyDescriptor(object, key)!;
    return key === names[at] && descriptor.enumerable! && 'value' in descriptor;
  };
  const areAlike = objects.every((object) => {
    const keys = Reflect.ownKeys(object);
    return keys.length === names.length && keys.every((key, at) => isPlain(object, key, at));
  });
  if (!areAlike || !names.every((name) => typeof name === 'string' && /^(?!__proto__$)[a-z_$][^,]*$/i.test(name)))
    return OTHER;
  const privateNames = [...privateFieldsOf(Object.getPrototypeOf(objects[0])).keys()].sort();
  return { kind: 'keys', names: [...names, ...privateNames].join() };
}

/** Their fields are variables, or follow from their elements. */
function isExotic(value: object): boolean {
  return value === globalThis || Array.isArray(value) || ArrayBuffer.isView(value) || value === process.env;
}

/** Another thread may change it meanwhile. */
function isShared(list: object): boolean {
  return types.isSharedArrayBuffer((list as Uint8Array).buffer);
}

function isSameShape(a: Shape, b: Shape): boolean {
  const keys = Object.keys(a) as (keyof Shape)[];
  return keys.length === Object.keys(b).length && keys.every((key) => a[key] === b[key]);
}
