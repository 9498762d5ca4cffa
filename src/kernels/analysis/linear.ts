// Writes a 32-bit integer of represented code as a sum of multiples of variables, and a constant. Positions that
// differ only in the constant can share one address register, and equal ones one load.
//   at = y * 600 + x; above = at - 600    →    600 × y + x − 600
import type { Expression, Statement } from '../ir.js';
import { keyOf, statementsIn } from '../walk.js';

/** All its arithmetic wraps at 32 bits, as the code's does. */
export interface Linear {
  /** Variables and their factors, in the order of the variables' numbers. */
  readonly terms: readonly (readonly [variable: number, factor: number])[];
  readonly offset: number;
}

export class LinearForms {
  /** Of the variables that get their value in just one way. */
  private readonly values = new Map<number, Expression | undefined>();
  private readonly known = new Map<number, Linear>();

  constructor(body: readonly Statement[]) {
    for (const statement of statementsIn(body)) {
      if (statement.kind !== 'assign') continue;
      const { variable, value } = statement;
      // An unrolled loop repeats the assignments of the original.
      const earlier = this.values.has(variable) ? this.values.get(variable) : value;
      this.values.set(variable, earlier && keyOf(earlier) === keyOf(value) ? value : undefined);
    }
  }

  /** Undefined unless it is a constant, a variable, or a sum or multiple of such. */
  of(value: Expression): Linear | undefined {
    if (value.kind === 'constant') return { terms: [], offset: value.value | 0 };
    if (value.kind === 'read') return this.ofVariable(value.variable);
    if (value.kind === 'load' || !['i32.add', 'i32.sub', 'i32.mul', 'checked'].includes(value.name)) return undefined;
    const a = this.of(value.args[0]!);
    if (!a || value.name === 'checked') return a;
    const b = this.of(value.args[1]!);
    if (!b || value.name !== 'i32.mul') return b && sum(a, scaled(b, value.name === 'i32.add' ? 1 : -1));
    if (value.args[0]!.kind === 'constant') return scaled(b, a.offset);
    return value.args[1]!.kind === 'constant' ? scaled(a, b.offset) : undefined;
  }

  private ofVariable(variable: number): Linear {
    if (!this.known.has(variable)) {
      this.known.set(variable, { terms: [[variable, 1]], offset: 0 });
      const value = this.values.get(variable);
      const expanded = value && this.of(value);
      if (expanded) this.known.set(variable, expanded);
    }
    return this.known.get(variable)!;
  }
}

function sum(a: Linear, b: Linear): Linear {
  const terms = new Map(a.terms);
  for (const [variable, factor] of b.terms) terms.set(variable, ((terms.get(variable) ?? 0) + factor) | 0);
  return {
    terms: [...terms].filter(([, factor]) => factor).sort(([x], [y]) => x - y),
    offset: (a.offset + b.offset) | 0,
  };
}

function scaled({ terms, offset }: Linear, by: number): Linear {
  return { terms: terms.map(([variable, factor]) => [variable, Math.imul(factor, by)]), offset: Math.imul(offset, by) };
}
