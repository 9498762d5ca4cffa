// What passes between the main thread and a worker, for marked loops and library calls.
import type { CounterValues } from '../compiler/header.js';
import type { ArrayMethod } from '../compiler/site.js';
import type { Writes } from '../compiler/writes.js';
import type { KnownItem } from '../heap/digest.js';
import type { Kind, Graph, Part } from '../heap/graph.js';
import type { Snapshot, SnapshotDelta } from '../heap/snapshot.js';
import type { Tape } from '../heap/tape.js';
import type { Room } from './effects/room.js';

/** Objects are given by their nodes. */
export type Work =
  | { readonly kind: 'counted'; readonly body: number; readonly counters: readonly CounterRecord[] }
  | ({ readonly kind: 'items'; readonly body: number } & ItemsRecord)
  /** `values` is a list of the array and the callback's `this`. Iteration n takes element `offset + n`. */
  | {
      readonly kind: 'method';
      readonly body: number;
      readonly method: ArrayMethod;
      readonly values: number;
      readonly offset: number;
    }
  /** A function of lodash's. `values` is a list of the collection and, unless that is like an array, its keys. */
  | {
      readonly kind: 'lodash';
      readonly body: number;
      readonly method: 'map' | 'forEach' | 'times';
      readonly values: number;
      readonly offset: number;
    }
  /** The `map` inside `Promise.all` or `allSettled`. `values` is a list of the array and the callback's `this`. */
  | { readonly kind: 'gather'; readonly body: number; readonly values: number }
  /** A library call. Iteration n takes item `offset + n` of `items`. A stream or a prepared function has none. */
  | {
      readonly kind: 'call';
      readonly body: number;
      readonly method: CallMethod;
      readonly items: number | undefined;
      readonly offset: number;
    };

export type CallMethod = 'map' | 'filter' | 'forEach' | 'reduce' | 'stream' | 'prepare';

/** Iteration n takes item `offset + n`. With `keysOf`, an item is a key that this object, Map or Set must still have. */
export interface ItemsRecord {
  readonly items: number;
  readonly offset: number;
  readonly keysOf?: number | undefined;
  readonly yields: Yields;
}

export type Yields = 'property' | 'keys' | 'values' | 'entries';

export type CounterRecord = Exclude<CounterValues, { table: unknown }> | { readonly table: number };

/** What the main thread's process looks like to a body. */
export interface Ambient {
  /** Only for code that names it. */
  readonly env: Readonly<Record<string, string | undefined>> | undefined;
  readonly cwd: string;
  readonly argv: readonly string[];
  /** Only for code that uses dates. Workers are in the same zone if they show the sample alike. */
  readonly timeZone?: { readonly name: string; readonly sample: string } | undefined;
  readonly globalNames: readonly string[];
  /** The nodes of those that the snapshot has. */
  readonly globals: ReadonlyMap<string, number>;
  readonly inspectDefaults: object;
  readonly stackTraceLimit: number;
  /** Whether a callback of `process.nextTick` may be waiting for the loop to await a file or the like. */
  readonly mayHaveTicks?: boolean;
  /** Missing where the program has replaced a stream's `write`. */
  readonly streams?:
    Readonly<Record<1 | 2, { isTTY: boolean | undefined; columns: number | undefined; colors: boolean }>> | undefined;
}

export interface Tracking {
  /** The nodes whose reads and writes are tracked. A write to any other stops the chunk, and asks for it to be. */
  readonly watched: Uint32Array;
  /** The kinds of the watched nodes that can be read. */
  readonly readKinds: readonly Kind[];
  /** Watched nodes of which the main thread must hear every write, even one that changes nothing. */
  readonly pinned: Uint32Array;
  /** Property names that the code reads without a guard. */
  readonly unguardedNames: readonly string[];
  /** Whether the code uses `call` or `apply`. */
  readonly borrowsMethods: boolean;
  /** Properties that the `private` clause names. */
  readonly privateNames: readonly string[];
  /** Track buffers byte by byte, for code that makes narrower views of them. */
  readonly byBytes: boolean;
  /** Writes go into the log before each ordered statement, rather than once at the chunk's end. */
  readonly interleaved: boolean;
  /** The ordered statements do no more with an object than store it. */
  readonly onlyStores: boolean;
  /** What they may write in the objects that they are handed. Missing until they have been handed one. */
  readonly escapedWrites?: Writes | undefined;
}

export interface Payload {
  readonly snapshot: Snapshot;
  readonly work: Work;
  readonly tracking: Tracking;
  readonly ambient: Ambient;
  readonly awaits: boolean;
  readonly unchecked: boolean;
  /** With `--seed`: the seed of this entry's streams, and the number of its iterations that came before this job's. */
  readonly random?: { readonly seed: number; readonly offset: number } | undefined;
  /** For a loop on a cluster: the arrays and buffers whose contents come in slices, with the chunks that use them. */
  readonly emptied?: readonly { readonly id: number; readonly length: number }[] | undefined;
}

/** What takes a worker from one round on a payload to the next. The payload itself is version 0. */
export interface Delta extends Pick<Payload, 'work' | 'random'>, Pick<Tracking, 'watched' | 'pinned'> {
  readonly version: number;
  readonly snapshot: SnapshotDelta;
}

