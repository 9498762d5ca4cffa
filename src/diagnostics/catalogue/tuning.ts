import type { CatalogueEntry } from '../diagnostic.js';

export const tuning = {
  'program-failed': {
    blame: 'mistake',
    meaning: 'The program that `parfor tune` was given fails when it runs serially.',
    advice: 'Give it the arguments and files with which it succeeds.',
  },
  'program-reads-stdin': {
    blame: 'unsupported',
    meaning: 'The program reads its standard input, which `parfor tune` cannot give to each of its runs.',
    advice: 'Let it read a file, or try one loop with `parfor verify --loop <file>:<line> <program> < input`.',
  },
  'output-varies': {
    blame: 'unsupported',
    meaning: 'Two serial runs printed different things, so `parfor tune` cannot tell whether a trial kept the result.',
    advice: 'Leave out what changes while you tune, such as a time, a date or an unseeded random number.',
  },
  'source-changed': {
    blame: 'mistake',
    meaning: 'A file changed while `parfor tune --write` ran, so its loops may have moved. No marker was written.',
    advice: 'Run the command again.',
  },
} as const satisfies Record<string, CatalogueEntry>;
