// Writes the ordered statements as a function of (log, state, arrays, sinks), which the main thread runs at commit.
// `state` holds the signature's assigned variables, and `sinks` what each of its sinks stands for.
import { rangeOf } from '../analysis/intervals.js';
import { constant, ITERATION, operation } from '../ir.js';
import type { Constant, Expression, Operation, Put, Statement, Template } from '../ir.js';
import type { KernelCode, Program } from '../program.js';
import { INT32, isWholeIn } from '../range.js';
import { dataArraysOf, outputsOf } from '../signature.js';
import { assignedIn, statementsIn } from '../walk.js';
import type { Ordered } from './order.js';

/** Integers have a function of their own, as the engine keeps an array of them in a form that is faster to use. */
const ROW_MAKERS = `
function typedRow(Class, numbers, start, length) {
  return new Class(new Class(numbers.buffer, numbers.byteOffset + start * Class.BYTES_PER_ELEMENT, length));
}
function integerRow(numbers, start, length) {
  const row = new Array(length);
  for (let at = 0; at < length; at++) row[at] = numbers[start + at] | 0;
  return row;
}
function doubleRow(numbers, start, length) {
  const row = new Array(length);
  for (let at = 0; at < length; at++) row[at] = numbers[start + at];
  return row;
}`;

/** `code` is the workers' part, specialised. */
export function replayOf(program: Program, ordered: readonly Ordered[], code: KernelCode): string | undefined {
  if (ordered.length === 0) return undefined;
  const outputs = outputsOf(program);
  const temporaries = [...assignedIn(ordered.map(({ statement }) => statement))].filter(
    (variable) => !outputs.includes(variable),
  );
  const cases = ordered.map(
    ({ statement, size }, tag) =>
      `case ${tag}: ${statementText(withIntegers(statement, code))} at += ${size + 1}; break;`,
  );
  // A log may end between two records that share a temporary, so those are kept in `state` too.
  const lists = statementsIn(ordered.map(({ statement }) => statement)).flatMap((statement) =>
    statement.kind === 'put' && statement.to.kind === 'open' ? [`l${statement.to.list}`] : [],
  );
  const rows = dataArraysOf(program).filter((array) => program.arrays[array]!.source!.from === 'rows');
  const kept = [...[...outputs, ...temporaries].map((variable) => `v${variable}`), ...new Set(lists)];
  return [
    "'use strict';",
    ROW_MAKERS,
    ...rows.map((array) => `const rowOf${array} = ${holdsIntegers(code, array) ? 'integerRow' : 'doubleRow'};`),
    ...kept.map((name, at) => `let ${name} = state[${at}];`),
    ...dataArraysOf(program).map((array, at) => `const a${array} = arrays[${at}];`),
    `for (let at = 0; at < log.length; ) switch (log[at]) { ${cases.join('\n')} }`,
    ...kept.map((name, at) => `state[${at}] = ${name};`),
  ].join('\n');
}

/** The engine would keep a whole number that comes from an array of doubles as a double, and so would the program. */
function withIntegers(statement: Statement, code: KernelCode): Statement {
  if (statement.kind !== 'put' || !statement.each) return statement;
  const each = statement.each.map((arg) =>
    arg.kind === 'load' && holdsIntegers(code, arg.array) ? operation('|', 'f64', arg, constant(0)) : arg,
  );
  return { ...statement, each };
}

function holdsIntegers({ body }: KernelCode, array: number): boolean {
  const ranges = statementsIn(body).flatMap((store) =>
    store.kind === 'store' && store.array === array ? [rangeOf(store.value)] : [],
  );
  return ranges.every((range) => isWholeIn(range, INT32) && !range.negativeZero);
}

