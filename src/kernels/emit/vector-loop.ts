// Writes the passes of a vectorised loop. Where lanes take different ways, each way runs in turn under a mask of the
// active lanes. Code that could load, fail or take long runs only while some lane is active.
import { isTrivial, type Lanes } from '../analysis/lanes.js';
import type {
  Allocate,
  Assign,
  Block,
  Expression,
  If,
  LogStatement,
  LoopStatement,
  Operation,
  Statement,
} from '../ir.js';
import { alwaysLeaves, contains, exitsFrom, isCheck } from '../walk.js';
import type { Mask, VectorValues } from './vector-values.js';
import { times, type Writer } from './writer.js';

/**
 * A lane may run an iteration that the serial loop never reaches, and spin there while an earlier lane waits to end
 * the loop. After this many passes the range is left to JavaScript.
 */
const MAX_PASSES = 2 ** 30;

/** The label to jump to when no lane is left. It is missing where all lanes are active. */
type Resume = string | undefined;

/** It runs while a whole pass is left. */
export function vectorLoopText(values: VectorValues, loop: LoopStatement): string {
  const { out, lanes, width } = values;
  const counter = out.variable(loop.step!.variable);
  const stride = lanes.strideOfVariable(loop.step!.variable)!;
  const { name, args } = loop.test as Operation;
  const fills = out.apply(name, out.plus(out.get(counter), (width - 1) * stride), out.scalar(args[1]!));
  const pass = new Pass(values);
  const before = values.capture(() => values.beforeLoop(loop));
  const step = out.set(counter, out.plus(out.get(counter), width * stride));
  return `${before} ${out.loop(loop, fills, `${pass.text(loop.body)}\n${step}`)}`;
}

class Pass {
  private readonly out: Writer;
  private readonly lanes: Lanes;
  private readonly active: string[];
  /** For each divergent block's label, the lanes that wait at its end. */
  private readonly waiting = new Map<number, string[]>();
  private readonly logs: { readonly reached: string[]; readonly statement: LogStatement }[] = [];

  constructor(private readonly values: VectorValues) {
    [this.out, this.lanes] = [values.out, values.lanes];
    this.active = this.newMask();
  }

  /** The log is written last, lane by lane, which is the serial order. No loop is around a log, so its values last. */
  text(body: readonly Statement[]): string {
    const { out, values } = this;
    const work = values.capture(() => this.statements(body, undefined));
    const logging = values.capture(() => {
      const records = this.logs.map(({ statement }) => statement.args.map((arg) => values.scalars(arg)));
      for (let lane = 0; lane < values.width; lane++) {
        this.logs.forEach(({ reached }, at) => {
          const record = out.log(records[at]!.map((scalars) => scalars[lane]!));
          this.emit(out.branch(values.laneOf(this.read(reached), 'bool', lane), record));
        });
      }
    });
    const reset = this.logs.flatMap(({ reached }) => reached.map((local) => out.set(local, values.none)));
    return [...reset, work, logging].join('\n');
  }

  private statements(body: readonly Statement[], resume: Resume): void {
    for (const statement of body) this.statement(statement, resume);
  }

  private statement(statement: Statement, resume: Resume): void {
    const { out, values } = this;
    const mask = resume ? this.read(this.active) : undefined;
    const diverges = this.lanes.diverges(statement);
    const plain = (body: readonly Statement[]): string => values.capture(() => this.statements(body, resume));
    switch (statement.kind) {
      case 'assign':
        return this.assign(statement, mask);
      case 'store':
        return this.emit(values.store(statement, mask));
      case 'allocate':
        return this.allocate(statement, mask);
      case 'log':
        this.logs.push({ reached: this.newMask(), statement });
        return this.setMask(this.logs.at(-1)!.reached, (at) => mask?.[at] ?? values.all);
      case 'if':
        if (diverges) return this.branch(statement, resume);
        return this.emit(out.branch(out.scalar(statement.test), plain(statement.body), plain(statement.otherwise)));
      case 'block':
        if (diverges) return this.block(statement, resume);
        return this.emit(out.block(out.blockLabel(statement.label), plain(statement.body)));
      case 'loop': {
        if (contains(statement.body, 'if', 'loop')) values.beforeLoop(statement);
        if (diverges) return this.loop(statement, resume);
        const body = plain(statement.step ? [...statement.body, statement.step] : statement.body);
        const isLeftByLanes = resume !== undefined && exitsFrom(statement.body);
        return this.emit(out.loop(statement, out.scalar(statement.test), isLeftByLanes ? this.bounded(body) : body));
      }
      case 'exit':
        return this.exit(statement.label, resume);
      default:
        return this.emit(out.bail());
    }
  }

