// The state of one pass of lowering: what has been declared so far, and the list that statements are added to.
import type { Node } from 'acorn';
import { Declined } from '../declined.js';
import { inPlainWords } from '../forms.js';
import { assign, constant, END, read, when } from '../ir.js';
import type { Expression, FlatArray, Statement, KernelVariable } from '../ir.js';
import type { Path, DataShape, Sink } from '../program.js';
import type { Findings } from './findings.js';
import { alwaysLeaves, disturbs, statementsIn } from '../walk.js';
import { arithmetic, comparison, NEVER, withParts, type Target, type Value } from './values.js';

/** Inlining can multiply a loop's size, and past this the engine's optimiser takes longer than the loop is likely to. */
const MAX_NODES = 12_000;
const LONGEST_QUOTE = 50;

/** A piece of the source. `within` is the helper that it belongs to. */
export interface SourceConstruct {
  readonly node: Node;
  readonly text: string;
  readonly within: number | undefined;
}

/** What happens to the objects that an iteration makes, for aliasing.ts to check. */
export type ObjectEvent =
  | { readonly kind: 'create' | 'overwrite' | 'change' | 'escape' | 'freeze'; readonly object: number }
  | { readonly kind: 'use'; readonly object: number; readonly view: number | undefined }
  /** With the assumption `copyKey`, the next pass takes a copy instead. */
  | { readonly kind: 'view'; readonly object: number; readonly view: number; readonly copyKey: string }
  | { readonly kind: 'copy'; readonly object: number; readonly from: number; readonly mayRepeat: boolean };

/** A write to the program's data that later statements may read back, or change (see escapes.ts). */
export interface PendingWrite {
  readonly key: string;
  readonly target: Target;
  /** Is given the statements around the write, once they are all lowered. */
  settle(statements: Statement[]): Statement[];
}

/** A branch, the body of a loop, or a block. */
interface Frame {
  readonly id: number;
  /** Whether what follows may be skipped or repeated. That holds for a block once there is an exit from it. */
  isConditional: boolean;
  readonly writes: PendingWrite[];
}

export class Builder {
  readonly variables: KernelVariable[] = [];
  readonly arrays: FlatArray[] = [];
  readonly sinks: Sink[] = [];
  /** The places whose values are read, or assigned scalars. */
  readonly used = new Set<number>();
  /** The places that the kernel takes a copy of, or takes to stay null. The loop must not change them. */
  readonly fixed = new Set<number>();
  /** Each event stands among the statements as an assignment to a variable of its own, until they are checked. */
  readonly events = new Map<number, ObjectEvent & { readonly site: SourceConstruct }>();
  /** The labels of the blocks that stand for recursive calls, and those of their functions' blocks. */
  readonly recursiveCalls = new Map<number, number>();
  /** The counters of the loops that count down. */
  readonly falling = new Set<number>();
  /** What is being lowered. Inside a built-in method, it stays at the call. */
  site: SourceConstruct;
  /** The text that the nodes being lowered belong to, and the calls that led there. */
  text: string;
  calls = '';
  isOutdated = false;
  testsKinds = false;
  /** Where each of the program's variables and arrays is first written, by its name. */
  readonly writeSites = new Map<string, SourceConstruct>();
  private statements: Statement[] = [];
  private readonly frames: Frame[] = [];
  private readonly numbered = new Map<string, number>();
  private readonly heldVariables = new Set<number>();
  private lastId = 0;
  private nodes = 0;

  constructor(
    readonly findings: Findings,
    site: SourceConstruct,
  ) {
    [this.site, this.text] = [site, site.text];
    for (let variable = 0; variable <= END; variable++) this.variable({ name: 'the iteration', type: 'f64' });
  }

  get isUnreachable(): boolean {
    const last = this.statements.at(-1);
    return (
      alwaysLeaves(this.statements) || (last?.kind === 'loop' && last.test.kind === 'constant' && !!last.test.value)
    );
  }

  emit(...statements: Statement[]): void {
    this.statements.push(...statements);
  }

  /** Runs `lower`, and returns the statements that it emitted instead of adding them. */
  capture<Result>(lower: () => Result): [Statement[], Result] {
    const outer = this.statements;
    const captured: Statement[] = (this.statements = []);
    const result = lower();
    this.statements = outer;
    return [captured, result];
  }

