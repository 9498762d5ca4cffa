// Picks the source for what a loop iterates.
import { types } from 'node:util';
import type { SiteDescriptor } from '../../../compiler/site.js';
import { hasOriginalIterators } from '../../../heap/originals.js';
import type { Yields } from '../../../tracking/messages.js';
import { notIterable } from '../error-text.js';
import { CollectionSource } from './collection.js';
import { IteratorSource } from './iterator.js';
import { KeyList } from './keys.js';
import { ListSource } from './list.js';
import { withCopy, type Making } from './making.js';
import type { Source } from './source.js';

export type { Making };

const TYPED_ARRAY: Uint8Array = Object.getPrototypeOf(Uint8Array.prototype);
const stringIterator = String.prototype[Symbol.iterator];

/** The built-in methods that make iterators, and what those give. */
const MAKERS = new Map<unknown, Yields>(
  [Array.prototype, TYPED_ARRAY, Map.prototype, Set.prototype].flatMap((prototype) =>
    (['keys', 'values', 'entries'] as const).map((yields) => [prototype[yields], yields] as const),
  ),
);

/** Infinity where it cannot be told at a glance. */
export function sizeOf(iterable: unknown): number {
  if (Array.isArray(iterable) || typeof iterable === 'string' || ArrayBuffer.isView(iterable))
    return (iterable as unknown[]).length;
  if (iterable instanceof KeyList) return iterable.keys.length;
  return iterable instanceof Map || iterable instanceof Set ? iterable.size : Infinity;
}

/** `mayBeLong` says that the entry is worth copying what its iterator is given. */
export function sourceOf(
  iterable: unknown,
  making: Making | undefined,
  descriptor: SiteDescriptor,
  mayBeLong: boolean,
): Source {
  if (iterable instanceof KeyList) return iterable;
  const name = descriptor.iterable!;
  const fn: unknown = (iterable as Iterable<unknown> | undefined)?.[Symbol.iterator];
  if (typeof fn !== 'function') throw notIterable(name, iterable);
  if (fn === stringIterator && typeof iterable === 'string' && hasOriginalIterators())
    return new ListSource([...iterable], 'values');
  const known = builtInSource(fn, iterable, name) ?? (making && builtInSource(making.fn, making.receiver, name));
  if (known) return known;
  const iterator: Iterator<unknown> = fn.call(iterable);
  const call = iterator === iterable ? making : { fn, receiver: iterable, values: [], result: iterator };
  return new IteratorSource(iterator, call && mayBeLong ? withCopy(call) : call, descriptor);
}

function builtInSource(maker: unknown, receiver: unknown, name: string): Source | undefined {
  const yields = MAKERS.get(maker);
  if (!yields || types.isProxy(receiver) || !hasOriginalIterators()) return undefined;
  if (Array.isArray(receiver) || types.isTypedArray(receiver)) return new ListSource(receiver, yields);
  return receiver instanceof Map || receiver instanceof Set ? new CollectionSource(receiver, yields, name) : undefined;
}
