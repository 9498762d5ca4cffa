// What must be equal on two machines for them to compute the same bits, and to format and sort text alike.

/** The functions whose results the language leaves to the engine. Newer engines take some from the C library. */
const APPROXIMATED =
  'acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 hypot log log10 log1p log2 pow sin sinh tan tanh';
/** Two good C libraries may disagree on only one input in a thousand. */
const SAMPLES = 4096;

let fingerprint: string | undefined;

/** Equal for all threads and processes of this machine. */
export function thisEngine(): string {
  const { v8, icu, tz } = process.versions;
  return `V8 ${v8} on ${process.platform} ${process.arch}, ICU ${icu}, time zones ${tz}`;
}

/** What machines compare with each other. Ask on a thread where no program may have replaced `Math`'s functions. */
export function thisEngineWithFingerprint(): string {
  fingerprint ??= fingerprintOf(APPROXIMATED.split(' ').map((name) => Math[name as 'pow']));
  return `${thisEngine()}, Math results ${fingerprint}`;
}

/** A hash of the functions' results, to the last bit, over inputs of many sizes and both signs. */
export function fingerprintOf(sampled: readonly ((x: number, y: number) => number)[]): string {
  const result = new Float64Array(1);
  const words = new Int32Array(result.buffer);
  let hash = 0;
  let seed = 1;
  const random = (): number => (seed = (seed * 48271) % 2147483647) / 2147483647;
  for (let sample = 0; sample < SAMPLES; sample++) {
    const scale = (1 << (sample % 16)) / 16;
    const x = random() * (sample % 5 === 0 ? -scale : scale);
    const y = random() * 20 - 10;
    for (const fn of sampled) {
      // The bits inside a NaN are outside the promise.
      result[0] = fn(x, y) || 0;
      hash = Math.imul(Math.imul(hash ^ words[0]!, 16777619) ^ words[1]!, 16777619);
    }
  }
  return (hash >>> 0).toString(16).padStart(8, '0');
}
