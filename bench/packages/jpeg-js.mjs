// Encodes pictures at several qualities, decodes them again, and measures the loss.
import jpeg from 'jpeg-js';
import { digest, picture, scaled, times } from './inputs.mjs';

const pictures = times(4, () => picture(400, 300));
const count = scaled(200);
// @parallel
for (let trial = 0; trial < count; trial++) {
  const original = pictures[trial % pictures.length];
  const { data } = jpeg.encode(original, 4 + (trial % 96));
  const decoded = jpeg.decode(data, { useTArray: true });
  let loss = 0;
  for (let i = 0; i < decoded.data.length; i++) loss += Math.abs(decoded.data[i] - original.data[i]);
  console.log(trial, data.length, loss, digest(data));
}
