// Turns JavaScript's operators into machine operations. A variable whose range fits 32 bits, signed or not, becomes
// an integer; all others stay doubles.
//   t = (a + b) | 0    →    t = i32.add(a, b), if the sum is known to be exact;  else  t = low bits(f64.add(a, b))
// Afterwards `checked` and `within` have integer operands, and a store's value suits its array.
import { maybeNegative, rangeOf } from '../analysis/intervals.js';
import { assign, constant, operation, read } from '../ir.js';
import type { Assign, Expression, Load, Operation, Statement, StoreStatement, Type, KernelVariable } from '../ir.js';
import { HOST } from '../machine.js';
import type { KernelCode } from '../program.js';
import { INT32, isWhole, isWholeIn, UINT32, type ValueRange } from '../range.js';
import { withBodies } from '../walk.js';
import { prune } from './prune.js';

const ARITHMETIC: Record<string, string> = { '+': 'add', '-': 'sub', '*': 'mul' };
const BITWISE: Record<string, string> = {
  '&': 'and',
  '|': 'or',
  '^': 'xor',
  '<<': 'shl',
  '>>': 'shr_s',
  '>>>': 'shr_u',
  imul: 'mul',
};
const COMPARISONS: Record<string, string> = { '<': 'lt', '<=': 'le', '>': 'gt', '>=': 'ge', '==': 'eq', '!=': 'ne' };

/** The bound of the operation `low bits`. */
const MAX_CONVERTIBLE = 2 ** 50;

const double = (name: string, ...args: Expression[]): Expression => operation(`f64.${name}`, 'f64', ...args);
const integer = (name: string, ...args: Expression[]): Expression => operation(`i32.${name}`, 'i32', ...args);
const test = (name: string, ...args: Expression[]): Expression => operation(name, 'bool', ...args);
const select = (...args: Expression[]): Expression => operation('select', args[1]!.type, ...args);
const allIn = (bounds: ValueRange, atoms: readonly Expression[]): boolean =>
  atoms.every((atom) => isWholeIn(rangeOf(atom), bounds));
const fits32Bits = (range: ValueRange): boolean =>
  !range.negativeZero && (isWholeIn(range, INT32) || isWholeIn(range, UINT32));

export function represent(code: KernelCode): KernelCode {
  const representer = new Representer(code);
  const body = representer.statements(code.body);
  return prune({ ...code, variables: representer.variables, body });
}

class Representer {
  readonly variables: KernelVariable[];
  /** For a double that is an exact sum or product, the variable that holds its low 32 bits. */
  private readonly wrapped = new Map<number, number>();

  constructor(private readonly code: KernelCode) {
    this.variables = code.variables.map((variable) =>
      variable.type === 'f64' && variable.range && fits32Bits(variable.range) ? { ...variable, type: 'i32' } : variable,
    );
  }

  statements(body: readonly Statement[]): Statement[] {
    return body.flatMap((statement) => this.statement(withBodies(statement, (inner) => this.statements(inner))));
  }

  private statement(statement: Statement): Statement[] {
    switch (statement.kind) {
      case 'assign':
        return [this.assign(statement), ...this.wrappedCopy(statement)];
      case 'store':
        return [{ ...statement, position: this.bits(statement.position), value: this.stored(statement) }];
      case 'allocate':
        return [{ ...statement, length: this.index(statement.length) }];
      case 'log':
        return [{ ...statement, args: statement.args.map((arg) => this.double(arg)) }];
      case 'loop':
        return [
          { ...statement, test: this.loopTest(statement.test), step: statement.step && this.step(statement.step) },
        ];
      default:
        return [statement];
    }
  }

  private loopTest(value: Expression): Expression {
    return value.kind === 'operation' ? this.operation(this.inHead(value), 'bool') : value;
  }

  private step({ variable, value }: Assign): Assign {
    return this.assign(assign(variable, this.inHead(value as Operation)));
  }

