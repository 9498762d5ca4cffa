// Writes statements and single values as WebAssembly text.
import { filled, Writer } from '../emit/writer.js';
import { ELEMENT_BYTES, type Constant, type Element, type LoopStatement } from '../ir.js';
import { INPUTS_OFFSET, LOG_BYTES } from '../kernel.js';
import { MARGIN_BYTES } from '../layout.js';
import { contains } from '../walk.js';
import { instructionOf } from './instructions.js';
import { pinText, steadyOperands } from './pins.js';

const LOADS: Record<Element, string> = {
  Int8Array: '(i32.load8_s $0)',
  Uint8Array: '(i32.load8_u $0)',
  Uint8ClampedArray: '(i32.load8_u $0)',
  Int16Array: '(i32.load16_s $0)',
  Uint16Array: '(i32.load16_u $0)',
  Int32Array: '(i32.load $0)',
  Uint32Array: '(i32.load $0)',
  Float32Array: '(f64.promote_f32 (f32.load $0))',
  Float64Array: '(f64.load $0)',
};

const WORKSPACE = '(local.get $workspace)';
/** The local `$log` is the address of the next record. */
export const LOG_USED = `(i32.sub (local.get $log) ${WORKSPACE})`;

export class WasmWriter extends Writer {
  get declarations(): string {
    const declarations = [...this.locals].map(([name, { type, isVector }]) => {
      const scalarType = type === 'f64' ? 'f64' : 'i32';
      return `(local $${name} ${isVector ? 'v128' : scalarType})`;
    });
    return declarations.join(' ');
  }

  integerIn(text: string): number | undefined {
    const digits = /^\(i32\.const (-?\d+)\)$/.exec(text)?.[1];
    return digits ? Number(digits) : undefined;
  }

  constant({ type, value }: Constant): string {
    if (type !== 'f64') return `(i32.const ${value})`;
    const text = Object.is(value, -0) ? '-0' : `${value}`.replace('Infinity', 'inf').replace('NaN', 'nan');
    return `(f64.const ${text})`;
  }

  input(input: number): string {
    if (input < 2) return `(f64.convert_i32_s ${this.get(input === 0 ? 'start' : 'end')})`;
    return `(f64.load ${this.int(INPUTS_OFFSET + 8 * (input - 2))})`;
  }

  apply(name: string, ...operands: string[]): string {
    // The engine multiplies in place of dividing by a constant.
    if (name === 'i32.rem' && this.integerIn(operands[1]!)) return `(i32.rem_u ${operands.join(' ')})`;
    return filled(instructionOf(name, operands.length).scalar, operands);
  }

  get(local: string): string {
    return `(local.get $${local})`;
  }

  set(local: string, value: string): string {
    return `(local.set $${local} ${value})`;
  }

  load(array: number, position: string): string {
    return filled(LOADS[this.elementOf(array)], [this.address(array, position)]);
  }

  store(array: number, position: string, value: string): string {
    const [element, address] = [this.elementOf(array), this.address(array, position)];
    if (element === 'Float64Array') return `(f64.store ${address} ${value})`;
    if (element === 'Float32Array') return `(f32.store ${address} (f32.demote_f64 ${value}))`;
    const bits = ELEMENT_BYTES[element] * 8;
    return `(i32.store${bits < 32 ? bits : ''} ${address} ${value})`;
  }

  /** The host empties the buffer when it is full, or says to give up. */
  log(values: readonly string[]): string {
    const isFull = `(i32.gt_u ${LOG_USED} ${this.int(LOG_BYTES - 8 * values.length)})`;
    return [
      this.branch(isFull, `${this.bail(`(call $flush ${LOG_USED})`)} ${this.set('log', WORKSPACE)}`),
      ...values.map((value, at) => `(f64.store offset=${8 * at} ${this.get('log')} ${value})`),
      this.set('log', this.plus(this.get('log'), 8 * values.length)),
    ].join('\n');
  }

  branch(test: string, body: string, otherwise?: string): string {
    return `(if ${test} (then ${body})${otherwise ? ` (else ${otherwise})` : ''})`;
  }

  block(label: string, body: string): string {
    return `(block $${label} ${body})`;
  }

  jump(label: string, test?: string): string {
    return test ? `(br_if $${label} ${test})` : `(br $${label})`;
  }

  /** Tests once before the loop and then at its foot, which saves a jump in each pass. */
  loop(_source: LoopStatement, test: string, body: string): string {
    const again = this.label();
    return this.branch(test, `(loop $${again} ${body} ${this.jump(again, test)})`);
  }

  beforeLoop(loop: LoopStatement): string {
    const steady = contains(loop.body, 'if') ? steadyOperands(loop, () => true) : [];
    const doubles = steady.filter(({ kind, type }) => kind !== 'constant' && type === 'f64');
    return doubles.map((value) => pinText('f64', this.scalar(value))).join(' ');
  }

  /**
   * The offset and the address of a memory instruction, for the element `beyond` places after `position`. With `early`
   * the position may be a little below 0, as that of a lane that is masked out can be.
   */
  address(array: number, position: string, beyond = 0, early = false): string {
    const bytes = ELEMENT_BYTES[this.elementOf(array)];
    const margin = early ? MARGIN_BYTES : 0;
    let address = this.plus(bytes === 1 ? position : `(i32.shl ${position} ${this.int(Math.log2(bytes))})`, margin);
    if (!this.code.arrays[array]!.source) address = `(i32.add ${address} ${WORKSPACE})`;
    return `offset=${this.layout.offsets[array]! + beyond * bytes - margin} ${address}`;
  }

  protected clear(array: number, length: string, copies: number): string {
    const bytes = `(i32.mul ${length} ${this.int(copies * ELEMENT_BYTES[this.elementOf(array)])})`;
    return `(memory.fill ${this.plus(WORKSPACE, this.layout.offsets[array]!)} ${this.int(0)} ${bytes})`;
  }
}
