// What a way in gives the driver, and what the driver asks of it in return.
import type { Code, Diagnostic } from '../diagnostics/index.js';
import type { Range, WorkKind } from '../protocol/work.js';
import type { Schedule } from '../settings/schedule.js';
import type { ChunkInput, Job, JobOptions, JobResult, Pool } from './pool/index.js';

/** A marked loop's entry, a library call or a declared task: iterations, and how they run and commit. */
export interface Workload<Value = unknown> {
  /** For traces and errors: `matmul.ts:2`, `example.pwc`. */
  readonly name: string;
  readonly kind: WorkKind;
  /** How many iterations are left; undefined if that cannot be told. It may throw a Refusal. */
  remaining(): number | undefined;
  /**
   * Lets compiled code run some of the next iterations on the program's own data. Returns how many the main thread is
   * then to run, which may be 0; undefined if nothing was run.
   */
  runInPlace?(left: number): number | undefined;
  /** False where workers cannot start from here, but may after another iteration. It may throw a Refusal. */
  isReady?(): boolean;
  /** Makes the next iterations ready for the workers. Undefined means not now. It may throw a Refusal. */
  prepare(request: RoundRequest): Round<Value> | undefined;
}

export interface RoundRequest {
  readonly pool: Pool;
  /** Whether the main thread is going to run iterations too. */
  readonly isShared: boolean;
  /** Whether the main thread may stop for what another thread could do while it runs iterations. */
  readonly mayWait: boolean;
  /** How many iterations to take where their number is open. */
  readonly most: number;
  readonly budgetMs: number;
  readonly budgetBytes: number;
}

/** Iterations that run against one state of the program. They are numbered from 0. */
export interface Round<Value = unknown> {
  readonly count: number;
  /** Whether the workers have to open something for it that they did not have. */
  readonly isFresh: boolean;
  readonly job: Pick<JobOptions, 'broadcast' | 'retries' | 'race' | 'sameEngine' | 'timeoutMs' | 'bounds'>;
  /** With `limitMs`, the chunk is to end after that long, as a `final` one. */
  inputFor(range: Range, worker: number, limitMs?: number): ChunkInput;
  /** Called once the first chunks of a commit-only round are on their way. */
  started?(): void;
  /** Called as each result arrives. Says why its chunk stopped before the iteration at its end, if it did. */
  receive?(result: JobResult<Value>): Setback | undefined;
  /** The main thread has run iterations itself, and is now before `position`. A setback ends the round. */
  catchUp?(position: number): Setback | undefined;
  /** Whether all that the chunk read is still as it found it. */
  validate?(result: JobResult<Value>): Setback | undefined;
  /** For a valid chunk whose items have yet to arrive. The program may run until the promise is fulfilled. */
  awaitItems?(result: JobResult<Value>): Promise<void> | undefined;
  /** Takes a valid chunk into the program's state, unless it returns a setback. It throws a ProgramError as the program's. */
  commit(result: JobResult<Value>): Setback | undefined | Promise<void>;
  /** The oldest chunk is overdue. Returns whether it may have read something stale, and so may never end. */
  suspect?(): boolean;
  /** `isComplete` says that all its iterations have been committed. */
  close?(isComplete: boolean): void;
}

/** Why a chunk, or a round, could not go on. */
export interface Setback {
  /** Setbacks of one cause are counted together. */
  readonly cause: string;
  /**
   * `iteration`: that one iteration must run on the main thread. `exit`: it must too, and may well end the loop.
   * `chunk`: the chunk read something stale. `round`: no further chunk can be had of this round.
   */
  readonly extent: 'iteration' | 'exit' | 'chunk' | 'round';
  /** Changes how later rounds are tracked, and returns true, if that can remove the cause. It may throw a Refusal. */
  learn?(): boolean;
  explain(): Diagnostic<Code>;
}

/** Wraps what the program's own code has thrown during a commit. Any other error is a fault of parfor's. */
export class ProgramError {
  constructor(readonly thrown: unknown) {}
}

/** The driver does not run iterations or wait itself, since a marked loop does both outside the driver's stack. */
export type Step =
  /** The reply is how many iterations were passed, which holes in an array can make more. */
  | { readonly kind: 'run'; readonly count: number }
  /** The reply is the job's next step, or undefined once the time is up. */
  | { readonly kind: 'wait'; readonly job: Job; readonly timeoutMs: number }
  | { readonly kind: 'await'; readonly promise: Promise<void> };

export type Steps<Result = void> = Generator<Step, Result, unknown>;

/** Where the iterations may run. */
export interface Placement {
  /** The pool with so many workers, or with all that the job may use. */
  poolOf(workers?: number): Pool;
  readonly schedule: Schedule;
  readonly maxWorkers: number | undefined;
  readonly isCluster: boolean;
}
