// Ways of writing a loop that are hard on the runtime, with default settings.
import { againstNode } from '../harness/against-node.js';
import { program } from '../harness/processes.js';
import type { Row } from '../harness/suite.js';
import { workloadsIn } from '../harness/workloads.js';

export const rows: Row[] = workloadsIn(program('shapes')).map(againstNode);
