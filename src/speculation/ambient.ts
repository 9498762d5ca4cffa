// What the program's process looks like at this moment, as far as the captured code can tell.
import { inspect } from 'node:util';
import type { Capture } from '../heap/capture.js';
import { Kind } from '../heap/graph.js';
import { hostAt } from '../heap/hosts.js';
import { timeZoneSample } from '../tracking/effects/process.js';
import type { Ambient } from '../tracking/messages.js';

interface Look {
  readonly ambient: Ambient;
  /** All that it was made from. */
  readonly facts: readonly unknown[];
}

/** Callbacks of `process.nextTick` wait until a loop first awaits more than a promise of its own making. */
export const ticks = { mayBePending: false };

const lastLooks = new WeakMap<Capture, Look>();

/** It is asked for twice a round, and gives the same object for as long as nothing has changed. */
export function ambientOf(capture: Capture): Ambient {
  const last = lastLooks.get(capture);
  const readsEnv = capture.names.has('env') || capture.find(process.env) !== undefined;
  const usesDates = !!last?.ambient.timeZone || process.env.TZ !== undefined || mayUseDates(capture);
  const mayHaveTicks = ticks.mayBePending || capture.names.has('nextTick');
  const facts = factsOfProcess(readsEnv).concat(
    usesDates,
    mayHaveTicks,
    capture.globals.size,
    ...capture.globals.values(),
  );
  if (last?.facts.length === facts.length && facts.every((fact, at) => fact === last.facts[at])) return last.ambient;
  const ambient: Ambient = {
    env: readsEnv ? { ...process.env } : undefined,
    cwd: process.cwd(),
    argv: [...process.argv],
    timeZone: usesDates ? { name: process.env.TZ ?? timeZoneName(), sample: timeZoneSample() } : undefined,
    globalNames: Object.getOwnPropertyNames(globalThis),
    globals: new Map(capture.globals),
    stackTraceLimit: Error.stackTraceLimit,
    mayHaveTicks,
    inspectDefaults: { ...inspect.defaultOptions },
    streams: hasReplacedWrite() ? undefined : { 1: factsOf(process.stdout), 2: factsOf(process.stderr) },
  };
  lastLooks.set(capture, { ambient, facts });
  return ambient;
}

function factsOfProcess(withEnv: boolean): unknown[] {
  const { env, stdout, stderr } = process;
  const settings = [env.TZ, env.FORCE_COLOR, env.NO_COLOR, process.cwd(), Error.stackTraceLimit, hasReplacedWrite()];
  const facts: unknown[] = [...settings, stdout.isTTY, stdout.columns, stderr.isTTY, stderr.columns, withEnv];
  for (const name of withEnv ? Object.keys(env) : []) facts.push(name, env[name]);
  return facts.concat(process.argv, Object.values(inspect.defaultOptions), Object.getOwnPropertyNames(globalThis));
}

function mayUseDates(capture: Capture): boolean {
  const names = ['Date', 'Intl'];
  return (
    capture.kinds.includes(Kind.Date) ||
    names.some((name) => capture.names.has(name) || capture.find(hostAt(name)) !== undefined) ||
    capture.functions.some(({ closure: { uses } }) => uses.variables.has('Date') || uses.variables.has('Intl'))
  );
}

/** Through the built-ins as they were, since the program may have patched them. */
function timeZoneName(): string {
  const Format = hostAt('Intl.DateTimeFormat') as typeof Intl.DateTimeFormat;
  const resolvedOptions = hostAt('Intl.DateTimeFormat.prototype.resolvedOptions') as () => { timeZone: string };
  return resolvedOptions.call(new Format()).timeZone;
}

function hasReplacedWrite(): boolean {
  return Object.hasOwn(process.stdout, 'write') || Object.hasOwn(process.stderr, 'write');
}

function factsOf(stream: NodeJS.WriteStream): NonNullable<Ambient['streams']>[1] {
  const { isTTY, columns } = stream;
  // As the console decides it.
  const { getColorDepth } = (require('node:tty') as typeof import('node:tty')).WriteStream.prototype;
  const colors = (isTTY || process.env.FORCE_COLOR !== undefined) && getColorDepth() > 2;
  return { isTTY, columns, colors };
}
