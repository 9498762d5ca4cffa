// Runs on a real pseudo-terminal, and plays the bytes on a terminal emulator to see what a person would.
import { Terminal } from '@xterm/headless';
import { expect, test } from 'vitest';
import { folderWith, PARFOR, runCommand } from '../support/programs.js';

const LINES = 20;
const BAR = /\d+% {2}[\d.]+\/s {2}[\d.]+ m?s left {2}main\.js:\d/;
const OUTPUT = Array.from({ length: LINES }, (_, line) => `${2 * line} ${2 * line + 1}`);

// Each line is written in two halves, so the bar is also drawn while a line is unfinished.
const PROGRAM = `
function spin(ms) { for (const end = Date.now() + ms; Date.now() < end; ); }
// @parallel schedule(dynamic,size=1)
for (let i = 0; i < ${2 * LINES}; i++) {
  spin(60);
  process.stdout.write(i + (i % 2 ? '\\n' : ' '));
}`;

async function onTerminal(flags: string, { env = {}, then = '' } = {}) {
  const command = `"$NODE" "$COMMAND" run --force --workers 2 ${flags} main.js ${then}`;
  const args = process.platform === 'linux' ? ['-qec', command, '/dev/null'] : ['-q', '/dev/null', 'sh', '-c', command];
  const { stdout: bytes, status } = await runCommand('script', args, {
    cwd: folderWith({ 'main.js': PROGRAM }),
    env: { NODE: process.execPath, COMMAND: PARFOR, SHELL: '/bin/sh', TERM: 'xterm', NO_COLOR: undefined, ...env },
  });
  expect(status, bytes).toBe(0);
  return { bytes, screen: await screenAfter(bytes) };
}

/** The window is lower than the output, so that it scrolls while the bar is shown. */
async function screenAfter(bytes: string) {
  const terminal = new Terminal({ cols: 200, rows: 6, allowProposedApi: true });
  await new Promise<void>((written) => terminal.write(bytes, written));
  const { active } = terminal.buffer;
  const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row)!.translateToString(true));
  return lines.join('\n').trimEnd().split('\n');
}

test('long work shows a bar, which leaves only the program’s output and the summary behind', async () => {
  const { bytes, screen } = await onTerminal('');
  expect(bytes).toMatch(BAR);
  expect(bytes).toContain('\x1b[2mparfor: ');
  expect(screen).toEqual([
    ...OUTPUT,
    expect.stringMatching(/^parfor: .*× the serial speed .* of 40 iterations on 2 workers/),
  ]);
});

test('NO_COLOR takes the colours away', async () => {
  const { bytes } = await onTerminal('', { env: { NO_COLOR: '1' } });
  expect(bytes).toContain('of 40 iterations');
  expect(bytes.split('\x1b').filter((sequence) => /^\[\d+m/.test(sequence))).toEqual([]);
});

test.each([
  ['with --quiet', '--quiet', ''],
  ['in a pipe', '', '| cat'],
])('nothing is shown %s', async (_how, flags, then) => {
  const { bytes } = await onTerminal(flags, { then });
  expect(bytes).toBe(`${OUTPUT.join('\r\n')}\r\n`);
});
