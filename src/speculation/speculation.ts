// One snapshot of the program, made ready for the workers, with what their chunks must keep away from.
import { totalmem } from 'node:os';
import type { Body } from '../compiler/body.js';
import type { Strictness } from '../compiler/instrument/index.js';
import { isWithin } from '../compiler/ordered/mentions.js';
import { Capture, OverBudget, type CaptureOptions } from '../heap/capture.js';
import { completeCapture, finishCapture, type Finished, type FinishOptions } from '../heap/finish.js';
import { Kind } from '../heap/graph.js';
import { Variable, type Scope, type Variables } from '../heap/variables.js';
import type { Reservation } from '../tracking/commit/validator.js';
import { FILES, type Payload, type Tracking, type Work } from '../tracking/messages.js';
import { ambientOf } from './ambient.js';
import { BufferCopies } from './buffers.js';
import type { Claim } from './claims.js';
import type { Knowledge } from './knowledge.js';
import { orderedUseOf, type OrderedUse } from './ordered-use.js';
import { peekRoot } from './peek.js';
import { outputNodes } from './outputs.js';
import { planFor, type Origin, type OrderingPlan } from './plan.js';
import { refuse } from '../runtime/refusal.js';
import { canBeWatched, watchedNodes } from './watching.js';

/** What is to be run. */
export interface Subject {
  readonly variables: Variables;
  /** Code whose statements can be ordered, or else a function to call as it is. */
  readonly code: { readonly body: Body; readonly scope: Scope; readonly strict: Strictness } | { readonly fn: object };
  /** Adds the items to the capture. */
  work(capture: Capture, body: number): Work;
  /** What the items are drawn from, which no iteration may change. */
  readonly claims?: readonly Claim[];
}

export interface Terms {
  readonly origin: Origin;
  readonly private: readonly string[];
  readonly unchecked: boolean;
  readonly awaits: boolean;
  readonly sharesMemory: boolean;
  readonly budgetMs: number;
  readonly mostFunctions?: number | undefined;
  readonly random?: Payload['random'];
  /** For a library call, the only root that may be ordered. Its writes to captures stay on the workers. */
  readonly onlyRoot?: string;
}

const BUDGET_BYTES = Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4;

export function budgetOf(ms: number): CaptureOptions['budget'] {
  return { ms, bytes: BUDGET_BYTES };
}

export function withinBudget<Result>(capture: () => Result): Result {
  try {
    return capture();
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return refuse('snapshot-too-large', `What the code can reach ${error.message}.`);
  }
}

/** Two claims by name meet only in a property that the node has: `this.x = …` leaves the class alone. */
function overlap({ node, part }: Claim, other: Claim['part'] | undefined): boolean {
  if (typeof part !== 'object' || typeof other !== 'object') return other !== undefined;
  return [...part].some((name) => other.has(name) && (name as string) in node);
}

export class Speculation {
  readonly capture: Capture;
  readonly plan: OrderingPlan | undefined;
  readonly use: OrderedUse;
  readonly reservations = new Map<number, Reservation[]>();
  payload!: Payload;
  codes!: Finished['codes'];
  finishing!: FinishOptions;
  readonly #work: Work;
  readonly #lists: ReturnType<typeof completeCapture>;
  readonly #buffers: BufferCopies;
  readonly #copies = new Map<number, ArrayBufferLike>();

  /** Throws a Refusal. */
  constructor(
    readonly subject: Subject,
    private readonly knowledge: Knowledge,
    readonly terms: Terms,
  ) {
    const { code, variables } = subject;
    const budget = { ...budgetOf(terms.budgetMs), functions: terms.mostFunctions };
    const capture = (this.capture = new Capture(variables, {
      methods: knowledge.methods,
      private: terms.private,
      budget,
    }));
    const mayOrder = (root: string): boolean => {
      if (terms.onlyRoot) return isWithin(root, terms.onlyRoot);
      // The body may still update the entries that the loop visits, as tracked writes.
      const isSource = 'body' in code && !!subject.claims?.some(({ node }) => node === peekRoot(code.scope, root));
      return !isSource && !terms.private.some((path) => isWithin(root, path));
    };
    const plan = (this.plan = 'body' in code ? planFor(code.body, code.scope, knowledge, mayOrder) : undefined);
    const closure = 'body' in code ? plan!.closure(code.scope, code.strict) : undefined;
    if (closure?.uses.refusal) refuse('unsupported-loop', `The body ${closure.uses.refusal}.`);
    const body = capture.root(closure ?? (code as { fn: object }).fn, 'the callback');
    withinBudget(() => capture.drain());
    this.#work = subject.work(capture, body);
    this.#lists = withinBudget(() => completeCapture(capture));
    const circumstances = { knowledge, budget, awaits: terms.awaits, isSeeded: !!terms.random };
    this.use =
      'body' in code
        ? withinBudget(() => orderedUseOf(plan!, capture, { ...circumstances, scope: code.scope }))
        : { claims: [], isPlain: true, writesFiles: false };
    this.#buffers = new BufferCopies(capture, terms.sharesMemory);
    this.#reserve();
    this.finish();
  }

