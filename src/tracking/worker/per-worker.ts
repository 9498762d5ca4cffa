// Runs chunks under `perWorker`. The clause is the user's word that the packages' state reaches no result, so what can
// be checked is: a worker first repeats an item that the main thread has run, and must get the same values.
import { statSync } from 'node:fs';
import { digestOf, firstDifference, pairUp, DigestRecorder, RESULT, type KnownItem } from '../../heap/digest.js';
import type { PerWorkerPlan, PerWorkerRecipe } from '../../heap/snapshot.js';
import type { ChunkContext, ChunkResult, Range, Runner } from '../../protocol/work.js';
import { running, WRITE, type Guarded } from '../guard.js';
import { NO_SITE, type ChunkValue, type Payload, type Stop, type TransactionInput } from '../messages.js';
import { Handed, inheritsForeignCode } from './handed.js';
import { hooks } from './hooks.js';
import { OwnPackages, saveCompileCache } from './own-packages.js';
import { underPerWorker } from './snapshot-reader.js';
import type { Transaction } from './transaction.js';

type ChunkRunner = Runner<TransactionInput, ChunkValue>;

/** The runner whose chunk is running. */
let current: PerWorkerRunner | undefined;
let lastReceiver: unknown;

/** What `hand-over.ts` has the code call. */
const perWorker = {
  hand<Value>(value: Value): Value {
    if (typeof value === 'object' && value !== null) current!.handed().add(value);
    // As in `rows.map(sum)`, where the built-in hands over the elements.
    else if (typeof value === 'function' && !(value as Guarded)[WRITE] && typeof lastReceiver === 'object') {
      if (lastReceiver !== null && current!.handed().chunk.heap.find(value) !== undefined) perWorker.hand(lastReceiver);
    }
    return value;
  },
  receiver<Value>(value: Value): Value {
    lastReceiver = value;
    return inheritsForeignCode(value) ? perWorker.hand(value) : value;
  },
  mark: (): number => current!.handed().mark(),
  settle<Value>(mark: number, value: Value): Value {
    current!.handed().settle(mark);
    return value;
  },
  tap<Value>(key: string, value: Value): Value {
    current!.recorder?.note(key, value);
    return value;
  },
};
Object.assign(hooks, { perWorker });

/** The plans, as JSON, under which this worker has repeated an item. */
const checkedPlans = new Set<string>();

export async function openPerWorker(payload: Payload, open: () => ChunkRunner): Promise<ChunkRunner> {
  const plan = payload.snapshot.perWorker!;
  const packages = new OwnPackages();
  try {
    await packages.load(plan, payload.ambient);
  } catch (error) {
    const stop = failure(`runs on a worker that cannot follow ${plan.clause}: ${String(error).split('\n', 1)[0]}`);
    return { run: (range) => ({ end: range.start, final: true, value: { stop } }) };
  }
  return new PerWorkerRunner(plan, packages, payload.tracking, open);
}

class PerWorkerRunner implements ChunkRunner {
  recorder: DigestRecorder | undefined;
  readonly #runner: ChunkRunner;
  readonly #key: string;
  #handed: Handed | undefined;
  #stop: Stop | undefined;

  constructor(
    private readonly plan: PerWorkerPlan,
    private readonly packages: OwnPackages,
    private readonly tracking: Payload['tracking'],
    open: () => ChunkRunner,
  ) {
    this.#key = JSON.stringify([plan.clause, plan.setUps, plan.tapped]);
    this.#enter();
    this.#runner = open();
  }

  async run(range: Range, input: TransactionInput, context: ChunkContext): Promise<ChunkResult<ChunkValue>> {
    this.#enter();
    if (input.knownItem && !checkedPlans.has(this.#key)) this.#stop ??= await this.#repeat(input.knownItem, context);
    if (this.#stop) return { end: range.start, final: true, value: { stop: this.#stop } };
    return this.#runner.run(range, input, context);
  }

  valueFor(recipe: PerWorkerRecipe): unknown {
    return this.packages.valueFor(recipe);
  }

  handed(): Handed {
    const chunk = running.chunk as Transaction;
    if (this.#handed?.chunk === chunk) return this.#handed;
    const onMainThread = chunk.heap.nodes[this.plan.shared] as unknown[];
    this.#handed = new Handed(chunk);
    chunk.beforeFinishing.push(() => this.#compareShared(chunk, onMainThread));
    if (this.tracking.readKinds.length === 0 && !this.tracking.interleaved) this.#handed.saveAllIfFew();
    this.#handed.add(onMainThread);
    this.#handed.settle(0);
    if (chunk.heap.originals.size === 0) this.#compareShared(chunk, onMainThread);
    return this.#handed;
  }

  #enter(): void {
    // oxlint-disable-next-line typescript/no-this-alias
    current = underPerWorker.runner = this;
  }

  /** The worker has its own copies of the objects that the set-up shares with the program. They must stay alike,
   * and one that is in a result stands for the program's. */
  #compareShared(chunk: Transaction, onMainThread: readonly unknown[]): void {
    const names = this.plan.setUps.at(-1)!.shared;
    for (const { name, value, digest, isOwnFile } of this.packages.shared) {
      const theirs = isOwnFile ? onMainThread[names.indexOf(name)] : undefined;
      const pairs = theirs === undefined ? undefined : pairUp(value, theirs);
      for (const [own, original] of pairs ?? []) chunk.heap.originals.set(own, original);
      if (theirs === undefined ? digestOf(value) === digest : pairs) continue;
      const what = `finds ${name} changed since it was set up, and ${this.plan.clause} gives each worker its own`;
      chunk.refuse('per-worker-failed', what);
    }
  }

  /** The item is the first of the payload, which shows the program as it was before that item ran. */
  async #repeat({ digests, sinceMs }: KnownItem, context: ChunkContext): Promise<Stop | undefined> {
    const recorder = (this.recorder = new DigestRecorder());
    const input = { version: 0, deltas: [], limitMs: Infinity };
    // A chunk that is called off would have to start this again, and this is when the worker's code is slowest.
    const { value } = await this.#runner.run({ start: 0, end: 1 }, input, { ...context, cancelled: () => false });
    this.recorder = undefined;
    if (value.stop?.kind === 'needs' || value.stop?.kind === 'outdated') return value.stop;
    saveCompileCache();
    const isChanged = (path: string): boolean =>
      (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity) >= sinceMs;
    const hadSameFiles = ![...(value.outcome?.fileStamps?.keys() ?? [])].some(isChanged);
    const different = hadSameFiles ? firstDifference(recorder.digests, digests) : undefined;
    if (different === undefined) return void checkedPlans.add(this.#key);
    const what = different === RESULT ? 'result' : `value for \`${different.split('\n', 1)[0]}\``;
    return failure(`that a worker repeats under ${this.plan.clause} has another ${what} there`);
  }
}

function failure(what: string): Stop {
  return { kind: 'refused', code: 'per-worker-failed', what, site: NO_SITE, spoilsHeap: true };
}
