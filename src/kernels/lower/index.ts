// Lowers a marked loop to one iteration in the intermediate form, for the shapes that its data has now.
// It goes through the loop again for as long as a pass learns something that it needed earlier, such as that a variable
// holds several objects in turn, or that a helper is recursive.
import { decline, Declined } from '../declined.js';
import { assign, ITERATION, read, type Assign, type Expression, type Statement } from '../ir.js';
import { countGrowth } from '../passes/growth.js';
import { collectRows } from '../passes/rows.js';
import type { Environment, Program } from '../program.js';
import { assignedIn, disturbs, expressionsIn, rewrite, statementsIn } from '../walk.js';
import { checkAliasing } from './aliasing.js';
import { Builder } from './builder.js';
import { callValue } from './calls.js';
import { CarriedObjects } from './carried.js';
import { outerVariable } from './data.js';
import { EscapingObjects } from './escapes.js';
import { lowerEffects, lowerTest, lowerValue } from './expressions.js';
import { Findings } from './findings.js';
import { atNode, type Lowerer } from './lowerer.js';
import type { ParsedLoop } from './parse.js';
import { Recursion } from './recursion.js';
import { lowerLoopBody, lowerStatements } from './statements.js';
import { arithmetic, LoweringScope } from './values.js';

const MAX_PASSES = 60;

export function lower(loop: ParsedLoop, counters: readonly string[], environment: Environment): Program {
  const findings = new Findings(environment);
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const builder = new Builder(findings, { node: loop.node, text: loop.text, within: undefined });
    try {
      const program = lowerOnce(builder, loop, counters);
      if (program) return program;
    } catch (error) {
      if (!(error instanceof Declined) || !builder.isOutdated) throw error;
    }
  }
  return decline('its objects take too many forms');
}

/** Undefined if another pass is needed. */
function lowerOnce(builder: Builder, { node, labels }: ParsedLoop, counters: readonly string[]): Program | undefined {
  const counting = counters.map((name, counter) => defineCounter(builder, name, counter));
  const lowerer = lowererFor(
    builder,
    counting.map(({ variable }) => variable),
  );
  const scope = new LoweringScope(undefined);
  const [marked] = builder.branch(() => {
    lowerer.carried.begin();
    lowerLoopBody(lowerer, node.body, scope, { breaks: new Map(), continues: new Map() }, labels);
    lowerer.carried.end();
  });
  const [head] = builder.branch(() => {
    if (node.test) builder.hold(lowerer.test(node.test, scope));
    if (node.update) lowerer.effects(node.update, scope);
  });
  lowerer.escapes.reconcile(marked);
  if (!builder.isOutdated) checkAliasing(builder, marked);
  if (builder.isOutdated) return undefined;

  const body = lowerer.recursion.unwind(
    rewrite(marked, (statement) => (builder.eventOf(statement) ? [] : [statement])),
  );
  requireSteadyHead(builder, head, body, assignedIn(counting));
  requireFixed(builder, body);
  const { variables, arrays, sinks } = builder;
  const program = {
    places: builder.findings.places,
    variables,
    arrays,
    sinks,
    used: [...builder.used],
    testsKinds: builder.testsKinds,
    whereWritten: (name: string) =>
      builder.writeSites.has(name) ? builder.whereIs(builder.writeSites.get(name)!) : '',
    body: [...counting, ...body],
  };
  return collectRows(countGrowth(program), lowerer.escapes.puts.rows);
}

function lowererFor(builder: Builder, counters: readonly number[]): Lowerer {
  const lowerer: Lowerer = {
    builder,
    carried: new CarriedObjects(builder),
    escapes: new EscapingObjects(builder, counters),
    recursion: new Recursion(builder),
    value: (node, scope) => atNode(builder, node, () => lowerValue(lowerer, node, scope)),
    effects: (node, scope) => atNode(builder, node, () => lowerEffects(lowerer, node, scope)),
    test: (node, scope) => atNode(builder, node, () => lowerTest(lowerer, node, scope)),
    statements: (nodes, scope, jumps) => lowerStatements(lowerer, nodes, scope, jumps),
    call: (call) => callValue(lowerer, call),
  };
  return lowerer;
}

/** Helpers that capture a counter see it too. The driver, not the kernel, leaves it at its last value. */
function defineCounter(builder: Builder, name: string, counter: number): Assign {
  const variable = outerVariable(builder, builder.place({ step: 'variable', name, within: undefined }, name));
  builder.variables[variable] = { name, type: 'f64' };
  const input = (from: 'start' | 'step'): Expression =>
    read(builder.variable({ name, type: 'f64', source: { from, counter } }));
  return assign(variable, arithmetic('+', input('start'), arithmetic('*', input('step'), read(ITERATION))));
}

/** The number of iterations was worked out at entry, and holds only if the body leaves the loop's head alone. */
function requireSteadyHead(builder: Builder, head: Statement[], body: Statement[], counters: Set<number>): void {
  if ([...assignedIn(body)].some((variable) => counters.has(variable))) decline('its body changes its counter');
  if (disturbs(body, expressionsIn(head))) decline('its body changes its bound or its step');
  const hasEffect = (statement: Statement): boolean =>
    ['put', 'bail'].includes(statement.kind) ||
    (statement.kind === 'store' && builder.arrays[statement.array]!.source !== undefined) ||
    (statement.kind === 'assign' && builder.variables[statement.variable]!.outer !== undefined);
  if (statementsIn(head).some(hasEffect)) decline('its head does more than count');
}

function requireFixed(builder: Builder, body: Statement[]): void {
  for (const statement of statementsIn(body)) {
    const stored = statement.kind === 'store' ? builder.arrays[statement.array]!.source : undefined;
    const place =
      statement.kind === 'assign'
        ? builder.variables[statement.variable]!.outer
        : stored?.from === 'values' && stored.place;
    if (typeof place === 'number' && builder.fixed.has(place))
      decline(`it changes ${builder.nameAt(place)}, which it also tests for null or keeps in a variable of its own`);
  }
}
