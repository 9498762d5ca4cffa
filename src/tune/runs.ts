// The runs of the program that `parfor tune` compares. Their streams go to files, so output of any size costs no memory.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isTypeScript } from '../loader/files.js';
import type { LoopReport, Report } from '../report/report.js';
import { outputOf, type Output } from './output.js';

export interface TunedProgram {
  /** Its real path. */
  readonly file: string;
  /** As the user named it, and then its arguments. */
  readonly commandLine: readonly string[];
}

export interface ObservedRun {
  readonly ms: number;
  /** The exit code, or the name of a signal. */
  readonly status: number | string;
  readonly output: Output;
  readonly hasReadStdin: boolean;
}

export interface ParallelRun extends ObservedRun {
  readonly loops: readonly LoopReport[];
}

export interface ParallelOptions {
  /** Values for `--loop`. */
  readonly marks: readonly string[];
  readonly flags: readonly string[];
  /** It is killed after this long. */
  readonly limitMs: number;
}

const COMMAND = join(__dirname, '../cli/main.js');
/** Settings that would make a trial differ from the run that the user will make. */
const IGNORED_SETTINGS = ['', '_AUTO', '_FORCE', '_LOOP', '_REPORT', '_STRICT', '_TRACE'].map((end) => `PARFOR${end}`);

export class Runs {
  #count = 0;

  constructor(
    private readonly program: TunedProgram,
    private readonly folder: string,
  ) {}

  /** Plain Node, where it can run the program. */
  serial(): Promise<ObservedRun> {
    const { file, commandLine } = this.program;
    return this.#run([...(isTypeScript(file) ? [COMMAND, 'run'] : []), '--', ...commandLine], { PARFOR: 'off' });
  }

  async profiled(): Promise<ObservedRun & { samples: [stack: string, ms: number][] }> {
    const { file, commandLine } = this.program;
    const path = join(this.folder, 'samples');
    writeFileSync(path, '');
    const run = await this.#run([require.resolve('./profiled-run.js'), path, file, ...commandLine], { PARFOR: 'off' });
    // The last line is empty, or was cut short by the exit.
    const lines = readFileSync(path, 'utf8').split('\n').slice(0, -1);
    return { ...run, samples: lines.map((line) => JSON.parse(line) as [string, number]) };
  }

  async parallel({ marks, flags, limitMs }: ParallelOptions): Promise<ParallelRun> {
    const report = join(this.folder, `${this.#count}.json`);
    const words = ['--quiet', `--report=${report}`, ...flags, ...marks.map((mark) => `--loop=${mark}`)];
    const run = await this.#run([COMMAND, 'run', ...words, '--', ...this.program.commandLine], {}, limitMs);
    const hasReport = typeof run.status === 'number' && existsSync(report);
    return { ...run, loops: hasReport ? (JSON.parse(readFileSync(report, 'utf8')) as Report).loops : [] };
  }

  async #run(words: readonly string[], variables: NodeJS.ProcessEnv, limitMs?: number): Promise<ObservedRun> {
    const [stdin, stdout, stderr] = ['stdin', 'stdout', 'stderr'].map((name) =>
      join(this.folder, `${this.#count}.${name}`),
    ) as [string, string, string];
    this.#count++;
    // The child shares this file's offset, so the byte is gone if it has read its input.
    writeFileSync(stdin, '\n');
    const stdio = [openSync(stdin, 'r'), openSync(stdout, 'w'), openSync(stderr, 'w')];
    const inherited = Object.entries(process.env).filter(([name]) => !IGNORED_SETTINGS.includes(name));
    const env = { ...Object.fromEntries(inherited), ...variables };

    const [startedAt, startMs] = [Date.now(), performance.now()];
    const timeout = limitMs && Math.ceil(limitMs);
    const child = spawn(process.execPath, [...process.execArgv, ...words], {
      stdio,
      env,
      timeout,
      killSignal: 'SIGKILL',
    });
    const kill = (): unknown => child.kill('SIGKILL');
    process.on('exit', kill);
    const [code, signal] = (await once(child, 'exit')) as [number | null, string];
    const ms = performance.now() - startMs;
    process.off('exit', kill);

    const hasReadStdin = readSync(stdio[0]!, Buffer.alloc(1)) === 0;
    for (const descriptor of stdio) closeSync(descriptor);
    return { ms, status: code ?? signal, hasReadStdin, output: await outputOf(stdout, stderr, startedAt, this.folder) };
  }
}
