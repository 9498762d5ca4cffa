// The WebAssembly of the machine's operations, for one value and for a vector.
import { HOST } from '../machine.js';

interface Instruction {
  /** `$0`, `$1` and `$2` stand for the operands. */
  readonly scalar: string;
  /** Missing where the lanes take turns. */
  readonly vector?: string;
}

const unary = (type: string, lanes: string, name: string): Instruction => ({
  scalar: `(${type}.${name} $0)`,
  vector: `(${lanes}.${name} $0)`,
});
const binary = (type: string, lanes: string, name: string): Instruction => ({
  scalar: `(${type}.${name} $0 $1)`,
  vector: `(${lanes}.${name} $0 $1)`,
});
const bothWays = (name: string): string => `(f64x2.${name} $0 $1) (f64x2.${name} $1 $0)`;
const family = (names: string, make: (name: string) => [string, Instruction]): [string, Instruction][] =>
  names.split(' ').map(make);

const INSTRUCTIONS = new Map<string, Instruction>([
  ...family('add sub mul lt le gt ge eq ne', (name) => [`f64.${name}`, binary('f64', 'f64x2', name)]),
  // The two orders of `pmin` differ only for zeros and NaN. Merging their bits is shorter than V8's own sequence.
  ['f64.min', { scalar: '(f64.min $0 $1)', vector: `(v128.or ${bothWays('pmin')})` }],
  [
    'f64.max',
    {
      scalar: '(f64.max $0 $1)',
      vector: `(v128.or (v128.and ${bothWays('pmax')}) (f64x2.ne ${bothWays('pmax')}))`,
    },
  ],
  ...family('neg abs ceil floor trunc nearest', (name) => [`f64.${name}`, unary('f64', 'f64x2', name)]),
  ...family('add sub mul', (name) => [`i32.${name}`, binary('i32', 'i32x4', name)]),
  ...family('eq ne lt_s le_s gt_s ge_s lt_u le_u gt_u ge_u', (name) => [`i32.${name}`, binary('i32', 'i32x4', name)]),
  ...family('and or xor', (name) => [`i32.${name}`, binary('i32', 'v128', name)]),
  // All lanes shift by one count.
  ...family('shl shr_s shr_u', (name) => [`i32.${name}`, binary('i32', 'i32x4', name)]),
  ['f64.div', binary('f64', 'f64x2', 'div')],
  ['f64.sqrt', unary('f64', 'f64x2', 'sqrt')],
  [
    'fround',
    {
      scalar: '(f64.promote_f32 (f32.demote_f64 $0))',
      vector: '(f64x2.promote_low_f32x4 (f32x4.demote_f64x2_zero $0))',
    },
  ],
  ['i32.clz', { scalar: '(i32.clz $0)' }],
  [
    'i32.abs',
    { scalar: '(select $0 (i32.sub (i32.const 0) $0) (i32.gt_s $0 (i32.const 0)))', vector: '(i32x4.abs $0)' },
  ],
  ['i32.min', { scalar: '(select $0 $1 (i32.lt_s $0 $1))', vector: '(i32x4.min_s $0 $1)' }],
  ['i32.max', { scalar: '(select $0 $1 (i32.gt_s $0 $1))', vector: '(i32x4.max_s $0 $1)' }],
  // Only a lane that is masked out can divide by 0, and it must not trap.
  ['i32.rem', { scalar: '(i32.rem_u $0 (i32.or $1 (i32.eqz $1)))' }],
  [
    'whole remainder',
    {
      scalar:
        '(f64.copysign (f64.convert_i64_s (i64.rem_s (i64.trunc_sat_f64_s $0) (i64.trunc_sat_f64_s (f64.max (f64.abs $1) (f64.const 1))))) $0)',
    },
  ],
  ['remainder', { scalar: '(call $remainder $0 $1)' }],
  ['and', binary('i32', 'v128', 'and')],
  ['or', binary('i32', 'v128', 'or')],
  ['not', { scalar: '(i32.eqz $0)', vector: '(v128.not $0)' }],
  ['select', { scalar: '(select $1 $2 $0)', vector: '(v128.bitselect $1 $2 $0)' }],
  ['from int32', { scalar: '(f64.convert_i32_s $0)', vector: '(f64x2.convert_low_i32x4_s $0)' }],
  ['from uint32', { scalar: '(f64.convert_i32_u $0)', vector: '(f64x2.convert_low_i32x4_u $0)' }],
  // The low 32 bits of a number below 2^51, without its fraction. Adding 1.5 × 2^52 leaves them in the mantissa.
  [
    'low bits',
    {
      scalar: '(i32.wrap_i64 (i64.trunc_sat_f64_s $0))',
      vector: `(f64x2.add (f64x2.trunc $0) (f64x2.splat (f64.const ${1.5 * 2 ** 52})))`,
    },
  ],
]);

export function instructionOf(name: string, arity: number): Instruction {
  if (!name.startsWith(HOST)) return INSTRUCTIONS.get(name)!;
  const operands = Array.from({ length: arity }, (_, at) => `$${at}`);
  return { scalar: `(call $host.${name.slice(HOST.length)}.${arity} ${operands.join(' ')})` };
}
