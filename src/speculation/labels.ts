// Finds in the user's files the code that a worker or an analysis points at. Units are cut out of rewritten and
// transpiled text, so a place is found by searching for its words.
import { readFileSync } from 'node:fs';
import { isWrite, mentionsIn } from '../compiler/accesses.js';
import { identifierOf } from '../compiler/scopes.js';
import { findNode, textOf, walk, type Node, type Tree } from '../compiler/syntax.js';
import { outerNameOf } from '../compiler/unit.js';
import type { Label } from '../diagnostics/index.js';
import { SITES_PER_CODE } from '../heap/code.js';
import type { Closure } from '../heap/units.js';
import { orUnreadable, type Variable } from '../heap/variables.js';
import type { Speculation } from './speculation.js';

export function labelAtSite(speculation: Speculation, site: number, text: string): Label[] {
  const entry = site < 0 ? undefined : speculation.codes[Math.floor(site / SITES_PER_CODE)];
  const node = entry?.code.sites[site % SITES_PER_CODE];
  return node ? labelOf(speculation, entry!.closure, node, text) : [];
}

/** Its first read and its first assignment. */
export function labelsOfVariable(speculation: Speculation, variable: Variable): Label[] {
  const users = speculation.capture.functions.filter(({ variables }) => variables.get(variable.name) === variable);
  return (['read', 'written'] as const).flatMap((use) => {
    for (const { closure } of users) {
      const { unit } = closure;
      const isUse = (node: Node): boolean => {
        const reference = outerNameOf(unit, node) === variable.name ? unit.scopes.referenceAt(node) : undefined;
        return !!reference && (use === 'read' ? reference.isRead() : reference.isWrite());
      };
      const node = findNode(unit.node, isUse);
      if (node) return labelOf(speculation, closure, identifierOf(unit.scopes.referenceAt(node)!), `${use} here`);
    }
    return [];
  });
}

/** The first place in the body that names a root. */
export function labelOfRoot(speculation: Speculation, root: string, text: string): Label[] {
  const { plan, capture } = speculation;
  const uses = plan ? mentionsIn(plan.body).filter((each) => each.root === root) : [];
  const mention = uses.find(isWrite) ?? uses[0];
  const closure = capture.functions[0]?.closure;
  return mention && closure ? labelOf(speculation, closure, mention.node, text, plan!.body.unit) : [];
}

function labelOf(
  { plan, terms, capture }: Speculation,
  closure: Closure,
  node: Node,
  text: string,
  unit = closure.unit,
): Label[] {
  const { tree } = unit;
  const file = closure.scope.facts?.file ?? terms.origin.file;
  const source = orUnreadable(() => readFileSync(file, 'utf8'));
  if (typeof source !== 'string') return [];

  // The search starts where the code around the node does: a loop's body, or a function.
  // Each round makes the body's closure anew, so it is known by its text.
  const body = closure.unit.source === capture.functions[0]?.closure.unit.source ? plan?.body : undefined;
  const region = body?.test ? body.region : (body?.unit ?? unit).node;
  const opening = firstLineOf(textOf((body?.unit ?? unit).tree, region).replace(/^[{\s]+/, ''));
  const loopStart = body ? source.split('\n', terms.origin.line - 1).join('\n').length : 0;
  const regionStart = source.indexOf(opening, body?.test ? loopStart : 0);
  const from = regionStart < 0 ? loopStart : regionStart;

  const words = firstLineOf(textOf(tree, node));
  const pattern = new RegExp(`(?<![\\w$.])${words.replace(/[^\w\s]/g, '\\$&')}(?![\\w$])`, 'g');
  const found = [...source.slice(from).matchAll(pattern)];
  // The workers' part of a loop starts with code of parfor's own, and has the body in its first `for`.
  const loop = body?.test && findNode(unit.node, ({ type }) => type === 'ForStatement');
  const match =
    found[equalNodesBefore(tree, loop && 'body' in loop ? (loop.body as Node) : unit.node, node)] ?? found[0];
  if (!match) return [];
  const before = source.slice(0, from + match.index).replace(/^\uFEFF/, '');
  const lines = before.split('\n');
  return [{ file, line: lines.length, column: lines.at(-1)!.length, length: words.length, text }];
}

function firstLineOf(text: string): string {
  return text.split('\n', 1)[0]!.trimEnd();
}

/** How many nodes with the same text come earlier in the region. */
function equalNodesBefore(tree: Tree, region: Node, node: Node): number {
  let count = 0;
  walk(region, (other) => {
    if (other.start < node.start && other.type === node.type && textOf(tree, other) === textOf(tree, node)) count++;
  });
  return count;
}
