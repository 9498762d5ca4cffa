// Turns what stopped a chunk or a round into a setback: what can be learnt from it, and how it is put to the user.
import type { Code, Diagnostic } from '../diagnostics/index.js';
import { withOriginalBuiltIns } from '../heap/originals.js';
import { Refusal } from '../runtime/refusal.js';
import type { Setback } from '../runtime/workload.js';
import type { Conflict } from '../tracking/commit/validator.js';
import type { Stop, TrackingNeeds } from '../tracking/messages.js';
import { explainConflict, explainStop, pathOf } from './explain.js';
import type { Invalidation } from './own-changes.js';
import { promote } from './promotion.js';
import type { Speculation } from './speculation.js';

/** What cannot travel to a worker, but can be fed in order on the main thread. */
const SINK = /instance of (crypto\.(Hash|Hmac)|stream\.Writable)/;

export function setbackOfStop(speculation: Speculation, stop: Exclude<Stop, { kind: 'suspect' }>): Setback {
  switch (stop.kind) {
    case 'needs':
      return setbackOfNeeds(speculation, stop.needs, []);
    case 'outdated':
      return setbackOfNeeds(speculation, { watch: [], guard: [], fetch: [] }, []);
    case 'exit': {
      const message = `Iterations stop on the workers although they go on here${stop.message ? `: ${stop.message}` : '.'}`;
      return { cause: 'exit', extent: 'exit', explain: () => ({ code: 'unsupported-loop', message }) };
    }
    case 'refused':
      if (stop.code === 'per-worker-failed') throw new Refusal(explainStop(speculation, stop));
      return {
        cause: `${stop.code} ${stop.site} ${speculation.capture.origins.groups[stop.id ?? -1]}`,
        extent: stop.spoilsHeap ? 'round' : 'iteration',
        learn: () => stop.id !== undefined && SINK.test(stop.what) && promoteFor(speculation, stop.id),
        // The iterations that the main thread has run since may have replaced a built-in.
        explain: () => withOriginalBuiltIns(() => explainStop(speculation, stop)),
      };
  }
}

/** `iteration` is the first of the chunk at fault. */
export function setbackOfConflict(speculation: Speculation, conflict: Conflict, iteration: number): Setback {
  const { knowledge, capture, plan } = speculation;
  const { reservation, access } = conflict;
  const explain = (): Diagnostic<Code> => withOriginalBuiltIns(() => explainConflict(speculation, conflict, iteration));
  const learn = (): boolean => {
    if (!reservation) {
      const isPromoted = promoteFor(speculation, access.id);
      if (isPromoted) knowledge.avoidedConflict = explain();
      return isPromoted;
    }
    const roots = reservation.root === undefined ? [] : plan!.rootsAround(reservation.root);
    const unbanned = roots.filter((root) => !knowledge.banned.has(root));
    if (unbanned.length === 0) throw new Refusal(explain());
    for (const root of unbanned) knowledge.banned.add(root);
    return true;
  };
  return { cause: `conflict ${capture.origins.groups[access.id]}`, extent: 'chunk', learn, explain };
}

export function setbackOfInvalidation(speculation: Speculation, found: Invalidation, iteration: number): Setback {
  if (found.kind === 'needs') return setbackOfNeeds(speculation, found.needs, found.variables);
  if (found.kind === 'conflict') return setbackOfConflict(speculation, found.conflict, iteration);
  const variable = found.id === undefined ? undefined : pathOf(speculation, found.id);
  const message = `An iteration changes ${found.what}${variable === undefined ? '' : ` ${variable}`}.`;
  return {
    cause: message,
    extent: 'round',
    explain: () => ({ code: 'untracked-effect', message, ...(variable !== undefined && { variable }) }),
  };
}

function setbackOfNeeds(
  { knowledge, capture }: Speculation,
  needs: TrackingNeeds,
  variables: readonly string[],
): Setback {
  return {
    cause: 'needs',
    extent: 'round',
    learn: () => {
      knowledge.learn(needs, capture);
      for (const name of variables) knowledge.changing.add(name);
      return true;
    },
    explain: () => ({ code: 'not-worth-it', message: 'The body keeps writing to places that are not tracked.' }),
  };
}

/** Orders the statements that lead to a node, if that helps. */
function promoteFor({ subject: { code }, capture, plan, knowledge }: Speculation, id: number): boolean {
  return 'body' in code && promote({ code, capture, plan: plan! }, knowledge, id);
}
