// Finds the range of every value from the facts at entry, and notes it at each use. What has one value becomes a
// constant, branches that cannot be taken go, and so do bounds checks that cannot fail:
//   for (j = 0; j < n; j++) row[checked(j, row.length)]    with n = row.length = 1000    →    row[within(j, 1000)]
import { Definitions } from '../analysis/definitions.js';
import { BOOLEAN, ELEMENT_RANGES, narrowed, passesCheck, rangeOf, resultOf, square } from '../analysis/intervals.js';
import {
  constant,
  type Assign,
  type Expression,
  type FlatArray,
  type If,
  type LoopStatement,
  type Operation,
  type Statement,
} from '../ir.js';
import type { Facts } from '../kernel.js';
import type { KernelCode } from '../program.js';
import { ANY, covers, exactly, INT32, isWholeIn, join, onlyValue, widen, type ValueRange } from '../range.js';
import { dataArraysOf } from '../signature.js';
import { alwaysLeaves, keyOf, loopsIn, withExpressions } from '../walk.js';
import { simplified } from './simplify.js';
import { prune } from './prune.js';

/** What the tests on the way to a statement have shown. */
type Shown = Map<number, ValueRange>;

const MIRRORED: Record<string, string> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '==': '==', '!=': '!=' };
const OPPOSITE: Record<string, string> = { '<': '>=', '<=': '>', '>': '<=', '>=': '<', '==': '!=', '!=': '==' };

export function specialise(code: KernelCode, facts: Facts): KernelCode {
  const finder = new RangeFinder(code, facts);
  let body: Statement[];
  do {
    finder.changed = false;
    body = finder.statements(code.body, new Map());
  } while (finder.changed);
  const variables = code.variables.map((variable, at) => ({ ...variable, range: finder.ranges[at] }));
  const arrays = code.arrays.map((array, at): FlatArray => {
    const range = finder.contents.get(at);
    return range && isWholeIn(range, INT32) && !range.negativeZero ? { ...array, element: 'Int32Array' } : array;
  });
  return prune({ variables, arrays, body });
}

class RangeFinder {
  /** Of all the values that each variable has been seen to get. */
  readonly ranges: (ValueRange | undefined)[] = [];
  /** The same for the elements of the lists that an iteration makes, where their type does not tell. */
  readonly contents = new Map<number, ValueRange>();
  changed = false;
  private readonly definitions: Definitions;
  private readonly dataArrays: number[];
  /** The variables that take a value from one pass of a loop to the next. Their ranges could grow for ever. */
  private readonly carried: Set<number>;

  constructor(
    private readonly code: KernelCode,
    private readonly facts: Facts,
  ) {
    this.definitions = new Definitions(code.body);
    this.dataArrays = dataArraysOf(code);
    this.carried = new Set(loopsIn(code.body).flatMap((loop) => this.definitions.carriedBy(loop)));
  }

  statements(body: readonly Statement[], shown: Shown): Statement[] {
    const result: Statement[] = [];
    for (const statement of body) if (!alwaysLeaves(result)) result.push(...this.statement(statement, shown));
    return result;
  }

  private statement(statement: Statement, shown: Shown): Statement[] {
    switch (statement.kind) {
      case 'assign':
        return [this.assign(statement, shown)];
      case 'if':
        return this.branch(statement, shown);
      case 'block':
        return [{ ...statement, body: this.statements(statement.body, new Map(shown)) }];
      case 'loop':
        return this.loop(statement, shown);
      default:
        return [this.noted(withExpressions(statement, (atom) => this.use(atom, shown)))];
    }
  }

  private noted(statement: Statement): Statement {
    if ((statement.kind !== 'store' && statement.kind !== 'allocate') || !this.holdsAnyNumber(statement.array))
      return statement;
    if (statement.kind === 'allocate' && keyOf(statement.length) === '0') return statement;
    const [old, range] = [
      this.contents.get(statement.array),
      statement.kind === 'store' ? rangeOf(statement.value) : exactly(0),
    ];
    if (!old || !covers(old, range)) {
      this.contents.set(statement.array, old ? widen(old, range) : range);
      this.changed = true;
    }
    return statement;
  }

  private holdsAnyNumber(array: number): boolean {
    const { dimensions, element } = this.code.arrays[array]!;
    return dimensions !== undefined && element === 'Float64Array';
  }

  private use(atom: Expression, shown: Shown): Expression {
    if (atom.kind !== 'read') return atom;
    const range = shown.get(atom.variable) ?? this.ranges[atom.variable] ?? (atom.type === 'bool' ? BOOLEAN : ANY);
    const value = onlyValue(range);
    return value === undefined ? { ...atom, range } : constant(value, atom.type);
  }

