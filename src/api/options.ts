// The options that library calls and declared tasks share.
import { inspect } from 'node:util';
import { ParforError } from '../diagnostics/index.js';
import { parseSchedule, type Schedule } from '../settings/schedule.js';
import { settings } from '../settings/index.js';
import type { CallOptions } from './call-options.js';
import { poolFor, type Pool } from '../runtime/pool/index.js';

export interface ResolvedOptions {
  readonly pool: Pool;
  readonly onCluster: boolean;
  /** Undefined where neither the call nor the settings name one. */
  readonly schedule: Schedule | undefined;
  readonly maxWorkers: number | undefined;
  readonly timeoutMs: number | undefined;
  readonly signal: AbortSignal | undefined;
  readonly onProgress: CallOptions['onProgress'];
}

const SHARED_NAMES = ['workers', 'schedule', 'backend', 'cluster', 'timeout', 'signal', 'onProgress'];

/** As for `--workers`. */
const MAX_WORKERS = 4096;

/**
 * Checks a call's options, and fills their gaps from the settings. Starts nothing.
 * `ownNames` are the further options that the caller checks itself; any other name is refused.
 */
export function resolveOptions(options: CallOptions = {}, ownNames: readonly string[] = []): ResolvedOptions {
  checkNames(options, [...SHARED_NAMES, ...ownNames]);
  const { backend, cluster: ownCluster, onProgress } = options;
  const maxWorkers = wholeNumberOption('workers', options.workers, 1, MAX_WORKERS);
  if (backend !== undefined && backend !== 'threads' && backend !== 'processes') {
    refuseOption('backend', "'threads' or 'processes'", backend);
  }
  if (ownCluster !== undefined && (typeof ownCluster !== 'string' || ownCluster.trim() === '')) {
    // The value is not shown: a URL object would print its credentials.
    throw badOption('options.cluster must be a string: a URL, or the path of a file that holds one.');
  }
  if (onProgress !== undefined && typeof onProgress !== 'function') {
    refuseOption('onProgress', 'a function', onProgress);
  }

  const defaults = settings();
  // A call that names a local back end stays on this machine, whatever cluster the run has.
  const cluster = defaults.off ? undefined : (ownCluster ?? (backend ? undefined : defaults.cluster));
  const workers = maxWorkers ?? defaults.workers;
  return {
    pool: poolFor(cluster ? { cluster, nodes: defaults.nodes } : { backend: backend ?? defaults.backend, workers }),
    onCluster: cluster !== undefined,
    schedule: scheduleOf(options.schedule === undefined ? defaults.schedule : options.schedule),
    maxWorkers: workers,
    ...limitsOf(options),
    onProgress,
  };
}

/** Checks the options of one call of a prepared function. */
export function resolveLimits(options: CallOptions): Pick<ResolvedOptions, 'timeoutMs' | 'signal'> {
  checkNames(options, ['signal', 'timeout']);
  return limitsOf(options);
}

function limitsOf({ timeout, signal }: CallOptions): Pick<ResolvedOptions, 'timeoutMs' | 'signal'> {
  if (timeout !== undefined && !(typeof timeout === 'number' && timeout > 0)) {
    refuseOption('timeout', 'a number of milliseconds above 0', timeout);
  }
  if (signal !== undefined && typeof signal?.throwIfAborted !== 'function') {
    refuseOption('signal', 'an AbortSignal', signal);
  }
  return { timeoutMs: timeout === Infinity ? undefined : timeout, signal };
}

export function wholeNumberOption(name: string, value: unknown, min: number, max = Infinity): number | undefined {
  if (value === undefined) return undefined;
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
  return refuseOption(name, `a whole number from ${min}${max === Infinity ? '' : ` to ${max}`}`, value);
}

export function refuseOption(name: string, expected: string, value: unknown): never {
  const shown = inspect(value, { depth: 0, maxArrayLength: 8, maxStringLength: 80, breakLength: Infinity });
  throw badOption(`options.${name} must be ${expected}, not ${shown}.`);
}

export function badOption(message: string): ParforError {
  return new ParforError({ code: 'bad-call-option', message });
}

function checkNames(options: unknown, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw badOption(`The options must be an object, with any of ${known.join(', ')}.`);
  }
  const unknown = Object.entries(options).find(([name, value]) => value !== undefined && !known.includes(name));
  if (unknown) throw badOption(`This call has no option ${unknown[0]}. Its options are ${known.join(', ')}.`);
}

function scheduleOf(text: unknown): Schedule | undefined {
  if (text === undefined) return undefined;
  if (typeof text !== 'string') refuseOption('schedule', "a string such as 'gss,min=10'", text);
  try {
    return parseSchedule(text);
  } catch (error) {
    throw badOption((error as Error).message);
  }
}
