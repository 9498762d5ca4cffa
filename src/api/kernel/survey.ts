// Finds the values of a kernel's places in the running program, and says what shape they have.
import { types } from 'node:util';
import { decline, Declined } from '../../kernels/declined.js';
import type { Environment, Path, Operand, Shape } from '../../kernels/program.js';
import { builtinName, haveOrdinaryElements, isObject, listKindOf, propertyOf } from './plain.js';
import type { Binding, KernelRequest, Scope } from './request.js';

export interface Found {
  readonly path: Path;
  readonly shape: Shape;
  /** Empty for the numbers in lists, which are read when they are copied. */
  readonly values: readonly unknown[];
  /** Of a variable. */
  readonly binding?: Binding;
  /** Of a field: the object that has each value, itself or as a prototype. */
  readonly owners?: readonly object[];
  /** Of a field: whether assigning it changes just that. */
  readonly isWritable?: boolean;
  /** Of a helper. */
  readonly scope?: Scope;
}

/** An iteration may put that right: sloppy code makes its globals by assigning them. */
export class Unreadable extends Declined {}

const OTHER: Shape = { kind: 'other' };
/** Looking at one row, or at one field of an object, and checking it for aliases. */
const VALUE_MS = 2e-4;

export class Survey implements Environment {
  /** By the places' numbers. */
  readonly found: Found[] = [];
  private valuesSeen = 0;

  constructor(private readonly request: KernelRequest) {}

  shapeOf(path: Path, name: string): Shape {
    const found = this.find(path, name);
    this.found.push(found);
    return found.shape;
  }

  private find(path: Path, name: string): Found {
    if (path.step === 'variable') return this.variable(path, name);
    this.spend(this.found[path.parent]!.values.length);
    return path.step === 'field' ? this.field(path, name) : this.items(path);
  }

  /** Surveys the places of an earlier lowering, as far as they have the shapes that they had then. */
  matches(places: readonly Operand[]): boolean {
    return places.every(({ path, name, shape }) => isSameShape(this.shapeOf(path, name), shape));
  }

  /** The lists or objects in which a place's values are. */
  holdersOf(place: number): readonly unknown[] {
    const { path } = this.found[place]!;
    return path.step === 'variable' ? [] : this.found[path.parent]!.values;
  }

  private spend(values: number): void {
    const { force, count, msPerIteration = Infinity } = this.request;
    this.valuesSeen += values;
    if (!force && this.valuesSeen * VALUE_MS > count * msPerIteration)
      decline('looking at its data would take longer than the loop');
  }

  private variable(path: Extract<Path, { step: 'variable' }>, name: string): Found {
    const scope = path.within === undefined ? this.request.scope : this.found[path.within]!.scope!;
    const binding = scope.lookup(path.name);
    if (!binding) throw new Unreadable(`${name} cannot be read`);
    const place = this.found.findIndex((earlier) => earlier.binding?.identity === binding.identity);
    if (place >= 0) return { path, shape: { kind: 'alias', place }, values: [] };
    return { ...this.described(path, [binding.value]), binding };
  }

  private field(path: Extract<Path, { step: 'field' }>, name: string): Found {
    const [values, owners]: [unknown[], object[]] = [[], []];
    let isWritable = true;
    for (const holder of this.found[path.parent]!.values as object[]) {
      const property = propertyOf(holder, path.name) ?? decline(`${name} is missing, or has a getter`);
      values.push(property.value);
      owners.push(property.owner);
      isWritable &&= property.writable && property.owner === holder;
    }
    return { ...this.described(path, values), owners, isWritable };
  }

  private items(path: Extract<Path, { step: 'items' }>): Found {
    const { shape, values } = this.found[path.parent]!;
    const numbers: Found = { path, shape: { kind: 'number' }, values: [] };
    if (shape.kind === 'list' && shape.typed) return numbers;
    const lists = (values as unknown[][]).filter((list) => list.length > 0);
    if (lists.length > 0 && typeof lists[0]![0] === 'number' && typeof lists.at(-1)!.at(-1) === 'number')
      return numbers;
    if (!isObject(lists[0]?.[0])) return { path, shape: OTHER, values: [] };
    this.spend(lists.reduce((sum, { length }) => sum + length, 0));
    const items: unknown[] = [];
    for (const list of lists) for (let at = 0; at < list.length; at++) items.push(list[at]);
    return this.described(path, items);
  }

  private described(path: Path, values: readonly unknown[]): Found {
    const [first] = values;
    const found = (shape: Shape): Found => ({ path, shape, values });
    const type = typeof first;
    if (type === 'number' || type === 'boolean') {
      return found(values.every((value) => typeof value === type) ? { kind: type } : OTHER);
    }
    if (values.length === 0 || !values.every(isObject)) return found(OTHER);
    if (type === 'function') {
      if (values.some((value) => value !== first)) return found(OTHER);
      const name = builtinName(first as object);
      if (name) return found({ kind: 'builtin', name });
      const closure = this.request.scopeOf(first as object);
      return closure
        ? { ...found({ kind: 'function', source: closure.source }), scope: closure.scope }
        : found({ kind: 'object' });
    }
    const kind = listKindOf(first);
    if (!kind) return found(values.some(isExotic) ? OTHER : { kind: 'object' });
    const lists = values as unknown[][];
    if (lists.some((list) => listKindOf(list) !== kind)) return found(OTHER);
    if (kind === 'plain' ? !haveOrdinaryElements(lists) : values.some(isShared)) return found(OTHER);
    const even = lists.every(({ length }) => length === lists[0]!.length);
    return found(kind === 'plain' ? { kind: 'list', even } : { kind: 'list', typed: kind, even });
  }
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
