// Carries out an outcome's log.
import { HOLE, TapeReader } from '../../heap/tape.js';
import type { FileWrite } from '../effects/surroundings.js';
import { Log, type Outcome, type Outlet } from '../messages.js';
import { entriesOf, PROPERTIES } from '../stores.js';
import { copyBytes } from '../trackers/buffer.js';

export interface LogTarget {
  nodeAt(id: number): unknown;
  setVariable(variable: unknown, value: unknown): void;
  setPrivate(owner: object, name: string, value: unknown): void;
  /** Runs ordered statements until it meets another record, whose code it returns. */
  replay?: ((log: TapeReader) => number) | undefined;
  result?(iteration: number, value: unknown): void;
  print?(outlet: Outlet, data: string | Uint8Array): void;
  writeFile?(write: FileWrite): void;
}

const mapClear = Map.prototype.clear;
const setClear = Set.prototype.clear;

export function applyLog(outcome: Outcome, target: LogTarget): void {
  openLog(outcome, target)();
}

/** Each call of the result carries out one part. Only a log with phases has several. */
export function openLog(outcome: Outcome, target: LogTarget): () => void {
  const log = new TapeReader(outcome.log, target.nodeAt);
  const writes = new WriteApplier(outcome.bytes, log, target);
  return () => applyPart(log, writes, target);
}

function applyPart(log: TapeReader, writes: WriteApplier, target: LogTarget): void {
  const { replay } = target;
  for (let code = replay ? replay(log) : log.word(); code !== Log.End; code = replay ? replay(log) : log.word()) {
    if (code === Log.Result) {
      const [iteration, value] = [log.word(), log.value()];
      target.result?.(iteration, value);
    } else if (code === Log.Output) {
      const [outlet, data] = [log.word(), log.value()];
      target.print?.(outlet, data as string);
    } else if (code === Log.File) {
      const [call, path, data, options] = [log.value(), log.value(), log.value(), log.value()];
      target.writeFile?.({ call, path, data, options: options && JSON.parse(options as string) } as FileWrite);
    } else writes.apply(code);
  }
}

class WriteApplier {
  #bytesAt = 0;
  #view: Uint8Array | undefined;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly log: TapeReader,
    private readonly target: LogTarget,
  ) {}

  apply(code: Log): void {
    const { log, target } = this;
    const node = target.nodeAt(log.word()) as object;
    if (code === Log.Bytes) return this.#copy(node as ArrayBufferLike, log.word(), log.word());
    if (code === Log.Elements) return this.#setElements(node as unknown[], log.word(), log.word());
    const first = code === Log.NoEntries ? undefined : log.value();
    const second = code === Log.Property || code === Log.PrivateField || code === Log.Entry ? log.value() : undefined;
    switch (code) {
      case Log.Variable:
        return target.setVariable(node, first);
      case Log.Property:
        return PROPERTIES.set(node, first, second);
      case Log.PrivateField:
        return target.setPrivate(node, first as string, second);
      case Log.NoProperty:
        return PROPERTIES.remove(node, first);
      case Log.Entry:
        return entriesOf(node)!.set(node, first, second);
      case Log.NoEntry:
        return entriesOf(node)!.remove(node, first);
      case Log.NoEntries:
        return (node instanceof Map ? mapClear : setClear).call(node as never);
      default:
        (node as unknown[]).length = first as number;
    }
  }

  #copy(buffer: ArrayBufferLike, start: number, count: number): void {
    const from = this.#bytesAt;
    this.#bytesAt += count;
    if (this.#view?.buffer !== buffer) this.#view = new Uint8Array(buffer);
    copyBytes(this.bytes, from, from + count, this.#view, start);
  }

  #setElements(array: unknown[], start: number, count: number): void {
    const { log } = this;
    for (let index = start; index < start + count; index++) {
      const value = log.value();
      if (value === HOLE) delete array[index];
      else array[index] = value;
    }
  }
}
