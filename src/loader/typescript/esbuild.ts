// esbuild's synchronous API either starts its program for every file, or keeps it running behind a thread. The thread
// takes as long to start as three files do, so it is used only from the fourth on.
import type { TransformOptions, TransformResult } from 'esbuild';

const FILES_WITHOUT_THREAD = 3;

let files = 0;
let esbuild: typeof import('esbuild');

export function transform(text: string, options: TransformOptions): TransformResult {
  const isFirstOfItsKind = files === 0 || (files === FILES_WITHOUT_THREAD && hasRoomForThread());
  const useThread = files++ > 0;
  if (!isFirstOfItsKind) return esbuild.transformSync(text, options);
  // The thread would run the program's preloads again.
  return withEnvironment({ ESBUILD_WORKER_THREADS: useThread ? '1' : '0', NODE_OPTIONS: undefined }, () => {
    esbuild = freshCopy();
    return esbuild.transformSync(text, options);
  });
}

function hasRoomForThread(): boolean {
  const { memoryLimits } = require('../../backends/capacity.js') as typeof import('../../backends/capacity.js');
  // esbuild starts its thread with the default reservation of addresses.
  return memoryLimits().hasRoomForThreads(2);
}

/** The package reads its setting once, when it is loaded. The program may load it too, and must get its own copy. */
function freshCopy(): typeof import('esbuild') {
  const file = require.resolve('esbuild');
  const programsCopy = require.cache[file];
  delete require.cache[file];
  const copy = require('esbuild') as typeof import('esbuild');
  if (programsCopy) require.cache[file] = programsCopy;
  else delete require.cache[file];
  return copy;
}

function withEnvironment<Result>(variables: NodeJS.ProcessEnv, action: () => Result): Result {
  const set = (entries: readonly [string, string | undefined][]): void => {
    for (const [name, value] of entries) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  };
  const before = Object.keys(variables).map((name): [string, string | undefined] => [name, process.env[name]]);
  set(Object.entries(variables));
  try {
    return action();
  } finally {
    set(before);
  }
}
