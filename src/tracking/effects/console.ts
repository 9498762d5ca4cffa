// Printing is formatted at once, while the objects are as they were, and held back until the chunk is committed.
import { formatWithOptions, inspect, type InspectOptions } from 'node:util';
import { readWhole } from '../builtins/wrap.js';
import { chunk } from '../guard.js';
import { Outlet } from '../messages.js';
import { readDeeply } from './deep-read.js';
import type { Replacements, Surroundings } from './surroundings.js';

export function printingReplacements({ ambient, effects }: Surroundings): Replacements {
  const streamOf = (descriptor: 1 | 2): NonNullable<typeof ambient.streams>[1] =>
    ambient.streams?.[descriptor] ??
    chunk().refuse('untracked-effect', 'prints to a stream whose write method has been replaced');

  const format = (options: InspectOptions, values: unknown[]): string => {
    const [first] = values;
    if (values.length === 1 && typeof first === 'string') return first;
    if (values.length === 1 && typeof first === 'number' && first !== 0 && !options.colors && !options.numericSeparator)
      return String(first);
    refuseHidden(options.showHidden || (typeof first === 'string' && first.includes('%o')));
    for (const value of values) readDeeply(value);
    return formatWithOptions(options, ...values);
  };
  const logTo = (descriptor: 1 | 2, outlet: Outlet): ((...values: unknown[]) => void) => {
    let options: InspectOptions | undefined;
    return (...values) => {
      options ??= { ...ambient.inspectDefaults, ...(streamOf(descriptor).colors && { colors: true }) };
      effects().print(outlet, `${format(options, values)}\n`);
    };
  };
  const writeTo =
    (descriptor: 1 | 2, outlet: Outlet) =>
    (data: unknown, ...rest: unknown[]) => {
      streamOf(descriptor);
      if (rest.length > 0) chunk().refuse('untracked-effect', 'writes to a stream with a callback or an encoding');
      if (typeof data !== 'string' && !(data instanceof Uint8Array)) return effects().leave();
      readWhole(data);
      effects().print(outlet, typeof data === 'string' ? data : new Uint8Array(data));
      return true;
    };

  const replacements: Replacements = {
    'node:util.format': (...values: unknown[]) => format(ambient.inspectDefaults, values),
    'node:util.inspect': Object.assign(
      (value: unknown, options: unknown = {}) => {
        if (typeof options !== 'object') return effects().leave();
        const all: InspectOptions = { ...ambient.inspectDefaults, ...options };
        refuseHidden(all.showHidden);
        readDeeply([value, options]);
        return inspect(value, all);
      },
      { custom: inspect.custom },
    ),
  };
  replacements['global:console.assert'] = (holds: unknown) => void (holds || effects().leave());
  for (const method of ['log', 'info', 'debug']) replacements[`global:console.${method}`] = logTo(1, Outlet.ConsoleLog);
  for (const method of ['error', 'warn']) replacements[`global:console.${method}`] = logTo(2, Outlet.ConsoleError);
  for (const [descriptor, name, outlet] of [
    [1, 'stdout', Outlet.Stdout],
    [2, 'stderr', Outlet.Stderr],
  ] as const) {
    replacements[`global:process.${name}.write`] = writeTo(descriptor, outlet);
    if (!ambient.streams) continue;
    replacements[`global:process.${name}.isTTY`] = ambient.streams[descriptor].isTTY;
    replacements[`global:process.${name}.columns`] = ambient.streams[descriptor].columns;
  }
  return replacements;
}

/** The guards are hidden properties. */
function refuseHidden(isShown: boolean | undefined): void {
  if (isShown) chunk().refuse('unsupported-loop', 'prints hidden properties');
}
