// What is waiting to run on the main thread. Only where nothing is can a loop wait at other times than the serial one.
import { dirname } from 'node:path';
import type { Script } from '../../heap/scripts.js';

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
  return someTick(({ callback }) => !isOfNode(callback));
}

/** The same for any callback that may lead to the program's code, as one of a stream's may. */
export function hasTickThatMayCallProgram(): boolean {
  return someTick(({ callback, args: [subject] = [] }) => {
    if (!isOfNode(callback)) return true;
    // Each line that is printed leaves one of these behind, and so does each thread that parfor starts.
    if (callback.name === 'afterWriteTick') return !isOfNode(subject?.cb);
    return !String(callback).includes("emit('worker'") || process.listenerCount('worker') > 0;
  });
}

function someTick(counts: (tick: Tick) => boolean): boolean {
  if (tickQueue === undefined) {
    const { scopesOf } = require('../../heap/inspector.js') as typeof import('../../heap/inspector.js');
    const queue = scopesOf(process.nextTick).find(({ object }) => object.queue)?.object.queue as TickQueue | undefined;
    tickQueue = Array.isArray(queue?.tail?.list) ? queue : null;
  }
  for (let buffer = tickQueue?.tail ?? null; buffer; buffer = buffer.next) {
    if (buffer.list.some((tick) => tick && counts(tick) && !scriptOf(tick.callback).file?.startsWith(OWN_FOLDER)))
      return true;
  }
  return tickQueue === null;
}

function isOfNode(fn: object | undefined): boolean {
  return !!fn && scriptOf(fn).isOfNode;
}

function scriptOf(fn: object): Script {
  return (require('../../heap/scripts.js') as typeof import('../../heap/scripts.js')).scriptOf(fn);
}
