import { lines, type Store } from './store.js';

const dictionary: Store = {
  declarations: lines(`
    const $ = {};
    const $ = Object.create(null);
    const $ = Object.fromEntries(series(40).map((x, k) => ['k' + (39 - k), x]));
    const $ = Object.create({ k1: 5, k7: 6 });`),
  companions: ['const $Heir = Object.create($);'],
  reads: lines(`
    @['k' + <k>]
    get(@, 'k' + <k>)
    ('k' + <k> in @)
    Object.hasOwn(@, 'k' + <k>)
    $Heir['k' + <k>]`),
  writes: lines(`
    @['k' + <k>] = <v>;
    put(@, 'k' + <k>, <v>);
    Object.assign(@, { ['k' + <k>]: <n> });
    Object.defineProperty(@, 'k' + <k>, { value: <n>, writable: true, configurable: true, enumerable: i % 2 > 0 });`),
  updates: ["@['k' + <k>] ??= <v>;", "delete @['k' + <k>];", "{ delete @['k' + <k>]; @['k' + <k>] = i; }"],
  folds: lines(`
    @['k' + ((i * 7) % 5)] = (@['k' + ((i * 7) % 5)] || 0) + 1;
    (@['g' + (i % 4)] ??= []).push(<v>);
    @.k1 += <n>;
    if (!(<n> <= @.k7)) @.k7 = i;`),
  scans: lines(`
    Object.keys(@).join()
    Object.entries(@).length
    Reflect.ownKeys(@).length
    JSON.stringify(@)
    keysOf(@)
    keysOf($Heir)
    ({ ...@ })['k' + <k>]
    (({ k1, ...rest }) => keysOf(rest))(@)
    Object.isFrozen(@)
    @.k1
    inspect(@)`),
  upheavals: lines(`
    for (const key in @) delete @[key];
    @[63 - i] = i;
    @[Symbol.for('tag')] = i;
    Object.setPrototypeOf(@, { ['k' + <k>]: 99 });
    Object.defineProperty(@, 'k' + <k>, { get: () => 5, configurable: true });
    Reflect.deleteProperty(@, 'k' + <k>);
    Object.preventExtensions(@);
    Object.freeze(@);`),
};

const records: Store = {
  declarations: lines(`
    const $ = series(64).map((x, id) => ({ id, x, inner: { y: 1 } }));
    const $ = series(64).map((x) => new Point(x));
    const $ = series(64).map((x) => new Guarded(x));
    const $ = linked(series(64).map((x) => new Point(x)));`),
  reads: ['@[<k>].x', '(({ x }) => x)(@[<k>])', 'num(@[<k>])'],
  writes: ['@[<k>].x = <n>;', 'Object.assign(@[<k>], { x: <n> });', '@[<k>] = new Point(<n>);'],
  updates: lines(`
    @[<k>].x += <n>;
    @[<k>].inner.y++;
    @[<k>].extra = <v>;
    @[<k>].move?.(<n>);
    @[<k>].inner = { y: <n>, old: @[<k>].inner };
    { const one = @[<k>]; one.b = i; one.a = one; }`),
  folds: ['@[i % 3].x += <n>;', '@[0].inner.y -= <n>;'],
  scans: ['@[<k>].next?.x', '@[<k>].inner.y', 'total(@)', 'keysOf(@[<k>])', '(@[<k>] instanceof Point)'],
  upheavals: lines(`
    @[<k>] = @[0];
    @[<k>].inner = @[0].inner;
    @[<k>].next?.move(1);
    @.sort((a, b) => (a.x < b.x ? -1 : a.x > b.x ? 1 : 0));
    delete @[<k>].x;
    @[<k>] = null;`),
};

