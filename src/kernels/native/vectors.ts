// Writes vectors as C. Doubles, integers and masks all have the same number of lanes in a vector.
import { VectorValues, type Mask } from '../emit/vector-values.js';
import { filled, times } from '../emit/writer.js';
import type { Constant, Element, Expression, Operation, Type } from '../ir.js';
import { OPERATIONS } from './operations.js';
import type { CWriter } from './writer.js';

/** The prelude's name for a vector of an array's elements. */
const VECTOR_TYPES: Record<Element, string> = {
  Int8Array: 'i8s',
  Uint8Array: 'u8s',
  Uint8ClampedArray: 'u8s',
  Int16Array: 'i16s',
  Uint16Array: 'u16s',
  Int32Array: 'i32s',
  Uint32Array: 'i32s',
  Float32Array: 'f32s',
  Float64Array: 'f64s',
};

export class CVectors extends VectorValues<CWriter> {
  readonly all = 'splat_bool(1)';
  readonly none = 'splat_bool(0)';
  private readonly size = this.out.machine.doubles;

  countOf(): number {
    return this.width / this.size;
  }

  laneOf(vectors: readonly string[], _type: Type, lane: number): string {
    return `${vectors[Math.floor(lane / this.size)]}[${lane % this.size}]`;
  }

  applied(operation: Operation, operands: string[][]): string[] {
    const form = formOf(operation);
    return times(this.countOf(), (at) =>
      filled(
        form,
        operands.map((operand) => operand[at]!),
      ),
    );
  }

  combined(how: 'and' | 'or' | 'andnot', a: string, b: string): string {
    return `(${a} ${{ and: '& ', or: '| ', andnot: '& ~' }[how]}${b})`;
  }

  anyLane(mask: readonly string[]): string {
    return `any_lane(${mask.join(' | ')})`;
  }

  blended(mask: readonly string[], vectors: readonly string[], others: readonly string[], type: Type): string[] {
    return vectors.map((vector, at) => `select_${type}(${mask[at]}, ${vector}, ${others[at]})`);
  }

  anyOutside(indexes: readonly string[], lengths: readonly string[], mask: Mask): string {
    const outside = indexes.map((vector, at) => filled(OPERATIONS['i32.ge_u']!.vector!, [vector, lengths[at]!]));
    return this.anyLane(mask ? outside.map((vector, at) => this.combined('and', vector, mask[at]!)) : outside);
  }

  beforeLoop(): void {}

  protected everyLane(mask: readonly string[]): string {
    return `!any_lane(~(${mask.join(' & ')}))`;
  }

  protected spread(first: string, type: Type, stride: number): string[] {
    const all = this.hold(`splat_${type}(${first})`, type);
    const steps = (at: number): string[] => times(this.size, (lane) => this.out.int((this.size * at + lane) * stride));
    return times(this.countOf(), (at) => (stride ? `(${all} + ${this.fromLanes(steps(at), 'i32')[0]})` : all));
  }

  protected fromLanes(values: readonly string[], type: Type): string[] {
    const { size } = this;
    return times(values.length / size, (at) => `((${type}s){${values.slice(at * size, (at + 1) * size).join()}})`);
  }

  protected zeroed(vectors: readonly string[], mask: readonly string[]): string[] {
    return vectors.map((vector, at) => `(${vector} & narrowed(${mask[at]}))`);
  }

  protected loadRun(array: number, first: string, _type: Type, isMasked: boolean): string[] {
    this.out.readAsVectors.add(array);
    const start = this.pointer(array, `${isMasked ? 'NEAR' : 'AT'}(a${array}, ${first}, ${this.width})`);
    const stored = VECTOR_TYPES[this.out.elementOf(array)];
    return times(this.countOf(), (at) => {
      const address = `(${start} + ${at * this.size})`;
      if (stored === 'f32s') return `from_floats(*(const unaligned_f32s *)${address})`;
      return ['f64s', 'i32s'].includes(stored)
        ? `(*(const unaligned_${stored} *)${address})`
        : `load_${stored}${address}`;
    });
  }

  protected storeRun(array: number, first: string, vectors: readonly string[]): string {
    const stored = VECTOR_TYPES[this.out.elementOf(array)];
    const stores = vectors.map((vector, at) => {
      const value = stored === 'f32s' ? `to_floats(${vector})` : `__builtin_convertvector(${vector}, ${stored})`;
      return `*(unaligned_${stored} *)(AT(a${array}, ${first}, ${this.width}) + ${at * this.size}) = ${value};`;
    });
    return stores.join('\n');
  }

  private pointer(array: number, address: string): string {
    const name = this.out.label();
    this.lines.push(`;__typeof__(&*a${array}) ${name} = ${address};`);
    return name;
  }
}

function formOf({ name, type, args }: Operation): string {
  if (name === 'select') return `select_${type}($0, $1, $2)`;
  const isPlain = (arg: Expression): boolean =>
    arg.kind === 'constant' && !Number.isNaN(arg.value) && !Object.is(arg.value, -0);
  const limit = name === 'f64.min' || name === 'f64.max' ? args.findIndex(isPlain) : -1;
  if (limit < 0) return OPERATIONS[name]!.vector!;
  // The machine gives its second operand for a NaN and for two zeros, which is wrong only for the maximum of 0 and -0.
  const form = `${name === 'f64.min' ? 'lesser' : 'greater'}($${limit}, $${1 - limit})`;
  return name === 'f64.max' && (args[limit] as Constant).value === 0 ? `(${form} + 0.0)` : form;
}
