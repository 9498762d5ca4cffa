import { prose, repetition } from './score.mjs';

async function* documents(count) {
  for (let id = 0; id < count; id++) yield { id, text: await prose(id, 1000) };
}

const scores = [];
// @parallel
for await (const { id, text } of documents(Math.ceil(6000 * Number(process.argv[2] ?? 1)))) {
  scores.push(repetition(text, 500) + id);
}
console.log(scores.reduce((sum, score) => sum + score));
