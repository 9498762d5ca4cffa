// Swaps the marked loop with the loop inside it, so that what all its iterations read stays in the cache. Values that
// an innermost loop reads for every i are first copied side by side.
//   for i { for j { for k { … b[k][j] … } } }    →    for j { for k { panel[k] = b[k][j] }  for i { for k { … panel[k] … } } }
// The iterations of both loops are independent, so each element still gets its operations in the serial order.
import { tripsOf } from '../analysis/cost.js';
import { Definitions } from '../analysis/definitions.js';
import { rangeOf } from '../analysis/intervals.js';
import { obstacleOf } from '../analysis/obstacles.js';
import { assign, constant, load, read, store } from '../ir.js';
import type { Assign, Expression, FlatArray, LoopStatement, Statement, KernelVariable } from '../ir.js';
import { widthsOf, type Machine } from '../machine.js';
import type { KernelCode } from '../program.js';
import { assignedIn, contains, exitsFrom, partsOf, readsIn, storedIn } from '../walk.js';
import { prune } from './prune.js';

/** The marked iterations in a call. They share the cost of a copy, and their own rows must stay in the cache too. */
export const TILES = { wasm: 64, native: 256 };
/** A longer panel, for all lanes, would not stay in the second-level cache. */
const MAX_PANEL = 2 ** 14;

/** Undefined where the nest has another form, or nothing to gain. */
export function tile(code: KernelCode, machine: Machine): KernelCode | undefined {
  const marked = code.body.at(-1);
  const middle = marked?.kind === 'loop' ? marked.body.at(-1) : undefined;
  if (marked?.kind !== 'loop' || middle?.kind !== 'loop' || contains(marked.body, 'log', 'allocate', 'bail'))
    return undefined;
  const definitions = new Definitions(code.body);
  if ([marked, middle].some((loop) => obstacleOf(loop, code, definitions, widthsOf(machine).at(-1)!))) return undefined;

  // What stands before the middle loop runs again for each j, so it must give the same values each time.
  const stored = storedIn(marked.body);
  const prelude = marked.body.slice(0, -1);
  const isSteady = (statement: Statement): statement is Assign =>
    statement.kind === 'assign' && !(statement.value.kind === 'load' && stored.has(statement.value.array));
  if (!prelude.every(isSteady)) return undefined;
  const shared = new Shared(marked, stored);
  const hoisted = prelude.filter((statement) => shared.admit(statement));
  // With no pass of the middle loop, a check that stands before it would be lost.
  if (!shared.admitCounter(middle, definitions) || !tripsOf(middle, definitions)) return undefined;

  const packer = new Packer(code, shared, definitions);
  const body = middle.body.map((statement) => packer.packed(statement));
  if (packer.arrays.length === code.arrays.length) return undefined;
  const restart = code.body.filter(
    (statement) => statement.kind === 'assign' && statement.variable === marked.step!.variable,
  );
  const inner = { ...marked, body: [...prelude.filter((statement) => !hoisted.includes(statement)), ...body.flat()] };
  const outer = { ...middle, body: [...packer.copying, ...restart, inner] };
  const entry = code.body.slice(0, -1).filter((statement) => !restart.includes(statement));
  return prune({ variables: packer.variables, arrays: packer.arrays, body: [...entry, ...hoisted, outer] });
}

/** The variables that have the same values in every marked iteration. */
class Shared {
  private readonly own: Set<number>;

  constructor(
    marked: LoopStatement,
    private readonly stored: Set<number>,
  ) {
    this.own = assignedIn([marked]);
  }

  holds(value: Expression): boolean {
    const differs = (part: Expression): boolean =>
      (part.kind === 'read' && this.own.has(part.variable)) || (part.kind === 'load' && this.stored.has(part.array));
    return !partsOf(value).some(differs);
  }

  /** For a variable that is assigned once, or for a counter's first value. */
  admit({ variable, value }: Assign): boolean {
    return this.holds(value) && this.own.delete(variable);
  }

  admitCounter(loop: LoopStatement, definitions: Definitions): boolean {
    const { counter, first, bound } = definitions.countingOf(loop)!;
    if (!this.holds(first) || !this.holds(bound)) return false;
    this.own.delete(counter);
    return true;
  }
}

class Packer {
  readonly variables: KernelVariable[];
  readonly arrays: FlatArray[];
  /** What runs once for all the marked iterations, on variables of its own. */
  readonly copying: Statement[] = [];
  private readonly duplicates = new Map<number, number>();

  constructor(
    code: KernelCode,
    private readonly shared: Shared,
    private readonly definitions: Definitions,
  ) {
    [this.variables, this.arrays] = [[...code.variables], [...code.arrays]];
  }

  packed(statement: Statement): Statement[] {
    if (statement.kind === 'assign' && this.share(statement)) this.copying.push(this.duplicate(statement));
    if (statement.kind !== 'loop' || exitsFrom(statement.body)) return [statement];
    const counting = this.definitions.countingOf(statement);
    if (!counting || counting.stride < 0 || rangeOf(counting.first).low < 0) return [statement];
    const capacity = rangeOf(counting.bound).high + 1;
    if (capacity < 1 || capacity > MAX_PANEL || !this.shared.admitCounter(statement, this.definitions))
      return [statement];
    this.copying.push(this.duplicate(assign(counting.counter, counting.first)));

    const range = { ...rangeOf(counting.first), high: capacity };
    const counter = { ...read(counting.counter), range };
    const copies: Statement[] = [];
    const body = statement.body.map((inner) => {
      if (inner.kind !== 'assign' || !this.share(inner)) return inner;
      copies.push(this.duplicate(inner));
      if (inner.value.kind !== 'load' || readsIn([inner]).length === 0) return inner;
      const { name, element } = this.arrays[inner.value.array]!;
      const panel = this.arrays.push({ name, element, capacity }) - 1;
      const { range: values } = inner.value;
      this.copying.push({ kind: 'allocate', array: panel, length: constant(0) });
      copies.push(store(panel, this.renamed(counter), this.renamed({ ...read(inner.variable), range: values! })));
      return assign(inner.variable, { ...load(panel, counter), range: values! });
    });
    const step = {
      ...statement.step!,
      variable: this.duplicates.get(counting.counter)!,
      value: this.renamed(statement.step!.value),
    };
    this.copying.push({ ...statement, test: this.renamed(statement.test), step, body: copies });
    return [{ ...statement, body }];
  }

  private share(statement: Assign): boolean {
    return 'args' in statement.value && this.shared.admit(statement);
  }

  private duplicate({ variable, value }: Assign): Assign {
    const renamed = this.renamed(value);
    this.duplicates.set(variable, this.variables.push(this.variables[variable]!) - 1);
    return assign(this.duplicates.get(variable)!, renamed);
  }

  private renamed(value: Expression): Expression {
    if (value.kind === 'read') return { ...value, variable: this.duplicates.get(value.variable) ?? value.variable };
    return 'args' in value ? { ...value, args: value.args.map((arg) => this.renamed(arg)) } : value;
  }
}
