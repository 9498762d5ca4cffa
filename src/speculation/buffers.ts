// Large buffers reach threads as shared memory, so that all the workers read one copy.
import type { Capture } from '../heap/capture.js';

/** The collector is slow to free shared memory, so the next snapshot gets to use it again, if it comes soon. */
const KEEP_MS = 1000;

let spare: SharedArrayBuffer[] = [];
let expiry: NodeJS.Timeout | undefined;

export class BufferCopies {
  readonly #shared: SharedArrayBuffer[] = [];

  constructor(
    private readonly capture: Capture,
    private readonly sharesMemory: boolean,
  ) {}

  copy(buffer: ArrayBufferLike, id: number): ArrayBufferLike {
    const { capture } = this;
    // Code that gets hold of the buffer itself could tell that it is shared.
    const isVisible = capture.names.has('buffer') || capture.origins.edges[id] !== -1;
    if (!this.sharesMemory || isVisible) return new Uint8Array(buffer).slice().buffer;
    const at = spare.findIndex(({ byteLength }) => byteLength === buffer.byteLength);
    const shared = at < 0 ? new SharedArrayBuffer(buffer.byteLength) : spare.splice(at, 1)[0]!;
    new Uint8Array(shared).set(new Uint8Array(buffer));
    this.#shared.push(shared);
    return shared;
  }

  /** A dropped chunk may still be reading, but it writes nothing there, and is never committed. */
  release(): void {
    if (this.#shared.length === 0) return;
    spare = this.#shared.splice(0);
    expiry ??= setTimeout(() => {
      spare = [];
      expiry = undefined;
    }, KEEP_MS).unref();
  }
}
