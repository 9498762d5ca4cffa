// What a tier supplies so that represented code can be written in its language. Everything in emit/ is shared by the
// tiers, and knows the text only through this and `VectorValues`.
import type { Allocate, Constant, Element, Expression, LoopStatement, Type } from '../ir.js';
import type { MemoryLayout } from '../layout.js';
import type { Machine } from '../machine.js';
import type { KernelCode } from '../program.js';

/** Jumping to this label leaves the kernel's range to JavaScript. */
export const BAIL = 'bail';

export const times = <Item>(count: number, make: (at: number) => Item): Item[] =>
  Array.from({ length: count }, (_, at) => make(at));

/** In a template, `$0`, `$1` and `$2` stand for the operands. */
export function filled(template: string, operands: readonly string[]): string {
  return template.replace(/\$(\d+)/g, (_, at: string) => operands[Number(at)]!);
}

export interface EmittedLocal {
  readonly type: Type;
  readonly isVector: boolean;
}

/** The kernel's function while it is written. No name or other text of the user's program goes into it. */
export abstract class Writer {
  readonly locals = new Map<string, EmittedLocal>();
  /** Whether the text so far can bail out. */
  mayBail = false;
  private names = 0;

  constructor(
    readonly code: KernelCode,
    readonly layout: MemoryLayout,
    readonly machine: Machine,
  ) {}

  /** The local of a variable, or of one of the vectors that hold its lanes. */
  variable(variable: number, vector?: number): string {
    const name = vector === undefined ? `v${variable}` : `v${variable}_${vector}`;
    this.locals.set(name, { type: this.code.variables[variable]!.type!, isVector: vector !== undefined });
    return name;
  }

  temporary(type: Type, isVector = false): string {
    const name = this.label();
    this.locals.set(name, { type, isVector });
    return name;
  }

  label(): string {
    return `t${this.names++}`;
  }

  /** Of one of the code's own blocks, whose numbers may be negative. */
  blockLabel(label: number): string {
    return `b${label}`.replace('-', '_');
  }

  elementOf(array: number): Element {
    return this.code.arrays[array]!.element;
  }

  /** For one iteration. A check gives its index: whoever writes its statement has tested it. */
  scalar(expression: Expression): string {
    if (expression.kind === 'constant') return this.constant(expression);
    if (expression.kind === 'read') return this.get(this.variable(expression.variable));
    if (expression.kind === 'load') return this.load(expression.array, this.position(expression.args[0]!));
    const args = expression.args.map((arg) => this.scalar(arg));
    if (expression.name === 'checked') return args[0]!;
    if (expression.name === 'input') return this.input((expression.args[0] as Constant).value);
    return this.apply(expression.name, ...args);
  }

  /** As `scalar`, for a position that is known to be within its array. */
  position(expression: Expression): string {
    return this.scalar(expression);
  }

  /** A vectorised loop runs single iterations while this holds, so that its vectors do not straddle cache lines. */
  unalignedTest(_loop: LoopStatement): string | undefined {
    return undefined;
  }

  int(value: number): string {
    return this.constant({ kind: 'constant', type: 'i32', value });
  }

  plus(value: string, amount: number): string {
    return amount ? this.apply('i32.add', value, this.int(amount)) : value;
  }

  /** With no test, it always bails out. */
  bail(test?: string): string {
    this.mayBail = true;
    return this.jump(BAIL, test);
  }

  /** A negative index is a large one without its sign. */
  check(index: string, length: string): string {
    return this.bail(this.apply('i32.ge_u', index, length));
  }

  /** Makes `copies` interleaved arrays, the longest of which has this length. */
  allocate({ array }: Allocate, length: string, copies: number): string {
    const capacity = this.layout.capacities[array]!;
    const known = this.integerIn(length);
    const fits = known !== undefined && known >= 0 && known <= capacity;
    const check = fits ? '' : this.check(length, this.int(capacity + 1));
    return `${check} ${known === 0 ? '' : this.clear(array, length, copies)}`;
  }

  /** The value of the text of a constant integer. */
  abstract integerIn(text: string): number | undefined;
  abstract constant(constant: Constant): string;
  /** Inputs 0 and 1 are the ends of the range. */
  abstract input(input: number): string;
  /** One of the machine's operations, on one value. */
  abstract apply(name: string, ...operands: string[]): string;
  abstract get(local: string): string;
  abstract set(local: string, value: string): string;
  abstract load(array: number, position: string): string;
  abstract store(array: number, position: string, value: string): string;
  abstract log(values: readonly string[]): string;
  abstract branch(test: string, body: string, otherwise?: string): string;
  /** A jump to its label goes to its end. */
  abstract block(label: string, body: string): string;
  abstract jump(label: string, test?: string): string;
  /** `source` is the loop that this text is for. */
  abstract loop(source: LoopStatement, test: string, body: string): string;
  /** What goes before a loop that runs one iteration at a time. */
  abstract beforeLoop(loop: LoopStatement): string;
  protected abstract clear(array: number, length: string, copies: number): string;
}
