// What a way in gives to a worker, and gets back. Back ends carry these values without looking inside.

import type { OnMaster } from './master-call.js';

/** Which runner opens a broadcast: `transaction` serves marked loops and library calls. */
export type WorkKind = 'transaction' | 'packages' | 'kernel' | 'task';

/** Iterations from `start` up to, but not including, `end`. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

export interface ChunkContext {
  /** Present where the worker may be on another machine than the master, and the broadcast is a `transaction`. */
  readonly onMaster?: OnMaster | undefined;
  /** True once nobody wants this chunk. A chunk that ignores it is killed with its worker after a short grace. */
  cancelled(): boolean;
}

export interface ChunkResult<Value = unknown> {
  /** Where the chunk stopped. The scheduler hands out the rest of a chunk that stops early, unless it is `final`. */
  readonly end: number;
  /** The job ends with this chunk: later iterations are not wanted. Only a final chunk may be empty. */
  readonly final?: boolean;
  readonly value: Value;
  /** Buffers inside `value` that a back end may move instead of copying. */
  readonly transfer?: readonly ArrayBuffer[];
}

/** A broadcast as one worker holds it. A worker runs one chunk at a time. */
export interface Runner<Input = unknown, Value = unknown> {
  run(range: Range, input: Input, context: ChunkContext): ChunkResult<Value> | Promise<ChunkResult<Value>>;
  /** Called before a chunk of another runner runs on this worker. */
  suspend?(): void;
  close?(): void;
}

/**
 * Each kind's module exports one of these as `open`. The payload is structured-cloneable. On threads a
 * SharedArrayBuffer in it is shared; elsewhere it, and any view of it, arrives as a private copy.
 */
export type OpenRunner<Payload = unknown> = (payload: Payload) => Runner | Promise<Runner>;
