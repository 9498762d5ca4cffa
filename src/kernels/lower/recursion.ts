// Lowers a recursive helper to a loop over a stack, which every tier can run and whose depth is checked.
// While the helper is lowered, its body is a block, and each call of itself a block that assigns the parameters. Then:
//   loop {
//     enter: { body;  loop { if (depth = 0) exit; depth--; restore; what follows the call } }
//   }                 where each call has become:  save; assign the parameters; depth++; exit enter
import type { Node } from 'acorn';
import { exposureOf } from '../analysis/exposure.js';
import { assign, constant, load, read, store, when, type Block, type Expression, type Statement } from '../ir.js';
import { rewrite, statementsIn, withExpressions } from '../walk.js';
import type { Builder } from './builder.js';
import { homeFor, LocalVariable } from './locals.js';
import { copyOf, storageFor, targetIn } from './storage.js';
import {
  arithmetic,
  comparison,
  isMade,
  TRUE,
  UNDEFINED,
  type ClosureValue,
  type Target,
  type Value,
} from './values.js';

/** Far less than the engine's own stack holds, so that only JavaScript ever finds that a recursion is too deep. */
const MAX_DEPTH = 1000;

/** From the first number up to the second. */
type Span = readonly [number, number];

interface Routine {
  readonly label: number;
  readonly parameters: readonly LocalVariable[];
  readonly result: Target;
  /** The variables and arrays that each call has its own of. */
  owns(kind: 'variables' | 'arrays', number: number): boolean;
}

/** A helper that is being inlined. */
interface Activation {
  readonly helper: ClosureValue;
  readonly key: string;
  readonly values: readonly Value[];
  routine?: Routine;
}

export class Recursion {
  private readonly active: Activation[] = [];
  private readonly routines = new Map<number, Routine>();

  constructor(private readonly builder: Builder) {}

  /** `values` are the receiver and the arguments. `inline` lowers the body, and uses its result if it is told to. */
  call(
    helper: ClosureValue,
    values: Value[],
    node: Node,
    inline: (values: Value[], isNeeded: boolean) => Value,
  ): Value {
    const { builder } = this;
    // With another callback it is another function, as `sum(rows, (row) => sum(row, f))` shows.
    const hasSameCallbacks = (other: Activation): boolean =>
      values.every((value, at) => value.kind !== 'closure' || value === other.values[at]);
    const caller = this.active.findLast(
      (other) => other.helper.node === helper.node && other.helper.scope === helper.scope && hasSameCallbacks(other),
    );
    if (caller) return this.callAgain(caller, values, node);
    const activation: Activation = { helper, key: builder.keyFor(node), values };
    this.active.push(activation);
    const result = builder.assumes(`recursive ${activation.key}`)
      ? this.define(activation, inline)
      : inline(values, false);
    this.active.pop();
    return result;
  }

  /** Replaces the blocks of the recursive helpers and their calls. */
  unwind(body: Statement[]): Statement[] {
    return rewrite(body, (statement) => {
      const routine = statement.kind === 'block' && this.routines.get(statement.label);
      return routine ? new Unwinder(this.builder, routine).loop(statement) : [statement];
    });
  }

  private define(activation: Activation, inline: (values: Value[], isNeeded: boolean) => Value): Value {
    const { builder } = this;
    const { helper, key, values } = activation;
    const counts = (): Record<'variables' | 'arrays', number> => ({
      variables: builder.variables.length,
      arrays: builder.arrays.length,
    });
    const first = counts();
    const parameters = Array.from({ length: Math.max(values.length, helper.node.params.length + 1) }, (_, at) => {
      return new LocalVariable(builder, `${key} parameter ${at}`, 'a parameter', values[at] ?? UNDEFINED);
    });
    for (const parameter of parameters) if (parameter.isStored) this.freeze(parameter.get());
    const label = builder.newId();
    const [beforeResult, home] = [counts(), homeFor(builder, `${key} returns`, 'the result of a recursive call')];
    const structure = builder.findings.structures.get(home.key);
    const result = targetIn(builder, { storage: storageFor(builder, structure, home), structure, home });
    const afterResult = counts();
    let last = afterResult;
    const owns = (kind: 'variables' | 'arrays', number: number): boolean => {
      const isIn = ([from, to]: Span): boolean => number >= from && number < to;
      const { source, outer } = builder[kind][number] as { source?: unknown; outer?: number };
      return (
        !source &&
        outer === undefined &&
        (isIn([first[kind], beforeResult[kind]]) || isIn([afterResult[kind], last[kind]]))
      );
    };
    this.routines.set(label, (activation.routine = { label, parameters, result, owns }));
    const [body] = builder.branch(() =>
      result.set(
        inline(
          parameters.map((parameter) => parameter.get()),
          true,
        ),
      ),
    );
    last = counts();
    builder.emit({ kind: 'block', label, body });
    return result.get();
  }

