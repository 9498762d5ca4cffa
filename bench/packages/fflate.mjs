// Compresses log files, and checks that each comes back whole. The package keeps a TextDecoder that has streamed.
import { gunzipSync, gzipSync, strFromU8, strToU8 } from 'fflate';
import { below, scaled, times, words } from './inputs.mjs';

const line = (n) => `${1700000000 + n} ${200 + below(305)} /${words(3).replaceAll(' ', '/')} ${1 + below(900)}ms`;
const texts = times(12, () => times(6000, line).join('\n'));
const count = scaled(170);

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
