// A thread in each worker process that listens to the parent while the process's main thread computes.

import { Socket } from 'node:net';
import { workerData } from 'node:worker_threads';
import { PIPES } from '../protocol/launch.js';
import { WorkerFlags } from './flags.js';

const flags = new WorkerFlags(workerData as SharedArrayBuffer);
let unfinishedLine = '';

function cancelChunks(text: string): void {
  const lines = (unfinishedLine + text).split('\n');
  unfinishedLine = lines.pop()!;
  for (const line of lines) flags.cancel(Number(line));
}

function endProcess(): void {
  process.kill(process.pid, 'SIGKILL');
}

new Socket({ fd: PIPES.lifeline, writable: false })
  .setEncoding('ascii')
  .on('data', cancelChunks)
  .on('error', endProcess)
  .on('close', endProcess);
