// An array may hold objects of a few classes. Each class then has places of its own, and a use that depends on the
// class is lowered once for each:   shapes[i].area()   →   if (class[i] = 0) circles[rank[i]].area() else …
import { constant, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import { aspectOf, numberOf, valueAt } from './data.js';
import { chosen } from './locals.js';
import { comparison, type Reference, type Value } from './values.js';

/** How many kinds of object a value may be. */
export function variantCountOf(builder: Builder, value: Value): number {
  if (value.kind !== 'reference' || !value.position || builder.shapeAt(value.place).kind !== 'object') return 1;
  const shape = builder.shapeAt(aspectOf(builder, value.place, 'variants'));
  return shape.kind === 'number' ? shape.variants || 1 : 1;
}

export function byVariant(builder: Builder, object: Reference, lower: (object: Reference) => Value): Value {
  const position = builder.hold(object.position!);
  const numberAt = (step: 'variants' | 'ranks'): Expression =>
    builder.hold(
      numberOf(
        builder,
        valueAt(builder, { kind: 'reference', place: aspectOf(builder, object.place, step), position }),
      ),
    );
  const [count, which, rank] = [variantCountOf(builder, object), numberAt('variants'), numberAt('ranks')];
  const from = (index: number): Value => {
    const place = builder.place({ step: 'variant', parent: object.place, index }, builder.nameAt(object.place));
    const own = (): Value => builder.apart(`${index}`, () => lower({ kind: 'reference', place, position: rank }));
    if (index === count - 1) return own();
    return chosen(builder, builder.site.node, comparison('==', which, constant(index)), own, () => from(index + 1));
  };
  return from(0);
}