  private callAgain(caller: Activation, values: Value[], node: Node): Value {
    const { builder } = this;
    if (!caller.routine) {
      builder.assume(`recursive ${caller.key}`);
      return builder.bail();
    }
    const { label, parameters, result } = caller.routine;
    const isInsideAnother = this.active.slice(this.active.indexOf(caller) + 1).some(({ routine }) => routine);
    if (isInsideAnother || values.length > parameters.length)
      builder.mismatch('is a recursive call that cannot be followed');
    const copy = (value: Value, part: string): Value => {
      const own = copyOf(builder, value, homeFor(builder, `${builder.keyFor(node)} ${part}`, 'a temporary'));
      this.freeze(own);
      return own;
    };
    const args = parameters.map((parameter, at) => {
      const value = values[at] ?? UNDEFINED;
      return parameter.standsFor(value) && !('type' in value) ? undefined : copy(value, `${at}`);
    });
    const [assignments] = builder.branch(() => args.forEach((arg, at) => arg && parameters[at]!.set(arg)));
    const call = builder.newId();
    builder.recursiveCalls.set(call, label);
    // The parameters are restored afterwards, so nothing happens to their objects.
    builder.emit({
      kind: 'block',
      label: call,
      body: rewrite(assignments, (each) => (builder.eventOf(each) ? [] : [each])),
    });
    return copy(result.get(), 'result');
  }

  /** Calls pass copies, so neither side may change an object that is passed. */
  private freeze(value: Value): void {
    const { builder } = this;
    if (value.kind === 'optional') this.freeze(value.value);
    if (!isMade(value)) return;
    builder.record({ kind: 'freeze', object: value.object });
    const [, parts] = builder.capture(() =>
      value.kind === 'list' ? [value.at(constant(0)).get()] : [...value.fields.values()].map((field) => field.get()),
    );
    for (const part of parts) this.freeze(part);
  }
}

class Unwinder {
  private readonly depth: number;
  private readonly dimension: number;
  /** The array that saves each variable. */
  private readonly stacks = new Map<number, number>();

  constructor(
    private readonly builder: Builder,
    private readonly routine: Routine,
  ) {
    this.depth = builder.variable({ name: 'the depth of the recursion', type: 'f64' });
    this.dimension = builder.newId();
  }

  loop(block: Block): Statement[] {
    const { builder, routine } = this;
    const ownArrays = builder.arrays.flatMap((_, array) => (routine.owns('arrays', array) ? [array] : []));
    const body = this.withOwnArrays(block.body, read(this.depth));
    for (const array of ownArrays) {
      const old = builder.arrays[array]!;
      builder.arrays[array] = { ...old, dimensions: [this.dimension, ...old.dimensions!] };
    }
    const calls = statementsIn(body).filter((statement) => this.isCall(statement));
    const [enter, depth] = [builder.newId(), read(this.depth)];
    const site = builder.variable({ name: 'the place of a recursive call', type: 'f64' });
    const sites = calls.map((call) => {
      const rest = restAfter(body, call)!;
      return { label: call.label, rest, saved: this.liveIn(rest) };
    });
    const save = (variable: number): Statement => {
      const value = read(variable, builder.variables[variable]!.type);
      return store(
        this.stackOf(variable),
        depth,
        value.type === 'bool' ? arithmetic('select', value, constant(1), constant(0)) : value,
      );
    };
    const restore = (variable: number): Statement => {
      const value = load(this.stackOf(variable), depth);
      return assign(
        variable,
        builder.variables[variable]!.type === 'bool' ? comparison('!=', value, constant(0)) : value,
      );
    };
    const withCalls = (statements: Statement[]): Statement[] =>
      rewrite(statements, (statement) => {
        if (statement.kind === 'loop') return [{ ...statement, id: builder.newId() }];
        if (!this.isCall(statement)) return [statement];
        const at = sites.findIndex(({ label }) => label === statement.label);
        const deeper = arithmetic('checked', arithmetic('+', depth, constant(1)), constant(MAX_DEPTH));
        return [
          this.makeRoom(arithmetic('+', deeper, constant(1))),
          ...(sites.length > 1 ? [assign(site, constant(at)), save(site)] : []),
          ...sites[at]!.saved.map(save),
          ...statement.body,
          assign(this.depth, deeper),
          { kind: 'exit', label: enter },
        ];
      });
    const resume = sites
      .map(({ rest, saved }) => [...saved.map(restore), ...withCalls(rest)])
      .reduceRight((later, statements, at) => [
        { kind: 'if', test: comparison('==', read(site), constant(at)), body: statements, otherwise: later },
      ]);
    const forever = (statements: Statement[]): Statement => ({
      kind: 'loop',
      id: builder.newId(),
      title: 'a recursion',
      test: TRUE,
      body: statements,
    });
    const back = forever([
      when(comparison('<', depth, constant(1)), { kind: 'exit', label: routine.label }),
      assign(this.depth, arithmetic('-', depth, constant(1))),
      ...(sites.length > 1 ? [restore(site)] : []),
      ...resume,
    ]);
    const whole = forever([{ kind: 'block', label: enter, body: [...withCalls(body), back] }]);
    return [
      ...[...ownArrays, ...this.stacks.values()].map((array): Statement => ({
        kind: 'allocate',
        array,
        length: constant(0),
      })),
      this.makeRoom(constant(1)),
      assign(this.depth, constant(0)),
      { kind: 'block', label: routine.label, body: [whole] },
    ];
  }

