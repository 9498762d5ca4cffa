// Structured cloning as bytes, for pipes and networks. Buffers stay outside the serialised part, so they are not
// copied on the way out and are used as they are on the way in.

import { types } from 'node:util';
import { Deserializer, Serializer } from 'node:v8';
import { VIEW_CLASSES } from './views.js';

const VIEW_NAMES = VIEW_CLASSES.map((ViewClass) => ViewClass.name);
/** In place of a view's class: the buffer itself is meant. */
const BARE_BUFFER = VIEW_CLASSES.length;

type Container = Record<string | number, unknown>;

/**
 * The first part holds the structure, and each other one is a view of a whole buffer. Throws what `structuredClone`
 * would. A SharedArrayBuffer, as a property or an element or under a view, is decoded as an ArrayBuffer.
 */
export function encode(value: unknown): Uint8Array[] {
  const encoder = new WireEncoder();
  const root = [value];
  const restore: (() => void)[] = [];
  try {
    forEachBareBuffer(root, (buffer, holder, key) => {
      if (types.isArrayBuffer(buffer)) return encoder.transferArrayBuffer(encoder.indexOf(buffer), buffer);
      // V8 has no way to write shared memory as bytes, so a view takes its place for the moment.
      holder[key] = encoder.standInFor(buffer);
      restore.push(() => (holder[key] = buffer));
    });
    encoder.writeHeader();
    encoder.writeValue(root[0]);
  } finally {
    for (const undo of restore) undo();
  }
  return [encoder.releaseBuffer(), ...Array.from(encoder.buffers.keys(), (buffer) => new Uint8Array(buffer))];
}

/** The value takes over each part that fills its buffer. */
export function decode([structure, ...parts]: readonly Uint8Array[]): unknown {
  const buffers = parts.map((part) => (part.length === part.buffer.byteLength ? part : new Uint8Array(part)).buffer);
  const decoder = new WireDecoder(structure!, buffers as ArrayBuffer[]);
  decoder.readHeader();
  return decoder.readValue();
}

function forEachBareBuffer(
  root: unknown[],
  visit: (buffer: ArrayBufferLike, holder: Container, key: string | number) => void,
): void {
  // A Set's iterator also meets what is added on the way.
  const holders = new Set<object>([root]);
  const inspect = (holder: Container, key: string | number): void => {
    const child = holder[key];
    if (typeof child !== 'object' || child === null || ArrayBuffer.isView(child)) return;
    if (types.isAnyArrayBuffer(child)) visit(child, holder, key);
    else holders.add(types.isMap(child) || types.isSet(child) ? contentsOf(child) : child);
  };
  const contents = new Map<object, unknown[]>();
  const contentsOf = (collection: ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>): unknown[] => {
    if (!contents.has(collection)) contents.set(collection, [...collection.keys(), ...collection.values()]);
    return contents.get(collection)!;
  };
  for (const holder of holders as Set<Container>) {
    if (Array.isArray(holder)) for (let index = 0; index < holder.length; index++) inspect(holder, index);
    else for (const key of Object.keys(holder)) inspect(holder, key);
  }
}

class WireEncoder extends Serializer {
  readonly buffers = new Map<ArrayBufferLike, number>();
  readonly #standIns = new Set<ArrayBufferView>();

  constructor() {
    super();
    (
      this as unknown as { _setTreatArrayBufferViewsAsHostObjects(on: boolean): void }
    )._setTreatArrayBufferViewsAsHostObjects(true);
  }

  indexOf(buffer: ArrayBufferLike): number {
    if (!this.buffers.has(buffer)) this.buffers.set(buffer, this.buffers.size);
    return this.buffers.get(buffer)!;
  }

  standInFor(buffer: ArrayBufferLike): ArrayBufferView {
    const view = new Uint8Array(buffer);
    this.#standIns.add(view);
    return view;
  }

  _writeHostObject(view: NodeJS.TypedArray): void {
    const kind = ArrayBuffer.isView(view) ? VIEW_NAMES.indexOf(view[Symbol.toStringTag]) : -1;
    if (kind < 0) throw new TypeError(`${Object.prototype.toString.call(view)} could not be cloned.`);
    this.writeUint32(this.#standIns.has(view) ? BARE_BUFFER : kind);
    this.writeUint32(this.indexOf(view.buffer));
    this.writeDouble(view.byteOffset);
    this.writeDouble(view.byteLength / (view.BYTES_PER_ELEMENT ?? 1));
  }
}

class WireDecoder extends Deserializer {
  constructor(
    structure: Uint8Array,
    private readonly buffers: readonly ArrayBuffer[],
  ) {
    super(structure);
    buffers.forEach((buffer, index) => this.transferArrayBuffer(index, buffer));
  }

  _readHostObject(): ArrayBuffer | ArrayBufferView {
    const kind = this.readUint32();
    const buffer = this.buffers[this.readUint32()];
    const [byteOffset, length] = [this.readDouble(), this.readDouble()];
    if (!buffer) throw new RangeError('An encoded value names a buffer that did not come with it.');
    if (kind === BARE_BUFFER) return buffer;
    return new (VIEW_CLASSES[kind] as Uint8ArrayConstructor)(buffer, byteOffset, length);
  }
}