  /** Writes the payload, with the knowledge as it now is. It does not look at the program's objects again. */
  finish(): void {
    const { capture, knowledge, plan, subject, terms, use } = this;
    const watched = watchedNodes(
      capture,
      knowledge,
      plan && 'body' in subject.code ? { plan, scope: subject.code.scope } : undefined,
    );
    const guarded = new Set([...knowledge.guarded, ...(use.escapedWrites?.names ?? [])]);
    const cells = new Set<Variable>();
    const pinned: number[] = [];
    // An ordered statement that writes by key may write any name that the body reads.
    let changesAnyName =
      !!use.escapedWrites &&
      (use.escapedWrites.anyObject || [...use.escapedWrites.holders.values()].includes('anyObject'));
    for (const [id, reservations] of this.reservations) {
      const written = reservations.filter(({ isWritten }) => isWritten);
      const node = capture.nodes[id];
      if (node instanceof Variable && written.length > 0) cells.add(node);
      if (written.length > 0 && id !== FILES && canBeWatched(capture.kinds[id]!)) watched.add(id);
      if (watched.has(id) || node instanceof Variable) pinned.push(id);
      for (const { part } of written)
        if (typeof part === 'object') for (const name of part) guarded.add(name as string);
      changesAnyName ||= capture.kinds[id] === Kind.Object && written.some(({ part }) => part === 'whole');
    }
    if (changesAnyName) for (const name of capture.names) guarded.add(name);
    const hasPatches = (capture.nodes[this.#lists.patches] as unknown[]).length > 0;
    const outputs = new Set(plan && !hasPatches && !terms.onlyRoot ? outputNodes(capture, plan.body) : []);
    const readable = [...watched].filter((id) => !outputs.has(id) || this.reservations.has(id));
    const watchesArray = readable.some((id) => capture.kinds[id] === Kind.Array || capture.kinds[id] === Kind.Numbers);
    const watchesUnknown = !!use.escapedWrites || knowledge.watchesItems || knowledge.hasHistory;
    if (watchesArray || watchesUnknown) guarded.add('length');
    const isCollection = (id: number): boolean => capture.kinds[id] === Kind.Map || capture.kinds[id] === Kind.Set;
    if (watchesUnknown || readable.some(isCollection)) guarded.add('size');
    const copyBuffer = (buffer: ArrayBufferLike, id: number): ArrayBufferLike => {
      if (!this.#copies.has(id)) this.#copies.set(id, this.#buffers.copy(buffer, id));
      return this.#copies.get(id)!;
    };
    const interleaved = knowledge.interleaves || !use.isPlain;
    this.finishing = {
      watched: watchesUnknown || terms.onlyRoot ? undefined : watched,
      flushesOnce: !interleaved && !use.escapedWrites,
      reads: readable.length > 0 || watchesUnknown ? guarded : undefined,
      cells,
      writesBack: !terms.onlyRoot,
      copyBuffer,
    };
    const { snapshot, codes } = finishCapture(capture, this.#lists, this.finishing);
    const tracking: Tracking = {
      watched: Uint32Array.from(watched),
      readKinds: [...new Set(readable.map((id) => capture.kinds[id]!))],
      pinned: Uint32Array.from(pinned),
      unguardedNames: [...capture.names].filter((name) => !guarded.has(name)),
      borrowsMethods: capture.names.has('call') || capture.names.has('apply'),
      privateNames: terms.private
        .filter((path) => path.includes('.') && !path.startsWith('package:'))
        .map((path) => path.slice(path.lastIndexOf('.') + 1)),
      byBytes: knowledge.byBytes,
      interleaved,
      onlyStores: use.isPlain,
      escapedWrites: use.escapedWrites,
    };
    const { awaits, unchecked, random } = terms;
    this.codes = codes;
    this.payload = {
      snapshot,
      work: this.#work,
      tracking,
      ambient: this.payload?.ambient ?? ambientOf(capture),
      awaits,
      unchecked,
      random,
    };
  }

  release(): void {
    this.#buffers.release();
  }

  #reserve(): void {
    const { use, subject, capture } = this;
    const add = (id: number | undefined, reservation: Reservation): void => {
      if (id !== undefined && !capture.privateIds.has(id))
        this.reservations.set(id, [...(this.reservations.get(id) ?? []), reservation]);
    };
    const sources = new Map(subject.claims?.map(({ node, part }) => [node, part]));
    const clash = use.claims.find((claim) => claim.isWritten && overlap(claim, sources.get(claim.node)));
    if (clash)
      refuse('carried-dependence', `The body changes ${clash.root}, from which the loop draws its items.`, clash.root);
    for (const claim of [...use.claims, ...(subject.claims ?? [])]) add(capture.find(claim.node), claim);
    if (use.writesFiles) add(FILES, { part: 'whole', isWritten: true, root: '' });
  }
}
