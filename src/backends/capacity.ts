// How many workers this process may use, and how much memory is left for them.

import { readFileSync } from 'node:fs';
import { availableParallelism, freemem, totalmem } from 'node:os';
import { posix } from 'node:path';
import { resourceLimits, type ResourceLimits } from 'node:worker_threads';
import { inheritFrom } from './inherit.js';

const MB = 2 ** 20;
/** An idle worker takes about a third of this; the rest is for its young generation and its copy of the data. */
const MB_PER_WORKER = 128;
/** What is left of a memory limit is for the main thread, and for buffers, which are outside the heap. */
const HEAP_PART_OF_MEMORY = 0.75;
/** V8 gives up when collections keep leaving the heap fuller than this. */
const USABLE_PART_OF_HEAP = 0.8;
/** The program may still grow, so parfor takes only this part of what is free. */
const OWN_PART_OF_FREE_MEMORY = 0.5;

/** By default a thread reserves 512 MB of addresses for compiled code, which `ulimit -v` counts as used. */
const SMALL_CODE_RANGE_MB = 64;
/** The addresses that a thread with a small code range takes: 140 MB on Node 20, and 390 MB on Node 26. */
const ADDRESS_MB_PER_THREAD = 512;

export interface Host {
  /** The cores that the process's affinity allows. */
  readonly cores: number;
  readonly memoryMb: number;
  /** The text of a file of the operating system's, or nothing if there is no such file. */
  read(path: string): string | undefined;
}

/** The limits that end a process which passes them: those of its control groups, and `ulimit -v`. */
export class MemoryLimits {
  readonly #groups: readonly { readonly folder: string; readonly limitBytes: number; readonly unified: boolean }[];
  readonly #addressBytes: number;

  constructor(private readonly host: Host) {
    const { read, memoryMb } = host;
    this.#groups = controlGroups(host, 'memory').flatMap(({ folder, unified }) => {
      const limitBytes = Number(read(posix.join(folder, unified ? 'memory.max' : 'memory.limit_in_bytes')));
      // No limit is written as `max`, or as a huge number.
      return limitBytes < memoryMb * MB ? [{ folder, limitBytes, unified }] : [];
    });
    this.#addressBytes = numberAfter('Max address space', read('/proc/self/limits')) ?? Infinity;
  }

  get totalMb(): number {
    return Math.min(this.host.memoryMb, ...this.#groups.map(({ limitBytes }) => limitBytes / MB));
  }

  /** Infinity where there is no limit. */
  freeBytes(): number {
    return Math.min(this.#freeInGroups(), this.#freeAddresses());
  }

  /** V8 ends the whole process when a new thread finds no room, so this is asked first. */
  hasRoomForThreads(count: number): boolean {
    const hasAddresses = this.#freeAddresses() >= (count + 1) * ADDRESS_MB_PER_THREAD * MB;
    return hasAddresses && this.#freeInGroups() >= (count * MB_PER_WORKER * MB) / 2;
  }

  forThread(): ResourceLimits {
    return this.#addressBytes === Infinity ? {} : { codeRangeSizeMb: SMALL_CODE_RANGE_MB };
  }

  #freeInGroups(): number {
    const free = this.#groups.map(({ folder, limitBytes, unified }) => {
      const read = (name: string): string | undefined => this.host.read(posix.join(folder, name));
      const usedBytes = Number(read(unified ? 'memory.current' : 'memory.usage_in_bytes') ?? 0);
      // Cached files count as used, but the kernel drops them before it kills anything.
      const statistics = read('memory.stat');
      const cached = (list: string): number => numberAfter(`${unified ? '' : 'total_'}${list}_file`, statistics) ?? 0;
      return limitBytes - usedBytes + cached('active') + cached('inactive');
    });
    return Math.min(...free);
  }

  #freeAddresses(): number {
    if (this.#addressBytes === Infinity) return Infinity;
    return this.#addressBytes - 1024 * (numberAfter('VmSize:', this.host.read('/proc/self/status')) ?? 0);
  }
}

