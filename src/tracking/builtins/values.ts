// The built-ins that work on values which never change, or on objects that only an iteration can have made.
import { readDeeply, readUnshared } from '../effects/deep-read.js';
import { before, constructing, readArguments, READS_ARGUMENTS, READS_FIRST, refusing, serial } from './wrap.js';
import type { EffectTable } from './wrap.js';

const INSPECT = '[nodejs.util.inspect.custom]';
const FORMATTERS = `Collator DateTimeFormat DisplayNames DurationFormat ListFormat NumberFormat PluralRules
  RelativeTimeFormat Segmenter`;

function formatters(member: string): string {
  return FORMATTERS.replace(/\w+/g, `Intl.$&${member}`).replace(/\s+/g, ', ');
}

export const VALUES: EffectTable = {
  globalThis: [
    ['parseInt parseFloat isNaN isFinite escape unescape atob btoa'],
    ['encodeURI decodeURI encodeURIComponent decodeURIComponent'],
    ['structuredClone', before('writers', checkClone)],
  ],
  Math: [
    [
      `abs acos acosh asin asinh atan atan2 atanh cbrt ceil clz32 cos cosh exp expm1 f16round floor fround hypot imul
      log log10 log1p log2 max min pow random round sign sin sinh sqrt tan tanh trunc`,
    ],
    ['sumPrecise', READS_FIRST],
  ],
  Number: [['isFinite isInteger isNaN isSafeInteger parseFloat parseInt']],
  BigInt: [['asIntN asUintN']],
  Symbol: [['for keyFor']],
  'Number.prototype, BigInt.prototype, Boolean.prototype, Symbol.prototype': [
    ['toString valueOf toExponential toFixed toPrecision description [Symbol.toPrimitive]'],
    ['toLocaleString', READS_ARGUMENTS],
  ],
  String: [['fromCharCode fromCodePoint'], ['raw', before('objects', (_string, template) => readDeeply(template))]],
  'String.prototype': [
    [
      `at charAt charCodeAt codePointAt concat endsWith includes indexOf isWellFormed lastIndexOf match matchAll
      normalize padEnd padStart repeat replace replaceAll search slice split startsWith substr substring toLowerCase
      toString toUpperCase toWellFormed trim trimEnd trimLeft trimRight trimStart valueOf [Symbol.iterator]`,
    ],
    ['anchor big blink bold fixed fontcolor fontsize italics link small strike sub sup'],
    ['localeCompare toLocaleLowerCase toLocaleUpperCase', READS_ARGUMENTS],
  ],
  RegExp: [
    ['escape [Symbol.species]'],
    [
      "input lastMatch lastParen leftContext rightContext $_ $& $+ $` $' $1 $2 $3 $4 $5 $6 $7 $8 $9",
      // The last match belongs to the thread, and the guards' own matches would disturb it.
      serial('reads the last match from RegExp'),
    ],
  ],
  // A captured RegExp's `lastIndex` tells its tracker by itself.
  'RegExp.prototype': [
    ['exec test toString [Symbol.match] [Symbol.matchAll] [Symbol.replace] [Symbol.search] [Symbol.split]'],
    ['source flags dotAll global hasIndices ignoreCase multiline sticky unicode unicodeSets'],
    ['compile', serial('recompiles a RegExp')],
  ],
  Promise: [['resolve reject try withResolvers [Symbol.species]'], ['all allSettled any race', READS_FIRST]],
  'DisposableStack.prototype, AsyncDisposableStack.prototype': [
    ['use adopt defer move dispose disposeAsync disposed [Symbol.dispose] [Symbol.asyncDispose]'],
  ],
  Intl: [
    ['supportedValuesOf'],
    ['getCanonicalLocales', READS_FIRST],
    [`${FORMATTERS} Locale`, constructing('objects', (values) => readArguments(undefined, ...values))],
  ],
  [formatters('')]: [['supportedLocalesOf', READS_ARGUMENTS]],
  [formatters('.prototype')]: [
    ['resolvedOptions compare of segment select selectRange'],
    ['formatToParts formatRange formatRangeToParts', READS_ARGUMENTS],
  ],
  // These are getters, whose functions take a date or a number by calling its `valueOf`.
  'Intl.DateTimeFormat.prototype, Intl.NumberFormat.prototype': [['format']],
  'Intl.DurationFormat.prototype, Intl.ListFormat.prototype, Intl.RelativeTimeFormat.prototype': [
    ['format', READS_FIRST],
  ],
  'Intl.Locale.prototype': [
    [
      `toString maximize minimize language script region variants baseName calendar caseFirst collation firstDayOfWeek
      hourCycle numeric numberingSystem calendars collations hourCycles numberingSystems textInfo timeZones weekInfo
      getCalendars getCollations getHourCycles getNumberingSystems getTextInfo getTimeZones getWeekInfo`,
    ],
  ],
  URL: [['parse canParse'], ['createObjectURL revokeObjectURL', serial("uses the thread's list of object URLs")]],
  'URL.prototype': [
    ['href origin protocol username password host hostname port pathname search searchParams hash'],
    [`toString toJSON ${INSPECT}`],
  ],
  'URLSearchParams.prototype': [
    ['size append delete get getAll has set sort entries forEach keys values'],
    [`toString [Symbol.iterator] ${INSPECT}`],
  ],
  'URLSearchParams iterator': [[`next ${INSPECT}`]],
};

function checkClone(_global: unknown, value: unknown, options: unknown): void {
  if (options !== undefined) refusing('transfers with structuredClone')();
  readUnshared(value);
}