function statementText(statement: Statement): string {
  const braced = (body: Statement[]): string => `{ ${body.map(statementText).join(' ')} }`;
  switch (statement.kind) {
    case 'assign':
      return `v${statement.variable} = ${text(statement.value)};`;
    case 'store':
      return `a${statement.array}[${text(statement.position)}] = ${text(statement.value)};`;
    case 'put': {
      const args = statement.args.map((arg) => text(arg));
      if (!statement.each) return putText(statement, args);
      const each = statement.each.map((arg) => text(arg, args));
      return `for (let v${ITERATION} = ${args[0]} | 0, end = ${args[1]} | 0; v${ITERATION} < end; v${ITERATION}++) ${putText(statement, each)}`;
    }
    case 'if':
      return `if (${text(statement.test)}) ${braced(statement.body)} else ${braced(statement.otherwise)}`;
    case 'block':
      return `b${statement.label}: ${braced(statement.body)}`;
    case 'exit':
      return `break b${statement.label};`;
    default:
      throw new Error(`A ${statement.kind} statement cannot be ordered.`);
  }
}

function putText({ to, value }: Put, args: readonly string[]): string {
  const made = templateText(value, args);
  switch (to.kind) {
    case 'open':
      return `l${to.list} = [];`;
    case 'append':
      return `l${to.list}.push(${made});`;
    case 'property':
      return `sinks[${to.sink}](${args[to.row]}, ${made});`;
    case 'element':
      return `sinks[${to.sink}][${args[to.row]}]${to.index === undefined ? `.push(${made})` : `[${args[to.index]}] = ${made}`};`;
  }
}

/** The program's own texts are written as JSON, and so stay text. */
function templateText(template: Template, args: readonly string[]): string {
  const inner = (part: Template): string => templateText(part, args);
  switch (template.kind) {
    case 'scalar':
      return args[template.arg]!;
    case 'character':
      return `String.fromCharCode(${args[template.arg]})`;
    case 'literal':
      return JSON.stringify(template.value) ?? 'void 0';
    case 'existing':
      return `sinks[${template.sink}][${args[template.arg]}]`;
    case 'choice':
      return `(${template.cases.map(([key, option]) => `${args[template.arg]} === ${key} ? ${inner(option)} : `).join('')}${inner(template.otherwise)})`;
    case 'object':
      if (template.sink !== undefined)
        return `sinks[${template.sink}](${template.fields.map(([, field]) => inner(field)).join()})`;
      return `({ ${template.fields.map(([name, field]) => `${JSON.stringify(name)}: ${inner(field)}`).join()} })`;
    case 'strings':
      return `sinks[${template.sink}]`;
    case 'substring':
      return `${inner(template.source)}.substr(${args[template.start]}, ${args[template.length]})`;
    case 'frozen':
      return `Object.freeze(${inner(template.value)})`;
    case 'tuple':
      return `[${template.items.map(inner).join()}]`;
    case 'list':
      return template.typed ? `new ${template.typed}(l${template.list})` : `l${template.list}`;
    case 'slice': {
      const operands = `a${template.array}, ${args[template.start]} | 0, ${args[template.length]} | 0`;
      return template.typed ? `typedRow(${template.typed}, ${operands})` : `rowOf${template.array}(${operands})`;
    }
  }
}

/** `given` are the operands of the operation `argument`. */
function text(expression: Expression, given: readonly string[] = []): string {
  switch (expression.kind) {
    case 'constant':
      if (expression.type === 'bool') return `${expression.value === 1}`;
      return Object.is(expression.value, -0) ? '(-0)' : `(${expression.value})`;
    case 'read':
      return `v${expression.variable}`;
    case 'load':
      return `a${expression.array}[${text(expression.args[0]!, given)}]`;
    default:
      return expression.name === 'argument'
        ? given[(expression.args[0] as Constant).value]!
        : `(${operationText(expression, given)})`;
  }
}

function operationText({ name, type, args }: Operation, given: readonly string[]): string {
  const operands = args.map((arg) => text(arg, given));
  const [a, b, c] = operands;
  const forms: Record<string, string> = {
    logged: `log[at + 1 + ${a}]${type === 'bool' ? ' !== 0' : ''}`,
    select: `${a} ? ${b} : ${c}`,
    and: `${a} && ${b}`,
    or: `${a} || ${b}`,
    not: `!${a}`,
    negate: `-${a}`,
  };
  return forms[name] ?? (/^\w/.test(name) ? `Math.${name}(${operands.join()})` : `${a} ${name} ${b}`);
}
