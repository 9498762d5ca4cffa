import { cluster } from './cluster.js';
import { kernels } from './kernels.js';
import { loading } from './loading.js';
import { pool } from './pool.js';
import { loops } from './loops.js';
import { tasks } from './tasks.js';
import { tuning } from './tuning.js';

/** Every code that parfor can print. Each area keeps its own in a file beside this one. */
export const catalogue = {
  ...loading,
  ...pool,
  ...cluster,
  ...loops,
  ...kernels,
  ...tasks,
  ...tuning,
};

export type Code = keyof typeof catalogue;
