// A WebAssembly kernel that is ready to run: its machine code and its memory, which later entries use again.
import { decline } from '../../kernels/declined.js';
import type { WasmKernel } from '../../kernels/kernel.js';
import { KernelInstance, optimisedModule } from '../../kernels/wasm/instance.js';
import { arraysIn, inputsIn, newMemory } from '../../kernels/wasm/memory.js';
import type { SharedPayload } from '../../kernels/wasm/runner.js';
import type { Broadcast, Pool } from '../../runtime/pool/index.js';
import type { KernelEntry } from './entry.js';
import { Transfer } from './transfer.js';

/** For the main thread, and for threads that replace dead ones. */
const SPARE_WORKSPACES = 5;
/** Between entries, memories are kept up to this size in all. The least recently used go first. */
const MAX_IDLE_BYTES = 512 * 2 ** 20;
/** However small it is, each takes 10 GB of address space. */
const MAX_IDLE_MEMORIES = 64;

const modules = new WeakMap<WasmKernel, WebAssembly.Module>();
const idle = new Map<WasmKernel, WasmMemory>();

export class WasmMemory {
  readonly memory: WebAssembly.Memory;
  readonly instance: KernelInstance;
  private readonly module: WebAssembly.Module;
  private shared: Broadcast | undefined;

  private constructor(
    readonly kernel: WasmKernel,
    private readonly pool: Pool,
  ) {
    if (!modules.has(kernel)) modules.set(kernel, optimisedModule(kernel.wasm));
    this.module = modules.get(kernel)!;
    try {
      this.memory = newMemory(kernel, (pool.sharesMemory ? pool.size : 0) + SPARE_WORKSPACES);
    } catch {
      decline('there is no room for its WebAssembly memory');
    }
    this.instance = new KernelInstance(kernel, this.module, this.memory);
  }

  static take(kernel: WasmKernel, pool: Pool): WasmMemory {
    const kept = idle.get(kernel);
    idle.delete(kernel);
    if (kept?.pool === pool) return kept;
    kept?.discard();
    return new WasmMemory(kernel, pool);
  }

  /** Copies an entry's data in. */
  transferOf(entry: KernelEntry): Transfer {
    const { kernel, memory } = this;
    const lengths = entry.columns.map(({ length }) => length);
    inputsIn(memory, entry.inputs.length).set(entry.inputs);
    try {
      return new Transfer(entry, kernel, arraysIn(kernel, memory, lengths));
    } catch (error) {
      this.keep();
      throw error;
    }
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
    for (const [age, [kernel, memory]] of [...idle].reverse().entries()) {
      if (age < MAX_IDLE_MEMORIES && bytes + kernel.dataBytes <= MAX_IDLE_BYTES) bytes += kernel.dataBytes;
      else memory.discard();
    }
  }

  discard(): void {
    idle.delete(this.kernel);
    this.shared?.release();
  }
}
