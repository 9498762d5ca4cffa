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
    try {
      for (const [file, { changedAtMs, script }] of this.#unsaved)
        this.#stored.set(file, { changedAtMs, bytecode: script.createCachedData() });
      this.#unsaved.clear();
      writeCache(this.#key, pack(this.#stored));
    } catch {
      // By now the program may have replaced any built-in, and its exit code must not suffer for that.
    }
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

/** For each file, a heading and then the bytecode. Not JSON, which heeds a `toJSON` that the program has added. */
function pack(stored: ReadonlyMap<string, Compiled>): Buffer {
  const parts: Buffer[] = [];
  for (const [file, { changedAtMs, bytecode }] of stored) {
    parts.push(Buffer.from(`${changedAtMs} ${bytecode.length} ${file}\0`), bytecode);
  }
  return Buffer.concat(parts);
}

function unpack(packed: Buffer | undefined): Map<string, Compiled> {
  const stored = new Map<string, Compiled>();
  for (let at = 0; packed && at < packed.length;) {
    const start = packed.indexOf(0, at) + 1;
    const [, changedAtMs, bytes, file] = /^(\S+) (\d+) (.*)\0$/s.exec(packed.toString('utf8', at, start)) ?? [];
    if (file === undefined) break;
    at = start + Number(bytes);
    stored.set(file, { changedAtMs: Number(changedAtMs), bytecode: packed.subarray(start, at) });
  }
  return stored;
}
