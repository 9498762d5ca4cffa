// The supervisor thread as the main thread sees it. Messages arrive through the event loop while that turns, and through
// `poll` while it does not.

import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import { recordError } from '../../protocol/errors.js';
import { Bell } from '../../protocol/signals.js';
import type { BroadcastMessage } from '../../protocol/messages.js';
import type { Backend, BackendEvent, BackendOptions, ReportEvent } from '../backend.js';
import { memoryLimits } from '../capacity.js';
import { withoutNodeOptions } from '../inherit.js';
import { BEAT_MS, type BackendName, type SupervisedCalls, type SupervisorCall, type SupervisorData } from './calls.js';

/** A blocked main thread gets no event when the supervisor dies. A live one may be silent while it encodes gigabytes. */
const MAX_SILENCE_MS = 60_000;

interface Listener<Message> {
  onMessage(message: Message): void;
  onUnreadable(error: unknown): void;
}

export class Supervisor {
  readonly #bell = new Bell();
  readonly #port: MessagePort;
  readonly #thread: Worker | undefined;
  readonly #startError: unknown;
  readonly #listeners = new Map<MessagePort, Listener<never>>();
  #silentMs = 0;

  /** `afterMessages` is called when the event loop has brought some. */
  constructor(
    name: BackendName,
    readonly options: BackendOptions,
    private readonly afterMessages: () => void,
  ) {
    const { port1, port2: port } = new MessageChannel();
    this.#port = port1;
    try {
      this.#thread = startThread({ name, options, port, bell: this.#bell.memory });
    } catch (error) {
      this.#startError = error;
    }
  }

  /** If the thread could not be started, this says so before it returns. */
  onEvent(onMessage: (event: BackendEvent) => void): void {
    const onUnreadable = (error: unknown): void => onMessage({ type: 'broken', error: recordError(error) });
    this.listen(this.#port, { onMessage, onUnreadable });
    if (!this.#thread) return onUnreadable(this.#startError);
    this.#thread.on('error', (error) => {
      onUnreadable(error);
      this.afterMessages();
    });
  }

  call<Name extends keyof SupervisedCalls>(
    method: Name,
    args: Parameters<SupervisedCalls[Name]>,
    transfer?: readonly (ArrayBuffer | MessagePort)[],
  ): void {
    this.#port.postMessage({ method, args } satisfies SupervisorCall, transfer);
  }

  /** Whoever writes to the port must ring the bell. */
  listen<Message>(port: MessagePort, listener: Listener<Message>): void {
    this.#listeners.set(port, listener);
    port.on('message', (message: Message) => {
      listener.onMessage(message);
      this.afterMessages();
    });
    port.on('messageerror', (error) => {
      listener.onUnreadable(error);
      this.afterMessages();
    });
    port.unref();
  }

  /** Delivers what the port still holds, and closes it. */
  readToEnd(port: MessagePort): void {
    while (this.#readOne(port));
    this.#listeners.delete(port);
    port.close();
  }

  /** Delivers the messages that have arrived. */
  poll(): void {
    if (!this.#bell.hasRung()) return;
    for (const port of this.#listeners.keys()) while (this.#readOne(port));
  }

  /** Blocks until `poll` may have something. */
  wait(timeoutMs: number): void {
    const waitMs = Math.min(Math.max(0, timeoutMs), BEAT_MS);
    if (this.#bell.wait(waitMs)) return;
    this.#silentMs = this.#bell.hasBeaten() ? 0 : this.#silentMs + waitMs;
    if (this.#silentMs < MAX_SILENCE_MS) return;
    this.#listeners.get(this.#port)!.onUnreadable(new Error("parfor's supervisor thread has stopped."));
  }

  /** Whether the program must stay alive for messages. */
  keepAlive(wanted: boolean): void {
    if (wanted) this.#thread?.ref();
    else this.#thread?.unref();
  }

  #readOne(port: MessagePort): boolean {
    const listener = this.#listeners.get(port)!;
    let received;
    try {
      received = receiveMessageOnPort(port);
    } catch (error) {
      listener.onUnreadable(error);
      return true;
    }
    if (received) listener.onMessage(received.message as never);
    return received !== undefined;
  }
}

/** Stands in for a back end that runs wholly on the supervisor thread. `run` throws what cannot be cloned. */
export function relayTo(supervisor: Supervisor, report: ReportEvent): Backend {
  const unsent = new Map<number, BroadcastMessage>();
  supervisor.onEvent(report);
  return {
    broadcast: (message) => void unsent.set(message.broadcast, message),
    release(broadcast) {
      if (!unsent.delete(broadcast)) supervisor.call('release', [broadcast]);
    },
    run(worker, message, transfer) {
      const broadcast = unsent.get(message.broadcast);
      if (broadcast) supervisor.call('broadcast', [broadcast]);
      unsent.delete(message.broadcast);
      supervisor.call('run', [worker, message], transfer);
    },
    cancel: (worker, chunk) => supervisor.call('cancel', [worker, chunk]),
    preload: (kind) => supervisor.call('preload', [kind]),
    grow: (workers) => supervisor.call('grow', [workers]),
    close: () => supervisor.call('close', []),
  };
}

function startThread(workerData: SupervisorData): Worker {
  if (!memoryLimits().hasRoomForThreads(1)) throw new Error('The memory limit leaves no room for a worker.');
  const thread = new Worker(require.resolve('./main.js'), {
    workerData,
    transferList: [workerData.port],
    execArgv: [],
    env: withoutNodeOptions(process.env),
    resourceLimits: memoryLimits().forThread(),
    // Otherwise Node would open the program's own streams to pipe these into.
    stdout: true,
    stderr: true,
  });
  thread.unref();
  return thread;
}
