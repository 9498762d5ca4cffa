// Walks the running engine's built-ins by itself, so that one which parfor's own lists lack is found too.
import { expect, test } from 'vitest';
import { folderWith, ROOT, runNode } from '../support/programs.js';

/** No code on a worker gets these: using one ends the attempt, as for any native function that has no path. */
const SERIAL_GLOBALS = ['Temporal'];

const WALK = `
const dist = (file) => require(${JSON.stringify(ROOT)} + '/dist/' + file);
const { hostPathOf, GUARDED_GLOBALS, LANGUAGE_GLOBALS } = dist('heap/hosts.js');
const { HOLDERS } = dist('heap/originals.js');
const { WEB_GLOBALS } = dist('heap/web-classes.js');
const members = dist('tracking/builtins/table.js').listMembers();
const { listWebMembers } = dist('tracking/builtins/web.js');

const unclassified = [];
const known = [...LANGUAGE_GLOBALS, ...GUARDED_GLOBALS, ...${JSON.stringify(SERIAL_GLOBALS)}];
for (const name of require('node:vm').runInNewContext('Object.getOwnPropertyNames(globalThis)'))
  if (Object(globalThis[name]) === globalThis[name] && !known.includes(name)) unclassified.push(name);

const endless = { next() {} };
const samples = [[].keys(), ''[Symbol.iterator](), ''.matchAll(/-/g), new Map().keys(), new Set().keys(), [].keys().map?.(String),
  globalThis.Iterator?.from(endless), globalThis.Iterator?.concat?.(), new URLSearchParams().keys(), function* () {}, async function* () {}, async () => {}];
const reached = new Map(LANGUAGE_GLOBALS.map((name) => [globalThis[name], name]));
for (const sample of samples) if (sample) reached.set(Object.getPrototypeOf(sample), Object.prototype.toString.call(sample));
const isHolder = (object) => HOLDERS.some((holder) => holder.object === object);
let count = 0;
for (const [object, path] of reached) {
  const add = (part, name) => Object(part) === part && !reached.has(part) && reached.set(part, name);
  add(Object.getPrototypeOf(object), 'the prototype of ' + path);
  // Node's own functions have prototypes that nothing uses.
  if (!isHolder(object) && typeof object === 'function' && hostPathOf(object)) continue;
  for (const key of Reflect.ownKeys(object)) {
    const { value, get } = Object.getOwnPropertyDescriptor(object, key);
    if (key === 'prototype' && /^(structuredClone|atob|btoa)$/.test(path)) continue;
    add(value, path + '.' + String(key));
    if ((typeof value !== 'function' && !get) || key === 'constructor' || key === 'prototype') continue;
    count++;
    if (!members.some((each) => each.holder.object === object && each.key === key && each.effects)) unclassified.push(path + '.' + String(key));
  }
}
for (const name of WEB_GLOBALS) {
  for (const holder of [globalThis[name], globalThis[name].prototype ?? {}])
    for (const { key, isKnown } of listWebMembers(holder)) if (!isKnown) unclassified.push(name + '.' + String(key));
}
console.log(JSON.stringify({ count, unclassified }));
`;

async function walk(prelude = '') {
  const run = await runNode(['--no-warnings', 'walk.cjs'], { cwd: folderWith({ 'walk.cjs': prelude + WALK }) });
  expect(run.stderr).toBe('');
  return JSON.parse(run.stdout);
}

test("each of the engine's built-ins has its effects listed", async () => {
  const { count, unclassified } = await walk();
  expect(unclassified).toEqual([]);
  expect(count).toBeGreaterThan(600);
});

test('the walk finds a built-in that is not listed', async () => {
  const { unclassified } = await walk(`Object.defineProperty(Map.prototype, 'novel', { value() {} });`);
  expect(unclassified).toContain('Map.prototype.novel');
});

test('a built-in that is not listed stops a chunk', async () => {
  const program = `
    Object.defineProperty(Uint8Array.prototype, 'novel', { value() { return 'ran'; }, configurable: true });
    require(${JSON.stringify(`${ROOT}/dist/tracking/builtins/index.js`)}).wrapBuiltIns('writers');
    console.log(new Uint8Array(1).novel());
    require(${JSON.stringify(`${ROOT}/dist/tracking/guard.js`)}).running.chunk = { refuse(code, what) { throw what; } };
    try { new Uint8Array(1).novel(); } catch (what) { console.log(what); }`;
  const { stdout } = await runNode(['-e', program]);
  expect(stdout).toBe('ran\ncalls Uint8Array.prototype.novel, whose effects parfor does not know\n');
});
