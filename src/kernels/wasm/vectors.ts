// Writes vectors as WebAssembly text. Doubles and booleans take a vector for every two lanes, and integers one for
// every four.
import { VectorValues, type Mask } from '../emit/vector-values.js';
import { filled, times } from '../emit/writer.js';
import { ELEMENT_BYTES, type Element, type Expression, type LoopStatement, type Operation, type Type } from '../ir.js';
import { keyOf } from '../walk.js';
import { instructionOf } from './instructions.js';
import { pinText, steadyOperands } from './pins.js';
import type { WasmWriter } from './writer.js';

export class WasmVectors extends VectorValues<WasmWriter> {
  readonly all = '(v128.const i64x2 -1 -1)';
  readonly none = '(v128.const i64x2 0 0)';
  /** The constants that are pinned before the vectorised loop, and so for the loops in it. */
  private readonly pinned = new Set<string>();

  countOf(type: Type): number {
    return this.width / (type === 'i32' ? 4 : 2);
  }

  laneOf(vectors: readonly string[], type: Type, lane: number): string {
    if (type === 'f64') return `(f64x2.extract_lane ${lane % 2} ${vectors[lane >> 1]})`;
    if (type === 'i32') return `(i32x4.extract_lane ${lane % 4} ${vectors[lane >> 2]})`;
    return `(i32x4.extract_lane ${2 * (lane % 2)} ${vectors[lane >> 1]})`;
  }

  applied({ name, type, args }: Operation, operands: string[][]): string[] {
    const vector = instructionOf(name, args.length).vector!;
    if (name === 'select' && type === 'i32') operands[0] = narrowed(operands[0]!);
    if (name.startsWith('from')) operands[0] = operands[0]!.flatMap((four) => [four, shuffled([2, 3, 2, 3], four)]);
    const results = operands[0]!.map((_, at) =>
      filled(
        vector,
        operands.map((operand) => operand[at]!),
      ),
    );
    if (name === 'low bits') return narrowed(results);
    if (type !== 'bool' || args[0]!.type !== 'i32') return results;
    return results
      .map((four) => this.hold(four, 'i32'))
      .flatMap((four) => [shuffled([0, 0, 1, 1], four), shuffled([2, 2, 3, 3], four)]);
  }

  combined(how: string, a: string, b: string): string {
    return `(v128.${how} ${a} ${b})`;
  }

  anyLane(mask: readonly string[]): string {
    return `(v128.any_true ${mask.reduce((a, b) => this.combined('or', a, b))})`;
  }

  blended(mask: readonly string[], vectors: readonly string[], others: readonly string[], type: Type): string[] {
    const fitted = type === 'i32' ? narrowed(mask) : mask;
    return vectors.map((vector, at) => `(v128.bitselect ${vector} ${others[at]} ${fitted[at]})`);
  }

  anyOutside(indexes: readonly string[], lengths: readonly string[], mask: Mask): string {
    const outside = indexes.map((vector, at) => `(i32x4.ge_u ${vector} ${lengths[at]})`);
    return this.anyLane(mask ? this.zeroed(outside, mask) : outside);
  }

  beforeLoop(loop: LoopStatement): void {
    const isVector = (part: Expression): boolean =>
      part.kind === 'operation' && this.lanes.strideOf(part) === undefined;
    for (const operand of steadyOperands(loop, isVector)) {
      const key = `${operand.type} ${keyOf(operand)}`;
      if (this.pinned.has(key)) continue;
      if (operand.kind === 'constant') this.pinned.add(key);
      for (const vector of new Set(this.vectors(operand))) this.lines.push(pinText('v128', vector));
    }
  }

  protected everyLane(mask: readonly string[]): string {
    return `(i64x2.all_true ${mask.reduce((a, b) => this.combined('and', a, b))})`;
  }

