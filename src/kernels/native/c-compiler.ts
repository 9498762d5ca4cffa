// Finds the machine's C compiler, and has it build shared libraries in the background, in the user's own cache.
// The main thread may be in a synchronous loop all the while, so a build reports only through files: it ends by
// writing the library's checksum beside it. It goes on if the program exits first, and serves the next run.
import * as fs from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { cacheFolder, cacheKey } from '../../cache/index.js';

/** No contraction into fused multiply-adds, and integers that wrap as JavaScript's 32-bit operations do. */
const FLAGS = [
  ...['-x', 'c', '-std=gnu99', '-shared', '-fPIC', '-pipe', '-w', '-ffp-contract=off', '-fno-fast-math'],
  ...['-fno-math-errno', '-fwrapv', '-fno-strict-aliasing'],
];
/** Tuned for Zen, GCC loads a vector again for each of its uses; tuned for nothing, older ones split unaligned loads. */
const X64_FLAGS = ['-march=native', '-mtune=haswell'];
/** A kernel comes vectorised. */
export const KERNEL_FLAGS = ['-O2', '-fno-tree-vectorize', ...(process.arch === 'x64' ? X64_FLAGS : [])];
export const THREADS_FLAGS = ['-O1', '-pthread'];

const MAX_BUILD_SECONDS = 60;
/** A full disk or a killed compiler is no reason to stay away for good. */
const FAILURE_KEPT_MS = 60 * 60 * 1000;
const FAILED = 'failed';

/** The arguments are the library's path, a draft's, and the command. The source comes on the standard input. */
const BUILD_SCRIPT = `library=$1 draft=$2; shift 2; umask 077; ulimit -t ${MAX_BUILD_SECONDS}
if "$@" -o "$draft" - -lm 2>"$draft.log" && sum=$(command -p cksum <"$draft") && command -p mv -f "$draft" "$library"
then echo "$sum" >"$draft.log"; else echo ${FAILED} >>"$draft.log"; fi
command -p mv -f "$draft.log" "$library.sum"`;

export interface Toolchain {
  readonly compiler: string;
  /** The widest that the processor has. */
  readonly vectorBytes: number;
  /** Tells compilers apart, and processors that share a cache. */
  readonly identity: string;
}

let found: Toolchain | string | undefined;

/** Or why there is none. */
export function toolchain(): Toolchain | string {
  return (found ??= findToolchain());
}

function findToolchain(): Toolchain | string {
  if (process.platform === 'win32' || !['x64', 'arm64'].includes(process.arch))
    return `it does not support ${process.platform} on ${process.arch}`;
  if (!cacheFolder()) return 'there is no cache folder that only this user can write to';
  const { PARFOR_CC, CC } = process.env;
  // Flags in CC are meant for other programs, and could change the results.
  const chosen = PARFOR_CC || (CC && !/\s/.test(CC) ? CC : undefined);
  const compiler = (chosen ? [chosen] : ['cc', 'gcc', 'clang']).map(locate).find(Boolean);
  if (!compiler) return chosen ? `the C compiler ${chosen} was not found` : 'no C compiler was found';
  const { size, mtimeMs } = fs.statSync(compiler);
  const processor = describeProcessor();
  return { compiler, vectorBytes: vectorBytesOf(processor), identity: `${compiler} ${size} ${mtimeMs} ${processor}` };
}

function locate(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  return (isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name))).find(isUsable);
}

function isUsable(path: string): boolean {
  try {
    if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    fs.accessSync(path, fs.constants.X_OK);
  } catch {
    return false;
  }
  // Without the developer tools, the compilers of macOS only open a window that offers them.
  const tools = ['/Library/Developer/CommandLineTools/usr/bin/clang', '/Applications/Xcode.app'];
  return process.platform !== 'darwin' || !path.startsWith('/usr/bin/') || tools.some(fs.existsSync);
}

/** The first core's model and features. Asking for all cores takes long on a large machine. */
function describeProcessor(): string {
  try {
    const [file, start] = [fs.openSync('/proc/cpuinfo', 'r'), Buffer.alloc(4096)];
    const [firstCore] = start.toString('latin1', 0, fs.readSync(file, start)).split('\n\n');
    fs.closeSync(file);
    return firstCore!.match(/^(vendor_id|cpu family|model|flags|Features)\b.*/gm)?.join() ?? process.arch;
  } catch {
    return (require('node:os') as typeof import('node:os')).cpus()[0]?.model ?? process.arch;
  }
}

