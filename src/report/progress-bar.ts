// The bar stands on the line below the cursor, so that a line which the program has begun stays whole. It is wiped
// before the program writes. It changes no mode of the terminal, so a killed run leaves nothing to repair.
import { printable, wipeBeforeMessages, writeStderr } from '../diagnostics/terminal.js';
import { bar, count, duration, percent } from './figures.js';
import type { Progress } from './progress.js';

/** Shorter work would only flicker. */
const FIRST_DRAW_MS = 500;
const REDRAW_MS = 100;
const BAR_WIDTH = 20;

const DOWN = '\x1bD';
const UP = '\x1bM';
const SAVE_CURSOR = '\x1b7';
const RESTORE_CURSOR = '\x1b8';
const CLEAR_LINE = '\r\x1b[2K';

/** Of concurrent jobs, the first to draw keeps the line until it ends. */
let owner: Progress | undefined;
let isShowing = false;
let isWatchingOutput = false;

export function progressBar(name: string, total: number): Progress {
  const startMs = performance.now();
  let nextDrawMs = startMs + FIRST_DRAW_MS;
  const progress: Progress = {
    update(done) {
      const nowMs = performance.now();
      if (nowMs < nextDrawMs || (owner ??= progress) !== progress) return;
      nextDrawMs = nowMs + REDRAW_MS;
      draw(describe(name, done, total, nowMs - startMs));
    },
    finish() {
      if (owner !== progress) return;
      owner = undefined;
      wipe();
    },
  };
  return progress;
}

function describe(name: string, done: number, total: number, elapsedMs: number): string {
  const perSecond = (done / elapsedMs) * 1000;
  const rate = `${perSecond < 10 ? perSecond.toFixed(1) : count(perSecond)}/s`;
  if (!Number.isFinite(total)) return `${count(done)} done  ${rate}  ${name}`;
  const left = done > 0 ? `  ${duration(((total - done) / done) * elapsedMs)} left` : '';
  return `${bar(done / total, BAR_WIDTH)} ${percent(done / total)}  ${rate}${left}  ${name}`;
}

function draw(text: string): void {
  if (!isWatchingOutput) watchOutput();
  // Stepping down and up first scrolls, if it must, before the cursor's place is saved.
  const line = printable(text).slice(0, (process.stderr.columns || 80) - 1);
  writeStderr(`${DOWN}${UP}${SAVE_CURSOR}${DOWN}${CLEAR_LINE}${line}${RESTORE_CURSOR}`);
  isShowing = true;
}

function wipe(): void {
  if (!isShowing) return;
  isShowing = false;
  writeStderr(`${SAVE_CURSOR}${DOWN}${CLEAR_LINE}${RESTORE_CURSOR}`);
}

/** Below `write`, which the program may replace and parfor must find untouched. */
function watchOutput(): void {
  isWatchingOutput = true;
  wipeBeforeMessages(wipe);
  process.prependListener('exit', wipe);
  for (const stream of [process.stdout, process.stderr].filter((candidate) => candidate.isTTY)) {
    const { _write: write } = stream;
    stream._write = function (...parameters) {
      wipe();
      write.apply(this, parameters);
    };
  }
}
