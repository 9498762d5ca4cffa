// An array may hold objects of a few classes, and a variable one of a few arrays. Each then has places of its own, and a
// use that depends on which it is is lowered once for each:
//   shapes[i].area()   →   if (class[i] = 0) circles[rank[i]].area() else …
import { constant, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import { aspectOf, numberOf, valueAt } from './data.js';
import { chosen } from './locals.js';
import { comparison, optionsOf, type Choice, type Reference, type Value } from './values.js';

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
  const options = Array.from({ length: count }, (_, index): Reference => {
    const place = builder.place({ step: 'variant', parent: object.place, index }, builder.nameAt(object.place));
    return { kind: 'reference', place, position: rank };
  });
  return firstOf(builder, options, (at) => comparison('==', which, constant(at)), lower);
}

export function byOption(builder: Builder, choice: Choice, lower: (list: Reference) => Value): Value {
  const steady = builder.held(choice) as Choice;
  const options = optionsOf(steady);
  return firstOf(builder, options, (at) => comparison('==', steady.place, constant(options[at]!.place)), lower);
}

/** Lowers a use of the first option that `isChosen`, or else of the last. */
export function firstOf<Option>(
  builder: Builder,
  options: readonly Option[],
  isChosen: (at: number) => Expression,
  lower: (option: Option) => Value,
): Value {
  const from = (at: number): Value => {
    const own = (): Value => builder.apart(`${at}`, () => lower(options[at]!));
    return at === options.length - 1
      ? own()
      : chosen(builder, builder.site.node, isChosen(at), own, () => from(at + 1));
  };
  return from(0);
}
