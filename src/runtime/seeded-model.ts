// With PARFOR_HANDOVER=<seed>, the points at which work changes hands are drawn from the seed and not from the clock.
// That lets tests take tiny programs down every path of a shared round.
import { mixSeed, RandomStream } from '../tracking/random.js';
import { CostModel, type ChunkTerms } from './cost-model.js';

const LONGEST_WAIT_MS = 20_000;

let models = 0;

export class SeededModel extends CostModel {
  readonly #random: RandomStream;

  constructor(seed: number) {
    super(false);
    this.#random = new RandomStream(mixSeed(seed, models++), 0);
  }

  override get hasTinyEntries(): boolean {
    return false;
  }

  override get isWorthKeepingSnapshot(): boolean {
    return this.#chance(0.9);
  }

  override get isUnproven(): boolean {
    return this.#chance(0.2);
  }

  override get needsFreeWorker(): boolean {
    return false;
  }

  override window(): number {
    return this.#upTo(3);
  }

  override isWorthAnalysing(): boolean {
    return true;
  }

  override wantsRound(left: number | undefined): boolean {
    return left !== 1 && this.#chance(0.8);
  }

  override wantsWholeEntry(): boolean {
    return this.#chance(0.8);
  }

  override budgetMs(): number {
    return LONGEST_WAIT_MS;
  }

  override budgetBytes(): number {
    return Infinity;
  }

  override roundSize(count: number): number {
    return this.#chance(0.4) ? count : Math.min(count, 1 + this.#upTo(count));
  }

  override chunk(open: number): ChunkTerms | undefined {
    // With a limit of 0, a chunk ends after its first iteration, and leaves a gap.
    return { size: this.#upTo(Math.ceil(0.7 * open)), limitMs: this.#chance(0.15) ? 0 : Infinity };
  }

  override patienceMs(): number {
    return this.#chance(0.05) ? 0 : LONGEST_WAIT_MS;
  }

  override noteRound(): void {}

  #chance(probability: number): boolean {
    return this.#random.next() < probability;
  }

  #upTo(most: number): number {
    return 1 + Math.floor(this.#random.next() * most);
  }
}
