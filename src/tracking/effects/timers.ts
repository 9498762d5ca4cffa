// Timers on a worker. A library call's callback may wait for one, but an item must not leave one behind.
import { running } from '../guard.js';
import type { Replacements, Surroundings } from './surroundings.js';

export const timers = {
  /** For each timer and microtask that has yet to run, what cancels it. */
  pending: new Map<unknown, () => void>(),
  /** Gets what their callbacks throw, which would end the worker, and may leave the item waiting for ever. */
  onThrow: (_thrown: unknown): void => {},
};

type Callback = (...values: unknown[]) => void;

export function timerReplacements({ effects }: Surroundings): Replacements {
  const { pending } = timers;
  const clear = (timer: unknown): void => {
    pending.get(timer)?.();
    pending.delete(timer);
  };
  const tracked =
    <Timer>(start: (run: Callback, ...rest: never[]) => Timer, cancel: (timer: Timer) => void, repeats = false) =>
    (callback: Callback, ...rest: unknown[]): Timer => {
      if (typeof callback !== 'function') effects().leave();
      const run = (...values: unknown[]): void => {
        if (!pending.has(timer) || !running.chunk) return;
        if (!repeats) pending.delete(timer);
        try {
          callback.apply(timer, values);
        } catch (thrown) {
          timers.onThrow(thrown);
        }
      };
      const timer = start(run, ...(rest as never[]));
      pending.set(timer, () => cancel(timer));
      effects().defer(() => clear(timer));
      return timer;
    };
  const later = tracked(setTimeout, clearTimeout);
  const soon = tracked(setImmediate, clearImmediate);
  const microtask = tracked(
    (run): object => (queueMicrotask(run), {}),
    () => {},
  );
  const promised = (options: unknown, start: (resolve: Callback) => unknown): Promise<unknown> =>
    options === undefined ? new Promise(start) : effects().leave();
  return {
    'global:setTimeout': later,
    'global:setInterval': tracked(setInterval, clearInterval, true),
    'global:setImmediate': soon,
    'global:clearTimeout': clear,
    'global:clearInterval': clear,
    'global:clearImmediate': clear,
    'global:queueMicrotask': (callback: Callback) => void microtask(() => callback()),
    'node:timers/promises.setTimeout': (ms?: number, value?: unknown, options?: unknown) =>
      promised(options, (resolve) => later(resolve, ms, value)),
    'node:timers/promises.setImmediate': (value?: unknown, options?: unknown) =>
      promised(options, (resolve) => soon(resolve, value)),
  };
}
