// Numeric code as people write it, with default settings: classes, records, array methods, strings and recursion.
import { againstNode, medianOf } from '../harness/against-node.js';
import { program } from '../harness/processes.js';
import type { Row } from '../harness/suite.js';
import { workloadsIn } from '../harness/workloads.js';

// Each program has a size of its own, which a scale would not suit.
const programs = workloadsIn(program('idioms')).map((workload) => againstNode({ ...workload, args: () => [] }));

export const rows: Row[] = [...programs, medianOf(programs, 4)];
