// Moves the statements that touch state carried between iterations to the main thread, which runs them in order.
//   total += f(i)    →    worker: log(0, f(i))    main thread, for a record with tag 0: total += logged[0]
// The program's variables that an iteration merely uses as temporaries get their last values the same way.
import { exposureOf } from '../analysis/exposure.js';
import { decline } from '../declined.js';
import {
  assign,
  constant,
  END,
  ITERATION,
  operation,
  read,
  when,
  type Assign,
  type Expression,
  type If,
  type Load,
  type Statement,
  type KernelVariable,
} from '../ir.js';
import { numberFrom } from '../lower/values.js';
import type { Program } from '../program.js';
import { outputsOf } from '../signature.js';
import {
  childrenOf,
  exitsFrom,
  expressionsIn,
  expressionsOf,
  isCheck,
  keyOf,
  partsOf,
  rewrite,
  statementsIn,
  withBodies,
  withExpressions,
} from '../walk.js';

/** A kind of record in the log: its tag is its position among these, and `size` values follow the tag. */
export interface Ordered {
  readonly statement: Statement;
  readonly size: number;
}

/** The variables and arrays that only the main thread has. */
interface Carried {
  readonly variables: Set<number>;
  readonly arrays: ReadonlySet<number>;
}

export function order(program: Program, arrays: ReadonlySet<number>): { program: Program; ordered: Ordered[] } {
  const { exposed, alwaysAssigned } = exposureOf(program.body);
  for (const variable of exposed) {
    const { name, source, isCarried: isPart } = program.variables[variable]!;
    if (variable > END && !source && !isPart) decline(`${name} may be read while it is not a number`);
  }
  const outputs = outputsOf(program);
  const parts = program.variables.flatMap(({ isCarried: isPart }, variable) => (isPart ? [variable] : []));
  const carried = { variables: new Set([...outputs.filter((variable) => exposed.has(variable)), ...parts]), arrays };
  const moved = findMoved(program, carried);
  requireNoFeedback(program, moved, carried);

  const ordered: Ordered[] = [];
  const logFor = (statement: Statement, state: Carried): Statement => {
    const args: Expression[] = [];
    ordered.push({ statement: withLoggedValues(statement, state, args), size: args.length });
    return { kind: 'log', args: [constant(ordered.length - 1), ...args] };
  };
  const variables = [...program.variables];
  const split = (body: Statement[]): Statement[] =>
    body.flatMap((statement) => {
      if (!moved.includes(statement)) return [withBodies(statement, split)];
      const { before, rest } = splitOff(statement, carried, variables);
      return [...before, logFor(rest, carried)];
    });

  let body = split(program.body);
  for (const variable of outputs.filter((output) => !carried.variables.has(output))) {
    const log = logFor(assign(variable, read(variable, variables[variable]!.type)), { variables: new Set(), arrays });
    const isLast = operation('==', 'bool', operation('+', 'f64', read(ITERATION), constant(1)), read(END));
    body = alwaysAssigned.has(variable)
      ? [...body, when(isLast, log)]
      : loggedIfAssigned(body, variable, variables, log);
  }
  const setUp = (program.setUp ?? []).map((statement) =>
    statement.kind === 'put' ? logFor(statement, carried) : statement,
  );
  return { program: { ...program, variables, setUp, body }, ordered };
}

/**
 * Takes what a worker can compute out of a moved statement. It is computed whatever the main thread will decide, but
 * under the worker's own tests, since only those make some positions valid.
 */
function splitOff(
  moved: Statement,
  carried: Carried,
  variables: KernelVariable[],
): { before: Statement[]; rest: Statement } {
  const zeros: Statement[] = [];
  const split = (body: readonly Statement[], before: Statement[], isGuarded: boolean): Statement[] => {
    const compute = (variable: number, value: Expression): Expression => {
      if (isGuarded) zeros.push(assign(variable, constant(0, value.type)));
      before.push(assign(variable, value));
      return read(variable, value.type);
    };
    const computed = (expression: Expression): Expression => {
      if (!('args' in expression)) return expression;
      if (needsCarried(expression, carried)) return { ...expression, args: expression.args.map(computed) };
      return compute(variables.push({ name: 'a temporary', type: expression.type }) - 1, expression);
    };
    return body.flatMap((original): Statement[] => {
      if (original.kind === 'assign' && !carried.variables.has(original.variable)) {
        compute(original.variable, original.value);
        return [];
      }
      const statement = withExpressions(original, computed);
      if (statement.kind !== 'if' || needsCarried(statement.test, carried))
        return [withBodies(statement, (inner) => split(inner, before, isGuarded))];
      const own: If = { ...statement, body: [], otherwise: [] };
      before.push(own);
      return [
        {
          ...statement,
          body: split(statement.body, own.body, true),
          otherwise: split(statement.otherwise, own.otherwise, true),
        },
      ];
    });
  };
  const before: Statement[] = [];
  const [rest] = split([moved], before, false);
  return { before: [...zeros, ...before], rest: rest! };
}

/** The arrays that are never read, or only where they are written, as `bins[k]++` does. */
export function isAccumulated({ body }: Program, array: number): boolean {
  const stores = statementsIn(body).flatMap((statement) =>
    statement.kind === 'store' && statement.array === array ? [statement] : [],
  );
  const written = new Set(stores.map(({ position }) => keyOf(position)));
  return expressionsIn(body).every(
    (part) => part.kind !== 'load' || part.array !== array || written.has(keyOf(part.args[0]!)),
  );
}

