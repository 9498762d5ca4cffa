import { types } from 'node:util';

/** A long list is judged by this many of its items, and each level down by half as many. */
const SAMPLES = 32;
const WORD_BYTES = 8;

/** Roughly the memory that a result holds, found in a time that does not grow with its size. */
export function weigh(value: unknown, samples: number = SAMPLES): number {
  if (typeof value === 'string') return WORD_BYTES + value.length;
  if (typeof value !== 'object' || value === null) return WORD_BYTES;
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) return value.byteLength;
  const items: unknown[] = Array.isArray(value) ? value : Object.values(value);
  const count = Math.min(items.length, samples);
  if (count === 0) return WORD_BYTES * (1 + items.length);
  let bytes = 0;
  for (let sample = 0; sample < count; sample++) {
    bytes += weigh(items[Math.floor((sample * items.length) / count)], samples >> 1);
  }
  return WORD_BYTES + Math.round((bytes * items.length) / count);
}
