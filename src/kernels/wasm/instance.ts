// Runs a WebAssembly kernel on one thread, in calls so short that it can stop between them.
import type { Range } from '../../protocol/work.js';
import { BAILED, type WasmKernel } from '../kernel.js';
import { withFlags } from '../v8-flags.js';
import { takeWorkspace } from './memory.js';

/** A call grows until it takes this long. It bounds the work that a bail-out wastes, and the wait for a cancellation. */
const CALL_MS = 1;
/** A run stops early once it has logged this much, and a call that logs much more is left to JavaScript. */
const RUN_LOG_BYTES = 8 * 2 ** 20;
const CALL_LOG_BYTES = 256 * 2 ** 20;

const now = performance.now.bind(performance);

const OPERATORS: Record<string, (a: number, b: number) => number> = {
  pow: (a, b) => a ** b,
  remainder: (a, b) => a % b,
};

export interface KernelProgress {
  readonly end: number;
  /** If not 0, one of so many iterations from `end` bailed out. Their slices of the memory may have been changed. */
  readonly suspects: number;
  readonly logs: readonly Float64Array<ArrayBuffer>[];
}

/** V8 would start with its baseline compiler, whose code is slower than JavaScript, and never replace a running call. */
export function optimisedModule(wasm: Uint8Array): WebAssembly.Module {
  // From V8 13 inlining is on, and aborts the process for want of what the baseline compiler would have recorded.
  const inlining = Number.parseInt(process.versions.v8) >= 13 ? ['--no-wasm-inlining'] : [];
  return withFlags(['--no-liftoff', '--no-wasm-lazy-compilation', ...inlining], () => new WebAssembly.Module(wasm));
}

export class KernelInstance {
  private readonly call: (start: number, end: number, workspace: number) => number;
  private readonly workspace: number;
  private logs: Float64Array<ArrayBuffer>[] = [];
  private loggedBytes = 0;

  constructor(
    private readonly kernel: WasmKernel,
    module: WebAssembly.Module,
    private readonly memory: WebAssembly.Memory,
  ) {
    this.workspace = takeWorkspace(kernel, memory);
    const names = WebAssembly.Module.imports(module).filter((entry) => entry.module === 'host');
    const host = Object.fromEntries(names.map(({ name }) => [name, OPERATORS[name] ?? Math[name as 'sin']]));
    const flush = (bytes: number): number => Number(this.keepLog(bytes) > CALL_LOG_BYTES);
    const { exports } = new WebAssembly.Instance(module, { host, kernel: { memory, flush } });
    this.call = exports.run as typeof this.call;
  }

  /** Runs at least one call. */
  run(range: Range, shouldStop: () => boolean): KernelProgress {
    const { grain, tile } = this.kernel;
    [this.logs, this.loggedBytes] = [[], 0];
    let { start } = range;
    let size = tile ?? grain;
    do {
      const [end, logsBefore, startedAtMs] = [Math.min(start + size, range.end), this.logs.length, now()];
      const bytes = this.call(start, end, this.workspace);
      if (bytes === BAILED) return { end: start, suspects: end - start, logs: this.logs.slice(0, logsBefore) };
      this.keepLog(bytes);
      if (!tile && now() - startedAtMs < CALL_MS) size *= 2;
      start = end;
    } while (start < range.end && this.loggedBytes < RUN_LOG_BYTES && !shouldStop());
    return { end: start, suspects: 0, logs: this.logs };
  }

  private keepLog(bytes: number): number {
    if (bytes > 0) this.logs.push(new Float64Array(this.memory.buffer, this.workspace, bytes / 8).slice());
    return (this.loggedBytes += bytes);
  }
}
