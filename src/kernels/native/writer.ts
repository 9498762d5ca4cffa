// Writes statements and single values as C.
import { Lanes } from '../analysis/lanes.js';
import { LinearForms } from '../analysis/linear.js';
import { filled, Writer } from '../emit/writer.js';
import type { Constant, Element, Expression, LoopStatement, Operation } from '../ir.js';
import { HOST } from '../machine.js';
import { assignedIn, contains, expressionsIn } from '../walk.js';
import { OPERATIONS } from './operations.js';

export const C_TYPES: Record<Element, string> = {
  Int8Array: 'signed char',
  Uint8Array: 'unsigned char',
  Uint8ClampedArray: 'unsigned char',
  Int16Array: 'short',
  Uint16Array: 'unsigned short',
  Int32Array: 'i32',
  Uint32Array: 'i32',
  Float32Array: 'float',
  Float64Array: 'f64',
};

/** A position is below 2^30, so without a constant of less than this it still fits 32 bits. */
const MAX_OFFSET = 2 ** 30;

/** Aligning a loop pays if it aligns so many of its loads, for so many iterations. */
const ALIGNING = { loads: 3, iterations: 128 };

export class CWriter extends Writer {
  /** The engine's functions that the text calls. The kernel is given their addresses in this order. */
  readonly mathFunctions: string[] = [];
  readonly readAsVectors = new Set<number>();
  private readonly forms = new LinearForms(this.code.body);

  /** All start as 0, since a blend reads the lanes that have no value yet. */
  get declarations(): string {
    const declarations = [...this.locals].map(([name, { type, isVector }]) => {
      if (isVector) return `${type}s ${name} = {0};`;
      return `${type === 'bool' ? 'i32' : type} ${name} = 0;`;
    });
    return declarations.join(' ');
  }

  /** Its constant part is added in 64 bits, where the compiler may fold it into the instruction. */
  override position(expression: Expression): string {
    const form = this.forms.of(expression);
    if (!form || Math.abs(form.offset) >= MAX_OFFSET) return this.scalar(expression);
    const terms = form.terms.map(([variable, factor]) => `${this.variable(variable)} * ${this.int(factor)}`);
    return `((i64)(${terms.join(' + ') || 0}) + ${this.int(form.offset)})`;
  }

  override unalignedTest(loop: LoopStatement): string | undefined {
    const { doubles } = this.machine;
    const counter = loop.step!.variable;
    const { name, args } = loop.test as Operation;
    if (!/^i32\.l/.test(name) || new Lanes(loop).strideOfVariable(counter) !== 1 || contains(loop.body, 'loop'))
      return undefined;
    const changing = assignedIn(loop.body);
    const alike = new Map<string, { readonly array: number; readonly position: Expression }[]>();
    for (const part of expressionsIn(loop.body)) {
      if (part.kind !== 'load' || this.elementOf(part.array) !== 'Float64Array') continue;
      const form = this.forms.of(part.args[0]!);
      const isRun = form?.terms.some(([variable, factor]) => variable === counter && factor === 1);
      if (
        !form ||
        !isRun ||
        form.terms.some(([variable]) => changing.has(variable)) ||
        Math.abs(form.offset) >= MAX_OFFSET
      )
        continue;
      const key = `${part.array} ${form.terms.join()} ${form.offset & (doubles - 1)}`;
      alike.set(key, [...(alike.get(key) ?? []), { array: part.array, position: part.args[0]! }]);
    }
    const [most = []] = [...alike.values()].sort((a, b) => b.length - a.length);
    if (most.length < ALIGNING.loads) return undefined;
    const address = `(i64)a${most[0]!.array} + 8 * ${this.position(most[0]!.position)}`;
    return `(i64)${this.scalar(args[1]!)} - ${this.variable(counter)} > ${ALIGNING.iterations} && (${address}) % sizeof(f64s)`;
  }

  integerIn(text: string): number | undefined {
    return /^\d+$/.test(text) ? Number(text) : undefined;
  }

  constant({ type, value }: Constant): string {
    if (type !== 'f64') return (value | 0) >= 0 ? `${value | 0}` : `((i32)${value | 0}LL)`;
    if (Number.isNaN(value)) return '__builtin_nan("")';
    if (value < 0 || Object.is(value, -0)) return `(-${this.constant({ kind: 'constant', type, value: -value })})`;
    return value === Infinity ? '__builtin_inf()' : hexadecimal(value);
  }

  input(input: number): string {
    return input < 2 ? `((f64)${input === 0 ? 'start' : 'end'})` : `call->inputs[${input - 2}]`;
  }

  apply(name: string, ...operands: string[]): string {
    if (!name.startsWith(HOST)) return filled(OPERATIONS[name]!.scalar, operands);
    const { mathFunctions } = this;
    const wanted = name.slice(HOST.length);
    const at = mathFunctions.includes(wanted) ? mathFunctions.indexOf(wanted) : mathFunctions.push(wanted) - 1;
    return `((f64 (*)(${operands.map(() => 'f64').join()}))call->math[${at}])(${operands.join()})`;
  }

  get(local: string): string {
    return local;
  }

  set(local: string, value: string): string {
    return `${local} = ${value};`;
  }

  load(array: number, position: string): string {
    return `((${this.elementOf(array).startsWith('Float') ? 'f64' : 'i32'})*AT(a${array}, ${position}, 1))`;
  }

  store(array: number, position: string, value: string): string {
    return `*AT(a${array}, ${position}, 1) = ${value};`;
  }

  log(values: readonly string[]): string {
    const grow = `call->log = log; ${this.bail(`!call->grow_log(call, ${values.length})`)} log = call->log;`;
    return [
      this.branch(`RARELY(call->log_end - log < ${values.length})`, grow),
      ...values.map((value) => `*log++ = ${value};`),
    ].join(' ');
  }

  branch(test: string, body: string, otherwise?: string): string {
    return `if (${test}) {\n${body}\n}${otherwise ? ` else {\n${otherwise}\n}` : ''}`;
  }

  /** The label is local to the block, as a vectorised loop's body is written more than once. */
  block(label: string, body: string): string {
    return `{ __label__ ${label};\n${body}\n${label}:; }`;
  }

  jump(label: string, test?: string): string {
    return test ? `if (${test}) goto ${label};` : `goto ${label};`;
  }

  override bail(test?: string): string {
    return super.bail(test && `RARELY(${test})`);
  }

  /** An iteration that the serial loop never reaches may not end, so a loop that could be long asks if it is wanted. */
  loop({ step, body }: LoopStatement, test: string, text: string): string {
    const isShort = step && (step.value as Operation).type === 'i32' && !contains(body, 'loop');
    return `while (${test}) {\n${text}${isShort ? '' : ' STOP_IF_UNWANTED'}\n}`;
  }

  beforeLoop(): string {
    return '';
  }

  protected clear(array: number, length: string, copies: number): string {
    return `__builtin_memset(a${array}, 0, (i64)${length} * ${copies} * sizeof *a${array});`;
  }
}

/** C lets a compiler round a decimal constant either way. */
function hexadecimal(value: number): string {
  const bits = new BigUint64Array(Float64Array.of(value).buffer)[0]!;
  const exponent = Number(bits >> 52n);
  const fraction = (bits & (2n ** 52n - 1n)).toString(16).padStart(13, '0').replace(/0+$/, '');
  return exponent === 0 ? `0x0.${fraction}p-1022` : `0x1.${fraction}p${exponent - 1023}`;
}
