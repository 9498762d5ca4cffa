// On the sampling thread. An inspector command interrupts the main thread even while it computes.
import { Session } from 'node:inspector';
import { SamplerState, SEND_STACK, type SamplerData, type Stack } from './channel.js';

/** No answer comes while the main thread is in native code, nor if its stack was too full to read. */
const RETRY_MS = 1000;

/** `onSample` gets each stack, with the time since the one before. */
export function sampleMainThread(
  { port, state }: SamplerData<unknown>,
  intervalMs: number,
  onSample: (stack: Stack, ms: number) => void,
): void {
  const ask = (): void => {
    if (Atomics.compareExchange(state, 0, SamplerState.Idle, SamplerState.Connected) !== SamplerState.Idle) return;
    // The answer comes through the port, so the session need not stay open and hold up the process's exit.
    const session = new Session();
    session.connectToMainThread();
    session.post('Runtime.evaluate', { expression: `${SEND_STACK}()`, silent: true });
    session.disconnect();
    Atomics.compareExchange(state, 0, SamplerState.Connected, SamplerState.Idle);
    Atomics.notify(state, 0);
  };

  let lastMs = performance.now();
  let timer: NodeJS.Timeout | undefined;
  const askAfter = (ms: number): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      ask();
      askAfter(RETRY_MS);
    }, ms);
  };
  port.on('message', (stack: Stack) => {
    const nowMs = performance.now();
    onSample(stack, nowMs - lastMs);
    lastMs = performance.now();
    // An even beat could keep step with the program's own.
    askAfter(intervalMs * (0.5 + Math.random()));
  });
  askAfter(0);
}
