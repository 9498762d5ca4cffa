// Node waits for its threads before it exits, and cannot interrupt one that is in native code. An iteration that the
// serial program never reaches, such as a key derivation of a billion rounds, would keep the process alive.

import { inspect } from 'node:util';
import { writeStderr } from '../../diagnostics/terminal.js';

/** At exit, calls `stopThreads`. If that fails, ends the process without them, once its other listeners have run. */
export function exitPastStuckThreads(stopThreads: () => boolean): void {
  let fatal: { readonly error: unknown } | undefined;
  process.on('uncaughtExceptionMonitor', (error) => {
    const isHandled = process.listenerCount('uncaughtException') > 0 || process.hasUncaughtExceptionCaptureCallback();
    fatal = isHandled ? undefined : { error };
  });

  process.prependListener('exit', function beforeOthers(code) {
    if (stopThreads()) return;
    const exitAtOnce = findImmediateExit();
    if (!exitAtOnce) return;
    // A listener may call `process.exit`, which ends in this.
    Object.assign(process, { reallyExit: exitAtOnce });
    const listeners = process.rawListeners('exit');
    for (const listener of listeners.slice(listeners.indexOf(beforeOthers) + 1)) listener.call(process, code);
    // Node would print it only after this listener.
    if (fatal) writeStderr(`${inspect(fatal.error)}\n`);
    exitAtOnce(Number(process.exitCode ?? code));
  });
}

/** WASI's `proc_exit` is the one way that Node offers to the C library's `exit`. */
function findImmediateExit(): ((code: number) => void) | undefined {
  try {
    const { WASI } = require('node:wasi') as typeof import('node:wasi');
    const wasi = new WASI({ version: 'preview1', returnOnExit: false });
    wasi.initialize({ exports: { memory: Reflect.construct(WebAssembly.Memory, [{ initial: 0 }]) } });
    return (code) => (wasi.wasiImport.proc_exit as (code: number) => void)(code >>> 0);
  } catch {
    // Without WebAssembly the exit waits, as it does in any Node program.
    return undefined;
  }
}
