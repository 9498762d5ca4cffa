// Whether the text shows one iteration reading what an earlier one wrote.
import { followsIteration, type Mention } from '../accesses.js';
import type { Body } from '../body.js';
import { isTemporary } from '../flow.js';
import { ancestorsOf, contains, findNode, textOf, type Node } from '../syntax.js';

export interface Doubt {
  /** Whether it happens whatever the data. */
  readonly isCertain: boolean;
  readonly variable: string;
  /** Completes "It …". */
  readonly what: string;
}

/** `mentions` are those that the workers would run. */
export function doubtsAbout(body: Body, mentions: readonly Mention[]): Doubt[] {
  const writes = mentions.filter(({ assignment }) => assignment);
  return writes.flatMap((write) => {
    const same = mentions.filter(({ root }) => root === write.root);
    return (write.rest.length === 0 ? carriedValue(body, write, same) : carriedElement(body, write, same)) ?? [];
  });
}

function isRead({ assignment }: Mention): boolean {
  return assignment !== 'store';
}

function carriedValue(body: Body, write: Mention, same: readonly Mention[]): Doubt | undefined {
  if (isTemporary(body.unit.tree, body.region, same)) return undefined;
  const isCertain = isAlwaysRun(body, write.assigner!);
  const what = `reads ${write.root}, which an earlier iteration ${isCertain ? 'wrote' : 'may have written'}`;
  return { isCertain, variable: write.root, what };
}

function carriedElement(body: Body, write: Mention, same: readonly Mention[]): Doubt | undefined {
  const text = (node: Node): string => textOf(body.unit.tree, node);
  const key = write.keys.find((step): step is Node => typeof step !== 'string' && followsIteration(body, step));
  const others = same.filter((other) => isRead(other) && other.rest.length > 0);
  if (!key) {
    const what = `writes ${text(write.node)}, which another iteration may read`;
    return others.length > 0 ? { isCertain: false, variable: write.root, what } : undefined;
  }
  const written = splitOffset(body, key);
  const direction = /--|-=/.test(body.update ? text(body.update) : '') ? -1 : 1;
  const doubts = others.flatMap((read): Doubt[] => {
    const other = read.keys[write.keys.indexOf(key)];
    const used = typeof other === 'object' ? splitOffset(body, other) : undefined;
    const isAlike = used?.base === written.base;
    // A later element is read from the snapshot, as it was.
    if (isAlike && (used.offset - written.offset) * direction >= 0) return [];
    const stepsByOne = /^\w+(\+\+|--)$|^(\+\+|--)\w+$/.test(body.update ? text(body.update) : 'i++');
    const isCertain = isAlike && stepsByOne && countersOf(body).includes(written.base) && isAlwaysRun(body, write.node);
    const what = `reads ${text(read.node)}, which an earlier iteration ${isCertain ? 'wrote' : 'may have written'} as ${text(write.node)}`;
    return [{ isCertain, variable: write.root, what }];
  });
  return doubts.find(({ isCertain }) => isCertain) ?? doubts[0];
}

function countersOf({ counters, indexName }: Body): readonly string[] {
  return indexName === undefined ? counters : [indexName];
}

function splitOffset({ unit }: Body, key: Node): { base: string; offset: number } {
  const isShifted = key.type === 'BinaryExpression' && /^[-+]$/.test(key.operator) && key.right.type === 'Literal';
  if (!isShifted) return { base: textOf(unit.tree, key), offset: 0 };
  return { base: textOf(unit.tree, key.left), offset: Number(key.operator + textOf(unit.tree, key.right)) };
}

export function isAlwaysRun({ unit, region }: Body, node: Node): boolean {
  const isChoice = (outer: Node): boolean => /^(If|Switch|Conditional|Logical|Catch)/.test(outer.type);
  const leavesEarly = (other: Node): boolean =>
    /^(Return|Continue)Statement$/.test(other.type) && other.end <= node.start;
  const isLazy = node.type === 'AssignmentExpression' && /^(\?\?|\|\|)=$/.test(node.operator);
  const around = [...ancestorsOf(unit.tree, node)].filter((outer) => contains(region, outer));
  return !isLazy && !around.some(isChoice) && !findNode(region, leavesEarly);
}
