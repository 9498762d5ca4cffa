import { distance } from 'fastest-levenshtein';

/** The candidate that `word` most likely misspells, if any is near enough. Letter case is no distance. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, word.length / 3) + 0.5;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > bestDistance) continue;
    const apart = distance(word.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance && apart < word.length) [best, bestDistance] = [candidate, apart];
  }
  return best;
}
