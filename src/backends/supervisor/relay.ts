import type { BroadcastMessage } from '../../protocol/messages.js';
import type { Backend, Report } from '../backend.js';
import type { Supervisor } from './handle.js';

/** Stands in for a back end that runs wholly on the supervisor thread. `run` throws what cannot be cloned. */
export function relayTo(supervisor: Supervisor, report: Report): Backend {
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
