// A kernel that is ready to run: its machine code and its memory, which later entries use again.
import { compileFunction } from 'node:vm';
import { decline } from '../../kernels/declined.js';
import type { Kernel } from '../../kernels/kernel.js';
import { optimisedModule } from '../../kernels/run/engine.js';
import { KernelInstance } from '../../kernels/run/instance.js';
import { newMemory, type Numbers } from '../../kernels/run/memory.js';
import type { SharedPayload } from '../../kernels/run/runner.js';
import type { Broadcast, Pool } from '../../runtime/pool/index.js';

/** For the master, and for threads that replace dead ones. */
const SPARE_WORKSPACES = 5;
/** Between entries, memories are kept up to this size in all. The least recently used go first. */
const MAX_IDLE_BYTES = 512 * 2 ** 20;

export type Replay = (
  log: Float64Array,
  state: unknown[],
  arrays: readonly Numbers[],
  sinks: readonly unknown[],
) => void;

const prepared = new WeakMap<Kernel, { module: WebAssembly.Module; replay: Replay | undefined }>();
const idle = new Map<Kernel, KernelMemory>();

export class KernelMemory {
  readonly memory: WebAssembly.Memory;
  readonly instance: KernelInstance;
  readonly replay: Replay | undefined;
  private readonly module: WebAssembly.Module;
  private shared: Broadcast | undefined;

  private constructor(
    readonly kernel: Kernel,
    private readonly pool: Pool,
  ) {
    if (!prepared.has(kernel)) {
      const replay = kernel.replay && (compileFunction(kernel.replay, ['log', 'state', 'arrays', 'sinks']) as Replay);
      prepared.set(kernel, { module: optimisedModule(kernel.wasm), replay: replay || undefined });
    }
    ({ module: this.module, replay: this.replay } = prepared.get(kernel)!);
    try {
      this.memory = newMemory(kernel, (pool.sharesMemory ? pool.size : 0) + SPARE_WORKSPACES);
    } catch {
      decline('there is no room for its WebAssembly memory');
    }
    this.instance = new KernelInstance(kernel, this.module, this.memory);
  }

  static take(kernel: Kernel, pool: Pool): KernelMemory {
    const kept = idle.get(kernel);
    idle.delete(kernel);
    if (kept?.pool === pool) return kept;
    kept?.discard();
    return new KernelMemory(kernel, pool);
  }

  /** For threads, which keep it from one entry to the next. */
  broadcast(): Broadcast {
    const { kernel, module, memory } = this;
    return (this.shared ??= this.pool.broadcast('kernel', { kernel, module, memory } satisfies SharedPayload));
  }

  /** Only once no worker can be running in the memory. */
  keep(): void {
    idle.set(this.kernel, this);
    let bytes = 0;
    for (const [kernel, session] of [...idle].reverse()) {
      if (bytes + kernel.dataBytes <= MAX_IDLE_BYTES) bytes += kernel.dataBytes;
      else session.discard();
    }
  }

  discard(): void {
    idle.delete(this.kernel);
    this.shared?.release();
  }
}
