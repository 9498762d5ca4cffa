// Starts a thread that samples this one's stack. The engine's own profiler names the functions on a stack but not the
// places in them, so it cannot tell which loop made a call. A stack trace can.
import { runInNewContext } from 'node:vm';
import { MessageChannel, Worker, type MessagePort } from 'node:worker_threads';
import { sampling } from '../protocol/sampling.js';
import { SamplerState, SEND_STACK, type SamplerData, type Stack } from './channel.js';

/** Deeper recursion hides the loops around it, and each frame costs about a microsecond. */
const MOST_FRAMES = 500;
const STOP_TIMEOUT_MS = 500;

/** It has a context of its own, so it neither sees nor changes what the program does to `Error` and other built-ins. */
const STACK_READER = `
  Error.stackTraceLimit = ${MOST_FRAMES};
  Error.prepareStackTrace = (_, frames) =>
    frames.map((frame) => frame.getLineNumber() + ' ' + frame.getColumnNumber() + ' ' + frame.getFileName());
  () => [...new Set(new Error().stack)].join('\\n')`;

/** `threadFile` calls `sampleMainThread`. Returns the port on which that thread may send its findings. */
export function startSampling<Job>(threadFile: string, job: Job): MessagePort {
  const { port1: here, port2: port } = new MessageChannel();
  const state = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const workerData: SamplerData<Job> = { port, state, job };
  // The program's preloads and streams are not for this thread.
  const env = { ...process.env, NODE_OPTIONS: '' };
  const options = { workerData, transferList: [port], env, execArgv: [], stdout: true, stderr: true };
  new Worker(threadFile, options).on('error', () => {}).unref();

  const readStack = runInNewContext(STACK_READER) as () => Stack;
  const send = here.postMessage.bind(here);
  Object.defineProperty(globalThis, SEND_STACK, { value: () => send(readStack()) });
  // Node prints "Waiting for the debugger to disconnect" if the process ends in the middle of a sample.
  process.prependListener('exit', () => stop(state));
  sampling.without = (work) => {
    const wasStopped = Atomics.load(state, 0) === SamplerState.Stopped;
    stop(state);
    try {
      return work();
    } finally {
      if (!wasStopped) Atomics.store(state, 0, SamplerState.Idle);
    }
  };
  return here;
}

function stop(state: Int32Array): void {
  while (Atomics.compareExchange(state, 0, SamplerState.Idle, SamplerState.Stopped) === SamplerState.Connected) {
    if (Atomics.wait(state, 0, SamplerState.Connected, STOP_TIMEOUT_MS) === 'timed-out')
      Atomics.store(state, 0, SamplerState.Stopped);
  }
  // A wait, however short, lets the inspector handle the messages that are under way.
  Atomics.wait(state, 0, SamplerState.Stopped, 0.01);
}
