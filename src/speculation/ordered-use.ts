// What a plan's ordered statements will use when they are replayed, so that the chunks can be kept away from it.
import { isDeepStrictEqual } from 'node:util';
import { UNKNOWN } from '../compiler/header.js';
import { variableOf } from '../compiler/paths.js';
import { mergeWrites, type Writes } from '../compiler/writes.js';
import { AS_ELEMENT, OverBudget, UNDER_SYMBOL, type Capture, type CaptureOptions } from '../heap/capture.js';
import { isObject } from '../heap/graph.js';
import { Variable, type Scope } from '../heap/variables.js';
import { areCompatible, followRoot, plainClaims, type Claim } from './claims.js';
import type { Knowledge } from './knowledge.js';
import type { OrderingPlan } from './plan.js';
import { Reach } from './reach.js';
import { Refusal, refuse } from '../runtime/refusal.js';

export interface OrderedUse {
  readonly claims: readonly Claim[];
  readonly isPlain: boolean;
  readonly escapedWrites?: Writes | undefined;
  readonly writesFiles: boolean;
  /** How many nodes the body's capture had. Claims on later ones have not been reserved. */
  readonly capturedNodes?: number;
}

export interface Circumstances {
  readonly scope: Scope;
  readonly knowledge: Knowledge;
  readonly budget: CaptureOptions['budget'];
  readonly awaits: boolean;
  readonly isSeeded: boolean;
}

const PRINTS_OR_COMPUTES = /^(global:(console|process|performance)|node:(path|util|crypto|zlib|assert|url|os)\b)/;

/** Throws a Refusal. */
export function orderedUseOf(plan: OrderingPlan, body: Capture, circumstances: Circumstances): OrderedUse {
  const { scope, knowledge } = circumstances;
  const plain = plan.split.isPlain && !knowledge.hasEscapes ? plainClaims(plan.uses, scope) : undefined;
  const use = plain ? { claims: plain, isPlain: true, writesFiles: false } : useByReach(plan, body, circumstances);
  const claims = [...use.claims];
  for (const root of plan.split.reliesOn) followRoot({ root, rest: [] }, scope, claims);
  for (const { plan: inner, scope: innerScope, prefix } of plan.callees) {
    const own = plain && plainClaims(inner.uses, innerScope);
    if (!own)
      refuse('ordered-flows-back', 'A function that the body calls stores into something that has changed its kind.');
    for (const root of inner.split.reliesOn) followRoot({ root, rest: [] }, innerScope, own);
    for (const claim of own) claims.push({ ...claim, root: prefix + claim.root });
  }
  const assigned = claims.filter(({ node, isWritten }) => isWritten && node instanceof Variable);
  if (plain)
    checkOtherNames(
      assigned.map(({ node }) => node as Variable),
      body,
    );
  return { ...use, claims, capturedNodes: body.nodes.length };
}

/**
 * Whether chunks that were kept away from the claims of `use` can still be committed, now that the program has run or
 * the capture has grown. It looks only at the state that the ordered statements lead to.
 */
export function stillHolds(plan: OrderingPlan, use: OrderedUse, body: Capture, circumstances: Circumstances): boolean {
  if (plan.statements.length === 0) return true;
  let now: OrderedUse;
  try {
    if (!plan.fits(circumstances.scope, circumstances.knowledge)) return false;
    if (plan.callees.length > 0 && !areCompatible([{ plan, scope: circumstances.scope }, ...plan.callees]))
      return false;
    now = orderedUseOf(plan, body, circumstances);
  } catch (error) {
    if (error instanceof Refusal || error instanceof OverBudget) return false;
    throw error;
  }
  if ((use.isPlain && !now.isPlain) || (now.writesFiles && !use.writesFiles)) return false;
  if (now.escapedWrites && !isDeepStrictEqual(now.escapedWrites, use.escapedWrites)) return false;

  const reserved = new Map<object, Claim[]>();
  for (const claim of use.claims) {
    const wasCaptured = (body.find(claim.node) ?? Infinity) < use.capturedNodes!;
    if (wasCaptured) reserved.set(claim.node, [...(reserved.get(claim.node) ?? []), claim]);
  }
  const isKeptFromChunks = (claim: Claim): boolean =>
    body.find(claim.node) === undefined || !!reserved.get(claim.node)?.some((old) => covers(old, claim));
  return now.claims.every(isKeptFromChunks);
}

function covers({ part, isWritten }: Claim, other: Claim): boolean {
  if (other.isWritten && !isWritten) return false;
  if (typeof part !== 'object' || typeof other.part !== 'object') return part === 'whole' || part === other.part;
  return [...other.part].every((name) => part.has(name));
}

