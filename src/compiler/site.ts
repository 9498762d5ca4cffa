// What rewritten code tells the runtime. This file is loaded on every start, so it imports nothing.

export const ARRAY_METHODS = ['map', 'forEach', 'filter', 'flatMap', 'reduce', 'from'] as const;
export type ArrayMethod = (typeof ARRAY_METHODS)[number];

/** lodash has `map` and `forEach` too, and these beside them. */
export const MARKABLE_METHODS = [...ARRAY_METHODS, 'each', 'times'] as const;
export type MarkableMethod = (typeof MARKABLE_METHODS)[number];

export type Gathering = 'all' | 'allSettled';

export interface Clauses {
  readonly schedule?: string;
  readonly workers?: number;
  /** Variables, access paths and `package:name`. */
  readonly private?: readonly string[];
  /** Variables and `package:name`. */
  readonly perWorker?: readonly string[];
  readonly unchecked?: boolean;
  /** `--auto` marked the loop, from its text or from an earlier run's profile. Nothing is said if it stays serial. */
  readonly auto?: 'guessed' | 'hot';
}

export function splitItems(items: readonly string[]): { names: string[]; packages: string[] } {
  const prefix = 'package:';
  return {
    names: items.filter((item) => !item.startsWith(prefix)),
    packages: items.filter((item) => item.startsWith(prefix)).map((item) => item.slice(prefix.length)),
  };
}

/** The part of a file that each worker runs for `perWorker`. */
export interface SetUp {
  readonly isModule: boolean;
  /** The body of an async function that returns the `made` and the `shared` variables; missing if there is nothing to run. */
  readonly code: string | undefined;
  /** The variables that the clause names. */
  readonly made: readonly string[];
  /** Those that the code declares for their sake, and that the rest of the program uses too. */
  readonly shared: readonly string[];
  /** What the file imports from the named packages. */
  readonly imports: readonly PackageImport[];
  /** What the code and those imports load. */
  readonly specifiers: readonly string[];
  /** Why it cannot be run. It completes "The set-up …". */
  readonly problem: string | undefined;
}

/** What workers can load for a file's `perWorker` clauses before the file has run. */
export interface EarlyPackages {
  readonly file: string;
  readonly modules: readonly { readonly specifier: string; readonly isRequired: boolean }[];
  /** As in the clause. */
  readonly workers?: number | undefined;
}

/** Without a `name`, it is the whole namespace. */
export interface PackageImport {
  readonly local: string;
  readonly specifier: string;
  readonly name?: string;
}

/** A variable that a marked loop uses and that outlives an iteration. */
export interface SiteVariable {
  readonly name: string;
  /**
   * `value`: passed to the runtime and assigned back, so that the engine can keep it in a register.
   * `handle`: through its scope's handle. `getter`: a constant or `this`. `global`: on the global object.
   */
  readonly by: 'value' | 'handle' | 'getter' | 'global';
  /** Its place among the values, or among the getters. */
  readonly slot: number;
  readonly constant?: boolean;
  /** Nothing can read it once the loop has thrown: no closure has it, and no `try` of its function is around the loop. */
  readonly unseenAfterThrow?: boolean;
}

export interface SiteDescriptor {
  readonly file: string;
  readonly line: number;
  readonly kind: 'for' | 'for-of' | 'for-in' | MarkableMethod;
  readonly clauses: Clauses;
  /** The loop with its labels; for an array method, the text of its receiver. */
  readonly source: string;
  /** The labels around the loop, which its body may name. */
  readonly outerLabels: readonly string[];
  readonly strict: boolean;
  readonly awaits: boolean;
  readonly isForAwait?: boolean;
  /** For a `map`: the method of `Promise` that is given its result. */
  readonly gathers?: Gathering | undefined;
  /** False where the text shows that no iteration can take long. */
  readonly mayBeLong: boolean;
  /** Given where the loop does not tell when an exception leaves it: its lines in the code that runs. */
  readonly linesWithoutFinally?: { readonly first: number; readonly last: number } | undefined;
  readonly variables: readonly SiteVariable[];
  /** `tapped` are the texts of the calls whose values the site is shown. */
  readonly perWorker?: { readonly setUp: SetUp; readonly tapped: readonly string[] } | undefined;
  /** The text after `of`. */
  readonly iterable?: string;
  /** Why this loop can never run in parallel. */
  readonly refusal?: string;
}

export const HANDLE_PREFIX = '__pf_scope';
export const THIS_HANDLE = '__pf_this';

/** Reads or assigns one of its scope's variables. For a name that it does not cover, it returns itself. */
export type ScopeHandle = (name: string, assigns?: boolean, value?: unknown) => unknown;

/** The key under which a file's outermost handle returns its `FileFacts`. */
export const FILE_FACTS = '<file>';

export interface FileFacts {
  readonly file: string;
  readonly strict: boolean;
  readonly imports: readonly string[];
  readonly exports: readonly string[];
}

/** A private field's name, getter and setter. */
export type PrivateAccess = readonly [string, (owner: object) => unknown, (owner: object, value: unknown) => void];

const EDIT = /\/\*pf<(\w*)\*\/[^]*?\/\*>pf\*\//g;

/** Every edit is delimited and remembers what it replaced, so a function's text as written can be had back. */
export function delimitEdit(text: string, replaced = ''): string {
  return `/*pf<${replaced}*/${text}/*>pf*/`;
}

export function withoutEdits(code: string): string {
  return code.includes('/*pf<') ? code.replace(EDIT, '$1') : code;
}

/** With a number, it tells apart the private members of one name that several classes of a file have. */
export const CLASS_SUFFIX = '__class';
