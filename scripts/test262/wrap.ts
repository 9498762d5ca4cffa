// Turns a test of test262 into a CommonJS module with a marked loop, whose function returns what happened.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, type Statement } from 'acorn';
import type { Dice } from '../../test/fuzz/dice.js';

export interface WrappedTest {
  /** `whole`: each iteration runs all of the test. `split`: one runs its middle, on the state that its start made. */
  readonly shape: 'whole' | 'split';
  readonly code: string;
  /** The harness files that it needs, as one module. */
  readonly harness: { readonly name: string; readonly code: string };
}

const ITERATIONS = 4;
/** A loop that awaits runs its first few serially. */
const AWAITING_ITERATIONS = 8;
/** These need a host that Node is not, or a feature that no worker takes. */
const UNFIT = /^negative:|\b(module|raw|CanBlockIs\w+)\b[^\n]*\]|\$262|\bTemporal\b|\bShadowRealm\b|\bimport[.(]/m;

function listOf(text: string, field: string): string[] {
  const [, inline, lines] = new RegExp(`^${field}: *(?:\\[(.*)\\]|((?:\\n +- .*)+))`, 'm').exec(text) ?? [];
  return (inline ?? lines ?? '').match(/[\w$][\w$./-]*/g) ?? [];
}

function statementsOf(source: string): Statement[] {
  return parse(source, { ecmaVersion: 'latest' }).body as Statement[];
}

function declaredBy(statement: Statement): string[] {
  if (statement.type === 'FunctionDeclaration' || statement.type === 'ClassDeclaration') return [statement.id.name];
  if (statement.type !== 'VariableDeclaration') return [];
  return statement.declarations.flatMap(({ id }) => (id.type === 'Identifier' ? [id.name] : []));
}

/** Undefined for a test that cannot be wrapped. */
export function wrapTest(root: string, path: string, dice: Dice): WrappedTest | undefined {
  const source = readFileSync(join(root, 'test', path), 'utf8');
  const flags = listOf(source, 'flags');
  const includes = ['sta.js', 'assert.js', ...listOf(source, 'includes')];
  const harnessSource = includes.map((file) => readFileSync(join(root, 'harness', file), 'utf8')).join('\n');
  if (UNFIT.test(source) || harnessSource.includes('$262')) return undefined;
  let statements: Statement[];
  try {
    statements = statementsOf(source);
  } catch {
    return undefined;
  }
  const isAsync = flags.includes('async');
  const own = statements.flatMap(declaredBy);
  // The test brings this helper along, since it calls the `$DONE` of its own iteration.
  const exported = [...new Set(statementsOf(harnessSource).flatMap(declaredBy))];
  const names = exported.filter((name) => !own.includes(name) && name !== 'asyncTest');
  const harness = {
    name: includes.join('+').replaceAll('/', '-'),
    code: `${harnessSource}\nmodule.exports = { ${exported} };`,
  };
  const isStrict = flags.includes('onlyStrict') || (!flags.includes('noStrict') && dice.chance(50));
  const head = `${isStrict ? "'use strict';" : ''}
var { ${names} } = require('./${harness.name}.cjs');
const $describe = (error) => (Object(error) === error ? error.constructor?.name + ': ' + error.message : typeof error);`;
  const shape = isAsync || statements.length < 2 || dice.chance(40) ? 'whole' : 'split';
  const body = shape === 'whole' ? whole(source, isAsync) : split(source, statements, dice);
  return { shape, harness, code: `${head}\nmodule.exports = ${isAsync ? 'async ' : ''}function () {\n${body}\n};\n` };
}

function whole(source: string, isAsync: boolean): string {
  const run = isAsync
    ? `await new Promise(($pass, $fail) => {
const $DONE = (error) => (error ? $fail(error) : $pass());
const asyncTest = (test) => test().then(() => $DONE(), $DONE);\n${source}\n});`
    : `(() => {\n${source}\n})();`;
  return `const $results = { __proto__: null };
// @parallel
for (let $i = 0; $i < ${isAsync ? AWAITING_ITERATIONS : ITERATIONS}; $i++) {
  let $result = 'passed';
  try { ${run} } catch ($error) { $result = $describe($error); }
  $results[$i] = $result;
}
return $results;`;
}

/** Declarations in the middle move out of the loop, or take the rest of the test into it. */
function split(source: string, statements: readonly Statement[], dice: Dice): string {
  const start = dice.between(1, statements.length - 1);
  let end = dice.between(start + 1, statements.length);
  const isLexical = (statement: Statement): boolean =>
    statement.type === 'ClassDeclaration' || (statement.type === 'VariableDeclaration' && statement.kind !== 'var');
  if (statements.slice(start, end).some(isLexical)) end = statements.length;
  const isFunction = ({ type }: Statement): boolean => type === 'FunctionDeclaration';
  const textOf = (part: readonly Statement[]): string =>
    part.map((each) => `${source.slice(each.start, each.end)};`).join('\n');
  const middle = statements.slice(start, end);
  return `${textOf([...statements.slice(0, start), ...middle.filter(isFunction)])}
let $result = 'passed';
// @parallel
for (let $i = 0; $i < ${ITERATIONS}; $i++) {
  if ($i < ${ITERATIONS - 1}) continue;
  try {\n${textOf(middle.filter((each) => !isFunction(each)))}\n} catch ($error) { $result = $describe($error); }
}
${textOf(statements.slice(end))}
return $result;`;
}
