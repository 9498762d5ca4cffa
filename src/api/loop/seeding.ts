// `--seed` on the master: outside marked loops there is one stream, and inside them one for each iteration.
import { wrappers } from '../../heap/wrappers.js';
import { mixSeed, RandomStream } from '../../tracking/random.js';

let runSeed: number;
let stream: RandomStream;
let entries = 0;

export function seedRandom(seed: number): void {
  runSeed = seed;
  stream = new RandomStream(mixSeed(seed, 0), 0);
  const random = (): number => stream.next();
  wrappers.add(random);
  Math.random = random;
}

export class SeededEntry {
  readonly seed = mixSeed(runSeed, ++entries);
  readonly #outer = stream;

  startIteration(iteration: number): void {
    stream = new RandomStream(this.seed, iteration);
  }

  leave(): void {
    stream = this.#outer;
  }
}
