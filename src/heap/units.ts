// The unit and the strictness of a live function.
import { types } from 'node:util';
import { rememberByText } from '../cache/by-text.js';
import type { Strictness } from '../compiler/instrument/index.js';
import type { FunctionOutline } from '../compiler/outline.js';
import { unitTextOf } from '../compiler/load/private-fields.js';
import { parseUnit, unitFrom, withoutName, type Unit, type Uses } from '../compiler/unit.js';
import { rememberWrites } from '../compiler/writes.js';
import { isNative } from './hosts.js';
import { definitionOf } from './scripts.js';
import { orUnreadable, UNREADABLE, type Scope } from './variables.js';
import { editedTextOf } from './wrappers.js';

/** Code with the variables that it sees. It stands in a graph for a function that the program has no object for. */
export class Closure {
  constructor(
    readonly unit: Unit,
    readonly scope: Scope,
    readonly strict: Strictness,
  ) {}

  get uses(): Uses {
    return this.unit.uses;
  }
}

/** A tree takes about a hundred times its text's memory, so the cache is bounded by characters. */
const CACHED_CHARACTERS = 4_000_000;
const unitBySource = rememberByText(CACHED_CHARACTERS, (source) => parseUnit(unitTextOf(source)));
const unitsByOutline = new WeakMap<FunctionOutline, Unit>();

/** The name by which a function uses itself, if it does. */
export function ownNameOf(unit: Unit): string | undefined {
  return unit.ownName;
}

/** Without an outline, nothing shows whether a function's name is its own or that of a variable around it. */
export function mayMeanAnother(fn: object, { ownName }: Unit, scope: Scope): boolean {
  const outer = ownName === undefined || definitionOf(fn).outline ? undefined : scope.variable(ownName);
  return !!outer && !outer.isGlobal && outer.read() !== fn;
}

/** Undefined for a native function. Under `withoutWaiting` it may throw CodeNotReady. */
export function unitOf(fn: object): Unit | undefined {
  if (isNative(fn)) return undefined;
  const { outline } = definitionOf(fn);
  if (!outline) return unitBySource(editedTextOf(fn));
  if (!unitsByOutline.has(outline)) {
    const source = unitTextOf(editedTextOf(fn));
    unitsByOutline.set(outline, unitFrom(outline.isRenamed ? withoutName(source) : source, outline.summary));
    rememberWrites(unitsByOutline.get(outline)!, outline.writes);
  }
  return unitsByOutline.get(outline);
}

const argumentsOf = Object.getOwnPropertyDescriptor(Function.prototype, 'arguments')?.get;

/** Older engines give a sloppy function its own `arguments`. In newer ones the inherited getter refuses all others. */
function isSloppy(fn: object): boolean {
  if (Object.hasOwn(fn, 'caller')) return true;
  return !!argumentsOf && Object.hasOwn(fn, 'prototype') && orUnreadable(() => argumentsOf.call(fn)) !== UNREADABLE;
}

/** Only a plain function or a class shows whether it is strict. Any other is known to be if its file is. */
export function strictnessOf(fn: object, scope?: Scope): Strictness {
  if (definitionOf(fn).outline?.isStrict) return true;
  if (isSloppy(fn)) return false;
  const isPlain = Object.hasOwn(fn, 'prototype') && !types.isGeneratorFunction(fn);
  return isPlain || scope?.facts?.strict || 'perhaps';
}
