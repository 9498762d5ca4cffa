// What the functions of Map, Set, their weak forms and Date read and write.
import type { Guard } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { entriesOf, TIME } from '../stores.js';
import {
  before,
  readArguments,
  reads,
  READS_ARGUMENTS,
  READS_FIRST,
  serial,
  writes,
  type EffectTable,
} from './wrap.js';

const DATE_PARTS = 'Date FullYear Hours Milliseconds Minutes Month Seconds';
const READS_TIME = reads('collections', (guard) => guard.readEntry(TIME));

function dateMethods(verb: string): string {
  return DATE_PARTS.replace(/\w+/g, `${verb}$& ${verb}UTC$&`);
}

export const COLLECTIONS: EffectTable = {
  'Map, Set': [['[Symbol.species]'], ['groupBy', READS_FIRST]],
  'Map.prototype, Set.prototype, WeakMap.prototype, WeakSet.prototype': [
    ['get has', reads('collections', (guard, _owner, key) => guard.readEntry(key))],
    ['size', reads('collections', (guard, owner) => guard.read(owner, 'size', NO_SITE))],
    ['keys values entries forEach', reads('collections')],
    // As for arrays.
    ['[Symbol.iterator]'],
    ['set add', writes((guard, owner, key) => guard.target === owner && guard.writeEntry(owner, key, false))],
    ['delete', writes((guard, owner, key) => guard.target === owner && guard.writeEntry(owner, key, true))],
    ['clear', writes((guard, owner) => guard.target === owner && guard.clear(owner))],
    ['getOrInsert getOrInsertComputed', writes(checkInsertion)],
    [
      'union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom',
      before('objects', (set, other) => readArguments(undefined, set, other)),
    ],
  ],
  Date: [['now parse UTC']],
  'Date.prototype': [
    [`${dateMethods('get')} getDay getUTCDay getYear getTime getTimezoneOffset valueOf`, READS_TIME],
    ['toString toDateString toTimeString toISOString toUTCString toGMTString', READS_TIME],
    ['toLocaleString toLocaleDateString toLocaleTimeString', READS_TIME, READS_ARGUMENTS],
    // They call the others.
    ['toJSON [Symbol.toPrimitive]'],
    [`${dateMethods('set')} setYear`, writes(checkDateChange)],
    ['setTime', writes(checkNewTime)],
    ['toTemporalInstant', serial('uses Temporal')],
  ],
};

function checkInsertion(guard: Guard, map: object, key: unknown): void {
  if (guard.target !== map) return;
  guard.readEntry(key);
  if (!entriesOf(map)?.has(map, key)) guard.writeEntry(map, key, false);
}

function checkDateChange(guard: Guard, date: Date): void {
  if (guard.target !== date) return;
  guard.readEntry(TIME);
  guard.writeEntry(date, TIME, false);
}

function checkNewTime(guard: Guard, date: Date, time: unknown): void {
  if (typeof time !== 'number') checkDateChange(guard, date);
  else if (guard.target === date) guard.writeEntry(date, TIME, false);
}
