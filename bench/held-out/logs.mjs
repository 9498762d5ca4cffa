// fflate: compresses rotated log files, and checks that each comes back whole.
import { gunzipSync, gzipSync, strFromU8, strToU8 } from 'fflate';
import { between, list, phrase, scale } from './sample.mjs';

const line = (n) => `${1700000000 + n} ${between(200, 504)} /${phrase(3).replaceAll(' ', '/')} ${between(1, 900)}ms`;
const texts = list(12, () => list(6000, line).join('\n'));
const count = Math.ceil(170 * scale);

let before = 0;
let after = 0;
// @parallel
for (let n = 0; n < count; n++) {
  const text = `# file ${n}\n${texts[n % texts.length]}`;
  const packed = gzipSync(strToU8(text), { level: 9, mtime: 0 });
  if (strFromU8(gunzipSync(packed)) !== text) throw new Error(`File ${n} did not come back whole.`);
  before += text.length;
  after += packed.length;
}
console.log(`${before} bytes became ${after}`);
