// Reads the parts of an object or an array that is being copied, to other storage or to the program.
import { constant, type Constant, type Expression, type Statement } from '../ir.js';
import { rewrite, statementsIn } from '../walk.js';
import type { Builder } from './builder.js';
import { itemOf, itemsOf, lengthOf, valueAt } from './data.js';
import type { Instance, ListValue, Reference, Value } from './values.js';

export function use(builder: Builder, { object, view }: Instance | ListValue): void {
  builder.record({ kind: 'use', object, view });
}

/** Emits a loop over a list's elements. What it does to the objects among them, it does to each one once. */
export function forEachElement(
  builder: Builder,
  title: string,
  length: Expression,
  lower: (index: Expression) => void,
): number {
  const [statements, id] = builder.capture(() => builder.repeat(title, length, lower));
  const isEvent = (statement: Statement): boolean => builder.eventOf(statement) !== undefined;
  builder.emit(...statementsIn(statements).filter(isEvent));
  builder.emit(...rewrite(statements, (statement) => (isEvent(statement) ? [] : [statement])));
  return id;
}

/** A part of one of the program's objects that is being copied. */
export function copiedPart(builder: Builder, part: Reference): Value {
  builder.fixed.add(part.place);
  return valueAt(builder, part);
}

export function elementsToCopy(
  builder: Builder,
  source: ListValue | Instance | Reference,
): { length: Expression; filled: Expression; at(index: Expression): Value } {
  if (source.kind === 'list') {
    const [length, filled] = [source.length, source.filled].map((count) => builder.hold(count.get() as Expression));
    return { length: length!, filled: filled!, at: (index) => source.at(index).get() };
  }
  if (source.kind === 'instance')
    return {
      length: constant(source.fields.size),
      filled: constant(source.fields.size),
      at: (index) => source.fields.get(`${(index as Constant).value}`)!.get(),
    };
  const length = builder.hold(lengthOf(builder, source));
  builder.fixed.add(itemsOf(builder, source));
  return { length, filled: length, at: (index) => copiedPart(builder, itemOf(builder, source, index)) };
}
