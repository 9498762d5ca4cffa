import { settings } from '../settings/index.js';
import { writeOrWarn } from './output.js';
import type { Recorder } from './recorder.js';

let recorder: Recorder | undefined;
let decided = false;

/**
 * The run's recorder, or undefined when no trace was asked for. The first call arranges for the file to be written
 * at exit. A way in adds its own work with `tracer()?.span('commit', { name, start, end }, startMs)`.
 */
export function tracer(): Recorder | undefined {
  if (!decided) {
    decided = true;
    const path = settings().trace;
    if (path) recorder = recordUntilExit(path);
  }
  return recorder;
}

function recordUntilExit(path: string): Recorder {
  const started = new (require('./recorder.js') as typeof import('./recorder.js')).Recorder();
  process.on('exit', () => writeOrWarn(path, () => started.write(path)));
  return started;
}
