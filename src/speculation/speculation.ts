// A snapshot of the program, made ready for the workers, with what their chunks must keep away from. It lasts over
// rounds and entries: each later round walks the heap again, and sends only what has changed.
import { isDeepStrictEqual } from 'node:util';
import { isWithin } from '../compiler/paths.js';
import type { Unit } from '../compiler/unit.js';
import { completeCapture, takeOwnMethods, type KnownPatches, type Lists } from '../heap/complete.js';
import { FunctionWriter } from '../heap/functions.js';
import { Kind, viewFacts } from '../heap/graph.js';
import { fingerprintsOf, watchBuiltIns, type BuiltInPatch, type BuiltInWatch } from '../heap/patches.js';
import { Outdated, ResidentCapture } from '../heap/resident.js';
import type { CellRecord } from '../heap/snapshot.js';
import type { Scope, Variable } from '../heap/variables.js';
import { refuse } from '../runtime/refusal.js';
import type { Reservation } from '../tracking/commit/validator.js';
import { FILES, type Delta, type Payload, type Work } from '../tracking/messages.js';
import { ambientOf } from './ambient.js';
import { BufferCopies } from './buffers.js';
import { overlap } from './claims.js';
import type { Knowledge } from './knowledge.js';
import { orderedUseOf, stillHolds, type Circumstances, type OrderedUse } from './ordered-use.js';
import { containersOf, outputNodes } from './outputs.js';
import { peekRoot } from './peek.js';
import type { OrderingPlan } from './plan.js';
import { wholePlan } from './promotion.js';
import { Setup } from './setup.js';
import { budgetOf, withinBudget, type SnapshotTerms, type Subject } from './subject.js';
import { watchedNodes } from './watching.js';

export class Speculation {
  readonly capture: ResidentCapture;
  readonly plan: OrderingPlan | undefined;
  use!: OrderedUse;
  reservations!: Map<number, Reservation[]>;
  lists!: Lists;
  /** What the workers were sent to start from, and how they are set up now. */
  payload!: Payload;
  setup!: Setup;
  readonly cells = new Map<number, CellRecord>();
  /** For each watched buffer, the bytes of its narrowest view's elements, in which the workers count their reads. */
  readonly granules = new Map<number, number>();
  #work!: Work;
  #version = 0;
  #builtIns!: BuiltInWatch;
  #functions!: FunctionWriter;
  #sent = { names: 0, revision: 0 };
  readonly #buffers: BufferCopies;

  /** Throws a Refusal. */
  constructor(
    public subject: Subject,
    readonly knowledge: Knowledge,
    public terms: SnapshotTerms,
  ) {
    const options = {
      methods: knowledge.methods,
      private: terms.private,
      perWorker: terms.perWorker,
      budget: this.#budget,
    };
    const unitInPlaceOf = (fn: object): Unit | undefined => this.plan?.unitInPlaceOf(fn);
    this.capture = new ResidentCapture(subject.variables, { ...options, unitInPlaceOf });
    this.#buffers = new BufferCopies(this.capture, terms.sharesMemory);
    this.plan = this.#planNow();
    this.#walk();
    this.#finish();
  }

  get codes(): FunctionWriter['codes'] {
    return this.#functions.codes;
  }

  get privateNames(): string[] {
    const paths = this.terms.private.filter((path) => path.includes('.') && !path.startsWith('package:'));
    return paths.map((path) => path.slice(path.lastIndexOf('.') + 1));
  }