  /** In a loop's head the counter takes all its values, and no use has noted them. */
  private inHead(value: Operation): Operation {
    const ranged = (atom: Expression): Expression =>
      atom.kind === 'read' && !atom.range ? { ...atom, range: this.variables[atom.variable]!.range! } : atom;
    return { ...value, args: value.args.map(ranged) };
  }

  private assign({ variable, value }: Assign): Assign {
    const type = this.variables[variable]!.type!;
    if (!('args' in value)) return assign(variable, this.as(type, value));
    const result = value.kind === 'load' ? this.load(value) : this.operation(value, type);
    if (result.type === type) return assign(variable, result);
    if (type === 'i32') return assign(variable, operation('low bits', 'i32', result));
    return assign(variable, operation(rangeOf(value).high > INT32.high ? 'from uint32' : 'from int32', 'f64', result));
  }

  private wrappedCopy({ variable, value }: Assign): Assign[] {
    if (
      value.kind !== 'operation' ||
      !(value.name in ARITHMETIC || value.name === 'negate') ||
      this.variables[variable]!.type !== 'f64'
    )
      return [];
    if (![value, ...value.args].every((part) => isWhole(rangeOf(part)))) return [];
    const copy = this.variables.push({ name: 'a temporary', type: 'i32' }) - 1;
    this.wrapped.set(variable, copy);
    return [assign(copy, this.operation(value, 'i32'))];
  }

  private load({ array, args }: Load): Expression {
    const type = this.code.arrays[array]!.element.startsWith('Float') ? 'f64' : 'i32';
    return { kind: 'load', type, array, args: [this.bits(args[0]!)] };
  }

  private stored({ array, value }: StoreStatement): Expression {
    const { element } = this.code.arrays[array]!;
    if (element.startsWith('Float')) return this.double(value);
    if (element !== 'Uint8ClampedArray') return this.bits(value);
    if (allIn(INT32, [value]))
      return integer('min', integer('max', this.bits(value), constant(0, 'i32')), constant(255, 'i32'));
    const x = this.double(value);
    const capped = select(test('f64.lt', x, constant(255)), x, constant(255));
    return operation('low bits', 'i32', double('nearest', select(test('f64.gt', x, constant(0)), capped, constant(0))));
  }

  private as(type: Type, atom: Expression): Expression {
    if (type === 'f64') return this.double(atom);
    return type === 'i32' ? this.bits(atom) : atom;
  }

  private isInteger(atom: Expression): boolean {
    return atom.kind === 'read' ? this.variables[atom.variable]!.type === 'i32' : fits32Bits(rangeOf(atom));
  }

  private double(atom: Expression): Expression {
    if (atom.kind !== 'read' || !this.isInteger(atom)) return atom;
    const name = rangeOf(atom).high > INT32.high ? 'from uint32' : 'from int32';
    return operation(name, 'f64', read(atom.variable, 'i32'));
  }

  /** As `atom | 0`. */
  private bits(atom: Expression): Expression {
    if (atom.kind === 'constant') return constant(atom.value | 0, 'i32');
    const { variable } = atom as Extract<Expression, { kind: 'read' }>;
    if (this.isInteger(atom) || this.wrapped.has(variable)) return read(this.wrapped.get(variable) ?? variable, 'i32');
    const { low, high, nan } = rangeOf(atom);
    if (!nan && Math.max(-low, high) <= MAX_CONVERTIBLE) return operation('low bits', 'i32', atom);
    // Taking off a multiple of 2^32 is exact. An infinity becomes NaN.
    const turns = double('trunc', double('mul', atom, constant(2 ** -32)));
    const rest = double('sub', atom, double('mul', turns, constant(2 ** 32)));
    return operation('low bits', 'i32', select(test('f64.eq', rest, rest), rest, constant(0)));
  }

  /** Whatever is not an index becomes negative. */
  private index(atom: Expression): Expression {
    if (allIn(INT32, [atom]) || allIn(UINT32, [atom])) return this.bits(atom);
    const bits = operation('low bits', 'i32', atom);
    return select(test('f64.eq', operation('from int32', 'f64', bits), atom), bits, constant(-1, 'i32'));
  }

