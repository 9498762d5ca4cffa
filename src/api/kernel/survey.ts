// Finds the values of a kernel's places in the running program, and says what shape they have.
import type { PrivateAccess } from '../../compiler/site.js';
import { displayPath } from '../../diagnostics/index.js';
import { sharesText } from '../../heap/privates.js';
import { decline, Declined } from '../../kernels/declined.js';
import { FIXED_ITEMS } from '../../kernels/forms.js';
import type { Environment, Excerpt, Operand, Path, DataShape } from '../../kernels/program.js';
import type { Signature } from '../../kernels/signature.js';
import { blankMakerOf, classesOf, privateFieldsOf } from './classes.js';
import type { FixedData, Parts } from './fixed-data.js';
import { samplesOf } from './hidden-classes.js';
import { hasText, lineOf } from './locate.js';
import { builtinName, hasBuiltInMethod, isObject, lackNearEdges, lookUp, propertyOf } from './plain.js';
import type { KernelBinding, KernelRequest, KernelScope } from './request.js';
import { keysOf, OTHER, shapeOfAll, variantsOf, type Variants } from './shapes.js';

export interface SurveyedData {
  readonly path: Path;
  readonly shape: DataShape;
  /** Empty for the scalars in lists, which are read when they are copied. Of an accessor, its descriptor. */
  readonly values: readonly unknown[];
  /** Of objects: enough of them to show what all are like, apart from their numbers and lengths. */
  readonly samples?: readonly object[];
  /** Of objects, once their kinds have been told apart; and of one kind, where its objects are among them all. */
  variants?: Variants;
  readonly positions?: readonly number[];
  /** The program's own arrays, where `values` are copies (see fixed-data.ts). */
  readonly originals?: readonly unknown[];
  /** Of a variable. */
  readonly binding?: KernelBinding;
  /** Of a field: the prototypes that have it for some of the objects. */
  readonly inheritedFrom?: readonly object[];
  /** Of a field: whether assigning it changes just that, and whether it does so or adds it. */
  readonly isWritable?: boolean;
  readonly isAssignable?: boolean;
  /** Of a private field. */
  readonly access?: PrivateAccess;
  /** Of a helper. */
  readonly scope?: KernelScope;
}

/** An iteration may put that right: sloppy code makes its globals by assigning them. */
export class Unreadable extends Declined {}

type Step<Name extends Path['step']> = Path & { readonly step: Name };

const PROTOTYPE_STEPS = ['prototype', 'instances', 'Object.prototype'];
/** Looking at one row, or at one field of an object, and checking it for aliases. */
const VALUE_MS = 5e-5;

export class Survey implements Environment {
  /** By the places' numbers. */
  readonly found: SurveyedData[] = [];
  private readonly identities = new Map<unknown, number>();
  private valuesSeen = 0;

  constructor(private readonly request: KernelRequest & { readonly fixedData?: FixedData<SurveyedData> }) {}

  get parts(): Parts | undefined {
    return this.request.fixedData?.parts;
  }

  shapeOf(path: Path, name: string): DataShape {
    const found = this.request.fixedData?.foundAt(this.found.length, path) ?? this.find(path, name);
    this.found.push(found);
    return found.shape;
  }

  locate(excerpt: Excerpt, within: number | undefined): string | undefined {
    const [, loopFile = '', loopLine] = /^(.*):(\d+)$/s.exec(this.request.name) ?? [];
    const helper = within === undefined ? undefined : this.found[within]!;
    // Asking the engine for a function's file is slow.
    const isInLoopFile = helper?.shape.kind !== 'function' || hasText(loopFile, helper.shape.source);
    const file = isInLoopFile ? loopFile : fileOf(helper.values[0] as object);
    const line = file && lineOf(file, excerpt, within === undefined ? Number(loopLine) : undefined);
    if (!line) return undefined;
    return displayPath(file) === loopFile ? `line ${line}` : `${displayPath(file)}:${line}`;
  }

  /** Surveys the places of an earlier lowering, as far as they have the shapes that they had then. */
  matches(places: readonly Operand[]): boolean {
    if (this.request.fixedData?.serves(places.map(({ path }) => path)) === false) return false;
    return places.every(({ path, name, shape }) => isSameShape(this.shapeOf(path, name), shape));
  }

  /** A kernel is about to run on what has been found. It may decline. */
  admit(signature: Signature): void {
    this.request.fixedData?.admit(signature, this.found);
  }

  /** The lists or objects in which a place's values are. */
  holdersOf(place: number): readonly unknown[] {
    const { path } = this.found[place]!;
    return 'parent' in path && path.parent !== undefined ? this.found[path.parent]!.values : [];
  }

