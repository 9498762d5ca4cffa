// Lowers statements. Whatever leaves the marked loop (`break`, `return`, `throw`) becomes a bail-out to JavaScript.
import type * as acorn from 'acorn';
import { assign, constant, read, type Assign, type Expression, type Statement } from '../ir.js';
import { assignedIn, disturbs } from '../walk.js';
import { METHODS_TEXT } from './array-methods.js';
import type { Builder, SourceConstruct } from './builder.js';
import { assignPattern } from './expressions.js';
import { LocalVariable } from './locals.js';
import { atNode, type Jumps, type Lowerer } from './lowerer.js';
import { nameOf } from './members.js';
import { binary } from './operators.js';
import { bind, namesIn } from './patterns.js';
import { lowerSequence } from './sequences.js';
import { arithmetic, comparison, LoweringScope, TRUE, UNDEFINED } from './values.js';

type WhileLike = acorn.ForStatement | acorn.WhileStatement | acorn.DoWhileStatement;

export function lowerStatements(
  lowerer: Lowerer,
  nodes: readonly acorn.AnyNode[],
  scope: LoweringScope,
  jumps: Jumps,
): void {
  const { builder } = lowerer;
  for (const node of nodes) {
    if (node.type === 'ClassDeclaration') builder.unsupported(node);
    if (node.type === 'FunctionDeclaration') declareFunction(builder, node as acorn.FunctionDeclaration, scope);
    if (node.type !== 'VariableDeclaration' || node.kind === 'var') continue;
    for (const name of node.declarations.flatMap(({ id }) => namesIn(id))) scope.locals.set(name, 'pending');
  }
  for (const node of nodes) {
    if (!builder.isUnreachable) atNode(builder, node, () => lowerStatement(lowerer, node, scope, jumps, []));
  }
}

function declareFunction(builder: Builder, node: acorn.FunctionDeclaration, scope: LoweringScope): void {
  // Outside strict mode, a function in a block is also a variable of the function around it.
  if (!scope.isFunctionBody) builder.unsupported(node, 'is declared in a block');
  const { name } = node.id;
  scope.locals.set(
    name,
    new LocalVariable(builder, builder.keyFor(node), name, { kind: 'closure', node, text: builder.text, scope }),
  );
}

function lowerStatement(
  lowerer: Lowerer,
  node: acorn.AnyNode,
  scope: LoweringScope,
  jumps: Jumps,
  labels: string[],
): unknown {
  const { builder } = lowerer;
  switch (node.type) {
    case 'EmptyStatement':
    case 'FunctionDeclaration':
      return undefined;
    case 'ExpressionStatement':
      return node.directive ? undefined : lowerer.effects(node.expression, scope);
    case 'VariableDeclaration':
      return node.declarations.forEach((declarator) => declare(lowerer, node, declarator, scope));
    case 'BlockStatement':
      return lowerStatements(lowerer, node.body, new LoweringScope(scope), jumps);
    case 'IfStatement': {
      const arm = (inner?: acorn.AnyNode | null) => () =>
        lowerStatements(lowerer, inner ? [inner] : [], new LoweringScope(scope), jumps);
      return builder.ifElse(lowerer.test(node.test, scope), arm(node.consequent), arm(node.alternate));
    }
    case 'LabeledStatement':
      return breakable(builder, jumps, node.label.name, (inner) => {
        lowerStatement(lowerer, node.body, scope, inner, [...labels, node.label.name]);
      });
    case 'ForStatement':
    case 'WhileStatement':
    case 'DoWhileStatement':
      return lowerLoop(lowerer, node, new LoweringScope(scope), jumps, labels);
    case 'ForOfStatement':
      return lowerForOf(lowerer, node, scope, jumps, labels);
    case 'SwitchStatement':
      return breakable(builder, jumps, '', (inner) => lowerSwitch(lowerer, node, scope, inner));
    case 'BreakStatement':
    case 'ContinueStatement': {
      const label = (node.type === 'BreakStatement' ? jumps.breaks : jumps.continues).get(node.label?.name ?? '');
      return label === undefined ? builder.bail() : builder.exit(label);
    }
    case 'ReturnStatement':
      if (!jumps.returns) return builder.bail();
      if (jumps.returns.result)
        jumps.returns.result.set(node.argument ? lowerer.value(node.argument, scope) : UNDEFINED);
      else if (node.argument) lowerer.effects(node.argument, scope);
      return builder.exit(jumps.returns.label);
    // Whatever would throw bails out, so nothing is ever caught.
    case 'TryStatement':
      return node.finalizer
        ? builder.unsupported()
        : lowerStatements(lowerer, node.block.body, new LoweringScope(scope), jumps);
    case 'ThrowStatement':
      return builder.bail();
    default:
      return builder.unsupported();
  }
}

