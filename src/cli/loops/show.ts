// Surveyed loops as text and as data.
import { rewriteModule, type ModuleToRewrite } from '../../compiler/rewrite-module.js';
import type { SurveyedLoop } from '../../compiler/survey/index.js';
import { printable, type Paint } from '../../diagnostics/terminal.js';
import { placeFinder } from '../../compiler/load/marked.js';
import { explainKernel } from '../../api/kernel/index.js';

const LONGEST_HEAD = 70;
const VERDICTS = {
  parallel: ['green', 'parallel'],
  depends: ['yellow', 'depends on run-time data'],
  serial: ['red', 'serial'],
} as const;

export function flatten(loops: readonly SurveyedLoop[], depth = 0): { loop: SurveyedLoop; depth: number }[] {
  return loops.flatMap((loop) => [{ loop, depth }, ...flatten(loop.loops, depth + 1)]);
}

export function loopData({ line, endLine, kind, head, isMarked, verdict, findings, loops }: SurveyedLoop): object {
  const { name, reason, code = null, variable = null } = verdict;
  const { reads = [], writes = [], ordered = [] } = findings ?? {};
  const facts = { line, endLine, kind, head, marked: isMarked, verdict: name };
  return { ...facts, reason: { code, variable, message: reason }, reads, writes, ordered, loops: loops.map(loopData) };
}

export function treeText(file: string, outermost: readonly SurveyedLoop[], paint: Paint): string {
  const all = flatten(outermost);
  if (all.length === 0) return `${file} has no loops.`;
  const width = String(all.at(-1)!.loop.line).length;
  const lines = all.flatMap(({ loop, depth }) => {
    const indent = '  '.repeat(depth);
    return [
      `${String(loop.line).padStart(width)} │ ${indent}${headOf(loop, paint)}`,
      `${' '.repeat(width)} │ ${indent}  ${verdictOf(loop, paint)}`,
    ];
  });
  const hint = 'Mark the outermost heavy loop that is not serial. A run checks every verdict against the real data.';
  const tune = 'To find which loops hold the time, and try them: parfor tune <program>';
  return [paint('bold', file), ...lines, '', hint, tune].join('\n');
}

export function detailText(file: string, loop: SurveyedLoop, paint: Paint): string {
  const { findings, verdict, names } = loop;
  const lines = [`${paint('bold', `${file}:${loop.line}`)}  ${headOf(loop, paint)}`, `  ${verdictOf(loop, paint)}`];
  const list = (title: string, values: readonly string[]): void => {
    const shown = values.length > 0 ? values.map((value) => printable(value.replace(/\s*\n\s*/g, ' '))) : ['nothing'];
    lines.push(...shown.map((value, index) => `  ${(index === 0 ? title : '').padEnd(9)}${value}`));
  };
  if (findings) {
    list('reads', findings.reads.length > 0 ? [findings.reads.join(', ')] : []);
    list('writes', findings.writes);
    list('orders', findings.ordered);
  }
  if (findings && verdict.name !== 'serial') {
    list('kernel', explainKernel({ ...loop, file }, names).notes);
  }
  return lines.join('\n');
}

export function codeText(loop: SurveyedLoop, module: ModuleToRewrite): string {
  if (!loop.findings) return '';
  const { worker, mainThread } = loop.findings.code();
  const rewritten = rewriteModule({ ...module, marks: [{ line: loop.line, clauses: '' }] });
  // The rewrite keeps every line where it is.
  const lineAt = (offset: number): number => placeFinder({ ...module, originalPosition: undefined })(offset).line;
  const serialLoop = rewritten.code
    .split(/\r\n?|\n/)
    .slice(lineAt(loop.start) - 1, lineAt(loop.start + loop.source.length));
  const parts = [
    [
      'In the program, where it runs until the workers take over',
      serialLoop.join('\n').replace(/\/\*pf<\w*\*\/|\/\*>pf\*\//g, ''),
    ],
    ['On a worker', worker],
    ['On the main thread, for each ordered statement that the workers logged', mainThread],
  ];
  return parts.map(([title, code]) => (code ? `\n\n// ${title}:\n${code}` : '')).join('');
}

function headOf({ head, isMarked }: SurveyedLoop, paint: Paint): string {
  const short = head.length > LONGEST_HEAD ? `${head.slice(0, LONGEST_HEAD)}…` : head;
  return printable(short) + (isMarked ? paint('cyan', '  (marked)') : '');
}

function verdictOf({ verdict: { name, reason, code } }: SurveyedLoop, paint: Paint): string {
  const [colour, words] = VERDICTS[name];
  return `${paint(colour, words)}${code ? ` [${code}]` : ''}: ${printable(reason)}`;
}