  private assign({ variable, value }: Assign, mask: Mask): void {
    const { out, values, lanes } = this;
    if (isCheck(value)) this.check((value as Operation).args, mask);
    if (lanes.strideOfVariable(variable) !== undefined)
      return this.emit(out.set(out.variable(variable), out.scalar(value)));
    const vectors = this.vectorsOf(value, mask);
    const locals = vectors.map((_, at) => out.variable(variable, at));
    const isBlended = mask && lanes.blended.has(variable);
    const results = isBlended ? values.blended(mask, vectors, this.read(locals), value.type) : vectors;
    locals.forEach((local, at) => this.emit(out.set(local, results[at]!)));
  }

  /** A load stands alone in its statement, or under one conversion. */
  private vectorsOf(value: Expression, mask: Mask): string[] {
    const { values } = this;
    const varies = (part: Expression | undefined): boolean =>
      part?.kind === 'load' && this.lanes.strideOf(part) === undefined;
    if (value.kind === 'load' && varies(value)) return values.load(value, mask);
    if (value.kind !== 'operation' || !varies(value.args[0])) return values.vectors(value);
    const loaded = value.args[0]!;
    return values.applied(value, [this.vectorsOf(loaded, mask).map((vector) => values.hold(vector, loaded.type))]);
  }

  private check([index, length]: readonly Expression[], mask: Mask): void {
    const { out, values, lanes } = this;
    const stride = lanes.strideOf(index!);
    if (lanes.strideOf(length!) === 0 && (stride === 0 || (stride !== undefined && !mask))) {
      const indexes = values.scalars(index!);
      for (const end of new Set([indexes[0]!, indexes.at(-1)!])) this.emit(out.check(end, out.scalar(length!)));
      return;
    }
    const lengths = values.vectors(length!);
    this.emit(out.bail(values.anyOutside(values.vectors(index!), lengths, mask)));
  }

  private allocate(statement: Allocate, mask: Mask): void {
    const { out, values } = this;
    const lengths = values.scalars(statement.length);
    const longer = (longest: string, length: string, lane: number): string => {
      const wanted = mask ? out.apply('select', values.laneOf(mask, 'bool', lane), length, out.int(0)) : length;
      return values.holdScalar(out.apply('select', out.apply('i32.gt_u', wanted, longest), wanted, longest), 'i32');
    };
    const longest = this.lanes.strideOf(statement.length) === 0 ? lengths[0]! : lengths.reduce(longer, out.int(0));
    this.emit(out.allocate(statement, longest, values.width));
  }

  private branch(statement: If, resume: Resume): void {
    const { out, values } = this;
    const test = values.vectors(statement.test);
    const before = this.heldActive(resume);
    const masks = (['and', 'andnot'] as const).map((how) =>
      this.held((at) => values.combined(how, before[at]!, test[at]!)),
    );
    const arms = [statement.body, statement.otherwise];
    const leaving = arms.findIndex((arm, at) => alwaysLeaves(arm) && arms[1 - at]!.length === 0);
    if (leaving >= 0) {
      // The test of an escape-time loop: most passes only find that no lane leaves.
      const rare = values.capture(() => {
        this.under(masks[leaving]!, arms[leaving]!);
        this.setMask(this.active, (at) => masks[1 - leaving]![at]!);
        this.skipIfNone(statement, resume);
      });
      return this.emit(out.branch(values.anyLane(masks[leaving]!), rare));
    }
    const remaining = arms.map((arm, at) => {
      if (arm.length === 0) return masks[at]!;
      this.under(masks[at]!, arm, !isTrivial(arm));
      return this.held((vector) => out.get(this.active[vector]!));
    });
    const after = (at: number): string => values.combined('or', remaining[0]![at]!, remaining[1]![at]!);
    this.setMask(this.active, exitsFrom([statement]) ? after : (at) => before[at]!);
    this.skipIfNone(statement, resume);
  }

