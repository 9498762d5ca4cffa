// Unrolls a loop whose iterations are independent, and merges the copies of the loops inside it, so that what the
// copies have in common is loaded once and their additions overlap. It reads represented code.
//   for i { s = 0; for k { s += a[i][k] * b[k] } }    →    for i by 2 { s = t = 0; for k { s += a[i][k] * b[k]; t += a[i+1][k] * b[k] } }
// Each result still gets its operations in the serial order. The original loop follows, for the iterations left over.
import { Lanes } from '../analysis/lanes.js';
import { assign, constant, operation, read } from '../ir.js';
import type { Expression, LoopStatement, Operation, Statement, KernelVariable } from '../ir.js';
import type { Machine } from '../machine.js';
import type { KernelCode } from '../program.js';
import { contains, expressionsIn, loopsIn, statementsIn, withBodies, withExpressions } from '../walk.js';

/** Four copies of two vectors fill half of the sixteen registers, and leave the rest for their operands. */
export const COPIES = 4;
const VECTORS = 2;
/** The copies together must need at most this part of their loads. */
const WORTHWHILE = 0.8;
const MAX_STATEMENTS = 200;

export interface Jammed {
  readonly code: KernelCode;
  /** The loops that were unrolled. */
  readonly loops: readonly LoopStatement[];
}

/** `independent` holds the ids of the loops of which `COPIES` iterations may run side by side. */
export function jam(code: KernelCode, independent: ReadonlySet<number>, machine: Machine): Jammed {
  const variables = [...code.variables];
  const loops: LoopStatement[] = [];
  const narrowed = (loop: LoopStatement): LoopStatement =>
    loop.lanes ? { ...loop, lanes: Math.min(loop.lanes, VECTORS * machine.doubles) } : loop;

  const visit = (statement: Statement, isInPass: boolean): Statement[] => {
    const before = loops.length;
    const isVectorised = statement.kind === 'loop' && !!statement.lanes;
    const inner = withBodies(statement, (body) => body.flatMap((child) => visit(child, isInPass || isVectorised)));
    if (inner.kind !== 'loop') return [inner];
    if (loops.length > before) return [narrowed(inner)];
    const hasVectors = isInPass || loopsIn(inner.body).some(({ lanes }) => lanes);
    if (isVectorised || !hasVectors || !independent.has(inner.id) || !canMerge(inner)) return [inner];
    const unrolled = new Unroller(inner, variables, narrowed).unrolled();
    if (loadsOf(unrolled) >= WORTHWHILE * COPIES * loadsOf(inner)) return [inner];
    loops.push(inner);
    return [unrolled, inner];
  };
  const body = code.body.flatMap((statement) => visit(statement, false));
  return { code: { ...code, variables, body }, loops };
}

/** The copies must take the same way through the body. */
function canMerge(loop: LoopStatement): boolean {
  const statements = statementsIn(loop.body);
  if (statements.length > MAX_STATEMENTS || !contains(loop.body, 'loop')) return false;
  if (contains(loop.body, 'log', 'allocate', 'block', 'bail')) return false;
  const lanes = new Lanes(loop);
  const countsAlike = ({ step }: LoopStatement): boolean => !!step && lanes.strideOfVariable(step.variable) === 0;
  return !statements.some((statement) => lanes.diverges(statement)) && loopsIn(loop.body).every(countsAlike);
}

/** In its innermost loops. */
function loadsOf({ body }: LoopStatement): number {
  const innermost = loopsIn(body).filter((loop) => !contains(loop.body, 'loop'));
  return expressionsIn(innermost).filter(({ kind }) => kind === 'load').length;
}

class Unroller {
  private readonly lanes: Lanes;
  /** For each copy but the first: its own variables, in place of those that differ from iteration to iteration. */
  private readonly renamings = Array.from({ length: COPIES }, () => new Map<number, number>());

  constructor(
    private readonly loop: LoopStatement,
    private readonly variables: KernelVariable[],
    private readonly narrowed: (loop: LoopStatement) => LoopStatement,
  ) {
    this.lanes = new Lanes(loop);
  }

  unrolled(): LoopStatement {
    const { test, step, body } = this.loop;
    const counter = step!.variable;
    const stride = this.lanes.strideOfVariable(counter)!;
    const ahead = (iterations: number): Expression =>
      operation('i32.add', 'i32', read(counter, 'i32'), constant(iterations * stride, 'i32'));
    const counters = this.renamings.slice(1).map((_, at) => assign(this.ownVariable(counter, at + 1), ahead(at + 1)));
    return {
      ...this.loop,
      test: { ...(test as Operation), args: [ahead(COPIES - 1), (test as Operation).args[1]!] },
      step: assign(counter, ahead(COPIES)),
      body: [...counters, ...this.merged(body)],
    };
  }

  private merged(body: readonly Statement[]): Statement[] {
    return body.flatMap((statement): Statement[] => {
      if (statement.kind === 'assign' && this.lanes.strideOfVariable(statement.variable) === 0) return [statement];
      if (statement.kind === 'assign' || statement.kind === 'store')
        return this.renamings.map((_, copy) => this.copied(statement, copy));
      const shared = withBodies(statement, (inner) => this.merged(inner));
      return [shared.kind === 'loop' ? this.narrowed(shared) : shared];
    });
  }

  private copied(statement: Statement, copy: number): Statement {
    const renamed = (value: Expression): Expression => {
      if (value.kind === 'read') return { ...value, variable: this.ownVariable(value.variable, copy) };
      return 'args' in value ? { ...value, args: value.args.map(renamed) } : value;
    };
    const own = withExpressions(statement, renamed);
    return own.kind === 'assign' ? { ...own, variable: this.ownVariable(own.variable, copy) } : own;
  }

  private ownVariable(variable: number, copy: number): number {
    if (copy === 0 || this.lanes.strideOfVariable(variable) === 0) return variable;
    const renaming = this.renamings[copy]!;
    if (!renaming.has(variable)) renaming.set(variable, this.variables.push(this.variables[variable]!) - 1);
    return renaming.get(variable)!;
  }
}
