// The C of the machine's operations, for one value and for a vector. prelude.ts defines the functions that they call.

interface Operation {
  /** `$0`, `$1` and `$2` stand for the operands. */
  readonly scalar: string;
  /** Missing where the lanes take turns. */
  readonly vector?: string;
}

const COMPARISONS = Object.entries({ lt: '<', le: '<=', gt: '>', ge: '>=', eq: '==', ne: '!=' });
const ARITHMETIC = Object.entries({ add: '+', sub: '-', mul: '*' });
const BITWISE = Object.entries({ and: '&', or: '|', xor: '^' });
const ROUNDINGS = Object.entries({ ceil: 'ceil', floor: 'floor', trunc: 'trunc', nearest: 'rint' });

const alike = (form: string): Operation => ({ scalar: form, vector: form });

function integerComparison(sign: string): Operation {
  return { scalar: `($0 ${sign} $1)`, vector: `widened($0 ${sign} $1)` };
}

function unsignedComparison(sign: string): Operation {
  return { scalar: `((u32)$0 ${sign} (u32)$1)`, vector: `widened((u32s)$0 ${sign} (u32s)$1)` };
}

export const OPERATIONS: Readonly<Record<string, Operation>> = Object.fromEntries([
  ...[...ARITHMETIC, ['div', '/']].map(([name, sign]) => [`f64.${name}`, alike(`($0 ${sign} $1)`)]),
  ...[...ARITHMETIC, ...BITWISE].map(([name, sign]) => [`i32.${name}`, alike(`($0 ${sign} $1)`)]),
  ...COMPARISONS.flatMap(([name, sign]) => [
    [`f64.${name}`, { scalar: `($0 ${sign} $1)`, vector: `((bools)($0 ${sign} $1))` }],
    [`i32.${name}${['eq', 'ne'].includes(name) ? '' : '_s'}`, integerComparison(sign)],
    [`i32.${name}_u`, unsignedComparison(sign)],
  ]),
  ...ROUNDINGS.map(([name, inC]) => [`f64.${name}`, { scalar: `__builtin_${inC}($0)`, vector: `${inC}_each($0)` }]),
  ...Object.entries({
    'f64.sqrt': { scalar: '__builtin_sqrt($0)', vector: 'sqrt_each($0)' },
    'f64.neg': alike('(-$0)'),
    'f64.abs': { scalar: '__builtin_fabs($0)', vector: '((f64s)((bools)$0 & 0x7fffffffffffffffLL))' },
    'f64.min': { scalar: 'min_of($0, $1)', vector: 'min_each($0, $1)' },
    'f64.max': { scalar: 'max_of($0, $1)', vector: 'max_each($0, $1)' },
    fround: { scalar: '((f64)(float)$0)', vector: 'from_floats(to_floats($0))' },
    'i32.shl': { scalar: '((i32)((u32)$0 << ($1 & 31)))', vector: '((i32s)((u32s)$0 << ($1 & 31)))' },
    'i32.shr_s': alike('($0 >> ($1 & 31))'),
    'i32.shr_u': { scalar: '((i32)((u32)$0 >> ($1 & 31)))', vector: '((i32s)((u32s)$0 >> ($1 & 31)))' },
    'i32.clz': { scalar: '($0 ? __builtin_clz($0) : 32)' },
    'i32.abs': { scalar: '($0 > 0 ? $0 : -$0)', vector: 'max_i32s($0, -$0)' },
    'i32.min': { scalar: '($0 < $1 ? $0 : $1)', vector: 'min_i32s($0, $1)' },
    'i32.max': { scalar: '($0 > $1 ? $0 : $1)', vector: 'max_i32s($0, $1)' },
    // Only a lane that is masked out can divide by 0, and it must not trap.
    'i32.rem': { scalar: '((i32)((u32)$0 % ($1 ? (u32)$1 : 1)))' },
    'whole remainder': { scalar: 'whole_remainder($0, $1)' },
    remainder: { scalar: 'remainder_of($0, $1)' },
    and: alike('($0 & $1)'),
    or: alike('($0 | $1)'),
    not: { scalar: '(!$0)', vector: '(~$0)' },
    'from int32': { scalar: '((f64)$0)', vector: 'from_i32s($0)' },
    'from uint32': { scalar: '((f64)(u32)$0)', vector: '(from_i32s($0 ^ (-0x7fffffff - 1)) + 0x1p31)' },
    // The low 32 bits of a number below 2^51, without its fraction. Adding 1.5 × 2^52 leaves them in the mantissa.
    'low bits': { scalar: '((i32)to_i64($0))', vector: 'narrowed((bools)(trunc_each($0) + 0x1.8p52))' },
    // Its vector form depends on the operands' type.
    select: { scalar: '($0 ? $1 : $2)' },
  }),
]);
