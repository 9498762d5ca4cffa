// The entry point of a worker process.

import { readSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { Worker } from 'node:worker_threads';
import { recordError, reviveError } from '../protocol/errors.js';
import { frame, FrameReader } from '../protocol/frames.js';
import { PIPES } from '../protocol/launch.js';
import type { MasterCall, MasterReply } from '../protocol/master-call.js';
import type { FromLocalWorker, ToWorkerProcess } from '../protocol/messages.js';
import { WorkerFlags } from './flags.js';
import type { WorkKind } from '../protocol/work.js';
import { ChunkServer, preload } from './serve.js';
import { prepareSurroundings } from './surroundings.js';

// A chunk may replace these.
const exit = process.exit.bind(process);
const chdir = process.chdir.bind(process);

function send(message: FromLocalWorker): void {
  for (const bytes of frame(message)) {
    for (let offset = 0; offset < bytes.length;) offset += writeSync(PIPES.answers, bytes, offset);
  }
}

function askMaster(chunk: number, call: MasterCall): unknown {
  send({ type: 'ask', chunk, call });
  let reply: MasterReply | undefined;
  const reader = new FrameReader<MasterReply>((message) => (reply = message));
  while (!reply) {
    const count = readSync(PIPES.answers, reader.space());
    if (count === 0) exit(1);
    reader.filled(count);
  }
  if ('error' in reply) throw reviveError(reply.error);
  return reply.value;
}

function die(error: unknown): void {
  try {
    send({ type: 'dying', error: recordError(error) });
  } finally {
    exit(1);
  }
}

const flags = new WorkerFlags();
const lifeline = { workerData: flags.memory, execArgv: [], env: {}, stdout: true, stderr: true };
new Worker(require.resolve('./lifeline.js'), lifeline).on('error', die).unref();

// Ctrl-C reaches the whole process group, but what it means is the program's decision.
process.on('SIGINT', () => {});
process.on('uncaughtException', (error) => {
  if (process.listenerCount('uncaughtException') === 1) die(error);
});
prepareSurroundings(send);

const server = new ChunkServer({ flags, send, onMasterFor: (chunk) => (call) => askMaster(chunk, call) });
const orders = new FrameReader<ToWorkerProcess>((message) => {
  if (message.type === 'chdir') chdir(message.folder);
  else server.receive(message);
});
new Socket({ fd: PIPES.orders, writable: false }).on('data', (bytes) => orders.push(bytes));
(process.argv.splice(2) as WorkKind[]).forEach(preload);
send({ type: 'ready' });