  /** As `capture`, for statements that may be skipped or repeated. */
  branch<Result>(lower: () => Result): [Statement[], Result] {
    const frame: Frame = { id: this.newId(), isConditional: true, writes: [] };
    return this.inFrame(frame, lower);
  }

  /** Emits what `lower` does, in a block if it uses `exit` with the label. */
  block<Result>(lower: (label: number) => Result): Result {
    const frame: Frame = { id: this.newId(), isConditional: false, writes: [] };
    const isOwnExit = (statement?: Statement): boolean => statement?.kind === 'exit' && statement.label === frame.id;
    const [body, result] = this.inFrame(frame, () => {
      const lowered = lower(frame.id);
      if (isOwnExit(this.statements.at(-1))) this.statements.pop();
      frame.isConditional &&= statementsIn(this.statements).some(isOwnExit);
      return lowered;
    });
    if (frame.isConditional) this.emit({ kind: 'block', label: frame.id, body });
    else this.emit(...body);
    return result;
  }

  /** Lowers only the arm that is taken, if that is known. */
  ifElse(test: Expression, yes: () => void, no: () => void): void {
    if (test.kind === 'constant') return test.value ? yes() : no();
    this.emit({ kind: 'if', test, body: this.branch(yes)[0], otherwise: this.branch(no)[0] });
  }

  exit(label: number): void {
    this.frames.find(({ id }) => id === label)!.isConditional = true;
    this.emit({ kind: 'exit', label });
  }

  /** Whether every run that was at the point of this id reaches the present one, and only once. */
  isStraightSince(id: number): boolean {
    return this.frames.every((frame) => frame.id < id || !frame.isConditional);
  }

  /** What a recursive call does is not among its statements. */
  recurses(statements: readonly Statement[]): boolean {
    const isCall = (statement: Statement): boolean =>
      statement.kind === 'block' && this.recursiveCalls.has(statement.label);
    return this.recursiveCalls.size > 0 && statementsIn(statements).some(isCall);
  }

  disturbs(statements: readonly Statement[], expressions: readonly Expression[]): boolean {
    return expressions.length > 0 && (this.recurses(statements) || disturbs(statements, expressions));
  }

  /** Whether the statements may change an object or an array that was there before them. */
  changesData(statements: readonly Statement[]): boolean {
    const all = statementsIn(statements);
    const events = all.flatMap((statement) => this.eventOf(statement) ?? []);
    const isOwn = (object: number): boolean =>
      events.some((event) => event.kind === 'create' && event.object === object);
    const writesProgram = (statement: Statement): boolean =>
      statement.kind === 'put' ||
      (statement.kind === 'store' && this.arrays[statement.array]!.source !== undefined) ||
      (statement.kind === 'assign' && this.variables[statement.variable]!.outer !== undefined);
    return (
      this.recurses(statements) ||
      all.some(writesProgram) ||
      events.some(({ kind, object }) => kind === 'change' && !isOwn(object))
    );
  }

  addWrite(write: PendingWrite): void {
    this.frames.at(-1)!.writes.push(write);
  }

  /** The last write of this key that is sure to have run. */
  findWrite(key: string): PendingWrite | undefined {
    return this.frames.flatMap(({ writes }) => writes).findLast((write) => write.key === key);
  }

  /** `for (let k = 0; k < length; k++) lower(k)`, where the body leaves `length` alone. */
  repeat(title: string, length: Expression, lower: (index: Expression) => void): number {
    const counter = this.variable({ name: 'an index', type: 'f64' });
    const test = comparison('<', read(counter), this.hold(length));
    const [body] = this.branch(() => lower(read(counter)));
    const [id, step] = [this.newId(), assign(counter, arithmetic('+', read(counter), constant(1)))];
    this.emit(assign(counter, constant(0)), { kind: 'loop', id, title, test, body, step });
    return id;
  }

  /** Leaves the iteration to JavaScript. */
  bail(): Value {
    this.emit({ kind: 'bail' });
    return NEVER;
  }

  bailIf(test: Expression): void {
    if (test.kind !== 'constant' || test.value) this.emit(when(test, { kind: 'bail' }));
  }

  /** For labels, loops, objects and dimensions. The marked loop has 0. */
  newId(): number {
    return ++this.lastId;
  }