/** For statements that may run the program's code: all that they lead to is searched for what that code may change. */
function useByReach(plan: OrderingPlan, body: Capture, circumstances: Circumstances): OrderedUse {
  const { scope, knowledge, budget } = circumstances;
  const claims: Claim[] = [];
  const reach = new Reach(body.variables, budget);
  mergeWrites(reach.writes, plan.split.replay.writes);
  for (const name of plan.split.replay.names) reach.names.add(name);
  for (const stateUse of plan.uses) {
    const { root, assignment } = stateUse;
    const value = followRoot(stateUse, scope, claims);
    const variable = scope.variable(variableOf(root));
    if (assignment && root === variable.name && stateUse.rest.length === 0) reach.assigned.add(variable);
    if (value === UNKNOWN) reach.add(variable, root);
    else if (isObject(value)) reach.add(value, root);
  }
  reach.complete();
  if (knowledge.hasEscapes) addMethodsOfEscaped(reach, body);
  checkOtherNames(reach.assigned, body);
  checkAmbient(reach, body, circumstances);
  return {
    // Writes reach the main thread in their turn, so only what the statements change needs to be kept from the chunks.
    claims: [...claims.filter(({ isWritten }) => isWritten), ...reach.writtenClaims()],
    isPlain: false,
    escapedWrites: knowledge.hasEscapes ? reach.writes : undefined,
    writesFiles: reach.hosts.some((path) => !PRINTS_OR_COMPUTES.test(path)),
  };
}

/** The statements may call methods of the objects that they are handed. */
function addMethodsOfEscaped(reach: Reach, body: Capture): void {
  const { writes, names } = reach;
  const mayCall = (name: string): boolean => {
    if (name === 'constructor' || name === '__proto__') return false;
    return writes.callsByKey || names.has(name) || name === UNDER_SYMBOL || (name === AS_ELEMENT && writes.callsLocal);
  };
  const waiting = new Map(body.methods);
  for (let before = Infinity; waiting.size < before;) {
    before = waiting.size;
    for (const [name, ids] of waiting) {
      if (!mayCall(name)) continue;
      waiting.delete(name);
      for (const id of ids) reach.add(body.nodes[id] as object, name);
    }
    reach.complete();
  }
}

/** A claim on a variable covers neither its imports, nor other closures' copies of one that has no handle. */
function checkOtherNames(assigned: Iterable<Variable>, body: Capture): void {
  const { variables } = body;
  for (const variable of assigned) {
    const isCopy = (other: Variable | undefined): boolean =>
      !!other && other !== variable && !other.write && Object.is(other.read(), variable.read());
    const hasCopies = !variable.write && body.functions.some((each) => isCopy(each.variables.get(variable.name)));
    if (!hasCopies && !(variable.isExported && variables.importedValues().has(variable.read()))) continue;
    const message = `An ordered statement assigns ${variable.name}, which the body may see through ${hasCopies ? 'a closure' : 'an import'}.`;
    refuse('ordered-flows-back', message, variable.name);
  }
}

function checkAmbient(reach: Reach, body: Capture, { awaits, isSeeded }: Circumstances): void {
  const decline = (what: string): never => refuse('ordered-flows-back', `An ordered statement ${what}.`);
  const { hosts, names, unseenCode } = reach;
  if (unseenCode) decline(`uses ${unseenCode}, whose effects cannot be seen`);
  const usesEnv = (code: Capture): boolean => code.names.has('env') || code.find(process.env) !== undefined;
  const usesProcess = hosts.some((path) => /^global:(process|globalThis)/.test(path));
  if (usesProcess && (names.has('chdir') || (usesEnv(reach) && usesEnv(body))))
    decline('may change the process, which the body sees');
  const patched = [...reach.writes.ofBuiltIns].find((name) => body.names.has(name));
  if (patched) decline(`may set the property ${patched} of a built-in, which the body sees`);
  if (hosts.includes('global:globalThis')) decline('may change global variables through globalThis');
  if (isSeeded && names.has('random')) decline('draws from Math.random, whose seeded stream belongs to the iteration');
  const startsWork =
    hosts.some((path) => /^global:(set|queue)|promises/.test(path)) ||
    reach.functions.some(({ closure }) => 'async' in closure.unit.node && closure.unit.node.async) ||
    reach.functions.some(({ closure }) => closure.uses.variables.has('Promise')) ||
    reach.find(Promise) !== undefined;
  if (awaits && startsWork) decline('starts asynchronous work, which could see the iterations one by one');
}