  private under(mask: readonly string[], body: readonly Statement[], mayBeEmpty = false): void {
    const end = this.out.label();
    this.setMask(this.active, (at) => mask[at]!);
    const skip = mayBeEmpty ? this.jumpIfNone(end, mask) : '';
    this.emit(this.out.block(end, `${skip} ${this.values.capture(() => this.statements(body, end))}`));
  }

  private block(statement: Block, resume: Resume): void {
    const before = this.heldActive(resume);
    const waiting = this.newMask();
    this.waiting.set(statement.label, waiting);
    this.setMask(waiting, () => this.values.none);
    this.under(before, statement.body);
    // A copy of the block has the same label, and may not diverge.
    this.waiting.delete(statement.label);
    const after = (at: number): string => this.either(this.active, waiting, at);
    this.setMask(this.active, exitsFrom([statement]) ? after : (at) => before[at]!);
    this.skipIfNone(statement, resume);
  }

  private exit(label: number, resume: Resume): void {
    const waiting = this.waiting.get(label);
    if (!waiting) return this.emit(this.out.jump(this.out.blockLabel(label)));
    this.setMask(waiting, (at) => this.either(waiting, this.active, at));
    this.setMask(this.active, () => this.values.none);
    this.emit(this.out.jump(resume!));
  }

  private loop(statement: LoopStatement, resume: Resume): void {
    const { out, values } = this;
    const [end, finished, active] = [out.label(), this.newMask(), this.read(this.active)];
    if (!resume) this.setMask(this.active, () => values.all);
    this.setMask(finished, () => values.none);
    const body = values.capture(() => {
      const test = values.vectors(statement.test);
      const leaving = (at: number): string => values.combined('andnot', active[at]!, test[at]!);
      this.setMask(finished, (at) => values.combined('or', out.get(finished[at]!), leaving(at)));
      this.setMask(this.active, (at) => values.combined('and', active[at]!, test[at]!));
      this.emit(this.jumpIfNone(end, active));
      this.statements([...statement.body, statement.step!], end);
    });
    this.emit(out.block(end, out.loop(statement, out.int(1), this.bounded(body))));
    this.setMask(this.active, (at) => out.get(finished[at]!));
    this.skipIfNone(statement, resume);
  }

  private bounded(body: string): string {
    const { out } = this;
    const passes = out.temporary('i32');
    this.emit(out.set(passes, out.int(MAX_PASSES)));
    return `${body} ${out.set(passes, out.plus(out.get(passes), -1))} ${out.bail(out.apply('not', out.get(passes)))}`;
  }

  private skipIfNone(statement: Statement, resume: Resume): void {
    if (exitsFrom([statement])) this.emit(this.jumpIfNone(resume!, this.read(this.active)));
  }

  private jumpIfNone(label: string, mask: readonly string[]): string {
    return this.out.jump(label, this.out.apply('not', this.values.anyLane(mask)));
  }

  private newMask(): string[] {
    return times(this.values.countOf('bool'), () => this.out.temporary('bool', true));
  }

  private read(locals: readonly string[]): string[] {
    return locals.map((local) => this.out.get(local));
  }

  private either(a: readonly string[], b: readonly string[], at: number): string {
    return this.values.combined('or', this.out.get(a[at]!), this.out.get(b[at]!));
  }

  private setMask(locals: readonly string[], vector: (at: number) => string): void {
    locals.forEach((local, at) => this.emit(this.out.set(local, vector(at))));
  }

  private held(vector: (at: number) => string): string[] {
    return this.active.map((_, at) => this.values.hold(vector(at), 'bool'));
  }

  private heldActive(resume: Resume): string[] {
    return this.held((at) => (resume ? this.out.get(this.active[at]!) : this.values.all));
  }

  private emit(line: string): void {
    this.values.lines.push(line);
  }
}
