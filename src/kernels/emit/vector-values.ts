// Writes the values of a vectorised loop. A value that differs from lane to lane is a list of vectors, and one with a
// stride is kept as that of its first lane.
import type { Lanes } from '../analysis/lanes.js';
import type { Expression, Load, LoopStatement, Operation, StoreStatement, Type } from '../ir.js';
import { hasVectorForm, isShift } from '../machine.js';
import { times, type Writer } from './writer.js';

/** The active lanes. It is missing where all are known to be active. */
export type Mask = readonly string[] | undefined;

export abstract class VectorValues<Out extends Writer = Writer> {
  /** What has been written. A value may need statements before it. */
  lines: string[] = [];
  /** One vector of a mask, with all its lanes set or none. */
  abstract readonly all: string;
  abstract readonly none: string;

  constructor(
    readonly out: Out,
    readonly lanes: Lanes,
    readonly width: number,
  ) {}

  /** The text that `write` adds, instead of adding it. */
  capture(write: () => void): string {
    const outer = this.lines;
    const inner: string[] = (this.lines = []);
    write();
    this.lines = outer;
    return inner.join('\n');
  }

  /** Evaluates a vector now. */
  hold(value: string, type: Type): string {
    return this.stored(this.out.temporary(type, true), value);
  }

  holdScalar(value: string, type: Type): string {
    return this.stored(this.out.temporary(type), value);
  }

  /** Each lane's value. */
  scalars(expression: Expression): string[] {
    const stride = this.lanes.strideOf(expression);
    if (stride !== undefined)
      return times(this.width, (lane) => this.out.plus(this.out.scalar(expression), lane * stride));
    const vectors = this.vectors(expression);
    return times(this.width, (lane) => this.laneOf(vectors, expression.type, lane));
  }

  /** Cheap to repeat. Loads are not among these expressions. */
  vectors(expression: Expression): string[] {
    const { out } = this;
    const stride = this.lanes.strideOf(expression);
    if (stride !== undefined) return this.spread(out.scalar(expression), expression.type, stride);
    if (expression.kind === 'read')
      return times(this.countOf(expression.type), (at) => out.get(out.variable(expression.variable, at)));
    return this.operation(expression as Operation).map((vector) => this.hold(vector, expression.type));
  }

  /** Whole vectors where the lanes' elements are neighbours, and lane by lane otherwise. */
  load({ array, args, type }: Load, mask: Mask): string[] {
    const first = this.firstOfRun(array, args[0]!, mask);
    if (first) return this.loadRun(array, first, type, mask !== undefined);
    return this.gather(array, this.positionsOf(array, args[0]!, mask), type);
  }

  store({ array, position, value }: StoreStatement, mask: Mask): string {
    const { out } = this;
    const vectors = this.vectors(value);
    const first = this.firstOfRun(array, position, undefined);
    const whole = first && this.storeRun(array, first, vectors);
    if (whole && !mask) return whole;
    // Another thread may own the element of a lane that is masked out, so it cannot be written back as it was.
    const single = this.positionsOf(array, position, undefined).map((at, lane) => {
      const store = out.store(array, at, this.laneOf(vectors, value.type, lane));
      return mask ? out.branch(this.laneOf(mask, 'bool', lane), store) : store;
    });
    return whole && mask ? out.branch(this.everyLane(mask), whole, single.join('\n')) : single.join('\n');
  }

  /** The vectors that hold a value of this type. */
  abstract countOf(type: Type): number;
  /** That of a mask is not 0 if the lane is set. */
  abstract laneOf(vectors: readonly string[], type: Type, lane: number): string;
  /** The operation's vector form, on these vectors of its operands. */
  abstract applied(operation: Operation, operands: string[][]): string[];
  /** Of two vectors of masks. */
  abstract combined(how: 'and' | 'or' | 'andnot', a: string, b: string): string;
  abstract anyLane(mask: readonly string[]): string;
  /** The lanes of `vectors` that are set in the mask, and those of `others` elsewhere. */
  abstract blended(
    mask: readonly string[],
    vectors: readonly string[],
    others: readonly string[],
    type: Type,
  ): string[];
  /** Whether an active lane's index is not within its length. */
  abstract anyOutside(indexes: readonly string[], lengths: readonly string[], mask: Mask): string;
  /** Adds what goes before a loop that works on vectors. */
  abstract beforeLoop(loop: LoopStatement): void;
  protected abstract everyLane(mask: readonly string[]): string;
  protected abstract spread(first: string, type: Type, stride: number): string[];
  protected abstract fromLanes(values: readonly string[], type: Type): string[];
  /** Integers, with 0 in the lanes that are masked out. */
  protected abstract zeroed(vectors: readonly string[], mask: readonly string[]): string[];
  /** With `isMasked`, the lanes that are masked out may lie outside the array. */
  protected abstract loadRun(array: number, first: string, type: Type, isMasked: boolean): string[];
  protected abstract storeRun(array: number, first: string, vectors: readonly string[]): string;

  protected gather(array: number, positions: readonly string[], type: Type): string[] {
    return this.fromLanes(
      positions.map((position) => this.out.load(array, position)),
      type,
    );
  }

  private stored(local: string, value: string): string {
    this.lines.push(this.out.set(local, value));
    return this.out.get(local);
  }

  private operation(value: Operation): string[] {
    const { name, type, args } = value;
    if (name === 'checked') return this.vectors(args[0]!);
    if (!hasVectorForm(name) || (isShift(name) && this.lanes.strideOf(args[1]!) !== 0)) {
      const operands = args.map((arg) => this.scalars(arg));
      const results = times(this.width, (lane) => this.out.apply(name, ...operands.map((operand) => operand[lane]!)));
      return this.fromLanes(
        results.map((result) => this.holdScalar(result, type)),
        type,
      );
    }
    const operands = args.map((arg, at) =>
      isShift(name) && at === 1 ? times(this.countOf(type), () => this.out.scalar(arg)) : this.vectors(arg),
    );
    return this.applied(value, operands);
  }

  /** The first lane's position, if the others follow it directly. */
  private firstOfRun(array: number, position: Expression, mask: Mask): string | undefined {
    const { out, lanes, width } = this;
    const stride = lanes.strideOf(position);
    if (lanes.privateArrays.has(array))
      return stride === 0 ? out.apply('i32.mul', out.position(position), out.int(width)) : undefined;
    if (stride !== 1) return undefined;
    return mask ? out.scalar(position) : out.position(position);
  }

  /** A lane that is masked out may hold anything, and gets position 0. */
  private positionsOf(array: number, position: Expression, mask: Mask): string[] {
    const { out, width } = this;
    const safe = mask && this.zeroed(this.vectors(position), mask).map((vector) => this.hold(vector, 'i32'));
    const positions = safe ? times(width, (lane) => this.laneOf(safe, 'i32', lane)) : this.scalars(position);
    if (!this.lanes.privateArrays.has(array)) return positions;
    return positions.map((at, lane) => out.plus(out.apply('i32.mul', at, out.int(width)), lane));
  }
}
