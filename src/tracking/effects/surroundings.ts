// What the stand-ins for Node's functions need of the job, and of the chunk that is running.
import type { OnMaster } from '../../protocol/master-call.js';
import type { Room } from './room.js';
import type { Ambient, Outlet } from '../messages.js';

export interface Effects {
  readonly onMaster: OnMaster | undefined;
  readonly heap: { readonly nodes: readonly unknown[] };
  /** By the real paths of the folders that the chunk's log will make: the nearest one above that exists. */
  readonly newFolders: Map<string, string>;
  print(outlet: Outlet, data: string | Uint8Array): void;
  /** `places` name a file in every way that another iteration might. */
  readFile(places: readonly string[], paths: readonly string[]): void;
  writeFile(places: readonly string[], write: FileWrite, room: Room): void;
  /** The main thread must run this iteration itself, and has nothing to complain of. */
  leave(): never;
  /** Runs when the chunk has ended. */
  defer(cleanUp: () => void): void;
}

export interface FileWrite {
  readonly call: 'writeFileSync' | 'appendFileSync' | 'mkdirSync';
  readonly path: string;
  /** Undefined for a folder. */
  readonly data: string | Uint8Array | undefined;
  readonly options: unknown;
}

export interface Surroundings {
  readonly ambient: Ambient;
  readonly effects: () => Effects;
}

/** By host path. */
export type Replacements = Record<string, unknown>;
