// What a marked loop gets where parfor's own code cannot even be loaded, as when the program has given all arrays a
// setter that cannot be removed. It leaves the loop as it is written. This file uses no built-in that can be replaced.

/** As in `state.ts`, which is among what could not be loaded. */
const ENDLESS = 2 ** 30 - 1;

function same<Value>(value: Value): Value {
  return value;
}

export function inertSite(): object {
  let isChainCut = false;
  const site = {
    entries: 0,
    iterations: 0,
    due: Infinity,
    window: ENDLESS,
    refuse(): void {},
    enter: () => ({ window: ENDLESS, pause(): void {}, leave(): void {} }),
    enterOver: (): undefined => undefined,
    enterAwaiting: (): undefined => undefined,
    seeing: (): object => site,
    tap: (_text: string, value: unknown): unknown => value,
    *keysOf(object: object): Generator<string> {
      for (const key in object) yield key;
    },
    calling: same,
    callingOn: same,
    over: same,
    chainFrom(base: unknown): unknown {
      isChainCut = base === null || base === undefined;
      return base;
    },
    overChain: (receiver: unknown) => (isChainCut ? undefined : { receiver }),
  };
  return site;
}
