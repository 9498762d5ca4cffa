// Runs the chunks of a marked loop or a library call. Each is a transaction, which leaves the heap as it found it.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { yieldToMainThread } from '../../protocol/priority.js';
import type { ChunkContext, ChunkResult, Range, Runner } from '../../protocol/work.js';
import { wrapBuiltIns } from '../builtins/index.js';
import { PatchedBuiltIns } from '../builtins/patched.js';
import { enterTimeZone } from '../effects/process.js';
import { StandIns } from '../effects/stand-ins.js';
import { running } from '../guard.js';
import { NO_SITE, type TransactionInput, type ChunkValue, type Payload, type Stop } from '../messages.js';
import { Cursor } from './cursor.js';
import { driveCall, type CallEnd } from './drive-call.js';
import { driveLoop, driveMethod } from './drivers.js';
import { driveGather } from './gather.js';
import type { GuardingReader } from './guarding-reader.js';
import type { Heap } from './heap.js';
import { driveLodash } from './lodash.js';
import { addItems, addSlice, applyDelta, openHeap } from './open-heap.js';
import { PromiseWatch } from './promises.js';
import { Transaction } from './transaction.js';
import { withTrial } from './trial.js';

// While the worker waits for its first job, and only once the files above have taken the originals for their own use.
wrapBuiltIns('writers');

export async function open(payload: Payload): Promise<Runner<TransactionInput, unknown>> {
  const openRunner = (): TransactionRunner => new TransactionRunner(payload);
  if (!payload.snapshot.perWorker) return withTrial(payload, openRunner());
  const { openPerWorker } = require('./per-worker.js') as typeof import('./per-worker.js');
  return withTrial(payload, (await openPerWorker(payload, openRunner)) as Runner<TransactionInput, ChunkValue>);
}

interface ChunkEnd {
  readonly end: number;
  readonly value: ChunkValue;
}

class TransactionRunner implements Runner<TransactionInput, ChunkValue> {
  readonly #heap: Heap;
  readonly #reader: GuardingReader;
  readonly #standIns: StandIns;
  readonly #builtIns: PatchedBuiltIns;
  readonly #unguardedNames: ReadonlySet<string>;
  /** Set once the heap has had a write that cannot be undone. No later chunk may use it. */
  #spoiled: Stop | undefined;
  #version = 0;

