import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { loadOnMainThread } from '../cache/own-code.js';
import { useFlags } from '../settings/index.js';
import { RUN_OPTIONS, type Flags, type RunOption } from '../settings/options.js';
import { findProgram } from './program-file.js';

/** The program runs in this very process, so its streams, signals and exit code need no forwarding. */
export function startProgram(name: string, programArguments: readonly string[], flags: Flags): void {
  useFlags(flags);
  const file = findProgram(name);
  process.argv.splice(1, Infinity, resolve(name), ...programArguments);
  (loadOnMainThread(require.resolve('../loader/index.js')) as typeof import('../loader/index.js')).runProgram(file);
}

/**
 * Takes the words after `parfor run`. Loading commander would be a quarter of the start-up, so it is left only the
 * lines that need help or an error, for which this returns false.
 */
export function startIfWellFormed(words: string[]): boolean {
  const known: readonly RunOption[] = RUN_OPTIONS;
  const options = Object.fromEntries(
    known.map(({ name, value }) => [name, { type: value ? 'string' : 'boolean' } as const]),
  );
  const flags: Record<string, string[]> = {};
  for (const token of parseArgs({ args: words, options, strict: false, tokens: true }).tokens) {
    if (token.kind === 'option-terminator') continue;
    if (token.kind === 'positional') {
      startProgram(token.value, words.slice(token.index + 1), flags);
      return true;
    }
    const type = token.value === undefined ? 'boolean' : 'string';
    if (options[token.name]?.type !== type) return false;
    (flags[token.name] ??= []).push(token.value ?? '1');
  }
  return false;
}