/** Code for vectors that are wider than the processor's is still right, as the compiler splits them. */
function vectorBytesOf(processor: string): number {
  const { PARFOR_VECTOR_BITS: chosen = '' } = process.env;
  if (['128', '256', '512'].includes(chosen)) return Number(chosen) / 8;
  if (process.arch !== 'x64') return 16;
  if (/\bavx512f\b/.test(processor)) return 64;
  return /\bavx2\b/.test(processor) || !/\bflags\b/.test(processor) ? 32 : 16;
}

/** A shared library in the cache: there already, being built, or not yet asked for. */
export class Build {
  readonly path: string;
  /** The compiler's last words, once it has failed. */
  failure: string | undefined;
  private startedAtMs: number | undefined;
  private isVerified = false;

  constructor(
    private readonly tools: Toolchain,
    private readonly source: string,
    private readonly flags: readonly string[],
  ) {
    this.path = join(cacheFolder()!, `${cacheKey('native', tools.identity, ...FLAGS, ...flags, source)}.so`);
  }

  /** Whether the library is there and whole. It never waits. */
  isDone(): boolean {
    if (this.isVerified || this.failure) return this.isVerified;
    const record = readOwnFile(`${this.path}.sum`);
    const text = record?.content.toString().trim();
    if (text?.endsWith(FAILED) && Date.now() - record!.writtenAtMs < FAILURE_KEPT_MS) {
      this.failure = `the C compiler failed: ${/.*error.*/i.exec(text)?.[0] ?? 'it gave no reason'}`;
    } else if (text !== undefined) {
      const library = readOwnFile(this.path)?.content;
      this.isVerified = !!library && text.split(/\s+/).join() === `${checksumOf(library)},${library.length}`;
    }
    const isOverdue = performance.now() - (this.startedAtMs ?? Infinity) > 2000 * MAX_BUILD_SECONDS;
    if (!this.isVerified && isOverdue) this.failure ??= 'the C compiler did not finish';
    return this.isVerified;
  }

  /** Does nothing if it is done or under way. */
  start(): void {
    if (this.startedAtMs !== undefined || this.isDone() || this.failure) return;
    this.startedAtMs = performance.now();
    const { spawn } = require('node:child_process') as typeof import('node:child_process');
    const draft = `${this.path}.${process.pid}`;
    try {
      fs.writeFileSync(`${draft}.c`, this.source, { mode: 0o600 });
      const source = fs.openSync(`${draft}.c`, 'r');
      fs.rmSync(`${draft}.c`);
      const command = [this.tools.compiler, ...FLAGS, ...this.flags];
      const child = spawn('/bin/sh', ['-c', BUILD_SCRIPT, 'parfor', this.path, draft, ...command], {
        cwd: '/',
        stdio: [source, 'ignore', 'ignore'],
        // Ctrl-C would otherwise leave a record of failure.
        detached: true,
      });
      fs.closeSync(source);
      child.on('error', () => {}).unref();
      if (child.pid === undefined) this.failure = 'the C compiler could not be started';
    } catch (error) {
      this.failure = `the C compiler could not be started: ${(error as Error).message}`;
    }
  }
}

/** Undefined unless it is a regular file that no other user can write to. */
function readOwnFile(path: string): { content: Buffer; writtenAtMs: number } | undefined {
  try {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.uid !== process.getuid!() || (stats.mode & 0o022) !== 0) return undefined;
    return { content: fs.readFileSync(path), writtenAtMs: stats.mtimeMs };
  } catch {
    return undefined;
  }
}

const CRC_TABLE = new Int32Array(256).map((_, byte) => {
  let crc = byte << 24;
  for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc < 0 ? 0x04c11db7 : 0);
  return crc;
});

/** As POSIX `cksum`, the one checksum that every system's shell can compute. It is not the CRC of zlib. */
function checksumOf(bytes: Uint8Array): number {
  let crc = 0;
  for (let at = 0; at < bytes.length; at++) crc = (crc << 8) ^ CRC_TABLE[(crc >>> 24) ^ bytes[at]!]!;
  for (let rest = bytes.length; rest > 0; rest >>>= 8) crc = (crc << 8) ^ CRC_TABLE[(crc >>> 24) ^ (rest & 255)]!;
  return ~crc >>> 0;
}
