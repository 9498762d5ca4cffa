// Large buffers reach threads as shared memory, so that all the workers read one copy.
import type { Capture } from '../heap/capture.js';

/** The collector is slow to free shared memory, so later copies get to use it again, if they come soon. */
const KEEP_MS = 1000;

let spare: SharedArrayBuffer[] = [];
let expiry: NodeJS.Timeout | undefined;

export class BufferCopies {
  readonly #shared = new Map<number, SharedArrayBuffer>();

  constructor(
    private readonly capture: Capture,
    private readonly sharesMemory: boolean,
  ) {}

  /** Whether code that has been captured since could tell that a buffer is shared. */
  get areExposed(): boolean {
    return this.#shared.size > 0 && this.capture.names.has('buffer');
  }

  readonly copy = (buffer: ArrayBufferLike, id: number): ArrayBufferLike => {
    const { capture } = this;
    // Code that gets hold of the buffer itself could tell that it is shared.
    const isVisible = capture.names.has('buffer') || capture.origins.edges[id] !== -1;
    if (!this.sharesMemory || isVisible) return new Uint8Array(buffer).slice().buffer;
    const at = spare.findIndex(({ byteLength }) => byteLength === buffer.byteLength);
    const shared = at < 0 ? new SharedArrayBuffer(buffer.byteLength) : spare.splice(at, 1)[0]!;
    new Uint8Array(shared).set(new Uint8Array(buffer));
    this.#shared.set(id, shared);
    return shared;
  };

  /** A dropped chunk may still be reading, but it writes nothing there, and is never committed. */
  release(isDead: (id: number) => boolean = () => true): void {
    const dead = [...this.#shared].filter(([id]) => isDead(id));
    if (dead.length === 0) return;
    for (const [id] of dead) this.#shared.delete(id);
    spare = dead.map(([, shared]) => shared);
    expiry ??= setTimeout(() => {
      spare = [];
      expiry = undefined;
    }, KEEP_MS).unref();
  }
}
