// One loop's verdict, and what it reads, writes and orders.
import type { Code } from '../../diagnostics/index.js';
import { isWrite, mentionsIn, pathUsesOf, type Mention } from '../accesses.js';
import { ACCUMULATOR, type Body } from '../body.js';
import { ignoresResultOf } from '../flow.js';
import { movedCounter } from '../header.js';
import { isOnMainThread, splitStatements } from '../ordered/holes.js';
import { inferOrdering, type CallbackTaker, type Hints } from '../ordered/infer.js';
import { outlineOf, splitBody } from '../ordered/split.js';
import { isWithin, variableOf } from '../paths.js';
import { onlyValueOf } from '../scopes.js';
import type { SiteDescriptor } from '../site.js';
import { contains, textOf, type Node } from '../syntax.js';
import { parseUnit } from '../unit.js';
import { Callees, sharedWrites } from './callees.js';
import { doubtsAbout, type Doubt } from './dependence.js';
import type { Names } from './names.js';

export interface Verdict {
  /** `depends` is where only the data, or code in other files, can tell. */
  readonly name: 'parallel' | 'depends' | 'serial';
  readonly reason: string;
  readonly code?: Code;
  readonly variable?: string;
}

export interface LoopFindings {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  readonly ordered: readonly string[];
  /** What a worker runs, and what the main thread does with its ordered statements. */
  code(): { worker: string; mainThread: string | undefined };
}

export function judge(body: Body, site: SiteDescriptor, names: Names): { verdict: Verdict; findings: LoopFindings } {
  const text = (node: Node): string => textOf(body.unit.tree, node).replaceAll(ACCUMULATOR, 'accumulator');
  const isPrivate = (root: string): boolean => !!site.clauses.private?.some((path) => isWithin(root, path));
  const all = mentionsIn(body);
  const hints = hintsFromText(body, names, isPrivate);
  const ordering = inferOrdering(body, hints);
  const statements = splitStatements(body, ordering);
  const isShared = (node: Node): boolean => !isOnMainThread(statements, node);
  const shared = all.filter(({ node }) => isShared(node));
  const own = shared.filter(({ root }) => isOfProgram(root));
  const findings: LoopFindings = {
    reads: [...new Set(own.filter((each) => !isWrite(each)).map(({ root }) => root))],
    writes: [...new Set(own.filter(isWrite).map(({ node }) => text(node)))],
    ordered: statements.flatMap(({ section }) => section.nodes.map(text)),
    code: () => codeOf(body, hints),
  };
  function isOfProgram(root: string): boolean {
    return !names.isGlobal(variableOf(root)) || !(variableOf(root) in globalThis);
  }

  const moved = movedCounter(body);
  const { refusal } = body.unit.uses;
  const serial = (code: Code, reason: string, variable?: string): ReturnType<typeof judge> => ({
    findings,
    verdict: { name: 'serial', code, reason, ...(variable && { variable }) },
  });
  if (moved) return serial('changed-counter', `The body assigns its counter, ${text(moved)}.`, text(moved));
  if (refusal) return serial('unsupported-loop', `The body ${refusal}.`);
  if (ordering.fault) return serial('ordered-flows-back', `An ordered statement ${ordering.fault.why}.`);

  const callees = new Callees(isPrivate);
  callees.follow(body, names, true, isShared);
  const tracked = own.filter(({ root }) => !isPrivate(root));
  const changers = sharedWrites(
    tracked.filter(({ method }) => method),
    names,
  );
  const doubts = [...doubtsAbout(body, tracked), ...callees.doubts, ...changers];
  const effects = site.clauses.unchecked ? [] : callees.effects;
  for (const [code, list] of [
    ['carried-dependence', doubts],
    ['untracked-effect', effects],
  ] as const) {
    const certain = list.find(({ isCertain }) => isCertain);
    if (certain) return serial(code, sentenceOf(certain), certain.variable.replace(ACCUMULATOR, 'accumulator'));
  }
  const bound =
    body.test && mentionsIn(body, body.test).find(({ root }) => ordering.roots.some((each) => isWithin(root, each)));
  if (bound) return serial('carried-dependence', `The body changes ${bound.root}, which its head reads.`, bound.root);
  const doubt =
    doubts[0] ??
    effects[0] ??
    overlapOf(tracked, names) ??
    writeThroughAlias(body, isShared) ??
    remainingDoubt(callees, site);
  const ordered = ordering.roots.join(', ').replace(ACCUMULATOR, 'the accumulator') || 'its @ordered statements';
  const reason = `Its text shows no dependence${statements.length > 0 ? `, with ${ordered} kept in order` : ''}.`;
  const verdict: Verdict = doubt
    ? { name: 'depends', reason: sentenceOf(doubt), ...(doubt.variable && { variable: doubt.variable }) }
    : { name: 'parallel', reason };
  return { verdict, findings };
}

