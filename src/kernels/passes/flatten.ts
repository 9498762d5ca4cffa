// Wraps an iteration in the marked loop, and gives every operation a variable of its own that is assigned once.
//   x = a[i] + 1; if (c) x = 2    →    t1 = a[i]; t2 = t1 + 1; if (c) m = 2; else m = t2
// Operands are then only constants and reads. A variable with several assignments gets nothing but copies, where
// paths meet. A loop either has a step, or runs until an exit. Repeated operations are computed once.
import { assign, constant, END, ITERATION, MARKED_LOOP, operation, read } from '../ir.js';
import type { Block, Expression, If, LoopStatement, Operation, Statement, KernelVariable } from '../ir.js';
import type { KernelCode, Program } from '../program.js';
import { alwaysLeaves, argumentsOf, assignedIn, keyOf, storedIn, withExpressions } from '../walk.js';

/** For each of the source's variables, the variable that takes its value where paths meet. */
type Merge = ReadonlyMap<number, number>;

export function flatten(program: Program, inputs: readonly number[]): KernelCode {
  const marked: LoopStatement = {
    kind: 'loop',
    id: MARKED_LOOP,
    title: 'the marked loop',
    test: operation('<', 'bool', read(ITERATION), read(END)),
    body: program.body,
    step: assign(ITERATION, operation('+', 'f64', read(ITERATION), constant(1))),
  };
  const entry = [ITERATION, END, ...inputs].map((variable, at) => {
    return assign(variable, operation('input', program.variables[variable]!.type!, constant(at)));
  });
  const flattener = new Flattener(program);
  const body = flattener.nested(() => flattener.statements([...entry, ...(program.setUp ?? []), marked]));
  return { variables: flattener.variables, arrays: program.arrays, body };
}

class Flattener {
  readonly variables: KernelVariable[] = [];
  private output: Statement[] = [];
  private current = new Map<number, Expression>();
  private computed = new Map<string, Expression>();
  private readonly merges = new Map<number, Merge>();
  private readonly stored: Set<number>;

  constructor(private readonly program: Program) {
    this.stored = storedIn(program.body);
  }

  /** What `fill` emits. Nothing that it computes is known afterwards. */
  nested(fill: () => void): Statement[] {
    const { output, current, computed } = this;
    const body: Statement[] = (this.output = []);
    [this.current, this.computed] = [new Map(current), new Map(computed)];
    fill();
    [this.output, this.current, this.computed] = [output, current, computed];
    return body;
  }

  statements(body: readonly Statement[]): void {
    for (const statement of body) if (!alwaysLeaves(this.output)) this.statement(statement);
  }

  private statement(statement: Statement): unknown {
    switch (statement.kind) {
      case 'assign':
        return this.current.set(statement.variable, this.atom(statement.value));
      case 'store':
      case 'allocate':
      case 'log':
        return this.emit(withExpressions(statement, (value) => this.atom(value)));
      case 'if':
        return this.branch(statement);
      case 'block':
        return this.block(statement);
      case 'loop':
        return statement.step ? this.loop(statement) : this.uncounted(statement);
      case 'exit':
        this.copyTo(this.merges.get(statement.label)!);
        return this.emit(statement);
      default:
        return this.emit(statement);
    }
  }

  private emit(statement: Statement): void {
    this.output.push(statement);
  }

  private atom(expression: Expression): Expression {
    if (expression.kind === 'constant') return expression;
    // A variable that has no value yet is only ever copied.
    if (expression.kind === 'read') return this.current.get(expression.variable) ?? constant(0, expression.type);
    const value = { ...expression, args: expression.args.map((arg) => this.atom(arg)) };
    if (value.kind === 'load' && this.stored.has(value.array)) return this.define(value);
    const key = `${value.type} ${keyOf(value)}`;
    if (!this.computed.has(key)) this.computed.set(key, this.define(value));
    return this.computed.get(key)!;
  }

  private define(value: Expression): Expression {
    const variable = this.variables.push({ name: 'a temporary', type: value.type }) - 1;
    this.emit(assign(variable, value));
    return read(variable, value.type);
  }

  private mergeFor(body: readonly Statement[]): Merge {
    const merged = (variable: number): number => {
      const { name, type } = this.program.variables[variable]!;
      return this.variables.push({ name, type }) - 1;
    };
    return new Map([...assignedIn(body)].map((variable) => [variable, merged(variable)]));
  }

  private copyTo(merge: Merge): void {
    if (alwaysLeaves(this.output)) return;
    const targets = new Set(merge.values());
    const copies = [...merge].map(([variable, target]) => {
      const value = this.atom(read(variable, this.variables[target]!.type));
      // At the end of a loop's body, one copy may overwrite what another needs.
      const isAtRisk = value.kind === 'read' && targets.has(value.variable);
      return assign(target, isAtRisk ? this.define(operation('copy', value.type, value)) : value);
    });
    this.output.push(...copies);
  }

  private adopt(merge: Merge): void {
    for (const [variable, target] of merge) this.current.set(variable, read(target, this.variables[target]!.type));
  }

  private arm(body: readonly Statement[], merge: Merge): Statement[] {
    return this.nested(() => {
      this.statements(body);
      this.copyTo(merge);
    });
  }

  private branch(statement: If): void {
    const test = this.atom(statement.test);
    const merge = this.mergeFor([statement.body, statement.otherwise].filter((arm) => !alwaysLeaves(arm)).flat());
    this.emit({
      kind: 'if',
      test,
      body: this.arm(statement.body, merge),
      otherwise: this.arm(statement.otherwise, merge),
    });
    this.adopt(merge);
  }

  private block({ label, body }: Block): void {
    const merge = this.mergeFor(body);
    this.merges.set(label, merge);
    this.emit({ kind: 'block', label, body: this.arm(body, merge) });
    this.adopt(merge);
  }

  /** Each side of an `&&` leaves by itself, so that a side that is the same for all lanes needs no mask. */
  private uncounted(loop: LoopStatement): void {
    const label = -loop.id;
    const sidesOf = (test: Expression): readonly Expression[] =>
      test.kind === 'operation' && test.name === 'and' ? test.args.flatMap(sidesOf) : [test];
    if (loop.test.kind === 'constant' && loop.test.value) return this.loop(loop);
    const exits = sidesOf(loop.test).map((test): If => ({
      kind: 'if',
      test,
      body: [],
      otherwise: [{ kind: 'exit', label }],
    }));
    this.block({
      kind: 'block',
      label,
      body: [{ ...loop, test: constant(1, 'bool'), body: [...exits, ...loop.body] }],
    });
  }

  private loop(loop: LoopStatement): void {
    const carried = this.mergeFor([loop]);
    this.copyTo(carried);
    this.adopt(carried);
    if (!loop.step) return this.emit({ ...loop, body: this.arm(loop.body, carried) });

    const source = loop.step.variable;
    const withAtoms = (value: Expression): Operation => ({
      ...(value as Operation),
      args: argumentsOf(value).map((arg) => this.atom(arg)),
    });
    const [test, step] = [withAtoms(loop.test), assign(carried.get(source)!, withAtoms(loop.step.value))];
    const others = new Map([...carried].filter(([variable]) => variable !== source));
    this.emit({ ...loop, test, step, body: this.arm(loop.body, others) });
    // Later passes take a counter to be within its bounds, which its last value is not.
    this.current.set(source, this.define(operation('copy', 'f64', read(step.variable))));
  }
}