  private assign(statement: Assign, shown: Shown): Assign {
    const { variable } = statement;
    const value = this.evaluate(statement.value, shown);
    const [old, range] = [this.ranges[variable], rangeOf(value)];
    if (!old || !covers(old, range)) {
      this.ranges[variable] = old ? (this.carried.has(variable) ? widen : join)(old, range) : range;
      this.changed = true;
    }
    shown.delete(variable);
    return { ...statement, value };
  }

  private evaluate(value: Expression, shown: Shown): Expression {
    if (!('args' in value)) return this.use(value, shown);
    const args = value.args.map((arg) => this.use(arg, shown));
    // An element is stored before it is read, so a later round sees what this one cannot.
    if (value.kind === 'load' && this.holdsAnyNumber(value.array))
      return { ...value, args, range: this.contents.get(value.array) ?? exactly(0) };
    if (value.kind === 'load') {
      const given = this.facts.arrays[this.dataArrays.indexOf(value.array)]?.values ?? ANY;
      return {
        ...value,
        args,
        range: covers(given, ANY) ? ELEMENT_RANGES[this.code.arrays[value.array]!.element] : given,
      };
    }
    const ranges = args.map(rangeOf);
    const [a, b] = args;
    if (value.name === 'input')
      return { ...value, range: this.facts.inputs[ranges[0]!.low - 2] ?? this.facts.iterations };
    // The engine, too, computes a power of 2 as a product.
    if ((value.name === '**' && onlyValue(ranges[1]!) === 2) || (value.name === '*' && keyOf(a!) === keyOf(b!))) {
      return { ...value, name: '*', args: [a!, a!], range: square(ranges[0]!) };
    }
    const simpler = simplified(value.name, args);
    if (simpler) return { ...value, ...simpler };
    const name = value.name === 'checked' && passesCheck(ranges[0]!, ranges[1]!) ? 'within' : value.name;
    return { ...value, name, args, range: resultOf(name, ranges) };
  }

  private branch(statement: If, shown: Shown): Statement[] {
    const test = this.use(statement.test, shown);
    if (test.kind === 'constant') return this.statements(test.value ? statement.body : statement.otherwise, shown);
    const [ifSo, ifNot] = [true, false].map((holds) => this.assume(test, holds, new Map(shown)));
    const [body, otherwise] = [this.statements(statement.body, ifSo!), this.statements(statement.otherwise, ifNot!)];
    const ifOnlyBodyGoesOn = alwaysLeaves(otherwise) ? ifSo : undefined;
    const remaining = alwaysLeaves(body) ? ifNot : ifOnlyBodyGoesOn;
    remaining?.forEach((range, variable) => shown.set(variable, range));
    return [{ kind: 'if', test, body, otherwise }];
  }

  private loop(loop: LoopStatement, shown: Shown): Statement[] {
    const inner = new Map(shown);
    let { test, step } = loop;
    if (step) {
      // The counter stays a variable in the loop's head, even where it has one value.
      const head = (value: Expression): Operation => {
        const { args } = value as Operation;
        return { ...(value as Operation), args: [args[0]!, this.use(args[1]!, shown)] };
      };
      if (rangeOf(this.evaluate(test, shown)).high === 0) return [];
      [test, step] = [head(test), { ...step, value: head(step.value) }];
      this.assume(test, true, inner);
    }
    const body = this.statements(loop.body, inner);
    if (step) this.assign(step, inner);
    return [{ ...loop, test, body, step }];
  }

  private assume(test: Expression, holds: boolean, shown: Shown): Shown {
    const value = test.kind === 'read' ? this.definitions.of(test.variable) : test;
    if (value?.kind !== 'operation') return shown;
    const { name, args } = value;
    if (name === 'not') return this.assume(args[0]!, !holds, shown);
    if (name === (holds ? 'and' : 'or')) for (const side of args) this.assume(side, holds, shown);
    if (!(name in MIRRORED)) return shown;
    const [a, b] = args.map((arg) => rangeOf(this.use(arg, shown))) as [ValueRange, ValueRange];
    if (!holds && name !== '!=' && (a.nan || b.nan)) return shown;
    const comparison = holds ? name : OPPOSITE[name]!;
    const [left, right] = args;
    if (left!.kind === 'read') shown.set(left!.variable, narrowed(a, comparison, b));
    if (right!.kind === 'read') shown.set(right!.variable, narrowed(b, MIRRORED[comparison]!, a));
    return shown;
  }
}
