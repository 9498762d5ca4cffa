// One attempt at a chunk: what it has touched, what it has to tell the main thread, and why it stopped.
import type { OnMaster } from '../../protocol/master-call.js';
import type { ChunkContext } from '../../protocol/work.js';
import { isObject } from '../../heap/graph.js';
import { TapeWriter } from '../../heap/tape.js';
import type { StandIns } from '../effects/stand-ins.js';
import { addRoom, type Room } from '../effects/room.js';
import type { Effects, FileWrite } from '../effects/surroundings.js';
import { stampOf } from '../file-stamps.js';
import { Guard, privateNameOf, type Chunk, type Tracked } from '../guard.js';
import { FILES, Log, NO_SITE } from '../messages.js';
import type { TrackingNeeds, Outcome, Outlet, Payload, RefusalCode, Stop, TransactionInput } from '../messages.js';
import { Cell } from '../trackers/cell.js';
import { writeKeyAccess } from '../trackers/keys.js';
import type { Heap } from './heap.js';
import { Escapes } from './escapes.js';
import { OutcomeWriter } from './outcome-writer.js';

/** Thrown to end a chunk. It is no Error, since nobody needs its stack. */
const ABORT = Object.freeze(Object.create(null) as object);
/** A chunk ends early once its outcome is this large. */
const FULL_BYTES = 16_000_000;
/** How long an iteration goes on after its first need, in the hope of finding more. */
const LEARNING_MS = 50;

const now = performance.now.bind(performance);

export type ChunkLimits = Pick<TransactionInput, 'limitMs' | 'suspectAfterMs' | 'sliceMs' | 'keepsErrors'>;

export class Transaction implements Chunk, Effects {
  stop: Stop | undefined;
  needs: TrackingNeeds | undefined;
  phases: Outcome['phases'];
  readonly keepsErrors: boolean;
  readonly log: TapeWriter;
  readonly newFolders = new Map<string, string>();
  readonly onMaster: OnMaster | undefined;
  /** They may still write, or stop the chunk. */
  readonly beforeFinishing: (() => void)[] = [];
  readonly #writer: OutcomeWriter;
  readonly #touched: Tracked[] = [];
  readonly #dirty: Tracked[] = [];
  readonly #assigned = new Set<number>();
  readonly #cleanUps: (() => void)[] = [];
  readonly #files = { read: new Set<string>(), written: new Set<string>() };
  readonly #fileStamps: Map<string, string> | undefined;
  readonly #escapes: Escapes | undefined;
  readonly #isInterleaved: boolean;
  readonly #suspectAtMs: number;
  readonly #fullAtMs: number;
  readonly #written: number[] | undefined;
  #hasEffects = false;
  #room: Room | undefined;
  #logPartStart = 0;
  #text = '';
  #outlet: Outlet | undefined;
  #learnsUntilMs = Infinity;

  constructor(
    readonly heap: Heap,
    private readonly payload: Payload,
    private readonly unguardedNames: ReadonlySet<string>,
    private readonly context: ChunkContext,
    readonly standIns: StandIns,
    { limitMs, suspectAfterMs = Infinity, sliceMs = Infinity, keepsErrors = false }: ChunkLimits,
  ) {
    this.#suspectAtMs = now() + suspectAfterMs;
    const { tracking, work } = payload;
    const isCall = work.kind === 'call';
    this.#fileStamps = limitMs !== undefined || isCall ? new Map() : undefined;
    this.#written = isCall ? [] : undefined;
    this.#fullAtMs = now() + sliceMs;
    this.keepsErrors = keepsErrors;
    this.#writer = new OutcomeWriter(heap, this.keepsErrors);
    this.log = this.#writer.log;
    this.onMaster = context.onMaster;
    this.#isInterleaved = tracking.interleaved;
    this.#escapes = tracking.escapedWrites && new Escapes(heap, tracking.escapedWrites);
  }

