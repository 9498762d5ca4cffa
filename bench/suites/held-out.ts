// Scripts that parfor was not developed on, with default settings: see bench/held-out/README.md.
import { join } from 'node:path';
import { againstNode, medianOf } from '../harness/against-node.js';
import { ROOT } from '../harness/processes.js';
import type { Row } from '../harness/suite.js';
import { workloadsIn } from '../harness/workloads.js';

const each = workloadsIn(join(ROOT, 'bench/held-out')).map(againstNode);

export const rows: Row[] = [...each, medianOf(each)];
