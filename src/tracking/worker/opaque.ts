// What stands on a worker for a value that was not copied. Any use of it stops the chunk.
import { LEFT_BEHIND, WAY_IN } from '../../heap/snapshot.js';
import { REVOKED_PROXY } from '../../heap/writer.js';
import { isOwnSymbol, READ, running } from '../guard.js';
import { NO_SITE } from '../messages.js';

const { revocable } = Proxy;
const TRAPS = Object.getOwnPropertyNames(Reflect) as (keyof ProxyHandler<object>)[];

/** `fields` are those of its properties that may be read all the same. */
export function opaque(
  what: string,
  type: string,
  id: number | undefined,
  fields?: Record<PropertyKey, unknown>,
): object {
  const stop = (): void => {
    const { chunk } = running;
    if (!chunk) return;
    if (what === WAY_IN) chunk.refuse('untracked-effect', `starts ${what}`);
    if (what !== LEFT_BEHIND) chunk.refuse('cannot-capture', `uses ${what}${id === undefined ? '' : ':'}`, NO_SITE, id);
    chunk.need().fetch.push(id!);
    chunk.abandon();
  };
  const handler: Record<string, unknown> = {};
  for (const trap of TRAPS) {
    // Outside a chunk the heap is being built, and must find an ordinary object here.
    handler[trap] = (...values: unknown[]): unknown => {
      stop();
      return (Reflect[trap] as (...values: unknown[]) => unknown)(...values);
    };
  }
  const stopAtRead = handler.get as (...values: unknown[]) => unknown;
  if (fields) {
    handler.get = (target: object, key: PropertyKey, receiver: unknown): unknown => {
      if (key === READ) return undefined;
      return key in fields && !isOwnSymbol(key) ? fields[key] : stopAtRead(target, key, receiver);
    };
  }
  const blank = type === 'array' ? [] : {};
  const target = type === 'function' ? function () {}.bind(undefined) : blank;
  if (what !== REVOKED_PROXY) return new Proxy(target, handler);
  // `Array.isArray` calls no trap, and must throw.
  const { proxy, revoke } = revocable(target, {});
  const standIn = new Proxy(proxy, handler);
  revoke();
  return standIn;
}