  /**
   * Catches up with the program. Returns the delta for the workers, or undefined if they need the new `payload`.
   * Throws Outdated where only a new Speculation will do, or a Refusal; it is of no use after either.
   */
  update(subject: Subject, terms: SnapshotTerms, wantsPayload: boolean): Delta | undefined {
    const { capture, knowledge } = this;
    const known = this.#builtIns.hasChanged() ? undefined : { patches: this.#patches, names: this.#sent.names };
    this.subject = subject;
    this.terms = terms;
    subject.variables.reread();
    const takesAllMethods = knowledge.methods === true && capture.options.methods !== true;
    if (takesAllMethods || !this.hasSamePlan) throw new Outdated();
    if (knowledge.methods !== true) for (const name of knowledge.methods) capture.addName(name);
    this.#walk(known);
    if (this.#buffers.areExposed) throw new Outdated();
    this.#buffers.release((id) => capture.nodes[id] === undefined);
    this.#noteChangedConstants();
    const isSame = !wantsPayload && !!known && this.#hasSameBasis();
    const delta = isSame ? this.#delta() : undefined;
    if (!delta) this.#finish();
    return delta;
  }

  /** Whether the knowledge has grown since the payload was written. */
  get hasLearnt(): boolean {
    return this.knowledge.revision > this.#sent.revision;
  }

  /** Whether what has been learnt leaves the same statements ordered. Throws a Refusal. */
  get hasSamePlan(): boolean {
    return this.#planNow() === this.plan;
  }

  /**
   * Writes the payload again with what has been learnt, but of the program as it was at the last walk. Returns false
   * where only `update` will do. Throws a Refusal.
   */
  applyKnowledge(): boolean {
    const { capture, knowledge, payload } = this;
    const hasSameVariables = [...capture.valueless.keys()].every((id) => capture.comparer.isSame(id));
    if (!this.hasSameBuiltIns || !hasSameVariables) return false;
    const { methods } = knowledge;
    capture.allow(this.#budget);
    withinBudget(() => {
      if (capture.takeMethods((name) => methods === true || methods.has(name))) this.#complete();
    });
    if (this.#buffers.areExposed) return false;
    this.#analyseOrdering();
    this.#finish({ isLive: false });
    const { ambient } = this.payload;
    const { cwd, env = ambient.env } = payload.ambient;
    this.payload = { ...this.payload, ambient: { ...ambient, cwd, env } };
    return true;
  }

  /** Writes the payload from the records. Unless it `isLive`, the variables may hold other values than those. */
  #finish({ isLive } = { isLive: true }): void {
    const { capture, knowledge, terms } = this;
    const setup = (this.setup = this.#setupNow());
    this.#functions = new FunctionWriter(capture, {
      watched: setup.watchesUnknown || !isLive ? undefined : setup.watched,
      flushesOnce: !setup.mode.interleaved && !setup.mode.escapedWrites,
      reads: setup.guardsReads ? setup.guarded : undefined,
      mayChange: (variable) => setup.cells.has(variable) || knowledge.changing.has(variable.name),
    });
    const code = this.#functions.functionsFrom(0);
    const cells = this.#functions.cells();
    this.cells.clear();
    for (const cell of cells) this.cells.set(cell.id, cell);
    this.granules.clear();
    this.#noteGranules(0);
    const graph = capture.finish(this.#buffers.copy);
    const privateIds = new Uint32Array(capture.privateIds).filter((id) => capture.nodes[id] !== undefined);
    const { awaits, unchecked, random } = terms;
    this.payload = {
      snapshot: { graph, ...code, cells, fingerprints: fingerprintsOf(capture), privateIds, ...this.lists },
      work: this.#work,
      tracking: setup.tracking(capture, this.privateNames),
      ambient: ambientOf(capture),
      awaits,
      unchecked,
      random,
    };
    this.#version = 0;
    this.#builtIns = watchBuiltIns(capture);
    this.#sent = { names: capture.names.size, revision: knowledge.revision };
  }

  get hasSameBuiltIns(): boolean {
    return !this.#builtIns.hasChanged();
  }

  /** Whether the process looks as it did to the workers. */
  get hasSameAmbient(): boolean {
    return isDeepStrictEqual(ambientOf(this.capture), this.payload.ambient);
  }

  /** After the main thread has run iterations: whether the ordered statements still use only what the chunks keep from. */
  get hasSameOrdering(): boolean {
    const { code } = this.subject;
    return !('body' in code) || stillHolds(this.plan!, this.use, this.capture, this.#circumstances(code.scope));
  }

  release(): void {
    this.#buffers.release();
  }

  get #budget(): ReturnType<typeof budgetOf> {
    return budgetOf(this.terms.budgetMs, this.terms.budgetBytes);
  }

  get #patches(): readonly BuiltInPatch[] {
    return this.capture.nodes[this.lists.patches] as BuiltInPatch[];
  }

  #planNow(): OrderingPlan | undefined {
    const { terms } = this;
    const { code, claims } = this.subject;
    if (!('body' in code)) return undefined;
    const mayOrder = (root: string): boolean => {
      // The body may still update the entries that the loop visits, as tracked writes.
      const isSource = !!claims?.some(({ node }) => node === peekRoot(code.scope, root));
      return !isSource && !terms.private.some((path) => isWithin(root, path));
    };
    return wholePlan(code, this.subject.variables, this.knowledge, mayOrder);
  }

