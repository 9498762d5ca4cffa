// The state of one lowering: what has been declared so far, and the list that statements are added to.
import type { Node } from 'acorn';
import { Declined } from '../declined.js';
import { assign, END, read, type Expression, type FlatArray, type Statement, type Variable } from '../ir.js';
import type { Environment, Path, Operand } from '../program.js';

/** Inlining can multiply a loop's size, and past this the engine's optimiser takes longer than the loop is likely to. */
const MAX_NODES = 6000;

export class Builder {
  readonly places: Operand[] = [];
  readonly variables: Variable[] = [];
  readonly arrays: FlatArray[] = [];
  readonly sinks: number[] = [];
  /** The places of the variables and single fields that are read, or given a scalar. */
  readonly used = new Set<number>();
  /** The text that the nodes being lowered belong to. */
  text: string;
  /** The helpers being inlined, outermost first. */
  readonly inlining: unknown[] = [];
  private statements: Statement[] = [];
  private readonly numbered = new Map<string, number>();
  private lastId = 0;
  private nodes = 0;

  constructor(
    private readonly environment: Environment,
    source: string,
  ) {
    this.text = source;
    for (let variable = 0; variable <= END; variable++) this.variable({ name: 'the iteration', type: 'f64' });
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

  /** For labels and loops. The marked loop has 0. */
  newId(): number {
    return ++this.lastId;
  }

  variable(variable: Variable): number {
    return this.variables.push(variable) - 1;
  }

  /** Evaluates an expression now, and gives one that keeps that value. */
  hold(value: Expression): Expression {
    if (value.kind === 'constant') return value;
    const variable = this.variable({ name: 'a temporary', type: value.type });
    this.emit(assign(variable, value));
    return read(variable, value.type);
  }

  /** The number that `make` gave the first time that this key was used. */
  once(key: string, make: () => number): number {
    if (!this.numbered.has(key)) this.numbered.set(key, make());
    return this.numbered.get(key)!;
  }

  place(path: Path, name: string): number {
    const place = this.once(JSON.stringify(path), () => {
      return this.places.push({ path, name, shape: this.environment.shapeOf(path, name) }) - 1;
    });
    const { shape } = this.places[place]!;
    return shape.kind === 'alias' ? shape.place : place;
  }

  spend(): void {
    if (++this.nodes > MAX_NODES) throw new Declined('it is too large once its helpers are inlined');
  }

  /** Declines for what the text says. Another entry might call other helpers, so only the loop's own text is final. */
  unsupported(node: Node, problem = 'is outside the numeric subset'): never {
    throw new Declined(`${this.quote(node)} ${problem}`, this.inlining.length === 0);
  }

  /** Declines for what the data is. */
  mismatch(node: Node, problem: string): never {
    throw new Declined(`${this.quote(node)} ${problem}`);
  }

  private quote(node: Node): string {
    const text = this.text.slice(node.start, node.end).replace(/\s+/g, ' ');
    return `\`${text.length > 50 ? `${text.slice(0, 49)}…` : text}\``;
  }
}
