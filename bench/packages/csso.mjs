// Minifies style sheets.
import { minify } from 'csso';
import { below, digest, many, scaled, times, word } from './inputs.mjs';

const rule = () => `.${word()} > .${word()}:hover, #${word()} {
  color: rgb(${below(256)}, 0, 0);
  margin: 0px ${below(4)}px 0px ${below(4)}px;
  font: bold ${10 + below(8)}.0px "${word()}", serif;
}`;
const sheets = many(scaled(1000), () => times(150, rule).join('\n'));
// @parallel
const minified = sheets.map((sheet) => minify(sheet).css);
console.log(digest(minified));
