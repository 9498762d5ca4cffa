import type { CatalogueEntry } from '../diagnostic.js';

export const loading = {
  'bad-option': {
    blame: 'mistake',
    meaning: 'A flag or a `PARFOR_*` variable has a value that parfor cannot use.',
    advice: '`parfor run --help` lists the options and their values.',
  },
  'missing-file': {
    blame: 'mistake',
    meaning: 'A file named on the command line does not exist or cannot be read.',
    advice: 'Check the path. A relative one starts at the current folder.',
  },
  'unwritable-file': {
    blame: 'mistake',
    meaning: 'A report, a trace or a page cannot be written where it was asked for.',
    advice: 'Name a file in a folder that exists and that you may write to.',
  },
  'syntax-error': {
    blame: 'mistake',
    meaning: 'The file whose loops were asked for is not valid JavaScript.',
    advice: 'Correct it at the place shown.',
  },
  'typescript-syntax': {
    blame: 'mistake',
    meaning: 'A TypeScript file does not parse.',
    advice: 'Correct the syntax. parfor removes types and does not check them.',
  },
  'bad-tsconfig': {
    blame: 'mistake',
    meaning:
      'The `tsconfig.json` nearest to a TypeScript file cannot be read, extends a file that is missing, or asks for `emitDecoratorMetadata`.',
    advice: 'Correct it, or install the package that it extends.',
  },
  'marker-in-types': {
    blame: 'mistake',
    meaning: 'A marker in a TypeScript file stands where no statement can, such as in a type or an argument list.',
    advice: 'Put the marker directly above the statement that it is for.',
  },
  'not-rewritten': {
    blame: 'unsupported',
    meaning: 'A file with a marked loop has syntax that parfor cannot parse, or rewriting it failed. It runs as it is.',
    advice: 'If plain Node runs the file, move the marked loop into a file of its own, and report this as a bug.',
  },
  'restricted-process': {
    blame: 'unsupported',
    meaning:
      'Node was started with `--permission` or `--frozen-intrinsics`, or has no inspector. Nothing runs on workers.',
    advice: 'Leave the flag out, or set PARFOR=off to run serially without this message.',
  },
  'mark-not-loaded': {
    blame: 'mistake',
    meaning: 'The program ended without loading the file that a `--loop` names.',
    advice: 'Name the file that the program really loads: a package may ship several builds of one source.',
  },
  'bad-trace': {
    blame: 'mistake',
    meaning: 'The file given to `parfor report` is not a whole trace of a version that this parfor reads.',
    advice: 'Record one with `parfor run --trace trace.json <program>`.',
  },
  'no-work': {
    blame: 'mistake',
    meaning: 'The program reached no marked loop, library call or declared task, so parfor did nothing for it.',
    advice: 'Put `// @parallel` above a heavy loop. `parfor tune <program>` finds the loops worth marking.',
  },
} as const satisfies Record<string, CatalogueEntry>;
