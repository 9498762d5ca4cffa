// Published packages, with default settings. Each of the first twelve programs takes about ten seconds under plain Node.
import { againstNode, medianOf } from '../harness/against-node.js';
import type { Row } from '../harness/suite.js';
import { PACKAGES, REFUSED_PACKAGES } from '../harness/workloads.js';

const each = PACKAGES.map(againstNode);

export const rows: Row[] = [...each, medianOf(each, 1.5), ...REFUSED_PACKAGES.map(againstNode)];
