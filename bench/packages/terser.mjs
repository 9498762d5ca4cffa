// Minifies modules.
import { minify_sync } from 'terser';
import { digest, many, scaled, script } from './inputs.mjs';

const modules = many(scaled(280), () => script(30));
// @parallel private(package:terser)
const minified = modules.map((source) => minify_sync(source, { module: true }).code);
console.log(digest(minified));
