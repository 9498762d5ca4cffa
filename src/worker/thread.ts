// The entry point of a worker thread.

import { workerData, type MessagePort } from 'node:worker_threads';
import type { FromWorker, ToWorker } from '../protocol/messages.js';
import { Bell } from '../protocol/signals.js';
import { WorkerFlags } from './flags.js';
import { ChunkServer } from './serve.js';
import { prepareSurroundings } from './surroundings.js';

export interface ThreadData {
  /** Leads straight to the main thread. */
  readonly port: MessagePort;
  readonly bell: SharedArrayBuffer;
  readonly flags: SharedArrayBuffer;
}

const { port, ...shared } = workerData as ThreadData;
const bell = new Bell(shared.bell);

function send(message: FromWorker, transfer?: readonly ArrayBuffer[]): void {
  port.postMessage(message, transfer);
  bell.ring();
}

const flags = new WorkerFlags(shared.flags);
const server = new ChunkServer({ flags, send });
prepareSurroundings(send);
port.on('message', (message: ToWorker) => server.receive(message));
port.on('messageerror', (error) => {
  throw error;
});
flags.markStarted();
