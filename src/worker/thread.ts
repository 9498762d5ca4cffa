// The entry point of a worker thread.

import { workerData } from 'node:worker_threads';
import type { ThreadData } from '../protocol/launch.js';
import type { FromWorker, ToWorker } from '../protocol/messages.js';
import { Bell, ChunkFlags } from '../protocol/signals.js';
import { ChunkServer } from './serve.js';
import { prepareSurroundings } from './surroundings.js';

const { port, ...shared } = workerData as ThreadData;
const bell = new Bell(shared.bell);

function send(message: FromWorker, transfer?: readonly ArrayBuffer[]): void {
  port.postMessage(message, transfer);
  bell.ring();
}

const flags = new ChunkFlags(shared.flags);
const server = new ChunkServer({ flags, send });
prepareSurroundings(send);
port.on('message', (message: ToWorker) => server.receive(message));
port.on('messageerror', (error) => {
  throw error;
});
flags.markStarted();