  #walk(known?: KnownPatches): void {
    const { capture, subject, plan } = this;
    const { code } = subject;
    const closure = 'body' in code ? plan!.closure(code.scope, code.strict) : undefined;
    if (closure?.uses.refusal) refuse('unsupported-loop', `The body ${closure.uses.refusal}.`);
    const problem = this.terms.perWorker?.refresh('fn' in code ? code.fn : undefined);
    if (problem) refuse('per-worker-failed', problem);
    capture.startWalk(this.#budget, closure && !this.terms.hasLateItems ? containersOf(closure) : new Set());
    capture.leaveUnused(subject.holders ?? new Map());
    withinBudget(() => {
      const body = capture.root(closure ?? (code as { fn: object }).fn, 'the callback');
      capture.drain();
      capture.putFirst(body);
      this.#work = subject.work(capture, body);
      capture.drain();
      if (this.terms.takesOwnMethods) takeOwnMethods(capture);
      this.#complete(known);
      capture.endWalk();
    });
    this.#analyseOrdering();
  }

  #complete(known?: KnownPatches): void {
    const { capture } = this;
    // Whether the body only stores into an array is known only when nothing else is left that could lead to it.
    while (capture.readAllBut(this.#outputs())) capture.drain();
    do this.lists = completeCapture(capture, known);
    while (capture.takeExposed() || capture.readAllBut(this.#outputs(this.#patches.length > 0)));
  }

  /** A patched built-in, such as a setter of all arrays, could be handed any of them. */
  #outputs(hasPatches = false): Set<number> {
    const { capture, plan, terms } = this;
    return new Set(plan && !hasPatches && !terms.hasLateItems ? outputNodes(capture, plan.body) : []);
  }

  #circumstances(scope: Scope): Circumstances {
    const { knowledge, terms } = this;
    return { scope, knowledge, budget: this.#budget, awaits: terms.awaits, isSeeded: !!terms.random };
  }

  #analyseOrdering(): void {
    const { capture, plan, subject } = this;
    const { code } = subject;
    const use = (this.use =
      'body' in code
        ? withinBudget(() => orderedUseOf(plan!, capture, this.#circumstances(code.scope)))
        : { claims: [], isPlain: true, writesFiles: false });
    const reservations = (this.reservations = new Map());
    const add = (id: number | undefined, reservation: Reservation): void => {
      if (id !== undefined && !capture.privateIds.has(id))
        reservations.set(id, [...(reservations.get(id) ?? []), reservation]);
    };
    const sources = new Map(subject.claims?.map(({ node, part }) => [node, part]));
    const clash = use.claims.find((claim) => claim.isWritten && overlap(claim, sources.get(claim.node)));
    if (clash)
      refuse('carried-dependence', `The body changes ${clash.root}, from which the loop draws its items.`, clash.root);
    for (const claim of [...use.claims, ...(subject.claims ?? [])]) add(capture.find(claim.node), claim);
    if (use.writesFiles) add(FILES, { part: 'whole', isWritten: true, root: '' });
  }

  #setupNow(): Setup {
    const { capture, knowledge, plan, subject, use, reservations } = this;
    const { code } = subject;
    const watched = watchedNodes(capture, knowledge, plan && 'body' in code ? { plan, scope: code.scope } : undefined);
    // Where two arrays take turns, each would otherwise be a surprise in every other entry.
    for (const id of this.setup?.watched ?? []) if (capture.nodes[id] !== undefined) watched.add(id);
    const outputs = this.#outputs(this.#patches.length > 0);
    for (const id of reservations.keys()) outputs.delete(id);
    return new Setup({
      capture,
      knowledge,
      use,
      reservations,
      watched,
      outputs,
      pinsAll: this.#work.kind === 'gather',
    });
  }

  /** A function that a worker has holds the values of such variables, so they must become cells. */
  #noteChangedConstants(): void {
    const { capture, knowledge } = this;
    for (const id of capture.rewritten) {
      if (capture.kinds[id] !== Kind.Variable || this.cells.has(id)) continue;
      const variable = capture.nodes[id] as Variable;
      const isHeld = capture.functions.some(
        (each) => each.id < capture.sentNodes && each.variables.get(variable.name) === variable,
      );
      if (!isHeld) continue;
      knowledge.changing.add(variable.name);
      knowledge.revision++;
    }
  }

  #hasSameBasis(): boolean {
    const { capture } = this;
    const hasNews = capture.names.size > this.#sent.names || this.hasLearnt;
    return !hasNews && !capture.hasNewShells && this.hasSameAmbient;
  }