function declare(
  lowerer: Lowerer,
  { kind }: acorn.VariableDeclaration,
  { id, init }: acorn.VariableDeclarator,
  scope: LoweringScope,
): void {
  const { builder } = lowerer;
  if (!['const', 'let', 'var'].includes(kind)) builder.unsupported();
  if (init && kind === 'var') assignPattern(lowerer, id, lowerer.value(init, scope), scope);
  else if (init) bind(lowerer, id, lowerer.value(init, scope), scope, kind === 'const');
  else if (kind === 'let')
    for (const name of namesIn(id))
      scope.locals.set(name, new LocalVariable(builder, builder.keyFor(id), name, 'declared'));
}

function breakable(builder: Builder, jumps: Jumps, name: string, lower: (inner: Jumps, label: number) => void): void {
  builder.block((label) => lower({ ...jumps, breaks: new Map(jumps.breaks).set(name, label) }, label));
}

/** Emits the body of a loop that bears these labels. */
export function lowerLoopBody(
  lowerer: Lowerer,
  node: acorn.AnyNode,
  scope: LoweringScope,
  jumps: Jumps,
  labels: string[],
): void {
  lowerer.builder.block((label) => {
    const continues = new Map(jumps.continues);
    for (const name of ['', ...labels]) continues.set(name, label);
    lowerStatements(lowerer, [node], new LoweringScope(scope), { ...jumps, continues });
  });
}

function lowerLoop(lowerer: Lowerer, node: WhileLike, scope: LoweringScope, jumps: Jumps, labels: string[]): void {
  const { builder } = lowerer;
  const { init, update } = node.type === 'ForStatement' ? node : { init: undefined, update: undefined };
  if (init?.type === 'VariableDeclaration') lowerStatements(lowerer, [init], scope, jumps);
  else if (init) lowerer.effects(init, scope);
  const counter =
    update?.type === 'UpdateExpression' ? update.argument : update?.type === 'AssignmentExpression' && update.left;
  if (counter && counter.type === 'Identifier' && (update as { operator: string }).operator.startsWith('-')) {
    const [, value] = builder.capture(() => lowerer.value(counter, scope));
    if (value.kind === 'read') builder.falling.add(value.variable);
  }

  breakable(builder, jumps, '', (inner, label) => {
    const lowerTest = (): Expression => (node.test ? lowerer.test(node.test, scope) : TRUE);
    const lowerBody = (): void => lowerLoopBody(lowerer, node.body, scope, inner, labels);
    if (node.type !== 'DoWhileStatement')
      return emitLoop(builder, label, {
        title: builder.text === METHODS_TEXT ? titleOfMethod(builder.site) : undefined,
        test: lowerTest,
        body: lowerBody,
        advance: () => void (update && lowerer.effects(update, scope)),
      });
    const [body] = builder.branch(() => {
      lowerBody();
      builder.ifElse(
        lowerTest(),
        () => {},
        () => builder.exit(label),
      );
    });
    builder.emit({ kind: 'loop', id: builder.newId(), title: 'an inner loop', test: TRUE, body });
  });
}

function titleOfMethod({ node }: SourceConstruct): string {
  const { callee } = node as acorn.CallExpression;
  const name = callee?.type === 'MemberExpression' ? nameOf(callee.property, callee.computed) : undefined;
  return name ? `the loop of \`${name}\`` : 'the copying of an array';
}

interface LoopParts {
  readonly title?: string | undefined;
  test(): Expression;
  body(): void;
  advance(): void;
}

/** `label` is that of a block around the loop. */
function emitLoop(builder: Builder, label: number, parts: LoopParts): void {
  const [prepare, test] = builder.branch(parts.test);
  const [body] = builder.branch(parts.body);
  const [advance] = builder.branch(parts.advance);
  const loop = { kind: 'loop', id: builder.newId(), title: parts.title ?? 'an inner loop' } as const;
  const isEvent = (statement: Statement): boolean => builder.eventOf(statement) !== undefined;
  const [events, work] = [prepare.filter(isEvent), prepare.filter((statement) => !isEvent(statement))];
  const effects = advance.filter((statement) => !isEvent(statement));
  const step = work.length > 0 && builder.recurses(body) ? undefined : stepOf(test, body, effects, work);
  if (step) {
    const title = parts.title ?? `the loop over ${builder.variables[step.variable]!.name}`;
    builder.emit(...prepare, { ...loop, title, test, body: [...body, ...advance.filter(isEvent), ...events], step });
  } else if (work.length === 0) {
    builder.emit(...events, { ...loop, test, body: [...body, ...advance, ...events] });
  } else {
    const [leave] = builder.capture(() =>
      builder.ifElse(
        test,
        () => {},
        () => builder.exit(label),
      ),
    );
    builder.emit({ ...loop, test: TRUE, body: [...prepare, ...leave, ...body, ...advance] });
  }
}

