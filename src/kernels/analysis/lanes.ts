// Finds how the values and the paths of a vectorised loop differ from lane to lane. It reads represented code.
// A value's stride is 0 if all lanes agree, s if each lane has s more than the one before, and undefined otherwise.
// Only the lanes that reach a statement count: a counter that all remaining lanes advance together has stride 0.
import type { Constant, Expression, LoopStatement, Operation, Statement } from '../ir.js';
import type { Machine } from '../machine.js';
import { allocatedIn, assignedIn, childrenOf, expressionsIn, readsIn, statementsIn } from '../walk.js';

/** Strides stay far from where 32 bits wrap. */
const MAX_STRIDE = 2 ** 26;
/** A larger body is not written again for the passes of one vector that may be left over. */
const MAX_REPEATED_STATEMENTS = 150;

export class Lanes {
  /** The branches, blocks and loops that lanes may go through in different ways. */
  private readonly divergent = new Set<Statement>();
  /** The variables in which lanes that took different ways meet. An assignment must leave the other lanes alone. */
  readonly blended = new Set<number>();
  /** The local arrays that are made in the loop. Each lane has its own, and they are interleaved. */
  readonly privateArrays: ReadonlySet<number>;
  private readonly strides = new Map<number, number | undefined>();
  private changed = true;

  constructor(private readonly loop: LoopStatement) {
    const { name, args } = loop.step!.value as Operation;
    this.strides.set(loop.step!.variable, (args[1] as Constant).value * (name === 'i32.add' ? 1 : -1));
    this.privateArrays = allocatedIn(loop.body);
    while (this.changed) {
      this.changed = false;
      this.visit(loop.body, []);
    }
  }

  diverges(statement: Statement): boolean {
    return this.divergent.has(statement);
  }

  strideOfVariable(variable: number): number | undefined {
    return this.strides.has(variable) ? this.strides.get(variable) : 0;
  }

  strideOf(expression: Expression): number | undefined {
    if (expression.kind === 'constant') return 0;
    if (expression.kind === 'read') return this.strideOfVariable(expression.variable);
    if (expression.kind === 'load' && this.privateArrays.has(expression.array)) return undefined;
    const strides = expression.args.map((arg) => this.strideOf(arg));
    if (strides.every((stride) => stride === 0)) return 0;
    if (expression.kind === 'load' || strides.includes(undefined)) return undefined;
    const stride = combined(expression, strides as number[]);
    return stride !== undefined && Math.abs(stride) <= MAX_STRIDE ? stride + 0 : undefined;
  }

  private visit(body: readonly Statement[], around: readonly Statement[]): void {
    for (const statement of body) {
      if (statement.kind === 'assign') this.note(statement.variable, this.strideOf(statement.value));
      if ('test' in statement && this.strideOf(statement.test) !== 0) this.diverge(statement);
      if (statement.kind === 'exit') {
        const depth = around.findIndex((outer) => outer.kind === 'block' && outer.label === statement.label);
        if (around.slice(depth + 1).some((between) => this.diverges(between))) this.diverge(around[depth]!);
      }
      this.visit(childrenOf(statement), [...around, statement]);
    }
  }

  private note(variable: number, stride: number | undefined): void {
    const isNew = !this.strides.has(variable);
    const old = this.strides.get(variable);
    if (!isNew && (old === undefined || old === stride)) return;
    this.strides.set(variable, isNew ? stride : undefined);
    this.changed = true;
  }

  private diverge(statement: Statement): void {
    if (this.diverges(statement)) return;
    this.divergent.add(statement);
    this.changed = true;
    const assigned = assignedIn([statement]);
    const reads = new Map<number, number>();
    for (const variable of readsIn(this.loop.body)) reads.set(variable, (reads.get(variable) ?? 0) + 1);
    for (const variable of readsIn([statement])) reads.set(variable, reads.get(variable)! - 1);
    for (const variable of assigned) {
      if (!reads.get(variable)) continue;
      this.blended.add(variable);
      this.strides.set(variable, undefined);
    }
  }
}

function combined({ name, args }: Operation, [a, b]: number[]): number | undefined {
  const [first, second] = args.map((arg) => (arg.kind === 'constant' ? arg.value : undefined));
  if (name === 'i32.add') return a! + b!;
  if (name === 'i32.sub') return a! - b!;
  if (name === 'i32.mul' && first !== undefined) return first * b!;
  if (name === 'i32.mul') return second === undefined ? undefined : a! * second;
  if (name === 'i32.shl') return second === undefined ? undefined : a! * 2 ** (second & 31);
  return name === 'checked' || (name === 'i32.or' && second === 0) ? a : undefined;
}

/** Whether a branch's arm is so cheap and harmless that running it for no lane beats testing for one. */
export function isTrivial(body: readonly Statement[]): boolean {
  const isHarmless = (part: Expression): boolean =>
    part.kind !== 'load' && (part.kind !== 'operation' || !/^host|rem|checked|div|sqrt/.test(part.name));
  const statements = statementsIn(body);
  return (
    statements.length <= 6 && statements.every(({ kind }) => kind === 'assign') && expressionsIn(body).every(isHarmless)
  );
}

/** A vectorised loop runs passes of each of these widths in turn, and then single iterations. */
export function passWidthsOf({ lanes, body }: LoopStatement, { tier, doubles }: Machine): number[] {
  const isRepeated = tier === 'native' && lanes! > doubles && statementsIn(body).length <= MAX_REPEATED_STATEMENTS;
  return isRepeated ? [lanes!, doubles] : [lanes!];
}
