// Puts a conflict, or a worker's refusal, into the user's words.
import { ACCUMULATOR } from '../compiler/body.js';
import type { Code, Diagnostic } from '../diagnostics/index.js';
import { Kind, viewFacts } from '../heap/graph.js';
import { stepText, VariableEdge } from '../heap/origins.js';
import { SITES_PER_CODE } from '../heap/code.js';
import { packageIn } from '../heap/compiled.js';
import { adviceFor, importedPackageOf } from '../heap/not-copied.js';
import { packagesOf } from '../heap/privacy.js';
import type { Closure } from '../heap/units.js';
import { Variable } from '../heap/variables.js';
import type { Access, Conflict } from '../tracking/commit/validator.js';
import { FILES, AccessKind, type Stop } from '../tracking/messages.js';
import { count } from '../report/figures.js';
import { suspecting } from './advice.js';
import type { Speculation } from './speculation.js';
import { labelAtSite, labelOfRoot, labelsOfVariable } from './labels.js';

/** `iteration` is the first of the chunk at fault. */
export function explainConflict(speculation: Speculation, conflict: Conflict, iteration: number): Diagnostic<Code> {
  const { access, reservation, writeSite } = conflict;
  const variable = nameOf(speculation, conflict);
  const place = access.id === FILES ? 'a file' : variable + indexText(speculation, conflict);
  const node = speculation.capture.nodes[access.id];
  const uses =
    node instanceof Variable
      ? labelsOfVariable(speculation, node)
      : labelAtSite(speculation, access.site, reservation ? 'used here' : 'read here');
  if (reservation?.root !== undefined) {
    const labels = [...uses, ...labelOfRoot(speculation, reservation.root, 'ordered here')];
    return {
      code: 'ordered-flows-back',
      variable,
      labels,
      message: `The body uses ${place}, and so does an ordered statement.`,
    };
  }
  if (reservation)
    return {
      code: 'carried-dependence',
      variable,
      labels: uses,
      message: `The body changes ${place}, from which the loop draws its items.`,
      advice: 'Loop over a copy.',
    };
  const labels = [...uses, ...labelAtSite(speculation, writeSite, 'written here')];
  const message = `Iteration ${count(iteration)}, or one soon after it, reads ${place}, which an earlier iteration wrote.`;
  const name =
    access.id === FILES || access.place === AccessKind.Range
      ? packageNameOf(speculation, access.id)
      : privateNameOf(speculation, access, variable);
  return suspecting({ code: 'carried-dependence', variable, message, labels }, speculation, name);
}

export function explainStop(
  speculation: Speculation,
  stop: Extract<Stop, { kind: 'refused' }>,
  subject = 'An iteration',
): Diagnostic<Code> {
  const variable = stop.id !== undefined && stop.id >= 0 ? pathOf(speculation, stop.id) : undefined;
  const message = `${subject} ${stop.what}${variable === undefined ? '' : ` ${variable}`}.`;
  const isOfWrite = stop.code === 'cannot-return' || stop.what.startsWith('assigns');
  const name = isOfWrite && variable !== undefined ? packageNameOf(speculation, stop.id!) : undefined;
  const labels = labelAtSite(speculation, stop.site, 'here');
  const advice = perWorkerAdvice(speculation, stop);
  return suspecting(
    { code: stop.code, message, labels, ...(variable !== undefined && { variable }), ...(advice && { advice }) },
    speculation,
    name,
  );
}

/** Where it is a package's own code or state that cannot be on a worker. */
function perWorkerAdvice(
  { capture, codes, terms }: Speculation,
  stop: Extract<Stop, { kind: 'refused' }>,
): string | undefined {
  if (terms.perWorker || !/^(cannot-capture|cannot-return|unsupported-loop)$/.test(stop.code)) return undefined;
  const closure = stop.site < 0 ? undefined : codes[Math.floor(stop.site / SITES_PER_CODE)]?.closure;
  const id = stop.id ?? capture.functions.find((each) => each.closure === closure)?.id ?? -1;
  const packages = packagesOf(capture);
  return packages[id] && adviceFor([importedPackageOf(id, packages, capture.origins.parents)!]);
}

export function pathOf({ capture }: Speculation, id: number): string {
  return id < capture.nodes.length ? capture.origins.pathOf(id).replace(ACCUMULATOR, 'accumulator') : 'item';
}

function nameOf(speculation: Speculation, { access }: Conflict): string {
  if (access.id === FILES) return 'fs';
  const isProperty =
    access.place === AccessKind.Key &&
    access.key !== 'length' &&
    speculation.capture.kinds[access.id] !== Kind.Map &&
    speculation.capture.kinds[access.id] !== Kind.Set;
  const step = isProperty ? stepText(access.key) : '';
  return pathOf(speculation, access.id) + (step.startsWith('.') ? step : '');
}

function indexText({ capture, payload }: Speculation, { access, index }: Conflict): string {
  const kind = capture.kinds[access.id];
  if (access.place === AccessKind.Key) {
    if (access.key === 'length') return '.length';
    const isEntry = kind === Kind.Map || kind === Kind.Set;
    return isEntry ? `'s entry ${stepText(access.key).replace(/^\.|^\[|\]$/g, '')}` : '';
  }
  if (index === undefined) return '';
  if (kind !== Kind.Buffer) return `[${index}]`;
  const views = capture.nodes.filter(
    (node, id) => capture.kinds[id] === Kind.View && viewFacts(node as Uint8Array).buffer === capture.nodes[access.id],
  );
  const isExact = views.length === 1 && viewFacts(views[0] as Uint8Array).byteOffset === 0 && !payload.tracking.byBytes;
  return isExact ? `[${index}]` : '[…]';
}

/** What a `private` clause would have to name for each worker to keep its own copy of what is at fault. */
function privateNameOf(speculation: Speculation, { id, site }: Access, variable: string): string | undefined {
  const { capture, codes } = speculation;
  if (id >= capture.nodes.length) return undefined;
  const ofPackage = packageNameOf(speculation, id);
  if (ofPackage) return ofPackage;
  // A package's fields belong together, such as the last query and its result, so the whole object is named.
  const user = codes[Math.floor(site / SITES_PER_CODE)]?.closure;
  const isForeign = packageOf(user) !== undefined && packageOf(user) !== packageOf(capture.functions[0]?.closure);
  const path = /^[\w$]+(\.#?[\w$]+)*/.exec(isForeign ? pathOf(speculation, id) : variable)?.[0];
  const isReduce = capture.origins.edges.some((edge) => edge instanceof VariableEdge && edge.name === ACCUMULATOR);
  return isReduce ? undefined : path;
}

function packageNameOf({ capture }: Speculation, id: number): string | undefined {
  const name = packagesOf(capture)[id];
  return name && `package:${name}`;
}

function packageOf(closure: Closure | undefined): string | undefined {
  return packageIn(closure?.scope.facts?.file ?? '');
}