  /** The place of a list's items, if they have been looked at. */
  itemsOf(list: number): number | undefined {
    const place = this.found.findIndex(({ path }) => path.step === 'items' && path.parent === list);
    const shape = this.found[place]?.shape;
    return shape && (shape.kind === 'alias' ? shape.place : place);
  }

  /** Assigns a variable, or the field of one of a place's objects. */
  assignerOf(place: number): (position: number, value: unknown) => void {
    const { path, binding, access } = this.found[place]!;
    const holders = this.holdersOf(place) as Record<string, unknown>[];
    if (path.step !== 'field') return (_, value) => binding!.set!(value);
    if (access) return (position, value) => access[2](holders[position]!, value);
    return (position, value) => void (holders[position]![path.name] = value);
  }

  private find(path: Path, name: string): SurveyedData {
    if (path.step === 'variable') return this.variable(path, name);
    if (path.step === 'Object.prototype') return this.prototype(path, Object.prototype);
    const parents = path.parent === undefined ? [] : (this.found[path.parent]!.values as object[]);
    const answer = (holds: boolean): SurveyedData => ({ path, shape: holds ? { kind: 'object' } : OTHER, values: [] });
    const samples = this.found[path.parent ?? -1]?.samples ?? parents;
    if (['field', 'identity'].includes(path.step)) this.spend(parents.length);
    switch (path.step) {
      case 'field':
        return path.name.startsWith('#')
          ? this.privateField(path, parents, name)
          : this.field(path, parents, samples, name);
      case 'items':
        return this.items(path);
      case 'getter':
      case 'setter':
        return this.described(path, [(parents[0] as PropertyDescriptor)[path.step === 'getter' ? 'get' : 'set']]);
      case 'prototype': {
        const prototype: unknown = Object.getPrototypeOf(parents[0]);
        if (samples.some((each) => Object.getPrototypeOf(each) !== prototype))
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
        return classes.length === 1 && !sharesText(classes[0]!.Class)
          ? this.described(path, [classes[0]!.Class])
          : decline(`the class of ${name} is not known`);
      }
      case 'keys':
        return { path, shape: keysOf(samples), values: [] };
      case 'identity':
        for (const each of parents) if (!this.identities.has(each)) this.identities.set(each, this.identities.size);
        return { path, shape: { kind: 'number' }, values: parents.map((each) => this.identities.get(each)) };
      case 'variants':
      case 'ranks':
      case 'variant':
        return this.variants(path, parents);
      case 'longest':
        return {
          path,
          shape: { kind: 'number' },
          values: [(parents as unknown[][]).reduce((most, { length }) => Math.max(most, length), 0)],
        };
      case 'text':
        return { path, shape: { kind: 'text', value: String(parents[0]) }, values: [] };
      case 'follows': {
        const { start, step } = this.request.counters[path.counter]!;
        return answer(step === 1 && (parents[0] as unknown[]).length === start);
      }
      case 'blank':
        return answer(blankMakerOf(parents[0]!) !== undefined);
      case 'edges':
        return answer(lackNearEdges(samples));
      case 'method':
        return answer(hasBuiltInMethod(path.of, samples, path.name));
    }
  }

  private spend(values: number): void {
    const { force, count, msPerIteration = Infinity } = this.request;
    this.valuesSeen += values;
    if (!force && this.valuesSeen * VALUE_MS > count * msPerIteration)
      decline('looking at its data would take longer than the loop');
  }

