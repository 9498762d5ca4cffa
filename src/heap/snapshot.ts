// What a worker is sent of the program's state.
import type { SetUp } from '../compiler/site.js';
import type { Graph, GraphDelta } from './graph.js';

export interface FunctionRecord {
  readonly id: number;
  /** Its place in `codes`. */
  readonly code: number;
  /** The nodes of its outer variables, in the order in which its code takes them. */
  readonly variables: readonly number[];
  readonly isMethod: boolean;
  /** For a method that uses `super`, the node of the object that holds it; -1 if that is not known. */
  readonly home?: number;
  /** For a class or a method that may use private members: the class's node, or its prototype's. */
  readonly ownClass?: number | undefined;
}

/** A variable that some code assigns, or that has no value. Code reaches it through an object that tracks it. */
export interface CellRecord {
  readonly id: number;
  readonly name: string;
  readonly state: 'present' | 'absent' | 'unreadable';
  /** The main thread could not follow an assignment to it. */
  readonly frozen: boolean;
}

export interface Snapshot {
  readonly graph: Graph;
  /** What to instrument, and how: see `Code`. */
  readonly codes: readonly string[];
  readonly functions: readonly FunctionRecord[];
  readonly cells: readonly CellRecord[];
  /** The node of a flat list of weak collections, keys and values. */
  readonly weakEntries: number;
  /** The node of a list of `BuiltInPatch`. */
  readonly patches: number;
  /** Those of the functions of Node that the code names, by path. */
  readonly fingerprints: Readonly<Record<string, string>>;
  /** The nodes of which each worker changes its own copy. */
  readonly privateIds: Uint32Array;
  readonly perWorker?: PerWorkerPlan | undefined;
}

/** What a worker loads and runs before it reads a snapshot that was taken under `perWorker`. */
export interface PerWorkerPlan {
  /** As the user wrote it. */
  readonly clause: string;
  /** The packages' files that the main thread has loaded, in that order. */
  readonly modules: readonly { readonly file: string; readonly isCommonJs: boolean }[];
  /** The last is that of the loop's own file. */
  readonly setUps: readonly (SetUp & { readonly file: string })[];
  /** The node of a list of that one's shared variables, as the main thread has them. */
  readonly shared: number;
  readonly tapped: readonly string[];
}

/** How a worker finds its own value: by a path from a file's exports, from a variable that it made, or from an import. */
export type PerWorkerRecipe = (
  { readonly file: string } | { readonly made: string } | { readonly imported: string }
) & {
  readonly path: readonly string[];
};

/** Brings a worker's heap up to date. Its functions and cells are new ones, and use the snapshot's codes. */
export interface SnapshotDelta extends Omit<Snapshot, 'graph' | 'codes' | 'fingerprints'> {
  readonly graph: GraphDelta;
}

/** What a method that no captured code names is said to be. */
export const LEFT_BEHIND = 'a method that was left behind';
/** Such a node's record goes on with its `PerWorkerRecipe`, as JSON. */
export const OF_EACH_WORKER = 'a value that each worker has of its own';
/** The record of such a node goes on with an object that has those of its properties which a worker may read. */
export function isRequest(what: string): boolean {
  return /^an instance of (http\.IncomingMessage|http2\.Http2ServerRequest)$/.test(what);
}

export const WAY_IN = 'a library call or a declared task';

/** The file that a snapshot's code is said to be in. */
export const WORKER_FILE = 'parfor-worker';
