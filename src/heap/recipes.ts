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
const SAMPLE_TIMES = [981_173_106_007, 562_200_295_666];

export function recipeOf(value: object, prototypePath: string | undefined): Recipe | undefined {
  const path = prototypePath?.replace(/\.prototype$/, '');
  if (path === undefined || !(INTL_CLASS.test(path) || path.startsWith('Text')) || Object.keys(value).length > 0)
    return undefined;
  const values = orUnreadable(() => argumentsOf(value, path));
  return Array.isArray(values) ? { path, values } : undefined;
}

function argumentsOf(value: object, path: string): unknown[] | undefined {
  if (path === 'TextEncoder') return [];
  if (path === 'TextDecoder') {
    const [encoding, fatal, ignoreBOM] = ['encoding', 'fatal', 'ignoreBOM'].map((key) =>
      call(path, `${key}.get`, value),
    );
    return hasNeverStreamed(value) ? [encoding, { fatal, ignoreBOM }] : undefined;
  }
  const options = call(path, 'resolvedOptions', value) as { locale: string };
  const again = new (hostAt(path) as typeof Intl.Collator)(options.locale, options as object);
  // Options for rounding and for dates do not all survive a round trip.
  return behaviourOf(again, path) === behaviourOf(value, path) ? [options.locale, options] : undefined;
}

/** The program may have patched these classes, and must not see the call. */
function call(path: string, member: string, receiver: object): unknown {
  return Reflect.apply(hostAt(`${path}.prototype.${member}`) as () => unknown, receiver, []);
}

function behaviourOf(formatter: object, path: string): string {
  const format = path === 'Intl.DateTimeFormat' && (call(path, 'format.get', formatter) as (time: number) => string);
  return JSON.stringify([call(path, 'resolvedOptions', formatter), format && SAMPLE_TIMES.map((time) => format(time))]);
}

/** One that has may hold half a character. Node takes a decoder off its fast path for good when it first streams. */
function hasNeverStreamed(decoder: object): boolean {
  const flag = Object.getOwnPropertySymbols(decoder).find(({ description }) => description === 'kUTF8FastPath');
  return flag !== undefined && Reflect.get(decoder, flag) === true;
}
