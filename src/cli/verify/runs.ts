// The runs that `parfor verify` compares. Their streams go to files, so that output of any size costs no memory.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, createWriteStream, fstatSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { RUN_OPTIONS, type Flags, type OptionName, type RunOption } from '../../settings/options.js';

export interface FinishedRun {
  /** The paths of the files that hold these streams. */
  readonly stdout: string;
  readonly stderr: string;
  /** The exit code, or the name of a signal. */
  readonly status: number | string;
  readonly ms: number;
}

/** A parent process may hold our stdin open for ever and never write to it. */
const SILENT_SOCKET_MS = 300;
const MAX_EDITED_BYTES = 64 * 2 ** 20;

const PARFOR = require.resolve('../main.js');
const CANNOT_LOAD =
  /ERR_UNKNOWN_FILE_EXTENSION|MODULE_NOT_FOUND|ERR_UNSUPPORTED_|ERR_IMPORT_ATTRIBUTE|^SyntaxError|not defined in ES module scope/m;
const TYPELESS_WARNING = /^\(node\) \[MODULE_TYPELESS_PACKAGE_JSON\].*\n.*\n.*\n/gm;
const TRACE_HINT = /^\(Use `node --trace-.*\n/gm;

export class ProgramRuns {
  readonly #stdin: string;
  #runs = 0;
  #suitsPlainNode = true;

  constructor(
    private readonly commandLine: readonly string[],
    private readonly folder: string,
  ) {
    this.#stdin = join(folder, 'stdin');
  }

  /** Every run reads the same input. A terminal gives none. */
  async keepInput(): Promise<void> {
    writeFileSync(this.#stdin, '');
    if (process.stdin.isTTY) return;
    const waits: Promise<unknown>[] = [once(process.stdin, 'readable')];
    if (fstatSync(0).isSocket()) waits.push(delay(SILENT_SOCKET_MS, 'silent', { ref: false }));
    if ((await Promise.race(waits)) === 'silent') process.stdin.destroy();
    else await pipeline(process.stdin, createWriteStream(this.#stdin));
  }

  /** Under plain Node, unless that cannot load the program: it may be TypeScript, or not have parfor installed. */
  async serial(): Promise<FinishedRun> {
    const env = { PARFOR: 'off', PARFOR_REPORT: '', PARFOR_TRACE: '' };
    if (this.#suitsPlainNode) {
      const run = await this.#run(['--', ...this.commandLine], env);
      if (run.status === 0 || !CANNOT_LOAD.test(readFileSync(run.stderr, 'utf8'))) return run;
      this.#suitsPlainNode = false;
    }
    return this.#run([PARFOR, 'run', '--', ...this.commandLine], env);
  }

  parallel(flags: Flags): Promise<FinishedRun> {
    const words = (RUN_OPTIONS as readonly RunOption[]).flatMap(({ name, value }) =>
      (flags[name as OptionName] ?? []).map((given) => (value ? `--${name}=${given}` : `--${name}`)),
    );
    return this.#run([PARFOR, 'run', ...words, '--quiet', '--', ...this.commandLine], {});
  }

  async #run(words: readonly string[], env: NodeJS.ProcessEnv): Promise<FinishedRun> {
    const stem = join(this.folder, String(++this.#runs));
    const [stdout, stderr] = [`${stem}.stdout`, `${stem}.stderr`];
    const stdio = [openSync(this.#stdin, 'r'), openSync(stdout, 'w'), openSync(stderr, 'w')];
    const nodeArguments = [...process.execArgv, ...words];
    const startMs = performance.now();
    const child = spawn(process.execPath, nodeArguments, { stdio, env: { ...process.env, ...env } });
    for (const descriptor of stdio) closeSync(descriptor);
    process.on('exit', () => child.kill());
    const [code, signal] = (await once(child, 'exit')) as [number | null, string];
    const ms = performance.now() - startMs;
    evenOutWarnings(stderr, child.pid!);
    return { stdout, stderr, status: code ?? signal, ms };
  }
}

/** Node's warnings bear the process's id, and the one about a package.json without a type depends on who loads a file. */
function evenOutWarnings(file: string, pid: number): void {
  if (statSync(file).size > MAX_EDITED_BYTES) return;
  const text = readFileSync(file, 'latin1').replaceAll(`(node:${pid})`, '(node)');
  writeFileSync(file, text.replace(TYPELESS_WARNING, '').replace(TRACE_HINT, ''), 'latin1');
}