let ownLimits: MemoryLimits | undefined;
let ownHeapLimitMb: number | undefined;

export function memoryLimits(): MemoryLimits {
  return (ownLimits ??= new MemoryLimits(thisHost()));
}

/** How many more bytes parfor may hold on this thread, and still leave the program room to grow. */
export function spareBytes(): number {
  const { getHeapStatistics } = require('node:v8') as typeof import('node:v8');
  const heap = getHeapStatistics();
  // The figure that V8 gives includes the young generation, where nothing can stay.
  ownHeapLimitMb ??=
    inheritFrom(process.execArgv, process.env).heapMb ??
    resourceLimits.maxOldGenerationSizeMb ??
    heap.heap_size_limit / MB;
  const inHeap = ownHeapLimitMb * MB * USABLE_PART_OF_HEAP - heap.used_heap_size;
  // Elsewhere, memory that only caches files does not count as free.
  const inMachine = process.platform === 'linux' ? freemem() : totalmem() - process.memoryUsage.rss();
  return Math.max(0, Math.min(inHeap, inMachine, memoryLimits().freeBytes()) * OWN_PART_OF_FREE_MEMORY);
}

export function defaultWorkers(host?: Host): number {
  const limits = host ? new MemoryLimits(host) : memoryLimits();
  const byMemory = Math.floor(limits.totalMb / MB_PER_WORKER) - 1;
  host ??= thisHost();
  return Math.max(1, Math.min(host.cores, Math.round(quotaInCores(host)), byMemory));
}

/** A worker's heap may be as large as the main thread's, unless all of them together would not fit in memory. */
export function heapLimitMb(workers: number, mainLimitMb: number): number {
  const share = (memoryLimits().totalMb * HEAP_PART_OF_MEMORY) / workers;
  return Math.floor(Math.min(mainLimitMb, Math.max(MB_PER_WORKER, share)));
}

/** The tightest CPU quota of the process's control groups. Node 20 looks at none. */
function quotaInCores(host: Host): number {
  const quotas = controlGroups(host, 'cpu').map(({ folder, unified }) => {
    const read = (name: string): string | undefined => host.read(posix.join(folder, name));
    const [quota, period] = unified
      ? (read('cpu.max')?.split(' ') ?? [])
      : [read('cpu.cfs_quota_us'), read('cpu.cfs_period_us')];
    return Number(quota) / Number(period);
  });
  // No limit is written as `max` or -1.
  return Math.min(...quotas.filter((cores) => cores > 0));
}

/** The folders of the process's control groups, and of those above them, whose limits hold too. */
function controlGroups({ read }: Host, controller: 'cpu' | 'memory'): { folder: string; unified: boolean }[] {
  return (read('/proc/self/cgroup')?.split('\n') ?? []).flatMap((line) => {
    const [, controllers = '', group] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    const unified = controllers === '';
    if (group === undefined || !(unified || controllers.split(',').includes(controller))) return [];
    return withAncestors(group).map((each) => ({ folder: posix.join('/sys/fs/cgroup', controllers, each), unified }));
  });
}

function withAncestors(group: string): string[] {
  return group === '/' ? [group] : [group, ...withAncestors(posix.dirname(group))];
}

/** The number on the line that starts with this label. */
function numberAfter(label: string, text: string | undefined): number | undefined {
  const digits = new RegExp(`^${label}\\s+(\\d+)`, 'm').exec(text ?? '')?.[1];
  return digits === undefined ? undefined : Number(digits);
}

function thisHost(): Host {
  return {
    cores: availableParallelism(),
    memoryMb: totalmem() / MB,
    read(path) {
      try {
        return readFileSync(path, 'utf8');
      } catch {
        return undefined;
      }
    },
  };
}
