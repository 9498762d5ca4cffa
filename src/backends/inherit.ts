// Which of the program's Node flags a worker gets. Loaders, preloaded modules, debuggers and profilers stay behind.

import { PARKED_NODE_OPTIONS } from '../protocol/launch.js';

/** Flags that change how modules are found, which globals exist or what is printed. */
const FOR_EVERY_WORKER =
  /^--(conditions=|preserve-symlinks$|(no-)?experimental-(fetch|global-|websocket|sqlite|vm-modules|require-module|detect-module|strip-types|transform-types|wasm-modules)|no-(warnings|deprecation|addons)$|disable-warning=|enable-source-maps$|unhandled-rejections=)/;
/** Flags of the whole process, which threads share without being told. */
const FOR_PROCESSES =
  /^--(harmony|js-|disable-proto=|expose-gc$|max-semi-space-size=|icu-data-dir=|openssl-|(enable|force)-fips$|use-(openssl|system|bundled)-ca$)/;
const TAKES_A_VALUE =
  /^(-C|--conditions|--disable-warning|--disable-proto|--unhandled-rejections|--icu-data-dir|--openssl-config)$/;

/** V8's default on 64-bit machines; on ARM it is the lower figure. */
const DEFAULT_STACK_KB = process.arch.startsWith('arm') ? 864 : 984;

export interface Inheritance {
  readonly threadFlags: string[];
  readonly processFlags: string[];
  readonly env: NodeJS.ProcessEnv;
  /** The main thread's stack. A worker with a deeper one would finish a recursion that fails in the serial program. */
  readonly stackKb: number;
  /** The old generation's limit, if a flag sets it. */
  readonly heapMb: number | undefined;
}

export function inheritFrom(execArgv: readonly string[], env: NodeJS.ProcessEnv): Inheritance {
  const nodeOptions = env.NODE_OPTIONS ?? env[PARKED_NODE_OPTIONS] ?? '';
  const words = nodeOptions.match(/(?:[^\s"]|"[^"]*")+/g)?.map((word) => word.replaceAll('"', '')) ?? [];
  const flags = normalise([...words, ...execArgv]);
  const numberOf = (name: string): number | undefined =>
    Number(flags.findLast((flag) => flag.startsWith(`${name}=`))?.split('=')[1]) || undefined;
  return {
    threadFlags: flags.filter((flag) => FOR_EVERY_WORKER.test(flag)),
    processFlags: flags.filter((flag) => FOR_EVERY_WORKER.test(flag) || FOR_PROCESSES.test(flag)),
    env: withoutNodeOptions(env),
    stackKb: numberOf('--stack-size') ?? DEFAULT_STACK_KB,
    heapMb: numberOf('--max-old-space-size'),
  };
}

export function withoutNodeOptions({ NODE_OPTIONS, ...env }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return NODE_OPTIONS === undefined ? env : { ...env, [PARKED_NODE_OPTIONS]: NODE_OPTIONS };
}

/** Writes each flag as `--long-name=value`. */
function normalise(words: readonly string[]): string[] {
  return words.map((word, index) => {
    const flag = word.replace(/^[^=]*/, (name) => name.replaceAll('_', '-'));
    return TAKES_A_VALUE.test(flag) ? `${flag === '-C' ? '--conditions' : flag}=${words[index + 1]}` : flag;
  });
}