function sentenceOf({ what }: Doubt): string {
  return `It ${what.replaceAll(ACCUMULATOR, 'accumulator')}.`;
}

function overlapOf(mentions: readonly Mention[], names: Names): Doubt | undefined {
  const indexed = mentions.filter(({ rest }) => rest.length > 0);
  for (const { root: written } of indexed.filter(({ assignment }) => assignment)) {
    const read = indexed.find(
      ({ root, assignment }) =>
        !assignment && root !== written && (names.mayBeAlias(root) || names.mayBeAlias(written)),
    );
    const what = `writes ${written} and reads ${read?.root}, which must not be the same memory`;
    if (read) return { isCertain: false, variable: written, what };
  }
  return undefined;
}

function writeThroughAlias({ unit, region }: Body, isShared: (node: Node) => boolean): Doubt | undefined {
  for (const { node, base, steps, outer, assigner } of pathUsesOf(unit)) {
    if (!assigner || steps.length === 0 || outer !== undefined || !contains(region, node) || !isShared(node)) continue;
    if (/^(New|Array|Object)Expression$/.test(onlyValueOf(unit.scopes.variableAt(base))?.type ?? '')) continue;
    const variable = textOf(unit.tree, base);
    return { isCertain: false, variable, what: `writes into ${variable}, which other iterations may share` };
  }
  return undefined;
}

function remainingDoubt({ unseen }: Callees, { awaits, gathers, isForAwait }: SiteDescriptor): Doubt | undefined {
  const calls = [...unseen].slice(0, 3).join(', ');
  if (calls) return { isCertain: false, variable: '', what: `calls ${calls}, whose effects show only when it runs` };
  if (isForAwait) return { isCertain: false, variable: '', what: 'needs items that can be drawn ahead unseen' };
  return awaits || gathers
    ? { isCertain: false, variable: '', what: 'awaits, so no other work may be pending' }
    : undefined;
}

/** What a run would find in the data, as far as the file shows it. */
function hintsFromText(body: Body, names: Names, isPrivate: (root: string) => boolean): Hints {
  const { uses, earlyAssignments, callbackTakers } = outlineOf(body);
  const roots = uses.map(({ root }) => root);
  const ignoresResult = ({ path, position }: CallbackTaker): boolean => {
    const source = names.functionSource(path);
    const unit = source === undefined ? undefined : parseUnit(source);
    return !!unit && ignoresResultOf(unit, position);
  };
  return {
    collections: roots.filter((root) => names.mayBeCollection(root)),
    quiet: earlyAssignments,
    promoted: [],
    banned: roots.filter(isPrivate),
    ignoringResults: callbackTakers.filter(ignoresResult),
  };
}

function codeOf(body: Body, hints: Hints): ReturnType<LoopFindings['code']> {
  const { worker, replay, statements } = splitBody(body, hints);
  return { worker: worker.source, mainThread: statements.length > 0 ? replay.code : undefined };
}
