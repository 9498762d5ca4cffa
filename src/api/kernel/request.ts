// What the loop's driver gives to the kernel engine, and gets back.
import type { KernelYields } from '../../kernels/forms.js';
import type { Progress } from '../../report/progress.js';
import type { RangeFigures } from '../../runtime/figures.js';
import type { Effort, KernelCosts } from '../../runtime/kernel-costs.js';
import type { EngineName } from '../../settings/parse.js';
import type { Schedule } from '../../settings/schedule.js';
import type { Pool } from '../../runtime/pool/index.js';

/** One variable. Equal `identity` means the same variable; `set` is missing where it cannot be assigned. */
export interface KernelBinding {
  readonly value: unknown;
  readonly identity: object;
  readonly set?: ((value: unknown) => void) | undefined;
}

export interface KernelScope {
  /** Globals resolve too. Undefined if the variable cannot be read. */
  lookup(name: string): KernelBinding | undefined;
}

export interface Counter {
  readonly name: string;
  /** The value at the first iteration to run. */
  readonly start: number;
  readonly step: number;
}

export interface KernelFunction {
  readonly source: string;
  readonly scope: KernelScope;
}

export interface KernelRequest {
  /** Stable per marked loop: the key for what is remembered between entries. */
  readonly site: object;
  /** `file:line`. */
  readonly name: string;
  /** JavaScript text of the whole `for` or `for…of` statement, labels included. */
  readonly source: string;
  /** What a `for…of` loop takes from its list. */
  readonly yields?: KernelYields;
  readonly counters: readonly Counter[];
  /** Iterations left, by the loop's test on the present state. */
  readonly count: number;
  /** Iterations of this entry that have run already. With it, one kernel serves wherever the entry is taken over. */
  readonly done?: number | undefined;
  /** The loop's free variables, the variables declared in its head, and `this`. */
  readonly scope: KernelScope;
  scopeOf(fn: object): KernelFunction | undefined;
  readonly pool: Pool;
  readonly schedule: Schedule;
  readonly maxWorkers?: number | undefined;
  readonly force: boolean;
  /** With `native`, an entry waits for the C compiler. The settings give the default. */
  readonly engine?: EngineName | undefined;
  /** The default is `compile`. */
  readonly effort?: Effort;
  /** The next entry will have this same `scope`, and these same `counters` if their values are the same. */
  readonly isRepeated?: boolean;
  /** What is done is added to these. */
  readonly figures?: RangeFigures;
  /** Of the serial loop, if it has been measured. */
  readonly msPerIteration?: number | undefined;
}

export interface KernelRun {
  /** Iterations whose effects are now in the program's state. The driver advances the counters and goes on. */
  readonly committed: number;
  /** Why fewer than `count` iterations were committed. Not a diagnostic: JavaScript takes over silently. */
  readonly stopped?: string | undefined;
  /** If not 0, the kernel may go on once JavaScript has run so many of the next iterations. */
  readonly suspects?: number;
  /** True when asking again for this site is pointless, whatever the data. */
  readonly never?: boolean;
  /** What JavaScript would have taken for the committed iterations, at the least. */
  readonly leastSerialMs?: number;
  /** The request's, or new ones. */
  readonly figures: RangeFigures;
}

/** What either tier needs to run an entry. */
export interface KernelContext {
  readonly request: KernelRequest;
  readonly costs: KernelCosts;
  readonly figures: RangeFigures;
  /** It counts as the entry's range does. */
  readonly progress: Pick<Progress, 'update'>;
}

/** How a tier's run of an entry ended. Without `stopped`, it ran all the iterations or gave way to the native tier. */
export interface RunEnd extends Pick<KernelRun, 'stopped' | 'suspects'> {
  /** In the kernel, over all threads. */
  readonly kernelMs: number;
  /** What workers cost beyond that. It speaks against them, not against the kernel. */
  readonly waitedMs?: number;
}

export const BAILED_OUT = 'an iteration left the loop, or went outside an array';

export function leavesChunksOpen(schedule: Schedule): boolean {
  return schedule.name === 'auto' && schedule.min === undefined;
}