  /** Whether the chunk should end before its next iteration. */
  get hasHadEnough(): boolean {
    if (this.#fullAtMs !== Infinity && now() > this.#fullAtMs) return true;
    return this.#writer.size + this.#text.length > FULL_BYTES || this.context.cancelled();
  }

  refuse(code: RefusalCode, what: string, site: number = NO_SITE, id?: number): never {
    this.stop ??= { kind: 'refused', code, what, site, id };
    throw ABORT;
  }

  leave(): never {
    this.stop ??= { kind: 'exit' };
    throw ABORT;
  }

  abandon(): never {
    return this.leave();
  }

  need(): TrackingNeeds {
    if (!this.needs) this.#learnsUntilMs = now() + LEARNING_MS;
    return (this.needs ??= { watch: [], guard: [], fetch: [] });
  }

  throwIfStopped(): void {
    if (this.stop) throw ABORT;
  }

  poll(): void {
    const nowMs = now();
    if (nowMs > this.#suspectAtMs) this.stop ??= { kind: 'suspect', reads: this.#accesses().reads.finish() };
    if (this.stop || this.context.cancelled() || nowMs > this.#learnsUntilMs) this.leave();
  }

  touch(tracker: Tracked): void {
    this.#touched.push(tracker);
  }

  markDirty(tracker: Tracked): void {
    this.#dirty.push(tracker);
    this.#written?.push(tracker.id);
    if (tracker instanceof Cell) this.#assigned.add(tracker.id);
  }

  requireGuard(key: string | symbol): void {
    const name = typeof key === 'string' ? key : privateNameOf(key);
    if (name === undefined || !this.unguardedNames.has(name)) return;
    const { guard } = this.need();
    if (!guard.includes(name)) guard.push(name);
  }

  isPrivate(key: unknown): boolean {
    const { privateNames } = this.payload.tracking;
    return privateNames.length > 0 && privateNames.includes(privateNameOf(key) ?? (key as string));
  }

  isFresh(value: unknown): boolean {
    return (
      (isObject(value) || typeof value === 'symbol') &&
      privateNameOf(value) === undefined &&
      this.heap.find(value) === undefined
    );
  }

  defer(cleanUp: () => void): void {
    this.#cleanUps.push(cleanUp);
  }

  entry(statement: number): void {
    if (this.#isInterleaved) this.#flush();
    this.#hasEffects = true;
    this.log.word(statement);
  }

  /** A value for the ordered statement that was logged last. */
  hole(value: unknown, isStored: boolean): void {
    const { onlyStores } = this.payload.tracking;
    const mayThrow = !isStored && (typeof value === 'bigint' || typeof value === 'symbol');
    if (mayThrow && onlyStores) this.need().escapes = true;
    this.log.value(value);
    if (!isObject(value)) return;
    if (this.#isInterleaved) this.#writer.seal();
    if (isStored && onlyStores) return;
    if (this.#escapes) this.#escapes.add(value);
    else this.need().escapes = true;
  }

  result(iteration: number, value: unknown): void {
    this.log.word(Log.Result);
    this.log.word(iteration);
    this.log.value(value);
  }

  print(outlet: Outlet, data: string | Uint8Array): void {
    if (outlet !== this.#outlet || typeof data !== 'string') this.#flushText();
    this.#outlet = outlet;
    this.#hasEffects = true;
    if (typeof data !== 'string') return this.#logOutput(data);
    this.#text += data;
    // Half a surrogate pair must not meet the other half of the next write.
    if ((data.charCodeAt(data.length - 1) & 0xfc00) === 0xd800) this.#flushText();
  }

  readFile(places: readonly string[], paths: readonly string[]): void {
    for (const path of paths) if (this.#fileStamps?.has(path) === false) this.#fileStamps.set(path, stampOf(path));
    for (const place of places) {
      if (this.#files.written.has(place))
        this.refuse('untracked-effect', 'reads a file that it, or an iteration just before it, has written');
      this.#files.read.add(place);
    }
  }

  writeFile(places: readonly string[], { call, path, data, options }: FileWrite, room: Room): void {
    this.#room = addRoom(this.#room, room);
    // A write may yet fail, and must then find all that came before it done.
    if (!this.#isInterleaved) this.need().interleave = true;
    if (this.#isInterleaved) this.#flush();
    this.#flushText();
    for (const place of places) this.#files.written.add(place);
    this.#hasEffects = true;
    this.log.word(Log.File);
    for (const value of [call, path, data, JSON.stringify(options)]) this.log.value(value);
  }

  /** Lets the main thread pause its commit here. False if nothing has been logged since it last could. */
  endLogPart(): boolean {
    this.#flush();
    if (this.log.length === this.#logPartStart) return false;
    this.log.word(Log.End);
    this.#logPartStart = this.log.length;
    return true;
  }

  finish(): Outcome {
    for (const step of this.beforeFinishing) step();
    this.#escapes?.end();
    this.#flushText();
    this.#writer.flushLast(() => this.#flushTrackers());
    this.log.word(Log.End);
    const { reads, changes } = this.#accesses();
    const outcome = this.#writer.finishWith(reads, changes);
    this.throwIfStopped();
    const notes = { assigned: [...this.#assigned], written: this.#written, hasEffects: this.#hasEffects };
    return { ...outcome, ...notes, phases: this.phases, fileStamps: this.#fileStamps, room: this.#room };
  }

  rollBack(): void {
    for (const cleanUp of this.#cleanUps) cleanUp();
    this.#escapes?.end();
    this.heap.regexps.rollBack();
    this.#writer.unseal();
    // These come last, since any wrapped built-in may touch one again. It would then not tell the next chunk of its use.
    for (const tracker of this.#touched) if (!this.#isOfNewObject(tracker)) tracker.rollBack();
  }

  #accesses(): { reads: TapeWriter; changes: TapeWriter } {
    const [reads, changes] = [0, 1].map(() => new TapeWriter((value) => this.heap.find(value)!)) as [
      TapeWriter,
      TapeWriter,
    ];
    for (const tracker of this.#touched) if (!this.#isOfNewObject(tracker)) tracker.report(reads, changes);
    this.heap.regexps.report(reads, changes);
    this.#escapes?.report(changes);
    for (const [tape, places] of [
      [reads, this.#files.read],
      [changes, this.#files.written],
    ] as const) {
      for (const place of places) {
        writeKeyAccess(tape, FILES, NO_SITE, place);
      }
    }
    return { reads, changes };
  }

  #isOfNewObject(tracker: Tracked): boolean {
    return tracker instanceof Guard && tracker.id >= this.#writer.firstId;
  }

  #flush(): void {
    this.#flushText();
    this.#flushTrackers();
    this.#writer.seal();
  }

  #flushTrackers(): void {
    const { forTrackers } = this.#writer;
    for (const tracker of this.#dirty) {
      this.#writer.keeper = tracker.id;
      tracker.flush(forTrackers);
    }
    this.#writer.keeper = undefined;
    this.#dirty.length = 0;
    this.heap.regexps.flush(forTrackers);
  }

  #flushText(): void {
    if (this.#text === '') return;
    this.#logOutput(this.#text);
    this.#text = '';
  }

  #logOutput(data: string | Uint8Array): void {
    this.log.word(Log.Output);
    this.log.word(this.#outlet!);
    this.log.value(data);
  }
}