const map: Store = {
  declarations: lines(`
    const $ = new Map();
    const $ = new Map(series(40).map((x, k) => [39 - k, x]));
    const $ = new Tally();`),
  reads: ['@.get(<k>)', '@.has(<k>)', 'Map.prototype.get.call(@, <k>)'],
  writes: ['@.set(<k>, <v>);', '@.set(<k>, <n>);'],
  updates: ['@.delete(<k>);', '{ @.delete(<k>); @.set(<k>, i); }', 'if (!@.has(<k>)) @.set(<k>, <v>);'],
  folds: lines(`
    @.set((i * 7) % 5, (@.get((i * 7) % 5) ?? 0) + 1);
    { const key = 'w' + ((<n> >>> 0) % 6); @.set(key, (@.get(key) || 0) + <n>); }
    { const key = 'g' + (i % 3); if (!@.has(key)) @.set(key, []); @.get(key).push(<v>); }
    @.set(things[i % 4], i);`),
  scans: lines(`
    @.size
    [...@.keys()].join()
    @.values().next().value
    new Map(@).get(<k>)
    Object.fromEntries(@)[<k>]
    total(@.values())
    @.get(things[1])
    inspect(@)`),
  upheavals: lines(`
    @.clear();
    @.delete(@.keys().next().value);
    @.forEach((x, key, all) => all.set(key, num(x) + 1));
    @.set(NaN, i).set(-0, i);
    seen[i] = @.delete(<k>);`),
};

const set: Store = {
  declarations: ['const $ = new Set();', 'const $ = new Set([9, 3, 27, 12]);'],
  reads: ['@.has(<k>)'],
  writes: ['@.add(<k>);', '@.delete(<k>);'],
  updates: ['if (!@.delete(<k>)) @.add(<k>);'],
  folds: ['@.add((<n> >>> 0) % 9);', '@.add(<v>);', '@.add(things[i % 4]);'],
  scans: ['@.size', '[...@].map(num).join()', 'Array.from(@).length', 'total(@)'],
  upheavals: ['@.clear();', 'for (const member of @) { @.delete(member); break; }'],
};

const weakMap: Store = {
  declarations: ['const $ = new WeakMap(things.slice(0, 9).map((thing) => [thing, 1]));'],
  reads: ['@.get(things[<k>])', '@.has(things[<k>])'],
  writes: ['@.set(things[<k>], <n>);'],
  folds: ['@.set(things[i % 3], (@.get(things[i % 3]) ?? 0) + 1);'],
  scans: ['@.get(things[0])'],
  upheavals: ['@.delete(things[<k>]);'],
};

const instance: Store = {
  declarations: ['const $ = new Grid();', 'const $ = new Hidden();', 'const $ = makeGrid();'],
  reads: ['@.get(<k>)', '@.get.call(@, <k>)'],
  writes: ['@.set(<k>, <n>);', '@.set.apply(@, [<k>, <n>]);'],
  updates: ['@.set(<k>, @.get(<k>) + <n>);'],
  folds: ['@.record(<n>);'],
  scans: ['@.count', '@.record(1)', 'total(@.peek())'],
  upheavals: ['@.reset();', '@.count = i;', '@.get = () => 8;'],
};

/** Private members: a subclass and a class made twice spell theirs as the base class does. */
const vault: Store = {
  declarations: ['const $ = new Vault();', 'const $ = new Annex();', 'const $ = new (vaultClass())();'],
  companions: ['const $Other = new (vaultClass())();'],
  reads: ['@.get(<k>)', '@.own?.(<k>)'],
  writes: ['@.set(<k>, <n>);', '{ @.keep?.(<k>, <n>); @.set(<k>, i); }'],
  updates: ['@.set(<k>, @.get(<k>) + <n>);', '@.keep?.(<k>, @.own(<k>) + <n>);'],
  folds: ['@.record(<n>);', '$Other.record(<n>);', '@.bump();'],
  scans: ['@.open()', 'Vault.opened()', 'Vault.holds(i % 2 ? @ : things[i])', 'total(@.peek())', '$Other.get(<k>)'],
  upheavals: ['@.swap($Other);', '@.open();', 'Vault.prototype.set.call($Other, <k>, i);'],
};

