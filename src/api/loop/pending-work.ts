// What is waiting to run on the main thread. Only where nothing is can a loop wait at other times than the serial one.
import { dirname } from 'node:path';

/** The standard streams, and the ports of parfor's own threads. */
const ALWAYS_THERE = /^(TTYWrap|PipeWrap|MessagePort)$/;
const FILE_REQUEST = /^(FSReq|FileHandle|CloseReq)/;

/** The folder of parfor's own code. */
export const OWN_FOLDER = dirname(dirname(__dirname));

/** The kind of some handle or request that could call the program. */
export function pendingResource(ignoresFiles: boolean): string | undefined {
  const counts = (name: string): boolean => !ALWAYS_THERE.test(name) && !(ignoresFiles && FILE_REQUEST.test(name));
  const resources = process.getActiveResourcesInfo().filter(counts);
  // The request that has just woken the loop is still listed.
  const waking = resources.findIndex((name) => name.includes('Req'));
  return resources.find((_, index) => index !== waking);
}

export function countFileRequests(): number {
  return process.getActiveResourcesInfo().filter((name) => FILE_REQUEST.test(name)).length;
}

interface Tick {
  readonly callback: () => void;
  readonly args?: readonly { readonly cb?: () => void }[];
}

interface TickBuffer {
  readonly list: readonly (Tick | undefined)[];
  readonly next: TickBuffer | null;
}

interface TickQueue {
  readonly tail: TickBuffer;
}

/** Node's queue, or null if this version keeps it elsewhere. */
let tickQueue: TickQueue | null | undefined;

/** Whether `process.nextTick` has been given one of the program's functions, which is yet to run. */
export function hasTickOfProgram(): boolean {
  return someTick((file) => !file.startsWith('node:'));
}

/** The same for any callback that may lead to the program's code, as one of a stream's may. */
export function hasTickThatMayCallProgram(): boolean {
  return someTick((file, { callback, args }) => {
    // Each line that is printed leaves one of these behind.
    if (callback.name === 'afterWriteTick') return !fileOf(args?.[0]?.cb).startsWith('node:');
    return file !== 'node:internal/worker';
  });
}

function someTick(counts: (file: string, tick: Tick) => boolean): boolean {
  if (tickQueue === undefined) {
    const { scopesOf } = require('../../heap/inspector.js') as typeof import('../../heap/inspector.js');
    const queue = scopesOf(process.nextTick).find(({ object }) => object.queue)?.object.queue as TickQueue | undefined;
    tickQueue = Array.isArray(queue?.tail?.list) ? queue : null;
  }
  for (let buffer = tickQueue?.tail ?? null; buffer; buffer = buffer.next) {
    for (const tick of buffer.list) {
      if (tick && !fileOf(tick.callback).startsWith(OWN_FOLDER) && counts(fileOf(tick.callback), tick)) return true;
    }
  }
  return tickQueue === null;
}

function fileOf(fn: object | undefined): string {
  const { scriptOf } = require('../../heap/scripts.js') as typeof import('../../heap/scripts.js');
  return (fn && scriptOf(fn).file) ?? '';
}
