// Where every iteration gives the program one value, the numbers of that value go to arrays of the kernel, not to the
// log, and the main thread makes the values from those. That leaves the loop free to be tiled.
//   c[i] = []; … c[i][j] = x    →    rows[iteration * n + j] = x;    once in each call: put(each c[i] from its part of rows)
import { constant, END, ITERATION, load, operation, read, store } from '../ir.js';
import type { Expression, FlatArray, Put, Statement, Template } from '../ir.js';
import type { Program } from '../program.js';
import { assignedIn, keyOf, partsOf, rewrite, statementsIn, storedIn, withExpressions } from '../walk.js';

/** A list of numbers that is written from one local array, element by element, by a loop. */
export interface Row {
  readonly array: number;
  readonly length: Expression;
  readonly loop: number;
}

/** A row's length is computed at entry, from these operations alone (see columns.ts). */
const CLOSED = ['+', '-', '*', 'min', 'max', 'ceil', 'floor'];
const MAX_PARTS = 100;

const compute = (name: string, ...args: Expression[]): Expression => operation(name, 'f64', ...args);

export function collectRows(program: Program, rows: ReadonlyMap<number, Row>): Program {
  const puts = statementsIn(program.body).filter(
    (statement): statement is Put => statement.kind === 'put' && 'sink' in statement.to,
  );
  const [put] = puts;
  if (!put || puts.length > 1 || !program.body.includes(put) || !('sink' in put.to)) return program;
  // Only the main thread knows what it carries from one iteration to the next.
  if (program.variables.some(({ isCarried }) => isCarried)) return program;
  const { place } = program.sinks[put.to.sink]!;
  const closedForm = closedFormsBefore(program, put);
  const lists = listsIn(put.value).map((list) => {
    const row = rows.get(list);
    const length = row && closedForm(row.length);
    const isSteady = length && !partsOf(length).some((part) => part.kind === 'read' && part.variable === ITERATION);
    const isDirect = program.body.some((statement) => statement.kind === 'loop' && statement.id === row?.loop);
    return isSteady && isDirect && storedIn(program.body).has(row.array) ? { ...row, list, length } : undefined;
  });
  if (lists.includes(undefined)) return program;

  const arrays: FlatArray[] = [...program.arrays];
  const args: Expression[] = [read(ITERATION), read(END)];
  /** The same, as the main thread evaluates it for one iteration. */
  const replayed = (closed: Expression): Expression => {
    if (closed.kind !== 'read') return 'args' in closed ? { ...closed, args: closed.args.map(replayed) } : closed;
    if (closed.variable === ITERATION) return closed;
    const known = args.findIndex((arg) => keyOf(arg) === keyOf(closed));
    return operation('argument', closed.type, constant(known >= 0 ? known : args.push(closed) - 1));
  };
  const stores: Statement[] = [];
  const each = put.args.map((arg) => {
    const closed = closedForm(arg);
    if (closed) return replayed(closed);
    const source = { from: 'rows', place, length: constant(1), isZeroed: false } as const;
    const array = arrays.push({ name: 'a result', element: 'Float64Array', source }) - 1;
    stores.push(
      store(array, read(ITERATION), arg.type === 'bool' ? compute('select', arg, constant(1), constant(0)) : arg),
    );
    const value = load(array, read(ITERATION));
    return arg.type === 'bool' ? operation('!=', 'bool', value, constant(0)) : value;
  });

  let body = program.body.flatMap((statement) => (statement === put ? stores : [statement]));
  const slices = new Map<number, (typed: Extract<Template, { kind: 'list' }>['typed']) => Template>();
  for (const { list, array, length, loop } of lists.flatMap((row) => row ?? [])) {
    const { name, element } = arrays[array]!;
    const isClearing = (statement: Statement): boolean => statement.kind === 'allocate' && statement.array === array;
    const isZeroed = body.some(
      (statement) => isClearing(statement) && keyOf((statement as { length: Expression }).length) !== '0',
    );
    arrays[array] = { name, element, source: { from: 'rows', place, length, isZeroed } };
    const isWriting = (statement: Statement): boolean =>
      (statement.kind === 'loop' && statement.id === loop) ||
      (statement.kind === 'put' && 'list' in statement.to && statement.to.list === list);
    body = inRows(
      body.filter((statement) => !isClearing(statement) && !isWriting(statement)),
      array,
      length,
    );
    const [start, count] = [compute('*', read(ITERATION), length), length].map((part) => each.push(replayed(part)) - 1);
    slices.set(list, (typed) => ({ kind: 'slice', array, start: start!, length: count!, typed }));
  }
  if (statementsIn(body).some((statement) => statement.kind === 'allocate' && arrays[statement.array]!.source))
    return program;
  const value = withLists(put.value, ({ list, typed }) => slices.get(list)!(typed));
  return { ...program, arrays, body, setUp: [{ ...put, value, args, each }] };
}