/** What comes with a chunk. */
export interface TransactionInput {
  /** That of the heap on which the chunk is to run, and the deltas that the worker may lack for it. */
  readonly version: number;
  readonly deltas: readonly Delta[];
  readonly slices?: readonly Slice[] | undefined;
  /** Given where the main thread runs iterations too. The chunk ends after this long, and its rest is not handed on. */
  readonly limitMs?: number | undefined;
  /** Given once a chunk has been overdue. This one then stops after so long, and says what it has read. */
  readonly suspectAfterMs?: number | undefined;
  readonly knownItem?: KnownItem | undefined;
  // The rest are for a library call.
  /** How many of its items come between the payload's first and the round's. */
  readonly skipped?: number | undefined;
  readonly items?: ChunkItems | undefined;
  /** The chunk starts no item after this long, and its rest is handed on. */
  readonly sliceMs?: number | undefined;
  /** Whether errors may come back, with the worker's stack. Otherwise the main thread runs an item that throws. */
  readonly keepsErrors?: boolean | undefined;
}

/** Bytes of a buffer; or elements of an array, which are first on the part's tape. */
export type Slice = { readonly id: number; readonly start: number } & (
  { readonly bytes: Uint8Array } | { readonly end: number; readonly part: Part }
);

/** The items of a stream or a prepared function, which come after the snapshot was taken. `first` is the first's index. */
export type ChunkItems = { readonly first: number } & (
  | { readonly values: readonly unknown[] }
  /** Its nodes are numbered after the payload's. */
  | { readonly snapshot: Snapshot; readonly list: number; readonly areWatched: boolean }
);

/** In a log, a number from 0 up is an ordered statement, followed by its holes. */
export const enum Log {
  End = -1,
  /** A node, a private field's name and a value. */
  PrivateField = -2,
  /** An `Outlet`, and text or bytes. */
  Output = -3,
  /** The call's name, then the path, the data and the options as JSON. */
  File = -4,
  /** An iteration and a value. */
  Result = -5,
  // The rest start with a node.
  Variable = -6,
  Property = -7,
  NoProperty = -8,
  Entry = -9,
  NoEntry = -10,
  NoEntries = -11,
  /** A start, a count and so many values. */
  Elements = -12,
  Length = -13,
  /** A start and a count. The bytes are the next in the outcome's `bytes`. */
  Bytes = -14,
}

export const enum Outlet {
  Stdout,
  Stderr,
  ConsoleLog,
  ConsoleError,
}

/** Each is followed by a node and a site; a key by its value, and a range by its start and end. */
export const enum AccessKind {
  Key,
  Range,
  /** Which keys there are, and their order. */
  Keys,
  Whole,
}

/** The node whose keys are the places of files. */
export const FILES = -1;
/** The site of what a built-in function did. */
export const NO_SITE = -1;

/** The last phase. Which of several reads or writes of files ends first is not fixed, so the chunks simply take turns. */
export const AFTER_IO = Number.MAX_SAFE_INTEGER;

/** Callbacks that run at once start in phase 0, and the promise jobs that one phase queues are the next. */
export interface Phases {
  /** The phase of each part of the log. One more part follows, with the results. */
  readonly logged: readonly number[];
  /** The last in which the program's code ran. */
  readonly lastActive: number;
  readonly hasRejections: boolean;
}

export interface Outcome {
  readonly phases?: Phases | undefined;
  /** The objects that the chunk made and kept. */
  readonly graph: Graph;
  readonly log: Tape;
  readonly bytes: Uint8Array;
  /** The places that it read before it wrote them. */
  readonly reads: Tape;
  /** The places that it left different from the snapshot. */
  readonly changes: Tape;
  /** What its writes to files need. */
  readonly room?: Room | undefined;
  /** The variables that it assigned. */
  readonly assigned?: readonly number[];
  /** For a library call: the nodes that it wrote, even if only with the values that they had. */
  readonly written?: readonly number[] | undefined;
  /** Whether it printed, wrote a file or logged an ordered statement. */
  readonly hasEffects?: boolean;
  /** Where the program runs meanwhile: the paths that it read, each with its `stampOf`. */
  readonly fileStamps?: ReadonlyMap<string, string> | undefined;
}

/** What the next attempt must do differently. */
export interface TrackingNeeds {
  readonly watch: number[];
  readonly guard: string[];
  /** Methods that were left behind. */
  readonly fetch: number[];
  byBytes?: boolean;
  interleave?: boolean;
  escapes?: boolean;
}

export type RefusalCode =
  | 'untracked-effect'
  | 'cannot-capture'
  | 'cannot-return'
  | 'unsupported-loop'
  | 'ordered-flows-back'
  | 'changed-counter'
  | 'per-worker-failed'
  | 'carried-dependence';

/** Why the iteration after a chunk's last could not run on a worker. */
export type Stop =
  /** It leaves the loop, or throws. */
  | { readonly kind: 'exit'; readonly message?: string | undefined }
  /** It may be spinning on something stale among these. */
  | { readonly kind: 'suspect'; readonly reads: Tape }
  /** The worker lacks a delta that is no longer kept. */
  | { readonly kind: 'outdated' }
  | { readonly kind: 'needs'; readonly needs: TrackingNeeds }
  /** `what` completes "An iteration …". */
  | {
      readonly kind: 'refused';
      readonly code: RefusalCode;
      readonly what: string;
      readonly site: number;
      readonly id?: number | undefined;
      /** The worker could not undo it, and runs no more chunks on this payload. */
      readonly spoilsHeap?: boolean;
    };

export interface ChunkValue {
  readonly outcome?: Outcome | undefined;
  /** The results of a library call, where they are all numbers. Otherwise they are in the log. */
  readonly numbers?: Float64Array | undefined;
  /** Under `keepsErrors`: the last item threw, and its result is what it threw. */
  readonly threw?: boolean | undefined;
  /** Whether a library call's callback returned a promise. */
  readonly hasAwaited?: boolean | undefined;
  readonly stop?: Stop | undefined;
}
