// Workers soon drop the items that came with a chunk, so the history may hold nothing that refers to them.
import { WITHHELD } from '../../heap/graph.js';
import { forEachReference } from '../../heap/tape.js';
import { applyLog } from '../../tracking/commit/apply.js';
import type { Outcome } from '../../tracking/messages.js';

const REFERENCE = Symbol('reference');

/** The outcome with only those new objects that it stored in the first `sharedNodes`; undefined if it stored an item. */
export function withoutItems(outcome: Outcome, sharedNodes: number): Outcome | undefined {
  const { graph } = outcome;
  if (graph.shapes.some(({ keys }) => keys.some((key) => typeof key === 'object' && 'symbol' in key))) return undefined;
  const offsets = new Uint32Array(graph.offsets.length).fill(WITHHELD);
  const stored = new Set(idsStoredBy(outcome, sharedNodes));
  for (const id of stored) {
    if (id < sharedNodes) continue;
    const index = id - graph.firstId;
    if (index < 0) return undefined;
    offsets[index] = graph.offsets[index]!;
    const end = graph.offsets[index + 1] ?? graph.tape.words.length;
    forEachReference(graph.tape, offsets[index]!, end, (held) => stored.add(held));
  }
  return { ...outcome, graph: { ...graph, offsets } };
}

/** It reads the log without carrying it out. */
function idsStoredBy(outcome: Outcome, sharedNodes: number): number[] {
  const ids: number[] = [];
  let isStored = false;
  applyLog(outcome, {
    takesWrites(id) {
      isStored = id < sharedNodes;
      return false;
    },
    nodeAt(id) {
      if (isStored) ids.push(id);
      return REFERENCE;
    },
    result(_, value) {
      if (isStored && value === REFERENCE) ids.pop();
    },
    setVariable() {},
    setPrivate() {},
  });
  return ids;
}
