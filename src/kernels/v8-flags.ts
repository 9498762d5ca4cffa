// Lets kernels use what V8 has behind flags, without leaving those flags set for the program.
import { setFlagsFromString } from 'node:v8';

/** Runs `action` with these boolean flags of V8 the other way round than they are by default. */
export function withFlags<Result>(flags: readonly string[], action: () => Result): Result {
  const given = `${process.execArgv.join(' ')} `.replaceAll('_', '-');
  const changed = flags.filter((flag) => !given.includes(`${flag} `));
  const opposite = (flag: string): string =>
    flag.startsWith('--no-') ? `--${flag.slice(5)}` : `--no-${flag.slice(2)}`;
  setFlagsFromString(changed.join(' '));
  try {
    return action();
  } finally {
    setFlagsFromString(changed.map(opposite).join(' '));
  }
}
