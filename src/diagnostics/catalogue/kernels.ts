import type { CatalogueEntry } from '../diagnostic.js';

export const kernels = {
  'no-native-kernel': {
    blame: 'unsupported',
    meaning: '`--engine native` was given, but a kernel could not be built or run natively. WebAssembly runs it.',
    advice: 'Install GCC or Clang, or name one in PARFOR_CC, and use the threads back end. Or leave `--engine` out.',
  },
} as const satisfies Record<string, CatalogueEntry>;
