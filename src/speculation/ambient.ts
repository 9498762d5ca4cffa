// What the program's process looks like at this moment, as far as the captured code can tell.
import { inspect } from 'node:util';
import type { Capture } from '../heap/capture.js';
import { Kind } from '../heap/graph.js';
import { timeZoneSample } from '../tracking/effects/process.js';
import type { Ambient } from '../tracking/messages.js';

export function ambientOf(capture: Capture): Ambient {
  const mayReadEnv =
    capture.names.has('env') || capture.find(process.env) !== undefined || capture.find(process) !== undefined;
  const usesDates =
    capture.kinds.includes(Kind.Date) ||
    capture.find(Date) !== undefined ||
    capture.functions.some(({ closure }) => closure.uses.variables.has('Date') || closure.uses.variables.has('Intl'));
  const zone = (): Ambient['timeZone'] => ({
    name: process.env.TZ ?? new Intl.DateTimeFormat().resolvedOptions().timeZone,
    sample: timeZoneSample(),
  });
  const isReplaced = Object.hasOwn(process.stdout, 'write') || Object.hasOwn(process.stderr, 'write');
  return {
    env: mayReadEnv || capture.find(globalThis) !== undefined ? { ...process.env } : {},
    cwd: process.cwd(),
    argv: [...process.argv],
    timeZone: usesDates ? zone() : undefined,
    globalNames: Object.getOwnPropertyNames(globalThis),
    globals: new Map(capture.globals),
    stackTraceLimit: Error.stackTraceLimit,
    inspectDefaults: { ...inspect.defaultOptions },
    streams: isReplaced ? undefined : { 1: factsOf(process.stdout), 2: factsOf(process.stderr) },
  };
}

function factsOf(stream: NodeJS.WriteStream): NonNullable<Ambient['streams']>[1] {
  const { isTTY, columns } = stream;
  // As the console decides it.
  const { getColorDepth } = (require('node:tty') as typeof import('node:tty')).WriteStream.prototype;
  const colors = (isTTY || process.env.FORCE_COLOR !== undefined) && getColorDepth() > 2;
  return { isTTY, columns, colors };
}
