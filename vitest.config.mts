import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// The tests that depend most on the release of Node. CI runs them on the oldest and the newest in the mode `cases`,
// and the rest in the mode `without-cases`.
const CASES = ['test/{promise,builtins}/*.test.ts', 'test/loader/run.test.ts'];

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === 'cases' ? CASES : ['test/**/*.test.ts'],
    exclude: ['test/fixtures/**', 'test/package/**', ...(mode === 'without-cases' ? CASES : [])],
    // Most tests start real processes, and must pass on a busy machine too.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Much of their time is spent waiting, so one more file than there are cores keeps those busy.
    maxWorkers: availableParallelism() + 1,
    // Where this is set, Node spends 0.15 s of every start on certificates. No test here leaves the machine.
    env: { NODE_EXTRA_CA_CERTS: '' },
  },
}));
