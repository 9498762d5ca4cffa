// The half of the `threads` back end that runs on the supervisor thread. It starts the workers, because only a
// thread's parent learns of its death, and only through an event loop.

import { resourceLimits, Worker } from 'node:worker_threads';
import { recordError } from '../../protocol/errors.js';
import type { Bell } from '../../protocol/signals.js';
import { WorkerFlags } from '../../worker/flags.js';
import type { ThreadData } from '../../worker/thread.js';
import { CANCEL_GRACE_MS, IGNORED_CANCEL, type BackendOptions, type ReportEvent } from '../backend.js';
import { heapLimitMb, memoryLimits } from '../capacity.js';
import { inheritFrom } from '../inherit.js';
import type { SupervisedCalls, ThreadRequest } from '../supervisor/calls.js';

/** Node keeps this much of a thread's stack from JavaScript. */
const RESERVED_STACK_KB = 192;
/** A worker that is still loading its job cannot hear a cancel, and a new one would have to load all of it again. */
const OPENING_GRACE_MS = 10_000;

export function superviseThreads(options: BackendOptions, report: ReportEvent, bell: Bell): Partial<SupervisedCalls> {
  const { threadFlags, env, stackKb } = inheritFrom(options.execArgv ?? [], process.env);
  const threads = new Map<number, { readonly thread: Worker; readonly flags: WorkerFlags }>();
  let closed = false;

  function launch({ id, port, flags: memory, poolSize }: ThreadRequest): void {
    const starting = [...threads.values()].filter(({ flags }) => !flags.hasStarted).length;
    if (!memoryLimits().hasRoomForThreads(starting + 1))
      throw new Error('The memory limit leaves no room for a worker.');
    const thread = new Worker(require.resolve('../../worker/thread.js'), {
      workerData: { port, bell: bell.memory, flags: memory } satisfies ThreadData,
      transferList: [port],
      execArgv: threadFlags,
      env,
      resourceLimits: {
        ...memoryLimits().forThread(),
        maxOldGenerationSizeMb: heapLimitMb(poolSize, resourceLimits.maxOldGenerationSizeMb!),
        stackSizeMb: (stackKb + RESERVED_STACK_KB) / 1024,
      },
      stdout: true,
      stderr: true,
    });
    const flags = new WorkerFlags(memory);
    threads.set(id, { thread, flags });
    thread.on('error', (error) => stop(id, error));
    thread.on('exit', (code) => {
      flags.markEnded();
      stop(id, new Error(`The worker thread exited with code ${code}.`));
    });
  }

  function stop(worker: number, cause: unknown): void {
    const known = threads.get(worker);
    if (!known) return;
    threads.delete(worker);
    void known.thread.terminate();
    report({ type: 'left', worker, error: recordError(cause) });
  }

  function stopUnlessAnswered(worker: number, chunk: number, waitedMs: number): void {
    const flags = threads.get(worker)?.flags;
    if (!flags?.holds(chunk)) return;
    const graceMs = flags.hasBegun(chunk) ? CANCEL_GRACE_MS : OPENING_GRACE_MS;
    if (waitedMs < graceMs) setTimeout(stopUnlessAnswered, CANCEL_GRACE_MS, worker, chunk, waitedMs + CANCEL_GRACE_MS);
    else if (flags.abandon(chunk)) stop(worker, new Error(IGNORED_CANCEL));
  }

  return {
    startThread(request) {
      try {
        if (!closed) launch(request);
      } catch (error) {
        report({ type: 'left', worker: request.id, error: recordError(error) });
      }
    },
    cancel: (worker, chunk) => stopUnlessAnswered(worker, chunk, 0),
    close() {
      closed = true;
      for (const { thread } of threads.values()) void thread.terminate();
      threads.clear();
    },
  };
}
