// Usage: cheap-map.mjs <parfor|serial>. Prints the milliseconds of one `map` over a million cheap items.
import { map } from 'parfor';
import { itemsOf, WORK } from './work.mjs';

const items = itemsOf('cheap');
const { callback } = WORK.cheap;
const startMs = performance.now();
const results = process.argv[2] === 'serial' ? items.map(callback) : await map(items, callback);
const ms = performance.now() - startMs;
if (!results.every((result, index) => result === callback(index))) throw new Error('A result is wrong.');
console.log(ms);
