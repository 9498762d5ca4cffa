// The half of the `threads` back end that runs on the supervisor thread. It starts the workers, because only a
// thread's parent learns of its death, and only through an event loop.

import { MessageChannel, resourceLimits, Worker, type MessagePort } from 'node:worker_threads';
import { recordError } from '../../protocol/errors.js';
import type { ThreadData } from '../../protocol/launch.js';
import { ChunkFlags, type Bell } from '../../protocol/signals.js';
import type { WorkKind } from '../../protocol/work.js';
import type { Backend, BackendEvent, BackendOptions, WorkerInfo } from '../backend.js';
import { heapLimitMb } from '../capacity.js';
import { LocalWorkers, type Fate, type Member } from '../local/workers.js';
import { inheritFrom } from '../inherit.js';

/** Node keeps this much of a thread's stack from JavaScript. */
const RESERVED_STACK_KB = 192;

export interface ThreadJoined {
  readonly type: 'joined';
  readonly worker: WorkerInfo;
  readonly port: MessagePort;
  readonly flags: SharedArrayBuffer;
}

export type KeeperEvent = ThreadJoined | Exclude<BackendEvent, { type: 'joined' }>;

export function keepThreads(
  options: BackendOptions,
  report: (event: BackendEvent | ThreadJoined, transfer?: readonly (ArrayBuffer | MessagePort)[]) => void,
  bell: Bell,
): Pick<Backend, 'cancel' | 'preload' | 'grow' | 'close'> {
  const kinds: WorkKind[] = [];
  const { threadFlags, env, stackKb } = inheritFrom(options.execArgv ?? [], process.env);

  function launch(_id: number, fate: Fate): Member {
    const { port1: workerEnd, port2: port } = new MessageChannel();
    const flags = new ChunkFlags();
    const thread = new Worker(require.resolve('../../worker/thread.js'), {
      workerData: { port: workerEnd, bell: bell.memory, flags: flags.memory, kinds } satisfies ThreadData,
      transferList: [workerEnd],
      execArgv: threadFlags,
      env,
      resourceLimits: {
        maxOldGenerationSizeMb: heapLimitMb(crew.size, resourceLimits.maxOldGenerationSizeMb!),
        stackSizeMb: (stackKb + RESERVED_STACK_KB) / 1024,
      },
      stdout: true,
      stderr: true,
    });
    thread.once('message', () => {
      const worker = fate.ready();
      if (worker) report({ type: 'joined', worker, port, flags: flags.memory }, [port]);
    });
    thread.on('error', (error) => fate.gone(recordError(error)));
    thread.on('exit', (code) => fate.gone(recordError(new Error(`The worker thread exited with code ${code}.`))));
    return {
      get used() {
        return flags.used;
      },
      condemn: (chunk) => flags.condemn(chunk),
      kill: () => void thread.terminate(),
    };
  }

  const crew: LocalWorkers<Member> = new LocalWorkers(options.workers, launch, report);
  return {
    cancel: (worker, chunk) => crew.demandAnswer(worker, chunk),
    preload: (kind) => void kinds.push(kind),
    grow: (workers) => crew.grow(workers),
    close: () => crew.close(),
  };
}