  protected spread(first: string, type: Type, stride: number): string[] {
    const mask = `(i32x4.splat (i32.sub ${this.out.int(0)} ${first}))`;
    const all = this.hold(type === 'bool' ? mask : `(${type === 'f64' ? 'f64x2' : 'i32x4'}.splat ${first})`, type);
    const steps = (at: number): string =>
      `(v128.const i32x4 ${times(4, (lane) => (4 * at + lane) * stride).join(' ')})`;
    return times(this.countOf(type), (at) => (stride ? `(i32x4.add ${all} ${steps(at)})` : all));
  }

  protected fromLanes(values: readonly string[], type: Type): string[] {
    const [shape, size] = type === 'i32' ? ['i32x4', 4] : ['f64x2', 2];
    return times(values.length / size, (at) => {
      const [first, ...others] = values.slice(at * size, (at + 1) * size);
      const insert = (vector: string, value: string, lane: number): string =>
        `(${shape}.replace_lane ${lane + 1} ${vector} ${value})`;
      return others.reduce(insert, `(${shape}.splat ${first})`);
    });
  }

  protected zeroed(vectors: readonly string[], mask: readonly string[]): string[] {
    const active = narrowed(mask);
    return vectors.map((vector, at) => this.combined('and', vector, active[at]!));
  }

  /** The layout leaves a margin around each array for the lanes that are masked out. */
  protected loadRun(array: number, first: string, type: Type, isMasked: boolean): string[] {
    const { out, width } = this;
    const count = this.countOf(type);
    return times(count, (at) =>
      runLoad(out.elementOf(array), out.address(array, first, (at * width) / count, isMasked)),
    );
  }

  protected storeRun(array: number, first: string, vectors: readonly string[]): string {
    const { out } = this;
    const each = this.width / vectors.length;
    const stores = vectors.map((vector, at) =>
      runStore(out.elementOf(array), out.address(array, first, at * each), vector),
    );
    return stores.join('\n');
  }

  protected override gather(array: number, positions: readonly string[], type: Type): string[] {
    if (this.out.elementOf(array) !== 'Float64Array') return super.gather(array, positions, type);
    const addresses = positions.map((position) => this.out.address(array, position));
    return times(this.width / 2, (at) => {
      const [offset, address] = addresses[2 * at + 1]!.split(/ (.*)/s);
      return `(v128.load64_lane ${offset} 1 ${address} (v128.load64_zero ${addresses[2 * at]}))`;
    });
  }
}

/** Picks four 32-bit words from two vectors. */
function shuffled(words: readonly number[], a: string, b = a): string {
  return `(i8x16.shuffle ${words.flatMap((word) => times(4, (byte) => 4 * word + byte)).join(' ')} ${a} ${b})`;
}

/** The low word of each 64-bit lane. */
function narrowed(vectors: readonly string[]): string[] {
  return times(vectors.length / 2, (at) => shuffled([0, 2, 4, 6], vectors[2 * at]!, vectors[2 * at + 1]));
}

function runLoad(element: Element, address: string): string {
  if (element === 'Float32Array') return `(f64x2.promote_low_f32x4 (v128.load64_zero ${address}))`;
  const sign = element.startsWith('U') ? 'u' : 's';
  const bytes = ELEMENT_BYTES[element];
  if (bytes === 1) return `(i32x4.extend_low_i16x8_${sign} (v128.load8x8_${sign} ${address}))`;
  return bytes === 2 ? `(v128.load16x4_${sign} ${address})` : `(v128.load ${address})`;
}

function runStore(element: Element, address: string, vector: string): string {
  const bytes = ELEMENT_BYTES[element];
  if (element === 'Float32Array')
    return `(i64.store ${address} (i64x2.extract_lane 0 (f32x4.demote_f64x2_zero ${vector})))`;
  if (bytes >= 4) return `(v128.store ${address} ${vector})`;
  const lowBytes = times(16, (at) => (4 * Math.floor(at / bytes) + (at % bytes)) % 16);
  const packed = `(i8x16.shuffle ${lowBytes.join(' ')} ${vector} ${vector})`;
  return bytes === 2
    ? `(i64.store ${address} (i64x2.extract_lane 0 ${packed}))`
    : `(i32.store ${address} (i32x4.extract_lane 0 ${packed}))`;
}
