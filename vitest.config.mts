import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { CASES } from './test/package/nodes.js';

// CI runs the cases on the oldest and the newest Node, and the rest in this mode.
const casesIn = (mode: string) => (mode === 'without-cases' ? CASES.map((path) => path.replace(/\/$/, '/**')) : []);

export default defineConfig(({ mode }) => ({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/fixtures/**', 'test/package/**', ...casesIn(mode)],
    // Most tests start real processes, and must pass on a busy machine too.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Much of their time is spent waiting, so one more file than there are cores keeps those busy.
    maxWorkers: availableParallelism() + 1,
    // Where this is set, Node spends 0.15 s of every start on certificates. No test here leaves the machine.
    env: { NODE_EXTRA_CA_CERTS: '' },
  },
}));