  variable(variable: KernelVariable): number {
    return this.variables.push(variable) - 1;
  }

  /** Evaluates an expression now, and gives one that keeps that value. */
  hold(value: Expression, name = 'a temporary'): Expression {
    if (value.kind === 'constant' || (value.kind === 'read' && this.heldVariables.has(value.variable))) return value;
    const variable = this.variable({ name, type: value.type });
    this.heldVariables.add(variable);
    this.emit(assign(variable, value));
    return read(variable, value.type);
  }

  /** The same value, safe from later assignments. A position is checked here, as JavaScript would have read it here. */
  held(value: Value, name?: string): Value {
    return withParts(value, (part) => this.hold(part, name));
  }

  record(event: ObjectEvent): void {
    const variable = this.variable({ name: 'an event', type: 'f64' });
    this.events.set(variable, { ...event, site: this.site });
    this.emit(assign(variable, constant(0)));
  }

  eventOf(statement: Statement): (ObjectEvent & { readonly site: SourceConstruct }) | undefined {
    return statement.kind === 'assign' ? this.events.get(statement.variable) : undefined;
  }

  /** The number that `make` gave the first time that this key was used. */
  once(key: string, make: () => number): number {
    if (!this.numbered.has(key)) this.numbered.set(key, make());
    return this.numbered.get(key)!;
  }

  place(path: Path, name: string): number {
    try {
      return this.findings.place(path, name);
    } catch (error) {
      if (error instanceof Declined) error.message += this.whereIs(this.site);
      throw error;
    }
  }

  noteWrite(place: number): void {
    if (!this.writeSites.has(this.nameAt(place))) this.writeSites.set(this.nameAt(place), this.site);
  }

  shapeAt(place: number): DataShape {
    return this.findings.places[place]!.shape;
  }

  nameAt(place: number): string {
    return this.findings.places[place]!.name;
  }

  /** Tells a node apart from all others, and from itself where it is inlined by other calls. */
  keyFor(node: Node): string {
    return `${this.calls}/${node.start}-${node.end}`;
  }

  /** Runs `lower` on nodes that are also lowered for another case, with keys of their own. */
  apart<Result>(name: string, lower: () => Result): Result {
    const { calls } = this;
    this.calls = `${calls} ${name}`;
    const result = lower();
    this.calls = calls;
    return result;
  }

  assumes(flag: string): boolean {
    return this.findings.flags.has(flag);
  }

  assume(flag: string): void {
    this.isOutdated ||= !this.assumes(flag);
    this.findings.flags.add(flag);
  }

  spend(): void {
    if (++this.nodes > MAX_NODES) throw new Declined('it is too large once its helpers are inlined');
  }

  /** Declines for what the text says. Another entry might call other helpers, so only the loop's own text is final. */
  unsupported(node?: Node, problem = 'is outside the numeric subset'): never {
    throw new Declined(this.describe(this.siteOf(node), problem), this.calls === '');
  }

  /** Declines for what the data is. */
  mismatch(problem: string, node?: Node): never {
    throw new Declined(this.describe(this.siteOf(node), problem));
  }

  describe(site: SourceConstruct, problem: string): string {
    const quote = inPlainWords(site.text.slice(site.node.start, site.node.end)).replace(/\s+/g, ' ');
    const short = quote.length > LONGEST_QUOTE ? `${quote.slice(0, LONGEST_QUOTE - 1)}…` : quote;
    return `\`${short}\` ${problem}${this.whereIs(site)}`;
  }

  private siteOf(node: Node | undefined): SourceConstruct {
    return node && this.text === this.site.text ? { ...this.site, node } : this.site;
  }

  whereIs({ node, text, within }: SourceConstruct): string {
    // Nobody will see this pass's reason.
    if (this.isOutdated) return '';
    const place = this.findings.environment.locate({ text, start: node.start, end: node.end }, within);
    return place ? ` (${place})` : '';
  }

  private inFrame<Result>(frame: Frame, lower: () => Result): [Statement[], Result] {
    this.frames.push(frame);
    let [statements, result] = this.capture(lower);
    if (frame.isConditional) for (const write of frame.writes) statements = write.settle(statements);
    this.frames.pop();
    if (!frame.isConditional) this.frames.at(-1)!.writes.push(...frame.writes);
    return [statements, result];
  }
}
