// Declared types as a graph that values are checked against.
import { isPrimitive, type Field, type Primitive, type TaskModel } from '../model.js';

export type ValueShape = PrimitiveShape | StructShape | ArrayShape;

export interface PrimitiveShape {
  readonly kind: 'primitive';
  readonly name: Primitive;
}

export interface StructShape {
  readonly kind: 'struct';
  readonly name: string;
  readonly members: Member[];
}

export interface ArrayShape {
  readonly kind: 'array';
  readonly element: ValueShape;
  /** Undefined where it varies. */
  readonly length: number | undefined;
}

export interface Member<MemberShape extends ValueShape = ValueShape> {
  readonly name: string;
  readonly shape: MemberShape;
}

export interface TaskShapes {
  readonly toAll: readonly Member[];
  readonly toSplit: readonly Member<ArrayShape>[];
  /** As declared: of one element, or of one chunk. */
  readonly result: readonly Member[];
}

export function shapesOf(model: TaskModel): TaskShapes {
  const structs = new Map<string, StructShape>();
  for (const { name } of model.structs) structs.set(name, { kind: 'struct', name, members: [] });
  const memberOf = ({ name, type, dimensions = [] }: Field): Member => {
    let shape: ValueShape = isPrimitive(type) ? { kind: 'primitive', name: type } : structs.get(type)!;
    for (const length of dimensions.toReversed()) {
      shape = { kind: 'array', element: shape, length: length === '*' ? undefined : length };
    }
    return { name, shape };
  };
  for (const { name, fields } of model.structs) {
    for (const field of fields) structs.get(name)!.members.push(memberOf(field));
  }
  return {
    toAll: model.toAll.map(memberOf),
    toSplit: model.toSplit.map(memberOf) as Member<ArrayShape>[],
    result: model.result.map(memberOf),
  };
}

/** As a declaration writes it: `int[3][]`. */
export function nameOfShape(shape: ValueShape): string {
  let brackets = '';
  for (; shape.kind === 'array'; shape = shape.element) brackets += `[${shape.length ?? ''}]`;
  return shape.name + brackets;
}