/** Gives each iteration its own part of the array. */
function inRows(body: Statement[], array: number, length: Expression): Statement[] {
  const moved = (position: Expression): Expression =>
    compute('+', compute('*', read(ITERATION), length), compute('checked', position, length));
  const loading = (expression: Expression): Expression => {
    if (!('args' in expression)) return expression;
    const args = expression.args.map(loading);
    return { ...expression, args: expression.kind === 'load' && expression.array === array ? [moved(args[0]!)] : args };
  };
  return rewrite(body, (original) => {
    const statement = withExpressions(original, loading);
    return [
      statement.kind === 'store' && statement.array === array
        ? { ...statement, position: moved(statement.position) }
        : statement,
    ];
  });
}

/** Writes a value at the `put` in terms of the inputs and the iteration's number alone, if that can be done. */
function closedFormsBefore({ variables, body }: Program, put: Put): (value: Expression) => Expression | undefined {
  const assigned = assignedIn(body);
  const forms = new Map<number, Expression | undefined>();
  const closedForm = (value: Expression): Expression | undefined => {
    if (value.kind === 'constant') return value;
    if (value.kind === 'read') {
      const isInput =
        value.variable === ITERATION || (variables[value.variable]!.source && !assigned.has(value.variable));
      return isInput ? value : forms.get(value.variable);
    }
    if (value.kind === 'load') return undefined;
    // The kernel still makes these checks, which give an index and so never -0.
    if (value.name === 'checked' || value.name === 'fits') return closedForm(compute('+', value.args[0]!, constant(0)));
    const args = CLOSED.includes(value.name) ? value.args.map(closedForm) : [undefined];
    const closed = args.includes(undefined) ? undefined : { ...value, args: args as Expression[] };
    return closed && partsOf(closed).length <= MAX_PARTS ? closed : undefined;
  };
  for (const statement of body.slice(0, body.indexOf(put))) {
    if (statement.kind === 'assign') forms.set(statement.variable, closedForm(statement.value));
    else for (const variable of assignedIn([statement])) forms.delete(variable);
  }
  return closedForm;
}

function listsIn(template: Template): number[] {
  const lists: number[] = [];
  withLists(template, (list) => (lists.push(list.list), list));
  return lists;
}

function withLists(template: Template, change: (list: Extract<Template, { kind: 'list' }>) => Template): Template {
  const inner = (part: Template): Template => withLists(part, change);
  switch (template.kind) {
    case 'list':
      return change(template);
    case 'frozen':
      return { ...template, value: inner(template.value) };
    case 'tuple':
      return { ...template, items: template.items.map(inner) };
    case 'object':
      return { ...template, fields: template.fields.map(([name, field]) => [name, inner(field)]) };
    case 'choice':
      return {
        ...template,
        cases: template.cases.map(([key, option]) => [key, inner(option)]),
        otherwise: inner(template.otherwise),
      };
    default:
      return template;
  }
}
