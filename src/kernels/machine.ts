// What the passes know of the machine: how wide its vectors are, and what the operations that `represent` produces cost.

export type Tier = 'wasm' | 'native';

export interface Machine {
  readonly tier: Tier;
  /** How many lanes one vector holds. A boolean is a mask as wide as a double. */
  readonly doubles: number;
  readonly integers: number;
}

export const WEB_ASSEMBLY: Machine = { tier: 'wasm', doubles: 2, integers: 4 };

/** Native vectors of integers are half as wide as those of doubles, so that converting needs no shuffle. */
export function nativeMachine(vectorBytes: number): Machine {
  return { tier: 'native', doubles: vectorBytes / 8, integers: vectorBytes / 8 };
}

/** How many iterations a pass may run, the most first. Four vectors hide an addition's latency, and more would spill. */
export function widthsOf({ doubles, integers }: Machine): number[] {
  return [4 * doubles, 2 * doubles, doubles].filter((width) => width >= integers);
}

/** The prefix of an operation that calls the engine's own function. */
export const HOST = 'host ';
const HOST_COST = 60;

/** Roughly, in cycles of throughput. The others take one. */
const COSTS: Record<string, number> = {
  'f64.min': 3,
  'f64.max': 5,
  'f64.div': 10,
  'f64.sqrt': 16,
  'i32.rem': 8,
  'whole remainder': 16,
  remainder: 40,
  select: 2,
  'from uint32': 2,
  'low bits': 3,
};

const SCALAR_ONLY = new Set(['i32.clz', 'i32.rem', 'whole remainder', 'remainder']);

export function costOf(name: string): number {
  return name.startsWith(HOST) ? HOST_COST : (COSTS[name] ?? 1);
}

/** Where there is none, the lanes take turns. A vector shift moves all its lanes by one count. */
export function hasVectorForm(name: string): boolean {
  return !name.startsWith(HOST) && !SCALAR_ONLY.has(name);
}

export function isShift(name: string): boolean {
  return name.startsWith('i32.sh');
}
