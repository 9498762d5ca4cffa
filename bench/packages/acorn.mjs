// Parses modules, and lists what each exports.
import { parse } from 'acorn';
import { digest, many, scaled, script } from './inputs.mjs';

const modules = many(scaled(1200), () => script(100));
const exported = [];
// @parallel
for (const source of modules) {
  const { body } = parse(source, { ecmaVersion: 'latest', sourceType: 'module', locations: true });
  exported.push(body.map(({ declaration, loc }) => `${declaration.id.name}:${loc.start.line}`));
}
console.log(digest(exported));
