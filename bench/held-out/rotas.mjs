// luxon: expands each weekly meeting over a year, and counts those that fall outside office hours elsewhere.
import { DateTime } from 'luxon';
import { between, list, pick, scale } from './sample.mjs';

const ZONES = ['Europe/Paris', 'America/New_York', 'Asia/Kolkata', 'Australia/Sydney', 'America/Sao_Paulo'];
const meetings = list(1700 * scale, (id) => ({
  id,
  first: `2024-01-${between(10, 16)}T${between(10, 17)}:30`,
  host: pick(ZONES),
  guest: pick(ZONES),
}));

// @parallel
const awkward = meetings.filter(({ first, host, guest }) => {
  const start = DateTime.fromISO(first, { zone: host });
  let outside = 0;
  for (let week = 0; week < 52; week++) {
    const { hour } = start.plus({ weeks: week }).setZone(guest);
    if (hour < 8 || hour >= 18) outside++;
  }
  return outside > 10;
});
console.log(awkward.length, awkward.slice(0, 3));