const variable: Store = {
  declarations: ['let $ = 0;', 'let $ = 0.1;', 'var $ = -3;', 'let $ = 2 ** 53 - 40;', "let $ = '';", 'let $;'],
  companions: lines(`
    const $Read = () => $;
    function $Write(x) { $ = x; }
    let $Where = -1;`),
  reads: ['$', '$', '$Read()'],
  writes: lines(`
    $ = <n>;
    $ = <v>;
    $Write(<n>);
    [$] = [<n>];
    ({ x: $ = 4 } = { x: <n> });
    for ($ = 0; $ < i % 4; $++);`),
  folds: lines(`
    $ += <n>;
    $ += <n> / 3;
    $ = $ + <n>;
    $ = <n> - $;
    $ *= 1 + i / 97;
    $++;
    $ ^= <n>;
    $ = ($ * 31 + i) % 1009;
    $ = Math.min($, <n>);
    $ ||= <n>;
    for (let j = 0; j < 3; j++) $ += <n> / (j + 1);
    { const score = <n>; if (score > $) { $ = score; $Where = i; } }
    { const score = <n> % 4; if (score >= $) { $ = score; $Where = things[i]; } }`),
  scans: ['$++', '($ += 2)', 'typeof $', '$Where', "eval('$')"],
  upheavals: ['$ = 0;', "$ = 'text';", '$ = 5n;', '$Write(num($Read()) + 1);', '$ = { valueOf: () => 3 };'],
};

const field: Store = {
  declarations: lines(`
    const $ = { x: 0, inner: { y: 0 } };
    const $ = new Point(0.5);
    const $ = new Guarded(1);
    class $ { static x = 2; static inner = { y: 0 }; }
    const $ = Object.assign(() => 1, { x: 1, inner: { y: 0 } });`),
  reads: ['@.x', "@['x']", "get(@, 'x')"],
  writes: ['@.x = <n>;', "put(@, 'x', <n>);"],
  folds: ['@.x += <n>;', '@.inner.y += <n>;', '@.x++;', '{ const score = <n>; if (score < @.x) @.x = score; }'],
  scans: ['@.inner.y', '++@.x', 'keysOf(@)'],
  upheavals: ['@.inner = { y: i };', 'delete @.x;', '@.move?.(1);'],
};

const swapped: Store = {
  declarations: ['let $ = series(64);', 'let $ = new Float64Array(64);'],
  companions: ['let $Other = series(64).reverse();'],
  reads: ['$[<k>]'],
  writes: ['$[<k>] = <n>;'],
  updates: ['$[<k>] += <n>;'],
  folds: ['$[i % 2] += <n>;'],
  scans: ['$Other[<k>]', '($ === $Other)'],
  upheavals: ['[$, $Other] = [$Other, $];', '$ = $.slice();', '$Other = $;'],
};

const pattern: Store = {
  declarations: ['const $ = /a(\\d)/g;', 'const $ = /a(\\d)/y;'],
  reads: ['@.lastIndex'],
  writes: ['@.lastIndex = i % 5;'],
  folds: ["@.test('a1a2a3a4');"],
  scans: ["@.exec('a1a2a3a4')?.[1]", "@.test('a1a2')", "'a1a2'.replace(@, '-')", "[...'a1a2'.matchAll(@)].length"],
  upheavals: ["'a1'.match(@);", "@.exec('a7a8a9');"],
};

const date: Store = {
  declarations: ['const $ = new Date(86400000);'],
  reads: ['@.getTime()', '(+@)', '@.getUTCSeconds()'],
  writes: ['@.setTime(i * 1000);'],
  folds: ['@.setUTCDate(@.getUTCDate() + 1);'],
  scans: ['JSON.stringify(@)', 'new Date(@).getTime()'],
  upheavals: ['@.setUTCFullYear(2000 + i);'],
};

const COMMON = [dictionary, records, map, instance, vault, variable, variable, field];

export const OBJECT_STORES = [...COMMON, ...COMMON, set, set, weakMap, swapped, pattern, date];
