// A callback that is captured once and called many times.
import { waysIn } from '../../heap/wrappers.js';
import { hasIdentity, type Batch } from './batch.js';
import type { Request } from './request.js';
import { Session } from './session.js';

/** The workers drop their copies once the program has dropped the function and its calls have ended. */
const unused = new FinalizationRegistry<Session>((session) => session.close());

export function prepareCalls(request: Request): (...values: unknown[]) => Promise<unknown> {
  const session = new Session(request, { isEndless: true });
  const counts = { done: 0, total: 0 };
  unused.register(counts, session);
  const prepared = async (...values: unknown[]): Promise<unknown> => {
    const start = counts.total++;
    let result: unknown;
    const batch: Batch = {
      start,
      items: [values],
      next: start,
      isCut: false,
      standsAlone: true,
      take: (_, value) => void (result = value),
      advanced() {
        counts.done++;
        request.onProgress?.({ ...counts });
      },
    };
    await session.run(batch, values.some(hasIdentity));
    return result;
  };
  waysIn.add(prepared);
  return prepared;
}
