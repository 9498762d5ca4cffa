// An ordered statement runs in a function of its own, below parfor's frames. What it throws gets the stack that the
// statement has in the serial loop.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { types } from 'node:util';

const OWN_FOLDER = join(__dirname, '..', '..', '/');
const FRAME = /^ +at (?:(.*?) \()?(.*):(\d+):(\d+)\)?$/;

function isOwn(frame: string): boolean {
  return frame.includes(OWN_FOLDER);
}

/** Call from below the loop's own frame. */
export function withProgramStack(thrown: unknown): unknown {
  if (!types.isNativeError(thrown) || Object.isFrozen(thrown) || typeof thrown.stack !== 'string') return thrown;
  const lines = thrown.stack.split('\n');
  const replayAt = lines.findIndex(isOwn) - 1;
  const [, name, , line, column] = FRAME.exec(lines[replayAt] ?? '') ?? [];
  const [loopFrame = '', ...callers] = programFrames();
  const [, loopName, file] = FRAME.exec(loopFrame) ?? [];
  if (line === undefined || name !== undefined || file === undefined) return thrown;
  const place = `${file}:${line}:${columnIn(file, Number(line), lines[replayAt - 1]!) ?? column}`;
  const all = [...lines.slice(0, replayAt), `    at ${loopName ? `${loopName} (${place})` : place}`, ...callers];
  thrown.stack = all.slice(0, all.findIndex((each) => /^ +at /.test(each)) + Error.stackTraceLimit).join('\n');
  return thrown;
}

/** From the loop's own frame outwards. */
function programFrames(): string[] {
  const { stackTraceLimit } = Error;
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit + 20);
  const frames = String(new Error().stack).split('\n').slice(1);
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  return frames.slice(frames.findIndex((frame) => !isOwn(frame)));
}

/** Where the line calls the function of the frame above, if it names it once. */
function columnIn(file: string, line: number, frameAbove: string): number | undefined {
  const callee = /([\w$]+)\]? \(/.exec(frameAbove)?.[1];
  try {
    const text = readFileSync(file.startsWith('file:') ? fileURLToPath(file) : file, 'utf8').split('\n')[line - 1]!;
    const calls = [...text.matchAll(/([\w$]+)\s*\(/g)].filter(([, name]) => name === callee);
    return calls.length === 1 ? calls[0]!.index + 1 : undefined;
  } catch {
    return undefined;
  }
}
