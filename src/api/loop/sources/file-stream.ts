// A stream of a file's chunks or lines. Its items are foreseen by reading the file a second time, which leaves the
// stream itself, and what it still holds after a `break`, as the serial loop has it.
import { EventEmitter } from 'node:events';
import { closeSync, createReadStream, fstatSync, openSync, readSync, ReadStream, statSync } from 'node:fs';
import { createInterface, Interface } from 'node:readline';
import { StringDecoder } from 'node:string_decoder';
import { types } from 'node:util';
import { isObject } from '../../../heap/graph.js';
import { refuseDrawing, type Forecast } from './lookahead.js';

type FileInput = ReadStream & { fd: number | null; start?: number; end?: number };
type Lines = Interface & { input: unknown; crlfDelay: number };

/** The interfaces of `readline` and of `readline/promises` share this. */
const ANY_INTERFACE: object = Object.getPrototypeOf(Interface.prototype);
const LINES_BLOCK_BYTES = 256 * 1024;
/** These come before the first item or after the last, which is never drawn ahead. */
const OUTER_EVENT = /^(open|ready|error|end|close|finish)$/;
/** The loop itself listens to one of these. */
const ITEM_EVENT = /^(line|data|readable)$/;

/** Undefined for anything else, and for a stream of a pipe or a device, which can be read only once. */
export function fileStreamOf(value: unknown): FileStream | undefined {
  if (!isObject(value) || types.isProxy(value)) return undefined;
  const lines = Object.prototype.isPrototypeOf.call(ANY_INTERFACE, value) ? (value as Lines) : undefined;
  const input = lines ? lines.input : value;
  if (!(input instanceof ReadStream) || lines?.terminal) return undefined;
  const { path, fd } = input as FileInput;
  try {
    return (path ? statSync(path) : fstatSync(fd!)).isFile() ? new FileStream(input as FileInput, lines) : undefined;
  } catch {
    return undefined;
  }
}

export class FileStream {
  constructor(
    private readonly input: FileInput,
    private readonly lines: Lines | undefined,
  ) {}

  forecast(name: string): Forecast {
    return {
      open: () => withoutLast(this.#items()),
      check: () => {
        this.checkListeners(name);
        return { nodes: [], isOld: () => false };
      },
    };
  }

  /** What a second generator is given in the stream's place. */
  copy(): object {
    const { path, start, end, readableEncoding, readableHighWaterMark: highWaterMark } = this.input;
    if (this.lines || !path) return this.#items();
    return createReadStream(path, { start, end, highWaterMark, encoding: readableEncoding ?? undefined });
  }

  /** Throws a Refusal if other code would hear of items before the body has had the earlier ones. */
  checkListeners(name: string): void {
    for (const emitter of [this.input, this.lines] as (EventEmitter | undefined)[]) {
      for (const event of emitter?.eventNames().filter((each) => typeof each === 'string') ?? []) {
        if (OUTER_EVENT.test(event) || (ITEM_EVENT.test(event) && emitter!.listenerCount(event) === 1)) continue;
        refuseDrawing(name, `has a listener for '${event}' beside the loop`);
      }
    }
  }

  #items(): Generator<unknown> {
    return this.lines ? this.#lines(this.lines.crlfDelay) : this.#chunks(this.input.readableHighWaterMark);
  }

  /** `readline` itself cuts them, since what ends a line depends on Node's version. */
  *#lines(crlfDelay: number): Generator<string> {
    const input = Object.assign(new EventEmitter(), { pause(): void {}, resume(): void {} });
    const found: string[] = [];
    createInterface({ input: input as never, crlfDelay, terminal: false }).on('line', (line) => found.push(line));
    for (const chunk of this.#chunks(LINES_BLOCK_BYTES)) {
      input.emit('data', chunk);
      yield* found.splice(0);
    }
    input.emit('end');
    yield* found;
  }

  *#chunks(size: number): Generator<Buffer | string> {
    const { start = 0, end = Infinity, readableEncoding } = this.input;
    const decoder = readableEncoding && new StringDecoder(readableEncoding);
    for (let position = start; position <= end;) {
      const bytes = this.#read(position, Math.min(size, end - position + 1));
      if (bytes.length === 0) break;
      position += bytes.length;
      yield decoder ? decoder.write(bytes) : bytes;
    }
  }

  /** The file is open only meanwhile, so that a loop which ends early leaves nothing to close. */
  #read(position: number, size: number): Buffer {
    const { path, fd } = this.input;
    const file = path ? openSync(path, 'r') : fd!;
    try {
      const buffer = Buffer.alloc(size);
      return buffer.subarray(0, readSync(file, buffer, 0, size, position));
    } finally {
      if (path) closeSync(file);
    }
  }
}

/** The stream ends as it gives its last item, and must do so after the body has had the others. */
function* withoutLast(items: Iterable<unknown>): Generator<unknown> {
  let held: [unknown] | undefined;
  for (const item of items) {
    if (held) yield held[0];
    held = [item];
  }
}
