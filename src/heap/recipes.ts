// Built-in objects whose state cannot be copied, but which are the same when made again from the same arguments.
import { hostAt } from './hosts.js';
import { orUnreadable } from './variables.js';

export interface Recipe {
  /** The host path of the constructor. */
  readonly path: string;
  readonly values: readonly unknown[];
}

const INTL_CLASS = /^Intl\.(Collator|(Number|List|DateTime|RelativeTime)Format|PluralRules|Segmenter)$/;
/** One with every part under ten, and one with every part over, in the other half of the day and of the year. */
const SAMPLE_TIMES = [Date.UTC(2001, 1, 3, 4, 5, 6, 7), Date.UTC(1987, 9, 25, 22, 44, 55, 666)];

export function recipeOf(value: object, prototypePath: string | undefined): Recipe | undefined {
  const path = prototypePath?.replace(/\.prototype$/, '');
  if (path === undefined || !(INTL_CLASS.test(path) || path.startsWith('Text')) || Object.keys(value).length > 0)
    return undefined;
  const values = orUnreadable(() => argumentsOf(value, path));
  return Array.isArray(values) ? { path, values } : undefined;
}

function argumentsOf(value: object, path: string): unknown[] | undefined {
  if (path === 'TextEncoder') return [];
  if (value instanceof TextDecoder) {
    const { encoding, fatal, ignoreBOM } = value;
    return hasNeverStreamed(value) ? [encoding, { fatal, ignoreBOM }] : undefined;
  }
  const options = (value as Intl.Collator).resolvedOptions();
  const again = new (hostAt(path) as typeof Intl.Collator)(options.locale, options as object);
  // Options for rounding and for dates do not all survive a round trip.
  return behaviourOf(again) === behaviourOf(value as Intl.Collator) ? [options.locale, options] : undefined;
}

function behaviourOf(formatter: Intl.Collator | Intl.DateTimeFormat): string {
  const samples = formatter instanceof Intl.DateTimeFormat ? SAMPLE_TIMES.map((time) => formatter.format(time)) : [];
  return JSON.stringify([formatter.resolvedOptions(), samples]);
}

/** One that has may hold half a character. Node takes a decoder off its fast path for good when it first streams. */
function hasNeverStreamed(decoder: object): boolean {
  const flag = Object.getOwnPropertySymbols(decoder).find(({ description }) => description === 'kUTF8FastPath');
  return flag !== undefined && Reflect.get(decoder, flag) === true;
}
