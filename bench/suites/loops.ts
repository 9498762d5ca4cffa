// Marked loops without compiled kernels, so that the gain is from threads alone.
import { againstNode } from '../harness/against-node.js';
import type { Row } from '../harness/suite.js';
import { CLASSICS } from '../harness/workloads.js';

export const rows: Row[] = CLASSICS.map((workload) => againstNode({ ...workload, flags: ['--no-compile'] }));
