// Twelve published packages, with default settings. Each program takes about ten seconds under plain Node.
import { againstNode, medianOf } from '../harness/against-node.js';
import type { Row } from '../harness/suite.js';
import { PACKAGES } from '../harness/workloads.js';

const each = PACKAGES.map(againstNode);

export const rows: Row[] = [...each, medianOf(each, 1.5)];
