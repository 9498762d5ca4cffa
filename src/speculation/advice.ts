// `private` gives up the serial result, so a diagnostic names the clause only on evidence that the state at fault reaches
// no result: the text shows no use of it after the loop, and iterations that are repeated give the same outcome.
import { readFileSync } from 'node:fs';
import { withoutEdits } from '../compiler/site.js';
import {
  ancestorsOf,
  contains,
  findNode,
  isFunction,
  isLoop,
  memberName,
  parseTree,
  textOf,
} from '../compiler/syntax.js';
import type { Node, Tree } from '../compiler/syntax.js';
import { displayPath, type Code, type Diagnostic } from '../diagnostics/index.js';
import { printable, writeMessage } from '../diagnostics/terminal.js';
import { compiledFiles } from '../heap/compiled.js';
import { Kind } from '../heap/graph.js';
import { packageIn } from '../heap/compiled.js';
import { packagesOf, privateNodes } from '../heap/privacy.js';
import { orUnreadable, UNREADABLE } from '../heap/variables.js';
import { count } from '../report/figures.js';
import type { Pool } from '../runtime/pool/index.js';
import { settings } from '../settings/index.js';
import type { TransactionInput } from '../tracking/messages.js';
import type { TrialPayload, TrialVerdict } from '../tracking/worker/trial.js';
import type { Speculation } from './speculation.js';
import { canBeWatched } from './watching.js';

/** State that a `private` clause could cover, as the clause would name it. */
interface Suspect {
  readonly speculation: Speculation;
  readonly name: string;
  /** Under another plan, workers may no longer run the code that uses the state. */
  readonly plan: Speculation['plan'];
}

/** How long a worker goes on to further iterations, and the most that it takes. */
const TRIAL_MS = 500;
const MOST_ITERATIONS = 4095;
/** One iteration says too little: a running maximum may be the first item's. */
const FEWEST_ITERATIONS = 3;
/** With `--force` or `--strict` the main thread waits this long for the verdict. Otherwise it only looks now and then. */
const WAIT_MS = 10_000;
const LOOK_MS = 200;
/** The share of the program's time that it may wait for the verdict as it exits. */
const EXIT_SHARE = 0.01;
/** Random numbers that decide something rare can leave many iterations alike. */
const GENERATOR = /rand|rng|seed/i;
const PACKAGE = 'package:';

const UNCHANGED: TransactionInput = { version: 0, deltas: [] };

const suspects = new WeakMap<Diagnostic<Code>, Suspect>();
const triedLoops = new Set<string>();

/** Notes the state that a diagnostic is about. The advice of the one that it returns is complete without the clause. */
export function suspecting(
  diagnostic: Diagnostic<Code>,
  speculation: Speculation,
  name: string | undefined,
): Diagnostic<Code> {
  if (name === undefined || GENERATOR.test(`${name} ${diagnostic.variable}`)) return diagnostic;
  const noted = { ...diagnostic, suspect: name };
  suspects.set(noted, { speculation, name, plan: speculation.plan });
  return noted;
}

/**
 * For a diagnostic that is about to be shown: has an idle worker test the clause that could help. Where the main thread
 * may wait, the advice is in the diagnostic that is returned. Otherwise it is printed when it is known, and given to
 * `onLater`.
 */
export function withTestedAdvice(
  diagnostic: Diagnostic<Code>,
  pool: Pool,
  onLater?: (advice: string) => void,
): Diagnostic<Code> {
  const suspect = suspects.get(diagnostic);
  const { strict, quiet } = settings();
  if (!suspect || suspect.plan !== suspect.speculation.plan || (quiet && !strict)) return diagnostic;
  const { terms } = suspect.speculation;
  const place = `${displayPath(terms.origin.file)}:${terms.origin.line}`;
  // Effects that are unchecked must not be repeated for a test.
  if (triedLoops.has(place) || terms.unchecked) return diagnostic;
  triedLoops.add(place);
  const print = (advice: string): void => {
    writeMessage(`${printable(`parfor: ${place}: ${advice}`)}\n`);
    onLater?.(advice);
  };
  // Advice is never worth ending the program for.
  const advised = orUnreadable(() => advise(diagnostic, suspect, startTrial(suspect, pool, place), print));
  return advised === UNREADABLE ? diagnostic : (advised as Diagnostic<Code>);
}