  private isCall(statement: Statement): statement is Block {
    return statement.kind === 'block' && this.builder.recursiveCalls.get(statement.label) === this.routine.label;
  }

  private makeRoom(calls: Expression): Statement {
    const check = this.builder.variable({ name: 'a temporary', type: 'f64' });
    return assign(check, arithmetic('fits', calls, constant(this.dimension)));
  }

  private stackOf(variable: number): number {
    const stack = { name: 'the stack', element: 'Float64Array', dimensions: [this.dimension] } as const;
    if (!this.stacks.has(variable)) this.stacks.set(variable, this.builder.arrays.push(stack) - 1);
    return this.stacks.get(variable)!;
  }

  /** A later call reads its arguments, but leaves the parameters as they were. */
  private liveIn(rest: Statement[]): number[] {
    const statements = rewrite(rest, (statement) => [
      this.isCall(statement) ? when(TRUE, ...statement.body) : statement,
    ]);
    return [...exposureOf(statements).exposed].filter((variable) => this.routine.owns('variables', variable));
  }

  /** Gives each depth its own part of the arrays that the helper makes. A call stores its arguments one part further. */
  private withOwnArrays(body: Statement[], depth: Expression): Statement[] {
    const { builder, routine } = this;
    const sizeOf = (array: number): Expression =>
      builder.arrays[array]!.dimensions!.map((each) => arithmetic('capacity', constant(each))).reduce((a, b) =>
        arithmetic('*', a, b),
      );
    const moved = (array: number, position: Expression, by: Expression): Expression =>
      routine.owns('arrays', array) ? arithmetic('+', arithmetic('*', by, sizeOf(array)), position) : position;
    const loading = (expression: Expression): Expression => {
      if (!('args' in expression)) return expression;
      const args = expression.args.map(loading);
      return { ...expression, args: expression.kind === 'load' ? [moved(expression.array, args[0]!, depth)] : args };
    };
    const storing = (statement: Statement, by: Expression): Statement =>
      statement.kind === 'store'
        ? { ...statement, position: moved(statement.array, statement.position, by) }
        : statement;
    return rewrite(body, (original) => {
      if (this.isCall(original))
        return [{ ...original, body: rewrite(original.body, (inner) => [storing(inner, constant(1))]) }];
      const statement = withExpressions(original, loading);
      if (statement.kind !== 'allocate' || !routine.owns('arrays', statement.array)) return [storing(statement, depth)];
      if (statement.length.kind === 'constant' && statement.length.value === 0) return [];
      const clear = (index: Expression): void =>
        builder.emit(storing(store(statement.array, index, constant(0)), depth));
      return builder.capture(() => builder.repeat('the clearing of an array', statement.length, clear))[0];
    });
  }
}

/** All that runs after one of the statements, until the end of `body`. */
function restAfter(body: readonly Statement[], sought: Statement): Statement[] | undefined {
  for (const [at, statement] of body.entries()) {
    const inner = statement === sought ? [] : restWithin(statement, sought);
    if (inner) return [...inner, ...body.slice(at + 1)];
  }
  return undefined;
}

function restWithin(statement: Statement, sought: Statement): Statement[] | undefined {
  if (statement.kind === 'if') return restAfter(statement.body, sought) ?? restAfter(statement.otherwise, sought);
  const rest = 'body' in statement ? restAfter(statement.body, sought) : undefined;
  if (!rest) return undefined;
  if (statement.kind !== 'loop') return [{ ...(statement as Block), body: rest }];
  return [...rest, ...(statement.step ? [statement.step] : []), statement];
}
