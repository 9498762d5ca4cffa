// From a module's text to the code that runs: types removed, loops rewritten.
import type { EarlyPackages } from '../compiler/site.js';
import { ParforError } from '../diagnostics/error.js';
import { fail } from '../diagnostics/index.js';
import { isSameFile } from '../diagnostics/paths.js';
import { noteCompiled } from '../heap/compiled.js';
import { withOriginalBuiltIns } from '../heap/originals.js';
import { settings, type Mark } from '../settings/index.js';
import type { AutoPlan } from './auto.js';
import { cached } from './cached.js';
import { detectFormat, isInstalled, type Format } from './files.js';
import { reportNotRewritten } from './not-rewritten.js';
import { typescript, type SourceFile } from './source.js';

/** What the loader is to do. */
export interface LoadPlan {
  /** False where everything runs serially. */
  readonly rewrite: boolean;
  /** Each names its file by its real path. */
  readonly marks: readonly Mark[];
  readonly auto?: AutoPlan | undefined;
}

/** A file with marked loops, and when it was prepared. */
export interface LoadedModule {
  readonly file: string;
  readonly startMs: number;
  readonly endMs: number;
}

export interface PreparedModule {
  readonly code: string;
  /** Undefined where it was not given and the code is unchanged, as finding out costs as much as compiling it. */
  readonly format: Format | undefined;
}

interface Rewritten {
  /** Null where nothing changed, which keeps the cache small. */
  readonly code: string | null;
  readonly format: Format;
  readonly loopLines: readonly number[];
  readonly early?: EarlyPackages | undefined;
}

/**
 * A file without marks is rewritten only to make its variables quicker to reach, which a capture can do without. So
 * packages never are, and the program's other files only up to this many characters in all: about 30 ms of parsing.
 */
const UNMARKED_CHARACTERS = 32_000;

/**
 * Before V8 12, a loop in a function that is inlined inside a `try` runs up to 2.6 times slower. A seeded run must know at
 * once when a loop is left, whatever that costs.
 */
function avoidsTry(): boolean {
  return parseInt(process.versions.v8) < 12 && settings().seed === undefined;
}

// A program's tests may replace the clock.
const now = performance.now.bind(performance);

/** A marked `Promise.all` must also see the jobs of the modules that its file imports, which run before its own code. */
function watchJobsFor(code: string): void {
  if (code.includes('__parfor.watchJobs()'))
    (require('../api/loop/jobs.js') as typeof import('../api/loop/jobs.js')).watchJobs();
}

export class Preparer {
  #unmarkedCharacters = 0;

  constructor(
    private readonly plan: LoadPlan,
    private readonly onLoaded: (loaded: LoadedModule) => void,
  ) {}

  /** `format` is undefined where only the syntax can tell. */
  javascript(file: string, code: string, format: Format | undefined): PreparedModule {
    const prepared = this.#rewrite(file, code, format, now());
    noteCompiled(file, prepared.code);
    watchJobsFor(prepared.code);
    return prepared;
  }

  typescript(file: string, format: Format): string {
    const startMs = now();
    const transpiled = orFail(() => typescript().transpile(file, format));
    const { code } = this.#rewrite(file, transpiled.code, format, startMs, transpiled);
    const whole = `${code}\n${transpiled.sourceMapComment}`;
    noteCompiled(file, whole);
    watchJobsFor(code);
    return whole;
  }

  #hasMarks(file: string, code: string): boolean {
    return /@(parallel|ordered)\b/i.test(code) || this.plan.marks.some((mark) => isSameFile(mark.file, file));
  }

  #isWorthRewriting(file: string, code: string): boolean {
    if (this.#hasMarks(file, code)) return true;
    if (isInstalled(file) || this.#unmarkedCharacters + code.length > UNMARKED_CHARACTERS) return false;
    this.#unmarkedCharacters += code.length;
    return true;
  }

  #rewrite(
    file: string,
    code: string,
    format: Format | undefined,
    startMs: number,
    transpiled?: Pick<SourceFile, 'originalPosition'> & { readonly sourceMapComment: string },
  ): PreparedModule {
    if (!this.plan.rewrite) return { code, format };
    const auto = this.plan.auto?.marksFor(file, code);
    if (!auto && !this.#isWorthRewriting(file, code)) return { code, format };
    const marks = this.plan.marks
      .filter((mark) => isSameFile(mark.file, file))
      .map(({ line, clauses }) => ({ line, clauses }));
    const rewrite = (): Rewritten => {
      const { rewriteModule } =
        require('../compiler/rewrite-module.js') as typeof import('../compiler/rewrite-module.js');
      const input = { code, file, marks, auto, avoidsTry: avoidsTry(), format: format ?? detectFormat(code, file) };
      const output = orFail(() => rewriteModule({ ...input, originalPosition: transpiled?.originalPosition }));
      return { ...output, code: output.code === code ? null : output.code, format: input.format };
    };
    let rewritten: Rewritten;
    try {
      const inputs = ['rewrite', file, format, marks, auto, avoidsTry(), transpiled?.sourceMapComment];
      rewritten = withOriginalBuiltIns(() => cached(inputs, code, rewrite));
    } catch (error) {
      // Whether parfor cannot parse the file or has a fault of its own, Node may run it, and reports a syntax error best.
      reportNotRewritten(
        file,
        code,
        marks.map(({ line }) => line),
        (error as Error).message,
      );
      return { code, format };
    }
    const { loopLines, early } = rewritten;
    if (loopLines.length > 0) this.onLoaded({ file, startMs, endMs: now() });
    if (early)
      (
        require('../speculation/early-loading.js') as typeof import('../speculation/early-loading.js')
      ).loadEarlyForLoops(early);
    return { code: rewritten.code ?? code, format: rewritten.format };
  }
}

/** A program that catches errors around `require` must not swallow a mistake in a marker. */
export function orFail<Result>(attempt: () => Result): Result {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof ParforError) fail(error.diagnostic);
    throw error;
  }
}
