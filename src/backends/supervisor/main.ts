// The entry point of the supervisor thread: an event loop that keeps turning while the main thread's is blocked.

import { receiveMessageOnPort, workerData } from 'node:worker_threads';
import { recordError } from '../../protocol/errors.js';
import { Bell } from '../../protocol/signals.js';
import type { BackendEvent } from '../backend.js';
import { memoryLimits } from '../capacity.js';
import { BEAT_MS, type SupervisedCalls, type SupervisorCall, type SupervisorData } from './calls.js';

/** With less than this left below a memory limit, the workers give their memory back to the program. */
const LOW_MEMORY_BYTES = 48 * 2 ** 20;
/** About the fastest that a program can fill memory, which says how soon to look again. */
const FILL_BYTES_PER_MS = 4 * 2 ** 20;

const { name, options, port, ...shared } = workerData as SupervisorData;
const bell = new Bell(shared.bell);

function report(event: BackendEvent, transfer?: readonly ArrayBuffer[]): void {
  port.postMessage(event, transfer);
  bell.ring();
}

function reportBroken(error: unknown): void {
  report({ type: 'broken', error: recordError(error) });
}

function startBackend(): Partial<SupervisedCalls> {
  switch (name) {
    case 'threads': {
      const { superviseThreads } = require('../threads/supervise.js') as typeof import('../threads/supervise.js');
      return superviseThreads(options, report, bell);
    }
    case 'processes':
      return (require('../processes/index.js') as typeof import('../processes/index.js')).startProcesses(
        options,
        report,
      );
    case 'nats':
      return (require('../nats/index.js') as typeof import('../nats/index.js')).startNats(options, report);
  }
}

function carryOut({ method, args }: SupervisorCall): void {
  const done: unknown = Reflect.apply(backend[method]!, backend, args);
  if (method === 'close') void Promise.resolve(done).finally(() => reportBroken(new Error('The program is exiting.')));
}

function watchMemory(): void {
  const freeBytes = memoryLimits().freeBytes();
  if (freeBytes < LOW_MEMORY_BYTES) {
    void backend.close!();
    reportBroken(new Error('The workers were stopped, as the process was about to reach its memory limit.'));
  } else if (freeBytes < Infinity) setTimeout(watchMemory, Math.min(BEAT_MS, freeBytes / FILL_BYTES_PER_MS));
}

process.on('uncaughtException', reportBroken);
const backend = startBackend();
port.on('message', carryOut).on('messageerror', reportBroken);
// The calls that are already here start the first workers, so they do not wait for the event loop.
for (let early; (early = receiveMessageOnPort(port));) carryOut(early.message as SupervisorCall);
setInterval(() => bell.beat(), BEAT_MS);
if (name !== 'nats') watchMemory();
