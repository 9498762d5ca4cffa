// Runs many programs in one process under plain Node, and in another under parfor, and compares each one's output.
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { folderWith, PARFOR, runNode, type Run } from '../support/programs.js';
import { simplerThan, sourceOf, type Program } from './program.js';

const SUPPORT = ['watch.cjs', 'library.cjs'];
const FAILURES = join(__dirname, 'failures');
/** A run that takes longer has hung, however busy the machine is. */
const HANG_MS = { first: 30_000, each: 2_000 };
const DIVIDER = '=== next program ===';

const MAIN = `for (const file of process.argv.slice(2)) {
  console.log('${DIVIDER}');
  console.error('${DIVIDER}');
  await import('./' + file);
  await new Promise(setImmediate);
}`;

interface LoopReport {
  readonly file: string;
  readonly iterations: number;
  readonly workerIterations: number;
  readonly reason: { readonly code: string; readonly message: string } | null;
}

/** How the programs are run under parfor. */
export interface Mode {
  /** Those of `parfor run`. Without any, the programs run under plain Node and reach parfor as a library. */
  readonly flags?: readonly string[];
  readonly env?: Readonly<Record<string, string>> | undefined;
}

export interface Verdict {
  readonly program: Program;
  /** Undefined where the two runs agree. */
  readonly difference: string | undefined;
  readonly report: LoopReport | undefined;
}

/** A verdict for each program, in order. */
export async function compare(programs: readonly Program[], mode: Mode): Promise<Verdict[]> {
  if (programs.length === 0) return [];
  const files = programs.map(({ format }, index) => `p${index}.${format}`);
  const sources = Object.fromEntries(programs.map((program, index) => [files[index], sourceOf(program)]));
  const support = Object.fromEntries(SUPPORT.map((name) => [name, readFileSync(join(__dirname, name))]));
  const cwd = folderWith({ ...sources, ...support, 'main.mjs': MAIN });
  // The cache would fill up with programs that never run again.
  const env = { PARFOR_CACHE: join(cwd, 'cache'), PARFOR_QUIET: '1', PARFOR_REPORT: 'report.json', NO_COLOR: '1' };
  const timeoutMs = HANG_MS.first + HANG_MS.each * programs.length;
  const start = mode.flags ? [PARFOR, 'run', ...mode.flags] : [];
  const [serial, parallel] = await Promise.all([
    runNode(['main.mjs', ...files], { cwd, env }),
    runNode([...start, 'main.mjs', ...files], { cwd, env: { ...env, ...mode.env }, timeoutMs }),
  ]);
  if (typeof serial.status === 'string' || serial.stderr.includes('\nNode.js v')) {
    const culprit = programs[outputsOf(serial).length - 1]!;
    throw new Error(`The generator made a broken program:\n${sourceOf(culprit)}\n${serial.stderr.slice(-2000)}`);
  }

  const reportFile = join(cwd, 'report.json');
  const reports: LoopReport[] = existsSync(reportFile) ? JSON.parse(readFileSync(reportFile, 'utf8')).loops : [];
  rmSync(cwd, { recursive: true });
  const [expected, actual] = [outputsOf(serial), outputsOf(parallel)];
  const reached = Math.max(1, Math.min(expected.length, actual.length));
  const verdicts = programs.slice(0, reached).map((program, index) => ({
    program,
    difference: differenceOf(expected[index]!, actual[index] ?? parallel.stderr),
    report: reports.find(({ file }) => basename(file) === files[index]),
  }));
  // An exit, a crash or a hang has kept the rest from running.
  return [...verdicts, ...(await compare(programs.slice(reached), mode))];
}

/** What each program printed. The last one to start also answers for the exit code. */
function outputsOf({ stdout, stderr, status }: Run): string[] {
  // Node's own warnings name the process.
  const [printed, complained] = [stdout, stderr.replaceAll(/^\(node:\d+\)/gm, '(node)')].map((text) =>
    text.split(`${DIVIDER}\n`).slice(1),
  );
  return printed!.map((text, index) => {
    const ending = index === printed!.length - 1 && status !== 0 ? `exit ${status}` : '';
    return `stderr: ${complained![index] ?? ''}\nstdout: ${text}${ending}`;
  });
}

function differenceOf(expected: string, actual: string): string | undefined {
  if (expected === actual) return undefined;
  let at = 0;
  while (expected[at] === actual[at]) at++;
  const lineStart = expected.lastIndexOf('\n', at - 1) + 1;
  const lead = at - lineStart > 80 ? `${expected.slice(lineStart, lineStart + 20)}…` : '';
  const around = (text: string): string => lead + text.slice(lead ? at - 60 : lineStart, at + 200);
  return `node:   ${JSON.stringify(around(expected))}\nparfor: ${JSON.stringify(around(actual))}`;
}

/** Takes away what it can while the runs still differ, and saves the rest. Returns a description. */
export async function saveSmall(failure: Verdict, mode: Mode): Promise<string> {
  let smallest = failure;
  for (let next: Verdict | undefined = failure; next;) {
    smallest = next;
    const simpler = simplerThan(smallest.program);
    // Each copy gets hand-over points of its own, and only some of those show the fault.
    const tries = mode.env?.PARFOR_HANDOVER ? simpler.flatMap((program) => [program, program, program]) : simpler;
    next = (await compare(tries, mode)).find((verdict) => verdict.difference);
  }
  const { program, difference } = smallest;
  const file = join(FAILURES, `${program.seed.replace(/\W/g, '-')}.${program.format}`);
  const command = await commandThatShows(program, mode, basename(file));
  mkdirSync(FAILURES, { recursive: true });
  for (const name of SUPPORT) copyFileSync(join(__dirname, name), join(FAILURES, name));
  writeFileSync(file, `${sourceOf(program)}\n${`${command}\n${difference}`.replace(/^/gm, '// ')}\n`);
  return `${file}\n${difference}`;
}

/** Alone in its process, a program may need another seed for its hand-over points. */
async function commandThatShows(program: Program, mode: Mode, file: string): Promise<string> {
  const otherSeeds = mode.env?.PARFOR_HANDOVER ? Array.from({ length: 8 }, (_, seed) => String(seed + 1)) : [];
  for (const env of [mode.env, ...otherSeeds.map((seed) => ({ ...mode.env, PARFOR_HANDOVER: seed }))]) {
    const [verdict] = await compare([program], { ...mode, env });
    if (!verdict!.difference) continue;
    const variables = Object.entries(env ?? {}).map(([name, value]) => `${name}=${value}`);
    return [...variables, ...(mode.flags ? ['parfor run', ...mode.flags] : ['node']), file].join(' ');
  }
  return 'It differs only after other programs have run in the same process.';
}