  constructor(private payload: Payload) {
    this.#builtIns = new PatchedBuiltIns(payload);
    this.#standIns = new StandIns(payload, () => running.chunk as Transaction);
    this.#unguardedNames = new Set(payload.tracking.unguardedNames);
    ({ heap: this.#heap, reader: this.#reader } = openHeap(payload, this.#standIns));
    const obstacle = this.#builtIns.obstacle(this.#heap.nodes[payload.snapshot.patches]);
    if (obstacle) this.#spoiled = refusal(obstacle);
  }

  suspend(): void {
    this.#builtIns.remove();
  }

  close(): void {
    this.#builtIns.remove();
  }

  async run(range: Range, input: TransactionInput, context: ChunkContext): Promise<ChunkResult<ChunkValue>> {
    const { version, deltas, slices = [], limitMs } = input;
    const stopped = (stop: Stop): ChunkResult<ChunkValue> => ({
      end: range.start,
      final: true,
      value: { stop },
    });
    // Only the chunks of a shared round have a limit.
    if (Number.isFinite(limitMs)) yieldToMainThread();
    if (this.#spoiled) return stopped(this.#spoiled);
    if (!enterTimeZone(this.payload.ambient))
      return stopped(refusal("uses dates, and the workers cannot follow the program's change of time zone"));

    for (const delta of deltas) {
      if (delta.version !== this.#version + 1) continue;
      // A heap that is left half way is of no version.
      this.#version = NaN;
      this.payload = applyDelta(this.#heap, delta, this.payload, this.#standIns);
      this.#version = delta.version;
    }
    if (this.#version !== version) return stopped({ kind: 'outdated' });
    for (const slice of slices) addSlice(this.#reader, slice);
    let { end, value } = await this.#attempt(range, input, context);
    const { stop } = value;
    if (stop && !value.outcome) {
      // The iteration that stopped has left half its writes among those of the others, so those run again.
      const canRepeat = end > range.start && !this.#spoiled && !context.cancelled();
      const unlimited = { ...input, limitMs: limitMs === undefined ? undefined : Infinity, suspectAfterMs: undefined };
      const again = canRepeat ? await this.#attempt({ start: range.start, end }, unlimited, context) : undefined;
      if (!again?.value.outcome) return stopped(again?.value.stop ?? stop);
      value = again.end === end ? { ...again.value, stop } : again.value;
      end = again.end;
    }
    // Nothing is transferred: once a thread has detached a buffer, the engine checks for that at each typed access.
    return {
      end,
      final: !!value.stop || !!value.threw || limitMs !== undefined,
      value,
    };
  }

  async #attempt(range: Range, input: TransactionInput, context: ChunkContext): Promise<ChunkEnd> {
    const { payload } = this;
    const { work } = payload;
    // The promises by which the callers wait for this are made first, or they would be taken for the body's.
    if (payload.awaits) await nextTurn();
    const heap = this.#heap;
    const ownNodes = heap.nodes.length;
    const { skipped = 0, limitMs } = input;
    const items = input.items && addItems(heap, input.items, this.#standIns);
    const transaction = new Transaction(heap, payload, this.#unguardedNames, context, this.#standIns, input);
    this.#builtIns.enter(heap.nodes[payload.snapshot.patches], () => cursor.random!.next());
    // A call's items are awaited one by one, so no tick of the program's has a fixed place among them.
    // Before a `Promise.all`, the main thread has seen that none is pending.
    const ambient = work.kind === 'call' || work.kind === 'gather' ? undefined : payload.ambient;
    const promises = new PromiseWatch(transaction, payload.awaits, ambient);
    const seeding = payload.random && { ...payload.random, offset: payload.random.offset + skipped };
    const cursor: Cursor = new Cursor(range, transaction, promises, seeding, limitMs);
    let value: ChunkValue = {};
    running.chunk = transaction;
    try {
      let called: CallEnd | undefined;
      if (work.kind === 'call') called = (await promises.exempt(driveCall(work, cursor, skipped, items))) as CallEnd;
      else if (work.kind === 'method') driveMethod(work, cursor);
      else if (work.kind === 'lodash') driveLodash(work, cursor);
      else if (work.kind === 'gather') await promises.exempt(driveGather(work, cursor));
      else if (payload.awaits) await promises.exempt(driveLoop(work, cursor));
      else driveLoop(work, cursor);
      if (!cursor.hasEnded) transaction.leave();
      transaction.throwIfStopped();
      const numbers = called?.numbers.length ? Float64Array.from(called.numbers) : undefined;
      value = { outcome: transaction.finish(), numbers, threw: called?.threw, hasAwaited: called?.hasAwaited };
    } catch (thrown) {
      transaction.stop ??= {
        kind: 'exit',
        ...(thrown instanceof Error && { message: thrown.message }),
      };
      if (cursor.hasEnded) cursor.at = range.start;
    }
    promises.stop();
    // What the chunk has left behind runs now, while its writes can still be undone.
    if (promises.hasWaiting || payload.awaits) await nextTurn();
    const changed = this.#builtIns.leave();
    if (changed) this.#spoiled = { ...refusal(`changes ${changed}`), spoilsHeap: true };
    if (transaction.needs) this.#spoiled = { kind: 'needs', needs: transaction.needs };
    transaction.rollBack();
    running.chunk = undefined;
    heap.truncate(ownNodes);
    const stop = this.#spoiled ?? transaction.stop;
    return { end: Math.max(range.start, cursor.at), value: stop ? { stop } : value };
  }
}

function refusal(what: string): Extract<Stop, { kind: 'refused' }> {
  return { kind: 'refused', code: 'untracked-effect', what, site: NO_SITE };
}