  #delta(): Delta | undefined {
    const { capture, setup } = this;
    const firstNew = capture.sentNodes;
    const later = this.#setupNow();
    if (!setup.covers(later, firstNew)) return undefined;
    const tracked = setup.extend(later, firstNew, capture.dropped);
    const cells = this.#functions.cells();
    const isKnown = ({ id, state, frozen }: CellRecord): boolean =>
      id >= firstNew || (this.cells.get(id)?.state === state && this.cells.get(id)!.frozen === frozen);
    const ids = new Set(cells.map(({ id }) => id));
    const hasLostCell = [...this.cells.keys()].some((id) => !ids.has(id) && capture.nodes[id] !== undefined);
    if (!cells.every(isKnown) || hasLostCell || !this.#noteGranules(firstNew)) return undefined;
    this.cells.clear();
    for (const cell of cells) this.cells.set(cell.id, cell);
    const code = this.#functions.functionsFrom(firstNew);
    // New code, or a new part of Node, may lead to built-ins that have not been looked at.
    if (code.codes.length > 0 || capture.kinds.includes(Kind.Host, firstNew)) return undefined;
    const snapshot = {
      functions: code.functions,
      ...this.lists,
      cells: cells.filter(({ id }) => id >= firstNew),
      privateIds: new Uint32Array([...capture.privateIds].filter((id) => id >= firstNew)),
      graph: capture.finishDelta(this.#buffers.copy),
    };
    return { version: ++this.#version, snapshot, work: this.#work, random: this.terms.random, ...tracked };
  }

  /** False if a new view is narrower than an old buffer's granule. */
  #noteGranules(firstNew: number): boolean {
    const { capture, granules, setup } = this;
    for (let id = firstNew; id < capture.kinds.length; id++) {
      if (capture.kinds[id] !== Kind.View) continue;
      const { buffer, elementBytes } = viewFacts(capture.nodes[id] as ArrayBufferView);
      const bufferId = capture.find(buffer)!;
      if (!setup.watched.has(bufferId)) continue;
      if (bufferId >= firstNew) granules.set(bufferId, Math.min(granules.get(bufferId) ?? Infinity, elementBytes));
      else if (elementBytes < (granules.get(bufferId) ?? 1)) return false;
    }
    return true;
  }
}
