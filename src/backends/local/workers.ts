// Keeps a number of local workers alive, threads or processes alike.

import { recordError, type ErrorRecord } from '../../protocol/errors.js';
import { thisEngine, type Report, type WorkerInfo } from '../backend.js';

/** How long a cancelled chunk has to answer. Most chunks end by themselves in this time, and a new worker is cold. */
const GRACE_MS = 300;
/** A place in the crew is given up when this many workers in a row have died before they were ready. */
const MAX_FAILED_STARTS = 3;
/** Workers that die without ever having had a chunk are replaced ever more slowly. */
const FIRST_DELAY_MS = 25;
const LONGEST_DELAY_MS = 10_000;

export interface Member {
  /** Whether it has ever been given a chunk. */
  readonly used: boolean;
  /** Whether it still holds this chunk. If so, its answer will not be heard. */
  condemn(chunk: number): boolean;
  kill(): void;
}

/** What a member tells the crew. */
export interface Fate {
  /** The member reports that it has joined, with what this returns. Nothing means that it is no longer wanted. */
  ready(): WorkerInfo | undefined;
  /** Only the first call counts. */
  gone(error: ErrorRecord): void;
}

interface Slot<Kind> {
  member?: Kind;
  joined: boolean;
  failedStarts: number;
  delayMs: number;
}

export class LocalWorkers<Kind extends Member> {
  size = 0;
  readonly #places = new Map<number, Slot<Kind>>();
  #placesGivenUp = 0;
  #lastId = 0;
  #closed = false;

  constructor(
    size: number,
    private readonly launch: (id: number, fate: Fate) => Kind,
    private readonly report: Report,
  ) {
    this.grow(size);
  }

  grow(size: number): void {
    for (; this.size < size; this.size++) {
      // Not at once, so that the first workers know what to preload.
      queueMicrotask(() => this.#fill({ joined: false, failedStarts: 0, delayMs: 0 }));
    }
  }

  get(id: number): Kind | undefined {
    return this.#places.get(id)?.member;
  }

  members(): Kind[] {
    return [...this.#places.values()].flatMap(({ member }) => member ?? []);
  }

  /** Kills the worker unless it has answered this chunk when the grace is over. */
  demandAnswer(id: number, chunk: number): void {
    const check = (): void => {
      if (this.get(id)?.condemn(chunk))
        this.#lose(id, recordError(new Error('It was stopped, as it ignored a cancel.')));
    };
    setTimeout(check, GRACE_MS).unref();
  }

  close(): void {
    this.#closed = true;
    for (const member of this.members()) member.kill();
    this.#places.clear();
  }

  #fill(place: Slot<Kind>): void {
    if (this.#closed) return;
    const id = ++this.#lastId;
    this.#places.set(id, place);
    const ready = (): WorkerInfo | undefined => {
      place.joined = this.#places.has(id);
      return place.joined ? { id, node: 'local', engine: thisEngine() } : undefined;
    };
    try {
      place.member = this.launch(id, { ready, gone: (error) => this.#lose(id, error) });
    } catch (error) {
      this.#lose(id, recordError(error));
    }
  }

  #lose(id: number, error: ErrorRecord): void {
    const place = this.#places.get(id);
    if (!place) return;
    this.#places.delete(id);
    place.member?.kill();
    if (place.joined) this.report({ type: 'left', worker: id, error });

    const failedStarts = place.joined ? 0 : place.failedStarts + 1;
    if (failedStarts >= MAX_FAILED_STARTS) {
      if (++this.#placesGivenUp === this.size) this.report({ type: 'broken', error });
      return;
    }
    const delayMs = place.member?.used ? 0 : Math.min(LONGEST_DELAY_MS, Math.max(FIRST_DELAY_MS, 2 * place.delayMs));
    setTimeout(() => this.#fill({ joined: false, failedStarts, delayMs }), delayMs);
  }
}