function advise(
  diagnostic: Diagnostic<Code>,
  suspect: Suspect,
  verdictWithin: VerdictWithin,
  print: (advice: string) => void,
): Diagnostic<Code> {
  const { force, strict } = settings();
  if (force || strict) {
    const verdict = verdictWithin(WAIT_MS, true);
    const advice = adviceOn(suspect, verdict);
    return advice ? { ...diagnostic, advice, ...(verdict?.differs && { suspect: undefined }) } : diagnostic;
  }
  const look = (waitMs: number, isLast: boolean): void => {
    const verdict = verdictWithin(waitMs, isLast);
    if (!verdict && !isLast) return;
    clearInterval(timer);
    process.off('exit', lookAtExit);
    const advice = verdict?.differs ? undefined : adviceOn(suspect, verdict);
    if (advice) print(advice);
  };
  const lookAtExit = (): unknown => orUnreadable(() => look(EXIT_SHARE * performance.now(), true));
  const timer = setInterval(() => orUnreadable(() => look(0, false)), LOOK_MS).unref();
  // Before the loop's history is stored.
  process.prependOnceListener('exit', lookAtExit);
  return diagnostic;
}

/** Gives the verdict, or undefined while there is none. The trial ends with its verdict, or with the last look. */
type VerdictWithin = (waitMs: number, isLast: boolean) => TrialVerdict | undefined;

function startTrial(suspect: Suspect, pool: Pool, name: string): VerdictWithin {
  const broadcast = pool.broadcast('transaction', trialPayload(suspect));
  const job = pool.start<TrialVerdict>({
    name,
    broadcast,
    range: { start: 0, end: MOST_ITERATIONS },
    bounds: [MOST_ITERATIONS],
    schedule: { name: 'static' },
    inputFor: () => ({ input: UNCHANGED }),
    maxWorkers: 1,
    retries: 0,
    race: false,
    timeoutMs: WAIT_MS,
    sameEngine: true,
  });
  broadcast.release();
  return (waitMs, isLast) => {
    const step = job.nextSync(waitMs);
    if (step || isLast) job.cancel();
    return step && (step.type === 'result' ? step.value : { alike: 0, differs: false });
  };
}

/** The snapshot that the workers were sent, as it would be under the clause. No write may stop a chunk for being new. */
function trialPayload({ speculation: { capture, payload }, name }: Suspect): TrialPayload {
  const { snapshot, tracking } = payload;
  const { kinds } = snapshot.graph;
  const added = privateNodes(capture, [name]).filter((id) => id < kinds.length);
  const privateIds = new Set([...snapshot.privateIds, ...added]);
  const watched = new Set(tracking.watched);
  kinds.forEach((kind, id) => void (kind !== Kind.Buffer && canBeWatched(kind) && watched.add(id)));
  const isProperty = name.includes('.') && !name.startsWith(PACKAGE);
  return {
    ...payload,
    trialMs: TRIAL_MS,
    snapshot: { ...snapshot, privateIds: Uint32Array.from(privateIds) },
    tracking: {
      ...tracking,
      watched: Uint32Array.from(watched),
      unguardedNames: [],
      privateNames: isProperty ? [...tracking.privateNames, lastStepOf(name)] : tracking.privateNames,
    },
  };
}

function lastStepOf(path: string): string {
  return path.slice(path.lastIndexOf('.') + 1);
}

