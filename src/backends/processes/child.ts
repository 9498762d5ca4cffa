// One worker process, as its parent sees it.

import { spawn, type ChildProcess } from 'node:child_process';
import type { Duplex } from 'node:stream';
import { recordError, type ErrorRecord } from '../../protocol/errors.js';
import { frame, FrameReader } from '../../protocol/frames.js';
import { PIPES } from '../../protocol/launch.js';
import type { MasterReply } from '../../protocol/master-call.js';
import { isAnswer, type FromLocalWorker, type FromWorker, type ToWorkerProcess } from '../../protocol/messages.js';

/** How long a dead worker's pipes may stay open, held by processes that it started. */
const DRAIN_PIPES_MS = 200;
/** More than this on descriptor 2 is no crash report. */
const MAX_HELD_STDERR_BYTES = 64 * 1024;

export interface LaunchCommand {
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

export interface ProcessListener {
  onReady(): void;
  onMessage(message: FromWorker, buffers?: ArrayBuffer[]): void;
  /** May be called more than once. */
  onDeath(error: ErrorRecord): void;
}

export class WorkerProcess {
  /** Whether it has ever been given a chunk. */
  used = false;
  /** The broadcasts that it has been given. */
  readonly broadcasts = new Set<number>();
  readonly #process: ChildProcess;
  #chunk: number | undefined;
  #folder = currentFolder();
  #alive = true;
  #lastError: ErrorRecord | undefined;
  /** Node's crash reports must not reach the program's stderr, so what a chunk writes there waits for its answer. */
  #stderr = Buffer.alloc(0);

  constructor(
    command: LaunchCommand,
    private readonly listener: ProcessListener,
  ) {
    this.#process = spawn(process.execPath, command.args, {
      env: command.env,
      stdio: ['ignore', 'inherit', 'pipe', 'pipe', 'pipe', 'pipe'],
      windowsHide: true,
    });
    const reportExit = (code: number | null, signal: string | null): void =>
      listener.onDeath(this.#causeOfDeath(code, signal));
    this.#process
      .on('error', (error) => listener.onDeath(recordError(error)))
      .on('close', reportExit)
      .on('exit', (code, signal) => setTimeout(() => setImmediate(reportExit, code, signal), DRAIN_PIPES_MS).unref());
    if (this.#process.pid !== undefined) this.#listen();
  }

  write(pipe: 'orders' | 'answers', framed: readonly Uint8Array[]): void {
    for (const bytes of framed) this.#pipe(pipe)?.write(bytes);
  }

  /** A thread moves with the program's `process.chdir`, and so must a process. */
  followFolder(): void {
    const folder = currentFolder();
    if (folder === undefined || folder === this.#folder) return;
    this.#folder = folder;
    this.write('orders', frame({ type: 'chdir', folder } satisfies ToWorkerProcess));
  }

  run(chunk: number, framed: readonly Uint8Array[]): void {
    this.used = true;
    this.#chunk = chunk;
    this.write('orders', framed);
  }

  holds(chunk: number): boolean {
    return this.#chunk === chunk;
  }

  cancel(chunk: number): void {
    this.#pipe('lifeline')?.write(`${chunk}\n`);
  }

  reply(reply: MasterReply): void {
    this.write('answers', frame(reply));
  }

  kill(): void {
    this.#alive = false;
    this.#process.kill('SIGKILL');
    for (const pipe of this.#process.stdio ?? []) pipe?.destroy();
  }

  #listen(): void {
    // A broken pipe means that the process is dying, and its exit says more.
    for (const pipe of this.#process.stdio) pipe?.on('error', () => {});
    const reader = new FrameReader<FromLocalWorker>((message, buffers) => this.#receive(message, buffers));
    this.#pipe('answers')!.on('data', (bytes: Buffer) => {
      try {
        reader.push(bytes);
      } catch (error) {
        this.listener.onDeath(recordError(error));
      }
    });
    this.#process.stderr!.on('data', (bytes: Buffer) => {
      this.#stderr = Buffer.concat([this.#stderr, bytes]);
      const betweenChunks = this.used && this.#chunk === undefined;
      if (betweenChunks || this.#stderr.length > MAX_HELD_STDERR_BYTES) this.#passStderr();
    });
  }

  #receive(message: FromLocalWorker, buffers: ArrayBuffer[]): void {
    if (message.type === 'dying') this.#lastError = message.error;
    else if (message.type === 'ready') {
      this.#stderr = Buffer.alloc(0);
      this.listener.onReady();
    } else {
      if (isAnswer(message)) {
        this.#chunk = undefined;
        this.#passStderr();
      }
      this.#pass(message, buffers);
    }
  }

  #passStderr(): void {
    if (this.#stderr.length === 0) return;
    this.#pass({ type: 'output', stream: 'stderr', bytes: new Uint8Array(this.#stderr) });
    this.#stderr = Buffer.alloc(0);
  }

  #pass(message: FromWorker, buffers?: ArrayBuffer[]): void {
    if (this.#alive) this.listener.onMessage(message, buffers);
  }

  #causeOfDeath(code: number | null, signal: string | null): ErrorRecord {
    const how = signal ? `was killed by ${signal}` : `exited with code ${code}`;
    const text = this.#stderr.toString().trim();
    const errorLine = /^.*(error|fatal).*$/im.exec(text)?.[0] ?? text.split('\n').at(-1);
    return this.#lastError ?? recordError(new Error(`The worker process ${how}${errorLine ? `: ${errorLine}` : '.'}`));
  }

  /** A process that could not be started may have no pipes. */
  #pipe(name: keyof typeof PIPES): Duplex | undefined {
    return (this.#process.stdio as unknown as Duplex[] | undefined)?.[PIPES[name]];
  }
}

/** Nothing if it has been removed. */
function currentFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    return undefined;
  }
}