function loggedIfAssigned(
  body: Statement[],
  variable: number,
  variables: KernelVariable[],
  log: Statement,
): Statement[] {
  const flag = variables.push({ name: variables[variable]!.name, type: 'bool' }) - 1;
  const flagged = rewrite(body, (statement) =>
    statement.kind === 'assign' && statement.variable === variable
      ? [statement, assign(flag, constant(1, 'bool'))]
      : [statement],
  );
  return [assign(flag, constant(0, 'bool')), ...flagged, when(read(flag, 'bool'), log)];
}

function isCarried(part: Expression, { variables, arrays }: Carried): boolean {
  return (part.kind === 'read' && variables.has(part.variable)) || (part.kind === 'load' && arrays.has(part.array));
}

function needsCarried(expression: Expression, carried: Carried): boolean {
  return partsOf(expression).some((part) => isCarried(part, carried));
}

/** The outermost statements that must run on the main thread. What they assign joins the carried variables. */
function findMoved({ body, variables }: Program, carried: Carried): Statement[] {
  const assignments = new Map<number, number>();
  for (const statement of statementsIn(body))
    if (statement.kind === 'assign')
      assignments.set(statement.variable, (assignments.get(statement.variable) ?? 0) + 1);
  /** A worker can compute a temporary that has just one value, even where the main thread decides if it is needed. */
  const staysOnWorker = ({ variable, value }: Assign): boolean =>
    assignments.get(variable) === 1 && variables[variable]!.outer === undefined && !needsCarried(value, carried);
  const within = (statement: Statement): Statement[] => {
    const isOwn =
      statement.kind === 'put' ||
      (statement.kind === 'assign' && carried.variables.has(statement.variable)) ||
      (statement.kind === 'store' && carried.arrays.has(statement.array)) ||
      expressionsOf(statement).some((expression) => needsCarried(expression, carried));
    if (isOwn) return [statement];
    const inner = childrenOf(statement).flatMap(within);
    return statement.kind === 'block' && exitsFrom(inner) ? [statement] : inner;
  };
  for (;;) {
    const moved = body.flatMap(within);
    const known = carried.variables.size;
    for (const statement of statementsIn(moved))
      if (statement.kind === 'assign' && !staysOnWorker(statement)) carried.variables.add(statement.variable);
    if (carried.variables.size === known) return moved;
  }
}

/** A loop whose carried state steers the rest of it is dependent. Running it all in order would only hide that. */
function requireNoFeedback(
  { variables, arrays, places, sinks, whereWritten }: Program,
  moved: readonly Statement[],
  carried: Carried,
): void {
  const statements = statementsIn(moved);
  const isState = (variable: number): boolean =>
    variables[variable]!.outer !== undefined || !!variables[variable]!.isCarried;
  /** The names of the program's state that an expression is computed from. */
  const originsOf = (expression: Expression, seen = new Set<number>()): string[] =>
    partsOf(expression).flatMap((part) => {
      if (!isCarried(part, carried)) return [];
      if (part.kind !== 'read') return [arrays[(part as Load).array]!.name];
      if (isState(part.variable)) return [variables[part.variable]!.name];
      if (seen.has(part.variable)) return [];
      seen.add(part.variable);
      const values = statements.flatMap((other) =>
        other.kind === 'assign' && other.variable === part.variable ? [other.value] : [],
      );
      return values.flatMap((value) => originsOf(value, seen));
    });
  const refuse = (origins: readonly string[]): never =>
    decline(
      `${origins[0] ?? 'a value'} carries over from one iteration to the next, and the rest of the body needs it${whereWritten(origins[0] ?? '')}`,
    );

  const steering = statements.flatMap((statement) => ('test' in statement ? originsOf(statement.test) : []));
  for (const statement of statements) {
    const origins = expressionsOf(statement).flatMap((expression) => originsOf(expression));
    let own: string | undefined;
    if (statement.kind === 'assign' && isState(statement.variable)) own = variables[statement.variable]!.name;
    else if (statement.kind === 'store' && carried.arrays.has(statement.array)) own = arrays[statement.array]!.name;
    else if (['loop', 'bail', 'allocate', 'store'].includes(statement.kind)) refuse([...origins, ...steering]);
    else if (statement.kind !== 'put') continue;
    else if (statement.to.kind === 'property') own = places[sinks[statement.to.sink]!.place]!.name;
    const foreign = origins.filter((name) => name !== own);
    if (foreign.length > 0) refuse(foreign);
    // A running maximum steers only its own update; a running sum that is tested steers the body.
    const computes =
      statement.kind === 'assign' && 'args' in statement.value && !variables[statement.variable]!.isCarried;
    if (computes && moved.includes(statement) && steering.includes(own!)) refuse([own!]);
  }
  // The main thread has only the elements whose positions the workers know.
  const isRisky = (part: Expression): boolean =>
    isCheck(part) ? needsCarried(part, carried) : part.kind === 'load' && needsCarried(part.args[0]!, carried);
  const check = expressionsIn(moved).find(isRisky);
  if (check) refuse(originsOf(check));
}

/** Adds to `args` the largest expressions that a worker can evaluate, and reads them from the log instead. */
function withLoggedValues(statement: Statement, carried: Carried, args: Expression[]): Statement {
  const logged = (expression: Expression): Expression => {
    if (expression.kind === 'constant') return expression;
    if (needsCarried(expression, carried))
      return 'args' in expression ? { ...expression, args: expression.args.map(logged) } : expression;
    const value = numberFrom(expression);
    const known = args.findIndex((arg) => keyOf(arg) === keyOf(value));
    return operation('logged', expression.type, constant(known >= 0 ? known : args.push(value) - 1));
  };
  return rewrite([statement], (inner) => [withExpressions(inner, logged)])[0]!;
}
