// The text of `--schedule` and `schedule(…)`, such as `gss,min=10`.

const SETTINGS = {
  auto: ['min'],
  static: ['min'],
  gss: ['min'],
  factoring: ['min'],
  tss: ['min'],
  qss: ['min', 'delta'],
  dynamic: ['min', 'size'],
} as const;

export type ScheduleName = keyof typeof SETTINGS;

export interface Schedule {
  readonly name: ScheduleName;
  /** The smallest chunk, but for the last. Default 1. */
  readonly min?: number;
  /** For `dynamic`. Default 1. */
  readonly size?: number;
  /** For `qss`. */
  readonly delta?: number;
}

export class ScheduleError extends Error {
  override readonly name = 'ScheduleError';
}

/** Throws a ScheduleError whose message quotes the text and says what would be right. */
export function parseSchedule(text: string): Schedule {
  const refuse = (problem: string): never => {
    throw new ScheduleError(`Bad schedule ${JSON.stringify(text)}: ${problem}.`);
  };
  const [name = '', ...parts] = text.split(',').map((part) => part.trim().toLowerCase());
  if (!isScheduleName(name)) return refuse(`the schedules are ${Object.keys(SETTINGS).join(', ')}`);

  const allowed: readonly string[] = SETTINGS[name];
  const settings: Record<string, number> = {};
  for (const part of parts) {
    const [key = '', digits = '', ...extra] = part.split('=').map((side) => side.trim());
    if (!allowed.includes(key)) {
      refuse(`${name} takes ${allowed.map((setting) => `${setting}=<n>`).join(' and ')}, not ${JSON.stringify(part)}`);
    }
    if (key in settings) refuse(`${key} is given twice`);
    const value = /^\d*\.?\d+$/.test(digits) && extra.length === 0 ? Number(digits) : NaN;
    if (key === 'delta' && !(value > 0 && Number.isFinite(value))) refuse('delta must be a number above 0');
    if (key !== 'delta' && !(value > 0 && Number.isSafeInteger(value))) refuse(`${key} must be a whole number above 0`);
    settings[key] = value;
  }
  return { name, ...settings };
}

export function formatSchedule({ name, ...settings }: Schedule): string {
  return [name, ...Object.entries(settings).map(([key, value]) => `${key}=${value}`)].join(',');
}

function isScheduleName(name: string): name is ScheduleName {
  return Object.hasOwn(SETTINGS, name);
}
