// A file of JSON lines, with heavy work on each. The suite writes the file, and passes its path.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { repetition } from './score.mjs';

const byTopic = new Map();
let total = 0;
// @parallel
for await (const line of createInterface({ input: createReadStream(process.argv[2]), crlfDelay: Infinity })) {
  const { topic, text } = JSON.parse(line);
  const score = repetition(text);
  total += score;
  byTopic.set(topic, (byTopic.get(topic) ?? 0) + score);
}
console.log(total, byTopic);
