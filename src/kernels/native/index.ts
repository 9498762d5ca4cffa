// The native tier: takes a kernel's C through the compiler and the cache to code that is loaded and ready to run.
import { isMainThread } from 'node:worker_threads';
import { decline, Declined } from '../declined.js';
import type { NativeKernel } from '../kernel.js';
import { nativeMachine, type Machine } from '../machine.js';
import { Build, KERNEL_FLAGS, THREADS_FLAGS, toolchain, type Toolchain } from './c-compiler.js';
import { THREADS_SOURCE } from './threads-source.js';
import { NativeThreads, type LoadedKernel } from './threads.js';

export type { LoadedKernel, NativeProgress, Sharing } from './threads.js';

/** Looking for a finished build takes a few microseconds. */
const POLL_MS = 2;

let threadsBuild: Build | undefined;
/** Or why they cannot be loaded. */
let threads: NativeThreads | string | undefined;

/** The machine that native kernels are planned for, or why there can be none. */
export function availableMachine(): Machine | string {
  // The threads serve one job at a time.
  if (!isMainThread) return 'the loop is not on the main thread';
  if (typeof threads === 'string') return threads;
  const tools = toolchain();
  return typeof tools === 'string' ? tools : nativeMachine(tools.vectorBytes);
}

/** Undefined until a native kernel has been loaded. */
export function loadedThreads(): NativeThreads | undefined {
  return typeof threads === 'object' ? threads : undefined;
}

/** Every native kernel needs it, so it can be under way while the first is still being written. */
export function startThreadsBuild(): void {
  try {
    if (!threads) require.resolve('koffi');
  } catch {
    threads = 'the optional package koffi is not installed';
  }
  if (!threads) buildOfThreads().start();
}

function buildOfThreads(): Build {
  return (threadsBuild ??= new Build(toolchain() as Toolchain, THREADS_SOURCE, THREADS_FLAGS));
}

/** Make one only where there is an available machine. */
export class NativeBuild {
  /** Why it will never be ready. */
  failure: string | undefined;
  private loaded: LoadedKernel | undefined;
  private readonly builds: readonly [threads: Build, kernel: Build];
  private polledAtMs = -Infinity;
  private startedAtMs: number | undefined;

  constructor(private readonly kernel: NativeKernel) {
    const tools = toolchain() as Toolchain;
    this.builds = [buildOfThreads(), new Build(tools, kernel.source, KERNEL_FLAGS)];
  }

  /** How long the compiler has been at work. Infinite if it is not. */
  get buildingMs(): number {
    return this.startedAtMs === undefined || this.failure ? Infinity : performance.now() - this.startedAtMs;
  }

  /** Starts the compiler for what is not in the cache. */
  start(): void {
    if (this.startedAtMs !== undefined) return;
    this.startedAtMs = performance.now();
    startThreadsBuild();
    if (typeof threads === 'string') this.failure = threads;
    else this.builds[1].start();
  }

  /** It never waits. */
  ready(): LoadedKernel | undefined {
    if (this.loaded || this.failure || performance.now() - this.polledAtMs < POLL_MS) return this.loaded;
    const areDone = this.builds.map((build) => build.isDone());
    this.polledAtMs = performance.now();
    this.failure = this.builds.find(({ failure }) => failure)?.failure;
    if (areDone.includes(false)) return undefined;
    try {
      return (this.loaded = loadThreads().load(this.kernel, this.builds[1].path));
    } catch (error) {
      this.failure = error instanceof Declined ? error.message : `it could not be loaded: ${(error as Error).message}`;
      return undefined;
    }
  }

  wait(): LoadedKernel | undefined {
    this.start();
    const nothing = new Int32Array(new SharedArrayBuffer(4));
    while (!this.ready() && !this.failure) Atomics.wait(nothing, 0, 0, POLL_MS);
    return this.loaded;
  }
}

function loadThreads(): NativeThreads {
  try {
    threads ??= new NativeThreads(buildOfThreads().path);
  } catch (error) {
    threads = `its threads could not be loaded: ${(error as Error).message}`;
  }
  return typeof threads === 'string' ? decline(threads) : threads;
}