  private variable(path: Step<'variable'>, name: string): SurveyedData {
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

  private prototype(path: Path, value: unknown): SurveyedData {
    const place = this.found.findIndex(
      (earlier) => PROTOTYPE_STEPS.includes(earlier.path.step) && earlier.values[0] === value,
    );
    if (place >= 0) return { path, shape: { kind: 'alias', place }, values: [] };
    return value === null ? { path, shape: { kind: 'absent' }, values: [] } : this.described(path, [value]);
  }

  private field(
    path: Step<'field'>,
    holders: readonly object[],
    samples: readonly object[],
    name: string,
  ): SurveyedData {
    const properties = samples.map((holder) => ({
      holder,
      ...(lookUp(holder, path.name) ?? decline(`${name} is behind a proxy`)),
    }));
    const isOwnData = ({ holder, owner, descriptor }: (typeof properties)[number]): boolean =>
      owner === holder && !!descriptor!.writable;
    const facts = {
      inheritedFrom: [
        ...new Set(properties.flatMap(({ holder, owner }) => (owner && owner !== holder ? [owner] : []))),
      ],
      isWritable: properties.every(isOwnData),
      isAssignable: properties.every(
        (each) => isOwnData(each) || ((each.descriptor?.writable ?? !each.owner) && Object.isExtensible(each.holder)),
      ),
    };
    const accessors = properties.flatMap(({ descriptor }) =>
      descriptor && !('value' in descriptor) ? [descriptor] : [],
    );
    const [first] = accessors;
    if (first) {
      const isOne =
        accessors.length === samples.length &&
        accessors.every(({ get, set }) => get === first.get && set === first.set);
      return isOne
        ? { path, shape: { kind: 'accessor' }, values: [first], ...facts }
        : { path, shape: OTHER, values: [], ...facts };
    }
    const values = (holders as Record<string, unknown>[]).map((holder) => holder[path.name]);
    if (properties.every(({ owner }) => !owner)) return { path, shape: { kind: 'absent' }, values, ...facts };
    return { ...this.described(path, values), ...facts };
  }

  private variants(path: Path & { readonly parent: number }, objects: readonly object[]): SurveyedData {
    const parent = this.found[path.parent]!;
    const numbers = (values: readonly number[], variants = 0): SurveyedData => ({
      path,
      shape: { kind: 'number', variants },
      values,
    });
    if (path.step === 'ranks' && parent.positions) return numbers(parent.positions);
    const { kinds, ranks, members } = (parent.variants ??= variantsOf(objects, parent.samples!));
    if (path.step !== 'variant') return path.step === 'ranks' ? numbers(ranks) : numbers(kinds, members.length);
    const positions = members[path.index]!;
    return {
      ...this.described(
        path,
        positions.map((position) => objects[position]),
      ),
      positions,
    };
  }

  private privateField(path: Step<'field'>, holders: readonly object[], name: string): SurveyedData {
    const [first] = holders;
    const access = privateFieldsOf(typeof first === 'function' ? first : Object.getPrototypeOf(first)).get(path.name);
    if (!access) return decline(`${name} cannot be read`);
    let values: unknown[];
    try {
      values = holders.map((holder) => access[1](holder));
    } catch {
      return decline(`${name} is missing`);
    }
    return { ...this.described(path, values), isWritable: true, isAssignable: true, access };
  }

  private items(path: Path & { readonly parent: number }): SurveyedData {
    const { shape, values } = this.found[path.parent]!;
    const scalars = (found: DataShape): SurveyedData => ({ path, shape: found, values: [] });
    if (shape.kind !== 'list') return scalars({ kind: 'number' });
    const lists = values as unknown[][];
    const same =
      lists.length === 1 ? this.found.findIndex((other) => this.isItemsOf(other, lists[0]!, path.parent)) : -1;
    if (same >= 0) return scalars({ kind: 'alias', place: same });
    if (shape.typed) return scalars({ kind: 'number' });
    const [first, last] = [
      lists.find(({ length }) => length > 0)?.[0],
      lists.findLast(({ length }) => length > 0)?.at(-1),
    ];
    if (typeof first === 'boolean' && typeof last === 'boolean') return scalars({ kind: 'boolean' });
    if (typeof first === 'number' && typeof last === 'number') {
      const { done = 0, count } = this.request;
      return scalars({
        kind: 'number',
        short: lists.length === 1 ? lists[0]!.length < done + count : lists.at(-1)!.length === 0,
      });
    }
    if (![first, last].every((item) => isObject(item) || typeof item === 'string')) return scalars(OTHER);
    this.spend(lists.reduce((sum, { length }) => sum + length, 0));
    if (lists.length === 1) return this.described(path, [...lists[0]!]);
    const items: unknown[] = [];
    for (const list of lists) for (let at = 0; at < list.length; at++) items.push(list[at]);
    return this.described(path, items);
  }

  /** Whether a place has the items of one list, which the loop reaches by another name too. */
  private isItemsOf({ path }: SurveyedData, list: object, otherName: number): boolean {
    if (path.step !== 'items') return false;
    const isFixed = (parent: number): boolean => (this.found[parent]!.path as { name?: string }).name === FIXED_ITEMS;
    const { values } = this.found[path.parent]!;
    return values.length === 1 && values[0] === list && !isFixed(path.parent) && !isFixed(otherName);
  }

  private described(path: Path, values: readonly unknown[]): SurveyedData {
    const [first] = values;
    if (typeof first === 'function' && isObject(first) && values.every((value) => value === first))
      return this.helper(path, values as object[]);
    const samples = (typeof first === 'object' ? samplesOf(values) : values) as object[];
    return { path, shape: shapeOfAll(values, samples), values, samples };
  }

  private helper(path: Path, values: readonly object[]): SurveyedData {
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
  return (require('../../heap/scripts.js') as typeof import('../../heap/scripts.js')).scriptOf(fn).file;
}

function isSameShape(a: DataShape, b: DataShape): boolean {
  const keys = Object.keys(a) as (keyof DataShape)[];
  return keys.length === Object.keys(b).length && keys.every((key) => a[key] === b[key]);
}
