// `--seed` on the main thread: outside marked loops there is one stream, and inside them one for each iteration.
import { wrappers } from '../../heap/wrappers.js';
import { settings } from '../../settings/index.js';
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

/** For a library call, which may have no loader to seed the stream. Undefined in a run that has no seed. */
export function seededEntry(): SeededEntry | undefined {
  const { seed } = settings();
  if (seed === undefined) return undefined;
  if (runSeed === undefined) seedRandom(seed);
  return new SeededEntry();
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
