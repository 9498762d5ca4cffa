// Tests whether state that iterations share reaches their results. The payload makes that state private, so it is kept
// from one run to the next while all else is rolled back. If the same iterations then have the same outcome twice, the
// state is a cache or a counter as far as they show.
import { isDeepStrictEqual } from 'node:util';
import type { Runner } from '../../protocol/work.js';
import type { ChunkValue, Payload } from '../messages.js';

export interface TrialPayload extends Payload {
  /** No further iterations are started after this long. */
  readonly trialMs: number;
}

export interface TrialVerdict {
  /** How many iterations had the same outcome twice. */
  readonly alike: number;
  readonly differs: boolean;
}

const now = performance.now.bind(performance);

export function withTrial<Input>(payload: Payload, runner: Runner<Input, ChunkValue>): Runner<Input, unknown> {
  if (!('trialMs' in payload)) return runner;
  return {
    suspend: () => runner.suspend?.(),
    close: () => runner.close?.(),
    async run(range, input, context) {
      const untilMs = now() + (payload as TrialPayload).trialMs;
      let verdict: TrialVerdict = { alike: 0, differs: false };
      // The counts are odd, or a state that only toggles would be the same at the start of both runs.
      for (let count = 1; ; count = 2 * count + 1) {
        const part = { start: range.start, end: Math.min(range.end, range.start + count) };
        const first = await runner.run(part, input, context);
        if (!first.value.outcome || first.end === part.start) break;
        const second = await runner.run({ ...part, end: first.end }, input, context);
        if (context.cancelled()) break;
        const { outcome, numbers } = second.value;
        // What a chunk read on the way is no part of its result.
        const differs = !isDeepStrictEqual(
          [first.value.outcome.graph, first.value.outcome.log, first.value.outcome.bytes, first.value.numbers],
          [outcome?.graph, outcome?.log, outcome?.bytes, numbers],
        );
        verdict = { alike: differs ? 0 : first.end - part.start, differs };
        if (differs || first.end < part.end || part.end === range.end || (count > 1 && now() > untilMs)) break;
      }
      return { end: range.end, final: true, value: verdict };
    },
  };
}
