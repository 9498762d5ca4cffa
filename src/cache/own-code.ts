// Loads parfor's own modules with the bytecode of an earlier run. Every thread loads about a hundred, and compiling
// them is much of what a parallel loop costs before its first chunk. Node's own compile cache is newer than Node 20,
// and would take in the program's files too.
import { readFileSync, statSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { readCache, writeCache } from './index.js';

/** The packages that are worth it, all of them CommonJS. */
const PACKAGES = new Set(['acorn', 'eslint-scope', 'estraverse', 'esrecurse']);

interface Compiled {
  /** The engine checks only the source's length. */
  readonly changedAtMs: number;
  readonly bytecode: Buffer;
}

type Index = [file: string, changedAtMs: number, bytes: number][];

/** For an entry point of the program's own thread. */
export function loadOnMainThread(file: string): unknown {
  const code = new OwnCode('main');
  process.on('exit', () => code.save());
  return code.load(file);
}

export class OwnCode {
  readonly #key: string;
  readonly #stored: Map<string, Compiled>;
  readonly #unsaved = new Map<string, { changedAtMs: number; script: Script }>();

  /** Threads of one `role` load much the same files. */
  constructor(role: 'main' | 'worker') {
    this.#key = `code-${role}-${process.versions.v8}-${process.arch}-${statSync(__dirname).ino}`;
    this.#stored = unpack(readCache(this.#key));
  }

  /** As `require`, for an absolute path. What that file requires is loaded in the same way. */
  load(file: string): unknown {
    const known = require.cache[file];
    if (known) return known.exports;
    const source = readFileSync(file, 'utf8');
    // Only Node's own loader gives code a working `import()`.
    if (source.includes(' import(')) return require(file);
    const run = this.#compile(file, source).runInThisContext() as (...values: unknown[]) => void;
    const loading = Object.assign(new Module(file), { filename: file });
    require.cache[file] = loading;
    try {
      run.call(loading.exports, loading.exports, this.#requireFor(file), loading, file, dirname(file));
    } catch (error) {
      delete require.cache[file];
      throw error;
    }
    loading.loaded = true;
    return loading.exports;
  }

  /** Call it late: the bytecode includes every function that has run by then. */
  save(): void {
    if (this.#unsaved.size === 0) return;
    for (const [file, { changedAtMs, script }] of this.#unsaved)
      this.#stored.set(file, { changedAtMs, bytecode: script.createCachedData() });
    this.#unsaved.clear();
    writeCache(this.#key, pack(this.#stored));
  }

  #compile(file: string, source: string): Script {
    const changedAtMs = statSync(file).ctimeMs;
    const stored = this.#stored.get(file);
    const cachedData = stored?.changedAtMs === changedAtMs ? stored.bytecode : undefined;
    const wrapped = `(function(exports,require,module,__filename,__dirname){${source}\n})`;
    const script = new Script(wrapped, { filename: file, cachedData });
    if (!cachedData || script.cachedDataRejected) this.#unsaved.set(file, { changedAtMs, script });
    return script;
  }

  #requireFor(file: string): NodeJS.Require {
    const plain = createRequire(file);
    const quick = (request: string): unknown => {
      if (request.startsWith('.') && request.endsWith('.js')) return this.load(join(file, '..', request));
      return PACKAGES.has(request) ? this.load(plain.resolve(request)) : plain(request);
    };
    return Object.assign(quick, plain);
  }
}

/** An index as one line of JSON, and then each file's bytecode. */
function pack(stored: ReadonlyMap<string, Compiled>): Buffer {
  const index: Index = [...stored].map(([file, { changedAtMs, bytecode }]) => [file, changedAtMs, bytecode.length]);
  const parts = [...stored.values()].map(({ bytecode }) => bytecode);
  return Buffer.concat([Buffer.from(`${JSON.stringify(index)}\n`), ...parts]);
}

function unpack(packed: Buffer | undefined): Map<string, Compiled> {
  const stored = new Map<string, Compiled>();
  if (!packed) return stored;
  let at = packed.indexOf('\n') + 1;
  for (const [file, changedAtMs, bytes] of JSON.parse(packed.toString('utf8', 0, at)) as Index) {
    stored.set(file, { changedAtMs, bytecode: packed.subarray(at, at + bytes) });
    at += bytes;
  }
  return stored;
}
