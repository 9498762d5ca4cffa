// Makes a loop's next entry out of its last one. The steps of a simulation enter a loop thousands of times with the same
// helpers and sizes, and with only numbers changed, or typed arrays swapped or replaced. Seeing that nothing else has
// changed takes a few microseconds, where surveying the data anew takes a hundred.
import { types } from 'node:util';
import type { DataShape } from '../../kernels/program.js';
import { covers } from '../../kernels/range.js';
import type { DataArray } from '../../kernels/signature.js';
import { factOf, inputsOf, valuesOf, type KernelEntry } from './entry.js';
import type { Variant } from './library.js';
import { lackNearEdges, listKindOf, lookUp } from './plain.js';
import type { KernelRequest } from './request.js';
import { shapeOfAll } from './shapes.js';
import type { SurveyedData } from './survey.js';

const SIMPLE_SHAPES: readonly DataShape['kind'][] = ['number', 'boolean', 'list', 'object', 'function', 'builtin'];
const CHANGED = Symbol('changed');

export class Reentry {
  /** By the places' numbers: the lengths of the lists. */
  private readonly lengths: (number | undefined)[];
  /** The places of the typed arrays that are read or written, and whether each is written. */
  private readonly typed: { readonly place: number; readonly written: boolean }[];

  private constructor(
    private readonly request: KernelRequest,
    private entry: KernelEntry,
    readonly variant: Variant,
  ) {
    const { found } = entry.survey;
    this.lengths = found.map(({ shape, values }) =>
      shape.kind === 'list' ? (values[0] as unknown[]).length : undefined,
    );
    this.typed = entry.signature.arrays.flatMap(({ place, written }) => {
      const { path } = found[place]!;
      return path.step === 'items' && ArrayBuffer.isView(found[path.parent]!.values[0])
        ? [{ place: path.parent, written }]
        : [];
    });
  }

  /** Undefined unless the loop's data is just single numbers, lists of numbers, objects and helpers. */
  static of(request: KernelRequest, entry: KernelEntry, variant: Variant): Reentry | undefined {
    const { signature, survey, columns } = entry;
    // Such a column follows when its array is replaced in the survey.
    const isOfOneList = ({ place }: DataArray, at: number): boolean => columns[at]!.lists === survey.holdersOf(place);
    const isSimple =
      signature.sinks.length === 0 && signature.arrays.every(isOfOneList) && survey.found.every(isSimplePlace);
    return isSimple ? new Reentry(request, entry, variant) : undefined;
  }

  /** Undefined if more has changed than this can follow. It must not be asked again then. */
  entryFor(request: KernelRequest): KernelEntry | undefined {
    const { scope, counters, count, done } = this.request;
    if (request.scope !== scope || request.counters !== counters || request.count !== count || request.done !== done)
      return undefined;
    const { signature, survey, range, columns } = this.entry;
    const { found } = survey;
    let hasOtherArrays = false;
    for (let place = 0; place < found.length; place++) {
      const old = found[place]!;
      if (old.path.step === 'edges' && !lackNearEdges(survey.holdersOf(place) as object[])) return undefined;
      if (old.values.length === 0) continue;
      const value = this.read(old);
      if (!this.isAlike(place, value)) return undefined;
      if (Object.is(value, old.values[0])) continue;
      hasOtherArrays ||= old.shape.kind === 'list';
      (old.values as unknown[])[0] = value;
    }
    if (hasOtherArrays && !this.areSeparate()) return undefined;
    const inputs = inputsOf(signature, survey, counters, range.start);
    const { facts } = this.variant;
    for (let at = 0; at < inputs.length; at++)
      if (!Object.is(inputs[at], this.entry.inputs[at]) && !covers(facts.inputs[at]!, factOf(inputs[at]!)))
        return undefined;
    for (let at = 0; at < columns.length; at++) {
      const array = signature.arrays[at]!;
      if (array.indexes && !covers(facts.arrays[at]!.values, valuesOf(array, columns[at]!))) return undefined;
    }
    return (this.entry = { signature, survey, range, inputs, columns });
  }

  private read({ path, binding, inheritedFrom, isWritable }: SurveyedData): unknown {
    const { found } = this.entry.survey;
    if (path.step === 'variable') {
      const scope = path.within === undefined ? this.request.scope : (found[path.within]!.scope ?? this.request.scope);
      const now = scope.lookup(path.name);
      return now?.identity === binding!.identity ? now.value : CHANGED;
    }
    if (path.step !== 'field') return CHANGED;
    const holder = found[path.parent]!.values[0] as object;
    const { owner, descriptor } = lookUp(holder, path.name) ?? {};
    const isSame =
      owner === (inheritedFrom![0] ?? holder) &&
      descriptor &&
      'value' in descriptor &&
      (descriptor.writable || !isWritable);
    return isSame ? descriptor.value : CHANGED;
  }

  private isAlike(place: number, value: unknown): boolean {
    const { shape, values } = this.entry.survey.found[place]!;
    if (shape.kind === 'number' || shape.kind === 'boolean') return typeof value === shape.kind;
    if (shape.kind !== 'list') return value === values[0];
    const list = value as unknown[];
    if (listKindOf(list) !== (shape.typed ?? 'plain') || list.length !== this.lengths[place]) return false;
    if (!shape.typed)
      return list === values[0] && Object.isExtensible(list) && shapeOfAll(values, [list]).kind === 'list';
    return list === values[0] || !types.isSharedArrayBuffer((value as Uint8Array).buffer);
  }

  private areSeparate(): boolean {
    const { typed } = this;
    const viewAt = (at: number): Uint8Array => this.entry.survey.found[typed[at]!.place]!.values[0] as Uint8Array;
    for (let at = 0; at < typed.length; at++) {
      for (let other = 0; other < typed.length && typed[at]!.written; other++)
        if (other !== at && overlap(viewAt(at), viewAt(other))) return false;
    }
    return true;
  }
}

function isSimplePlace({ path, shape, values, binding, access }: SurveyedData): boolean {
  if (path.step === 'items') return shape.kind === 'number';
  if (path.step === 'edges') return shape.kind === 'object';
  if (path.step === 'variable' && shape.kind === 'alias') return true;
  const isReadable = path.step === 'variable' ? !!binding : path.step === 'field' && !access;
  return isReadable && values.length === 1 && SIMPLE_SHAPES.includes(shape.kind);
}

function overlap(a: Uint8Array, b: Uint8Array): boolean {
  return (
    a.buffer === b.buffer && a.byteOffset < b.byteOffset + b.byteLength && b.byteOffset < a.byteOffset + a.byteLength
  );
}