  /** The result has the wanted type where that is the cheaper one. */
  private operation({ name, args, type }: Operation, wanted: Type): Expression {
    const doubles = (): Expression[] => args.map((arg) => this.double(arg));
    const bits = (): Expression[] => args.map((arg) => this.bits(arg));
    const areWhole = args.every((arg) => isWhole(rangeOf(arg)));
    if (name in BITWISE) return integer(BITWISE[name]!, ...bits());
    if (name in COMPARISONS) return this.comparison(COMPARISONS[name]!, args);
    const two = args.findIndex((arg) => arg.kind === 'constant' && arg.value === 2);
    // Doubling is exact either way, and a sum needs no register for the constant.
    if (name === '*' && two >= 0 && wanted === 'f64') return double('add', doubles()[1 - two]!, doubles()[1 - two]!);
    if (name in ARITHMETIC) {
      return wanted === 'i32' && areWhole
        ? integer(ARITHMETIC[name]!, ...bits())
        : double(ARITHMETIC[name]!, ...doubles());
    }
    switch (name) {
      case 'input':
        return type === 'bool'
          ? test('f64.ne', operation(name, 'f64', ...args), constant(0))
          : operation(name, 'f64', ...args);
      case 'and':
      case 'or':
      case 'not':
        return test(name, ...args);
      case 'copy':
        return this.as(wanted, args[0]!);
      case 'select':
        return select(args[0]!, this.as(wanted, args[1]!), this.as(wanted, args[2]!));
      case 'within':
        return this.bits(args[0]!);
      case 'checked':
        return operation(name, 'i32', this.index(args[0]!), this.bits(args[1]!));
      case 'negate':
        return wanted === 'i32' && areWhole
          ? integer('sub', constant(0, 'i32'), ...bits())
          : double('neg', ...doubles());
      case 'clz32':
        return integer('clz', ...bits());
      case 'abs':
      case 'min':
      case 'max':
        if (wanted === 'i32' && allIn(INT32, args)) return integer(name, ...bits());
        // Only NaN and the two zeros keep a comparison from doing it.
        if (name === 'abs' || args.map(rangeOf).some(({ nan, negativeZero }) => nan || negativeZero))
          return double(name, ...doubles());
        return select(test(name === 'min' ? 'f64.lt' : 'f64.gt', ...doubles()), ...doubles());
      case '%':
        if (!areWhole || rangeOf(args[1]!).low < 1) return operation('remainder', 'f64', ...doubles());
        if (allIn(UINT32, args) && !maybeNegative(rangeOf(args[0]!))) return integer('rem', ...bits());
        return operation('whole remainder', 'f64', ...doubles());
      default:
        return onDoubles(name, doubles());
    }
  }

  private comparison(name: string, args: readonly Expression[]): Expression {
    const sign = allIn(INT32, args) ? '_s' : '_u';
    const fits = sign === '_s' || allIn(UINT32, args);
    if (!fits || !args.every((arg) => this.isInteger(arg)))
      return test(`f64.${name}`, ...args.map((arg) => this.double(arg)));
    return test(`i32.${name}${['eq', 'ne'].includes(name) ? '' : sign}`, ...args.map((arg) => this.bits(arg)));
  }
}

function onDoubles(name: string, args: Expression[]): Expression {
  const x = args[0]!;
  switch (name) {
    case '/':
      return double('div', ...args);
    case 'ceil':
    case 'floor':
    case 'trunc':
    case 'sqrt':
      return double(name, x);
    case 'fround':
      return operation(name, 'f64', x);
    case 'round': {
      const up = double('ceil', x);
      return select(test('f64.gt', double('sub', up, constant(0.5)), x), double('sub', up, constant(1)), up);
    }
    case 'sign':
      return select(
        test('f64.gt', x, constant(0)),
        constant(1),
        select(test('f64.lt', x, constant(0)), constant(-1), x),
      );
    default:
      return operation(`${HOST}${name === '**' ? 'pow' : name}`, 'f64', ...args);
  }
}