function adviceOn(suspect: Suspect, verdict: TrialVerdict | undefined): string | undefined {
  const { name, speculation } = suspect;
  const state = name.startsWith(PACKAGE) ? `the state of ${name.slice(PACKAGE.length)}` : name;
  if (verdict?.differs) {
    return `Repeated iterations gave other results as ${state} changed, so they depend on it. Take what each needs from it before the loop, or put \`// @ordered\` above the statements that use it.`;
  }
  const isBorneOut = !!verdict && verdict.alike >= FEWEST_ITERATIONS;
  if (!isBorneOut || isUsedElsewhere(suspect)) return undefined;
  const clause =
    speculation.payload.work.kind === 'call' ? `the option \`private: ['${name}']\`` : `\`private(${name})\``;
  return `${count(verdict.alike)} iterations gave the same results when repeated, although ${state} had changed. If it is only a cache or an id counter, add ${clause}: each worker then changes its own copy, and later code does not see those changes.`;
}

/** Whether the program's own files name the state, or the package that has it, in code that may run after the loop. */
function isUsedElsewhere({ speculation: { capture, plan, terms }, name }: Suspect): boolean {
  const fileOf = ({ closure }: (typeof capture.functions)[number]): string =>
    closure.scope.facts?.file ?? terms.origin.file;
  const packages = packagesOf(capture);
  const own = capture.functions.filter((each, at) => at === 0 || (!packages[each.id] && !packageIn(fileOf(each))));
  const ofPackage = own
    .flatMap(({ variables }) => [...variables.values()])
    .filter((variable) => PACKAGE + packages[capture.find(variable.read()) ?? -1] === name);
  const names = name.startsWith(PACKAGE) ? ofPackage.map((variable) => variable.name) : [lastStepOf(name)];
  const isProperty = name.includes('.') && !name.startsWith(PACKAGE);
  if (plan?.uses.some(({ root }) => root.split('.').some((step) => names.includes(step)))) return true;
  const sources = own.flatMap(({ closure: { unit } }) => (unit.isClass ? [] : [unit.source]));

  return [...new Set(own.map(fileOf))].some((file) => {
    const tree = treeOf(file);
    if (!tree) return true;
    const isRunByWorkers = (node: Node): boolean => {
      const text = textOf(tree, node);
      return isLoop(node) ? isBody(text) : isBody(text) || sources.some((source) => source.endsWith(text));
    };
    const isBody = (text: string): boolean =>
      !!plan && (plan.body.key.includes(text) || plan.body.key.includes(JSON.stringify(text).slice(1, -1)));
    const loop = findNode(tree.program, (node) => (isLoop(node) || isFunction(node)) && isBody(textOf(tree, node)));
    const mayRunLater = (use: Node): boolean => {
      const around = [...ancestorsOf(tree, use)];
      if (around.some((node) => (isLoop(node) || isFunction(node)) && isRunByWorkers(node))) return false;
      const fn = around.find(isFunction);
      const member = fn && tree.parentOf(fn);
      if (member?.type === 'MethodDefinition' && member.kind === 'constructor') return false;
      if (around[0]!.type === 'ExportSpecifier') return true;
      return (!!fn && !(loop && contains(fn, loop))) || (!!loop && use.start > loop.start);
    };
    const namesIt = (node: Node): boolean => {
      if (isProperty) return node.type === 'MemberExpression' && names.includes(memberName(node) ?? '');
      const parent = tree.parentOf(node);
      const isKey = parent?.type === 'MemberExpression' && parent.property === node && !parent.computed;
      return node.type === 'Identifier' && names.includes(node.name) && !isKey;
    };
    return !!findNode(tree.program, (node) => namesIt(node) && mayRunLater(node));
  });
}

/** The file as the engine got it, without types and without parfor's edits. */
function treeOf(file: string): Tree | undefined {
  const [compiled] = [...compiledFiles].find(([, each]) => each.file === file) ?? [];
  for (const format of ['module', 'commonjs'] as const) {
    const tree = orUnreadable(() => parseTree(withoutEdits(compiled ?? readFileSync(file, 'utf8')), format));
    if (tree !== UNREADABLE) return tree as Tree;
  }
  return undefined;
}
