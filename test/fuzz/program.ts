// A generated program as data, so that it can be made smaller, and its text.
import { IMPORTS } from './vocabulary.js';

export type Statement = string | Block;

export interface Block {
  readonly head: string;
  readonly body: readonly Statement[];
  readonly tail: string;
}

/** Where the loop stands, and whether the state is the module's or local to the function around it. */
export type Site = 'top level' | 'function' | 'closure' | 'method';

export interface Program {
  readonly seed: string;
  /** Whether nothing was put in that keeps the loop from running in parallel. */
  readonly independent: boolean;
  readonly format: 'mjs' | 'cjs';
  readonly site: Site;
  readonly awaits: boolean;
  /** One line each. Only those that the loop needs are written out. */
  readonly prelude: readonly string[];
  readonly state: readonly string[];
  readonly marker: string;
  readonly loop: Block;
  /** Changes to built-ins, made before the loop. */
  readonly patches: readonly string[];
  /** How often the loop is entered. */
  readonly rounds: number;
  /** What the program does after each of several entries. */
  readonly between: readonly Statement[];
}

export function sourceOf(program: Program): string {
  const { format, site, awaits, marker, loop, rounds, between } = program;
  const marked = [marker, ...linesOf(loop)];
  const afterRound = linesOf({ head: '{', body: ['const i = (3 + round * 5) % 48;', ...between], tail: '}' });
  const repeated = [`for (let round = 0; round < ${rounds}; round++) {`, ...indent([...marked, ...afterRound]), '}'];
  const entries = [...program.patches, ...(rounds > 1 ? repeated : marked)];

  const needed = neededBy(entries, [...program.prelude, ...program.state]);
  const prelude = program.prelude.filter((line) => needed.has(line));
  const state = program.state.filter((line) => needed.has(line));
  const names = [...prelude, ...state].filter(holdsState).map(nameOf);
  const setUp = [...state, 'let result;', `watch(() => ({ ${[...names, 'result'].join(', ')} }));`];

  const async = awaits ? 'async ' : '';
  const run = (call: string): string => `${awaits ? 'await ' : ''}attempt(${call});`;
  const bodies: Record<Site, string[]> = {
    'top level': [
      ...setUp,
      'try {',
      ...indent(entries),
      '} catch (error) {',
      '  result = { error };',
      '}',
      'finish();',
    ],
    function: [`${async}function main() {`, ...indent([...setUp, ...entries]), '}', run('main')],
    closure: [
      'function make() {',
      ...indent([...setUp, `return ${async}() => {`, ...indent(entries), '};']),
      '}',
      run('make()'),
    ],
    method: [
      ...setUp,
      'class Host {',
      ...indent(state.filter(isConstant).map((line) => `${nameOf(line)} = ${nameOf(line)};`)),
      ...indent([`${async}run() {`, ...indent(entries), '}']),
      '}',
      run('() => new Host().run()'),
    ],
  };

  const text = [...prelude, ...bodies[site]].join('\n');
  const imports = Object.entries({ ...IMPORTS, 'attempt, finish, watch': './watch.cjs' })
    .filter(([name, from]) => from === './watch.cjs' || wordsOf(text).has(name))
    .map(([name, from]) =>
      format === 'mjs' ? `import { ${name} } from '${from}';` : `const { ${name} } = require('${from}');`,
    );
  return `// Seed ${program.seed}\n${imports.join('\n')}\n${text}\n`;
}

export function isConstant(declaration: string): boolean {
  return declaration.startsWith('const ');
}

function holdsState(declaration: string): boolean {
  return !/^function|^const \w+ = \(\w*(, \w+)*\) =>|^class [A-Z]/.test(declaration);
}

function nameOf(declaration: string): string {
  return /^\S+ (\w+)/.exec(declaration)![1]!;
}

function neededBy(code: readonly string[], declarations: readonly string[]): Set<string> {
  const needed = new Set(code);
  for (const line of needed) {
    const words = wordsOf(line);
    for (const declaration of declarations) if (words.has(nameOf(declaration))) needed.add(declaration);
  }
  return needed;
}

function wordsOf(code: string): Set<string> {
  return new Set(code.match(/\w+/g));
}

function linesOf(statement: Statement): string[] {
  if (typeof statement === 'string') return [statement];
  return [statement.head, ...indent(statement.body.flatMap(linesOf)), statement.tail];
}

function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** The programs that are one step simpler. */
export function simplerThan(program: Program): Program[] {
  const { loop, patches, rounds, between, site } = program;
  const changes: Partial<Program>[] = [
    ...(rounds > 1 ? [{ rounds: rounds - 1 }, ...shorter(between).map((rest) => ({ between: rest }))] : []),
    ...patches.map((_, index) => ({ patches: patches.toSpliced(index, 1) })),
    ...shorter(loop.body).map((body) => ({ loop: { ...loop, body } })),
    ...(site === 'closure' ? [{ site: 'function' as const }] : []),
  ];
  return changes.map((change) => ({ ...program, ...change }));
}

function shorter(statements: readonly Statement[]): Statement[][] {
  return statements.flatMap((statement, index) => {
    const replacements: (readonly Statement[])[] = [[]];
    if (typeof statement !== 'string') {
      replacements.push(...shorter(statement.body).map((body) => [{ ...statement, body }]));
      // Outside its block, one of these may be a syntax error.
      if (!/\b(break|continue)\b/.test(JSON.stringify(statement.body))) replacements.push(statement.body);
    }
    return replacements.map((replacement) => statements.toSpliced(index, 1, ...replacement));
  });
}
