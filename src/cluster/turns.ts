// Shares an agent's cores among masters. A free core goes to the waiting master that has had the least core time.

/** A chunk cannot be paused. When no core has come free for this long, each master may run one chunk anyway. */
const MAX_SHUT_OUT_MS = 1000;

export type EndTurn = () => void;

interface CoreShare {
  readonly waiting: ((endTurn: EndTurn) => void)[];
  /** When each of its running chunks began. */
  readonly running: Set<{ readonly sinceMs: number }>;
  usedMs: number;
  shutOut?: NodeJS.Timeout | undefined;
}

export class Turns {
  private readonly shares = new WeakMap<object, CoreShare>();
  private readonly waitingShares = new Set<CoreShare>();
  /** The core time of the master that was served last. */
  private levelMs = 0;
  private lastServedAtMs = 0;
  private running = 0;

  constructor(private readonly cores: number) {}

  get busy(): number {
    return this.running;
  }

  /** Resolves when the master may run one more chunk. */
  take(master: object): Promise<EndTurn> {
    const share = this.shares.get(master) ?? { waiting: [], running: new Set(), usedMs: 0 };
    this.shares.set(master, share);
    // Time spent idle earns next to no credit, or a newcomer would shut out the others for as long as they have run.
    share.usedMs = Math.max(share.usedMs, this.levelMs - MAX_SHUT_OUT_MS);
    this.waitingShares.add(share);
    const turn = new Promise<EndTurn>((begin) => share.waiting.push(begin));
    this.serve();
    return turn;
  }

  private serve(): void {
    while (this.running < this.cores && this.waitingShares.size > 0) {
      const neediest = [...this.waitingShares].reduce((a, b) => (coreTime(b) < coreTime(a) ? b : a));
      this.levelMs = Math.max(this.levelMs, neediest.usedMs);
      this.lastServedAtMs = performance.now();
      this.begin(neediest);
    }
    const waitMs = Math.max(0, this.lastServedAtMs + MAX_SHUT_OUT_MS - performance.now());
    for (const share of this.waitingShares) {
      if (share.running.size === 0) share.shutOut ??= setTimeout(() => this.begin(share), waitMs);
    }
  }

  private begin(share: CoreShare): void {
    clearTimeout(share.shutOut);
    share.shutOut = undefined;
    const begin = share.waiting.shift()!;
    if (share.waiting.length === 0) this.waitingShares.delete(share);
    const turn = { sinceMs: performance.now() };
    share.running.add(turn);
    this.running++;
    begin(() => {
      share.running.delete(turn);
      share.usedMs += performance.now() - turn.sinceMs;
      this.running--;
      this.serve();
    });
  }
}

/** Each running chunk counts for at least a millisecond, so that cores that come free together are shared out. */
function coreTime({ usedMs, running }: CoreShare): number {
  const now = performance.now();
  return [...running].reduce((total, { sinceMs }) => total + 1 + now - sinceMs, usedMs);
}
