// Makes a new worker look like the program's own process to the code that it runs.

import type { Writable } from 'node:stream';
import { PARKED_NODE_OPTIONS } from '../protocol/launch.js';
import type { FromWorker } from '../protocol/messages.js';

type Send = (message: FromWorker) => void;

export function prepareSurroundings(send: Send): void {
  const nodeOptions = process.env[PARKED_NODE_OPTIONS];
  delete process.env[PARKED_NODE_OPTIONS];
  if (nodeOptions !== undefined) process.env.NODE_OPTIONS = nodeOptions;
  forward('stdout', send);
  forward('stderr', send);
}

/** What a chunk prints travels with its messages, so it is printed before its result is used. */
function forward(stream: 'stdout' | 'stderr', send: Send): void {
  let writable: Writable | undefined;
  const create = (): Writable => {
    const streams = require('node:stream') as typeof import('node:stream');
    return new streams.Writable({
      write(bytes: Buffer, _encoding, done) {
        // A small Buffer is a view of a pool, and cloning takes the whole pool.
        send({ type: 'output', stream, bytes: new Uint8Array(bytes) });
        done();
      },
    });
  };
  Object.defineProperty(process, stream, { configurable: true, enumerable: true, get: () => (writable ??= create()) });
}
