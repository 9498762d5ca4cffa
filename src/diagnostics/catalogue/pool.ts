import type { CatalogueEntry } from '../diagnostic.js';

export const pool = {
  'node-engine': {
    blame: 'mistake',
    meaning:
      "An agent's V8, platform, locale data or `Math` results are not the master's, so it could compute other bits. " +
      'Marked loops and library calls leave it out.',
    advice: 'Run the same release of Node, on the same system and architecture, on the master and on the agents.',
  },
} as const satisfies Record<string, CatalogueEntry>;