/** The update of a loop that only counts. `prepare` computes the bound, and must be fit to run just once. */
function stepOf(
  test: Expression,
  body: Statement[],
  [step, ...others]: Statement[],
  prepare: Statement[],
): Assign | undefined {
  if (step?.kind !== 'assign' || others.length > 0) return undefined;
  const countsBy = (expression: Expression, names: string[]): boolean => {
    if (expression.kind !== 'operation' || !names.includes(expression.name)) return false;
    const [counter, amount] = expression.args;
    return counter!.kind === 'read' && counter!.variable === step.variable && !disturbs([...body, step], [amount!]);
  };
  const changed = assignedIn(body);
  const isSteady = (statement: Statement, at: number): boolean =>
    statement.kind === 'assign' &&
    statement.variable !== step.variable &&
    !changed.has(statement.variable) &&
    !disturbs([...body, step, ...prepare.slice(at)], [statement.value]);
  const counts = countsBy(test, ['<', '<=', '>', '>=']) && countsBy(step.value, ['+', '-']);
  return counts && !changed.has(step.variable) && prepare.every(isSteady) ? step : undefined;
}

function lowerForOf(
  lowerer: Lowerer,
  node: acorn.ForOfStatement,
  outer: LoweringScope,
  jumps: Jumps,
  labels: string[],
): void {
  const { builder } = lowerer;
  const { left } = node;
  if (node.await) builder.unsupported();
  const [pattern, kind] = left.type === 'VariableDeclaration' ? [left.declarations[0]!.id, left.kind] : [left, 'var'];
  const scope = new LoweringScope(outer);
  if (kind !== 'var') for (const name of namesIn(pattern)) scope.locals.set(name, 'pending');
  const sequence = atNode(builder, node.right, () => lowerSequence(lowerer, node.right, scope));
  const counter = builder.variable({ name: 'an index', type: 'f64' });
  builder.emit(assign(counter, constant(0)));
  breakable(builder, jumps, '', (inner, label) =>
    emitLoop(builder, label, {
      title: `the loop over ${namesIn(pattern).join(', ')}`,
      test: () => comparison('<', read(counter), sequence.length()),
      body() {
        const item = atNode(builder, node.right, () => sequence.at(read(counter)));
        if (kind === 'var') assignPattern(lowerer, pattern, item, scope);
        else bind(lowerer, pattern, item, scope, kind === 'const');
        lowerLoopBody(lowerer, node.body, scope, inner, labels);
      },
      advance: () => builder.emit(assign(counter, arithmetic('+', read(counter), constant(1)))),
    }),
  );
}

/** Each case starts where a block ends, so that falling through needs nothing. */
function lowerSwitch(lowerer: Lowerer, node: acorn.SwitchStatement, scope: LoweringScope, jumps: Jumps): void {
  const { builder } = lowerer;
  const subject = builder.held(lowerer.value(node.discriminant, scope));
  const labels: number[] = [];
  const jump = (): void => {
    node.cases.forEach(({ test }, at) => {
      if (!test || builder.isUnreachable) return;
      builder.ifElse(
        binary(builder, '===', subject, lowerer.value(test, scope)),
        () => builder.exit(labels[at]!),
        () => {},
      );
    });
    if (!builder.isUnreachable)
      builder.exit(labels[node.cases.findIndex(({ test }) => !test)] ?? jumps.breaks.get('')!);
  };
  const upTo = (at: number): void => {
    if (at < 0) return jump();
    builder.block((label) => {
      labels[at] = label;
      upTo(at - 1);
    });
    const { consequent } = node.cases[at]!;
    const shared = consequent.find((statement) => statement.type === 'VariableDeclaration' && statement.kind !== 'var');
    if (shared) builder.unsupported(shared, 'is declared for all the cases of a switch');
    lowerStatements(lowerer, consequent, new LoweringScope(scope), jumps);
  };
  upTo(node.cases.length - 1);
}
