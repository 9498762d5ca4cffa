// Programs that make library calls. Each is a module, and has `range` and the library's functions in scope.

/** Most items of every call run on workers, and nothing is warned of. */
export const PARALLEL: Record<string, string> = {
  'stores into an array, a typed array, an object and a Map': `
    const [out, bytes, byName, lengths] = [[], new Uint16Array(60), {}, new Map()];
    await forEach(range(60), (n, i) => { out[i] = n * n; bytes[i] = n * 999; byName['k' + n] = [n]; lengths.set(n % 7, n); });
    console.log(out.join(), bytes.join(), JSON.stringify(byName), lengths);`,
  'sums, a maximum and counts in captured variables': `
    let [sum, best, bestAt, count] = [0, -Infinity, -1, 0];
    const histogram = {};
    await forEach(range(300), (n, i) => {
      const value = Math.sin(n) * 1e3;
      sum += value;
      count++;
      if (value > best) { best = value; bestAt = i; }
      histogram[n % 5] = (histogram[n % 5] ?? 0) + 1;
    });
    console.log(sum, best, bestAt, count, histogram);`,
  'variables of a function that has returned, over several calls': `
    const makeCounter = () => { let total = 0; return { add: (xs) => forEach(xs, (x) => { total += x / 3; }), get: () => total }; };
    const [a, b] = [makeCounter(), makeCounter()];
    for (const k of range(4)) { await a.add(range(20 + k)); await b.add(range(9)); }
    console.log(a.get(), b.get());`,
  'an arrow that uses this': `
    class Scorer {
      weight = 3; seen = [];
      score(x) { return x * this.weight; }
      run(xs) { return map(xs, (x) => { this.seen.push(x); return this.score(x); }); }
    }
    const scorer = new Scorer();
    console.log((await scorer.run(range(30))).join(), scorer.seen.join());`,
  'a time step that is called again and again': `
    let [grid, next] = [Float64Array.from(range(40)), new Float64Array(40)];
    for (let step = 0; step < 12; step++) {
      await forEach(range(38), (k) => { next[k + 1] = (grid[k] + grid[k + 2]) / 2 + step; });
      [grid, next] = [next, grid];
    }
    console.log(grid.join());`,
  'the columns of a shared matrix': `
    const matrix = new Float64Array(40 * 40).fill(1);
    await forEach(range(40), (x) => { for (let y = 1; y < 40; y++) matrix[y * 40 + x] += matrix[(y - 1) * 40 + x] * x; });
    console.log(matrix.reduce((a, b) => a + b));`,
  'items that are also captured, and results that are views': `
    const nodes = range(40).map((id) => ({ id, parent: id >> 1 }));
    const pixels = new Uint8Array(160);
    const rows = await map(nodes, (node, i, all) => { all[i].depth = nodes[node.parent].id + 1; return pixels.subarray(4 * i, 4 * i + 4).fill(i); });
    console.log(JSON.stringify(nodes), pixels.join(), rows[3].buffer === pixels.buffer);`,
  'the list itself is written, through its variable': `
    const words = range(30).map(String);
    await forEach(words, (word, i) => { words[i] = word + '!'; });
    console.log(words.join());`,
  'fields that are kept in a WeakMap': `
    const secrets = new WeakMap();
    class Box { constructor(n) { secrets.set(this, n); } get n() { return secrets.get(this); } }
    console.log((await map(range(20), (n) => new Box(n))).map((box) => box.n).join());`,
  'async callbacks that wait for timers and files': `
    import { readFile, writeFile } from 'node:fs/promises';
    import { setTimeout as sleep } from 'node:timers/promises';
    await writeFile('waited.txt', 'text');
    const seen = [];
    console.log(await map(range(8), async (n) => {
      await sleep(8 - n);
      await new Promise((resolve) => setTimeout(resolve, 1));
      seen.push(n);
      return (await readFile('waited.txt', 'utf8')) + n;
    }), seen);`,
  'a reducer that concatenates, spreads and groups objects': `
    const orders = range(60).map((id) => ({ id, town: 't' + (id % 4), lines: [{ id }] }));
    const lines = await reduce(orders, (all, order) => all.concat(order.lines), []);
    const groups = await reduce(orders, (all, order) => { (all[order.town] ??= []).push(order); return all; }, {});
    const latest = await reduce(orders, (all, order) => ({ ...all, [order.town]: order }), {});
    console.log(lines[7] === orders[7].lines[0], groups.t1[0] === orders[1], latest.t3 === orders[59], Object.keys(groups));`,
  'an async reducer': `
    const weigh = async (n) => n / 7;
    console.log(await reduce(range(40), async (sum, n) => { const weight = await weigh(n); return sum + weight; }, 0));`,
  'two calls at once on one account': `
    const account = { balance: 0, history: [] };
    const deposit = (amount) => { account.balance += amount; account.history.push(amount); };
    await Promise.all([forEach(range(50), deposit), forEach(range(30), deposit)]);
    console.log(account.balance, account.history.length);`,
  'small Buffers that share a pool with a captured one': `
    import { createHash } from 'node:crypto';
    const salt = Buffer.from('salt');
    function* messages() { for (const n of range(40)) yield Buffer.from('message ' + n); }
    const digest = (bytes) => createHash('sha1').update(salt).update(bytes).digest('hex').slice(0, 6);
    for await (const text of stream(messages(), digest)) console.log(text);
    const prepared = prepare(digest);
    for (const message of messages()) console.log(await prepared(message));`,
  "a stream's effects come between its consumer's, and end where that stops": `
    let visited = 0;
    const rows = range(400).map((n) => ({ n }));
    for await (const n of stream(rows, (row) => { console.log('work', row.n); visited++; row.seen = true; return row.n; })) {
      console.log('got', n, visited);
      if (n === 25) break;
    }
    console.log(visited, rows.filter((row) => row.seen).length);`,
  'a stream whose source changes one object that every item holds': `
    function* states() { const state = { step: 0 }; for (const n of range(60)) { state.step = n; yield { state }; } }
    for await (const step of stream(states(), (item) => item.state.step)) console.log(step);`,
  'a prepared function that changes its arguments and a captured count': `
    const stats = { calls: 0 };
    const tag = prepare((order, label) => { stats.calls++; order.tags.push(label); return order; });
    const order = { tags: [] };
    for (const n of range(6)) console.log((await tag(order, 'l' + n)) === order, order.tags.join(), stats.calls);
    await Promise.all(range(12).map((n) => tag({ tags: [] }, n)));
    console.log(stats);`,
  'a prepared function that is passed a captured object, which has changed since': `
    const users = range(5).map((id) => ({ id, profile: { age: id } }));
    const describe = prepare((user) => user.profile.age + '/' + users.length);
    console.log(await describe(users[2]));
    users[2].profile.age = 50;
    console.log(await describe(users[2]));`,
  'a few paths into an object that holds much more': `
    const app = { settings: { limits: { k: 2 }, other: new Proxy({}, {}) }, rows: range(1e4).map((id) => ({ id })), totals: { n: 0 } };
    for (const k of range(3)) console.log((await map(range(9), (n) => { app.totals.n++; return n * app.settings.limits.k + k; })).join(), app.totals);
    const count = (holder) => Object.values(holder).map((value) => value.length ?? 0).join();
    const shop = { rate: { k: 2 }, stock: range(5) };
    console.log(await map([shop, shop], (each) => count(each) + shop.rate.k));
    const describe = prepare((each) => count(each) + shop.rate.k);
    console.log(await describe(shop.stock), await describe({ shop }), await describe(shop));`,
  "the fields of a server's request": `
    import { createServer, get } from 'node:http';
    import { once } from 'node:events';
    const describe = prepare((request) => request.method + request.url + request.query.k);
    const server = createServer(async (request, response) => {
      request.query = { k: request.url.length };
      const parts = await map(range(6), (n) => n * request.query.k + request.headers['x-name']);
      request.query = { k: 0 };
      response.end(parts + (await describe(request)) + (await map(range(2), () => request.query.k)));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    for (const path of ['/a', '/bcd']) {
      const [response] = await once(get({ host: '127.0.0.1', port: server.address().port, path, headers: { 'x-name': path }, agent: false }), 'response');
      for await (const part of response) console.log(String(part));
    }
    server.close();`,
  'a regular expression, dates and big integers': `
    const pattern = /\\d+/g;
    console.log(await map(range(12), (n) => [...('a' + n + 'b' + n).matchAll(pattern)].length + new Date(n * 1e9).toISOString() + 2n ** BigInt(n)));`,
  'a copy of a large typed array is its own': `
    const template = new Float64Array(4096).fill(1);
    console.log(await map(range(8), (i) => { const copy = structuredClone(template); copy[i] += i; return copy.reduce((a, b) => a + b); }), template[5]);`,
};

/** Some items may run on the calling thread, but nothing is warned of. */
export const QUIET: Record<string, string> = {
  'closures, classes and identities': `
    class Point {
      #tag = 'p';
      constructor(x) { this.x = x; }
      get label() { return this.#tag + this.x; }
      scaled(k) { return new Point(this.x * k); }
    }
    const model = { k: 3, names: new Map([[1, 'one']]) };
    const points = range(200).map((i) => new Point(i));
    const results = await map(points, (point, i) => ({ point, scaled: point.scaled(model.k), model, name: model.names.get(i) }));
    console.log(results.every((r, i) => r.point === points[i] && r.model === model && r.scaled instanceof Point));
    console.log(results.map((r) => r.scaled.label + r.name).join());
    console.log(await map([1.5, -0, NaN, 'a', 2n, null, undefined], (x) => x), await map('12', Number), await map([], String));
    console.log(await map(range(50), (i) => (i % 7 === 3 ? [i] : i / 3)), await map(Float32Array.of(0.1), async (x) => x));
    const kept = await filter(new Set(points), async ({ x }) => x % 50 === 0);
    console.log(kept.map((point) => points.indexOf(point)));`,
  'private fields of items, results and errors, and methods found by a computed name': `
    class Account { #cents; constructor(cents) { this.#cents = cents; } add(n) { this.#cents += n; } get cents() { return this.#cents; } }
    class Overdrawn extends Error { #by; constructor(by) { super('overdrawn'); this.#by = by; } get by() { return this.#by; } }
    const accounts = range(20).map((i) => new Account(i));
    await forEach(accounts, (account) => account.add(100));
    console.log(accounts.map((account) => account.cents).join());
    await map([7], (n) => { throw new Overdrawn(n); }).catch((e) => console.log(e instanceof Overdrawn, e.by, e.message));
    for (const count of [5, 400]) {
      const table = Object.fromEntries(range(count).map((k) => ['f' + k, (n) => n * k]));
      console.log((await map(range(count), (k) => table['f' + k](3))).join());
    }`,
  'holes, which are undefined as in for…of, and the list as a third argument': `
    const sparse = [, 1, , undefined, 4];
    console.log(await map(sparse, (x, i) => [x, i]), await filter(sparse, () => true), await reduce(sparse, (a, b) => a + ' ' + b));
    console.log(await map([1, 4, 9], (x, i, all) => x - (all[i - 1] ?? 0)), await reduce([1, 2], (sum, x, i, all) => sum + x * all.length, 0));`,
  'printing, files and changes to the items': `
    import { readFileSync, writeFileSync } from 'node:fs';
    const rows = range(60).map((id) => ({ id, inner: { list: [] } }));
    await forEach(rows, (row) => {
      console.log('row', row.id);
      writeFileSync('row' + row.id, String(row.id ** 2));
      row.share = row.id / rows.length;
      row.inner.list.push(row.id);
    });
    console.log(JSON.stringify(rows), readFileSync('row59', 'utf8'));`,
  'the first error, with its class, after the output before it': `
    class Refused extends RangeError { constructor(i) { super('no ' + i); this.index = i; } }
    const check = (i) => { console.log(i); if (i % 40 === 39) throw new Refused(i); };
    await map(range(100), check).catch((e) => console.log(e instanceof Refused, e.index, e.message));
    await map([{ a: { b: 1 } }, {}], (x) => x.a.b).catch((e) => console.log(e instanceof TypeError, e.message));
    await map([1], () => Promise.reject('text')).catch((e) => console.log(e));`,
  'reductions, bit for bit': `
    const weigh = (i) => Math.sin(i) * 10 ** (i % 17);
    console.log(await reduce(range(5000), (sum, i) => sum + weigh(i), 0.1), await reduce([3, 4, 5], (a, b) => a * b));
    const counts = {};
    console.log(await reduce(range(500), (all, i) => { const k = 'k' + (i * i % 7); all[k] = (all[k] ?? 0) + 1; return all; }, counts), counts);
    console.log(await reduce(range(30), (all, i) => { all[i] = weigh(i); return all; }, []));
    console.log(await reduce([], (a) => a, 'none'), await reduce([], (a) => a).catch((e) => e.message));`,
  'scratch buffers and lazy set-up': `
    const scratch = new Float64Array(16);
    let table;
    const lookUp = (i) => (table ??= range(100).map((k) => ({ root: Math.sqrt(k) })))[i % 100];
    const score = (i) => { scratch.fill(i); scratch[3] = lookUp(i).root; return scratch.reduce((a, b) => a + b); };
    console.log((await map(range(3000), score)).join());
    console.log(await reduce(range(3000), (sum, i) => sum + score(i), 0));
    let compiled;
    console.log((await map(range(300), (i) => { if (!compiled) compiled = (x) => x + 1; return compiled(i); })).join());
    const scored = (item) => { item.score = score(item.i); return { item }; };
    for await (const result of stream(range(300).map((i) => ({ i })), scored)) console.log(result);`,
  'streams of values, objects and one reused buffer': `
    class Job { constructor(n) { this.n = n; } run() { return this.n * 2; } }
    async function* jobs() { for (const n of range(300)) yield n % 3 ? new Job(n) : n; }
    for await (const r of stream(jobs(), (job, i) => (job instanceof Job ? [job.run(), i, job] : job))) console.log(r);
    function* blocks() { const block = new Uint8Array(8); for (const n of range(100)) yield block.fill(n).subarray(1); }
    for await (const r of stream(blocks(), (block) => block[0])) console.log(r);
    function* failing() { yield* range(5); throw new Error('source'); }
    try { for await (const r of stream(failing(), (n) => n)) console.log(r); } catch (e) { console.log(e.message); }
    try { for await (const r of stream(range(900), (n) => { if (n === 700) throw new Error('item'); return n; })) console.log(r); }
    catch (e) { console.log(e.message); }`,
  'a prepared function, whose calls fail alone': `
    const weights = new Map(range(1000).map((i) => ['w' + i, i]));
    const score = prepare((name, options) => { if (name === 'w7') throw new Error('seven'); return weights.get(name) * options.by.k; });
    const calls = range(40).map((i) => score('w' + i, i === 20 ? {} : { by: { k: i } }));
    console.log((await Promise.allSettled(calls)).map((r) => r.value ?? r.reason.message));
    console.log(await prepare((a, b) => a + b)(1, 2));`,
  'an error leaves the changes before it, and has the stack of its throw': `
    const done = [];
    function check(n) { if (n === 17) throw new Error('seventeen'); }
    await forEach(range(40), (n) => { done.push(n); check(n); }).catch((e) => console.log(e.stack.split('\\n')[1].replace(/\\(.*\\//, '(')));
    console.log(done.join());`,
  'a timer of the callback throws': `
    process.once('uncaughtException', (e) => console.log('uncaught', e.message));
    const wait = (n) => new Promise((resolve) => setTimeout(() => { setTimeout(resolve, 1, n); if (n === 2) throw new Error('timer'); }, 1));
    console.log(await map(range(5), wait));`,
};

/** By the code of the warning that each gives. */
export const WARNED: Record<string, Record<string, string>> = {
  'carried-dependence': {
    'a random generator': `
      const generator = { state: 7, next() { return (this.state = (this.state * 48271) % 2147483647); } };
      console.log((await map(range(200), (n) => generator.next() % (n + 1))).join(), generator.state);`,
    'ids from a helper, in a stream': `
      let last = 0;
      const newId = () => ++last;
      for await (const row of stream(range(40), (n) => ({ n, id: newId() }))) console.log(row, last);`,
    'ids from a helper, in a prepared function': `
      let last = 0;
      const newId = prepare(() => ++last);
      console.log((await Promise.all(range(20).map(() => newId()))).join(), last);`,
    'items of a stream that share a count': `
    const shared = { count: 0 };
    for await (const r of stream(range(40).map(() => ({ shared })), (item) => ++item.shared.count)) console.log(r);
    console.log(shared);`,
    'running totals in the list itself': `
      const totals = range(100);
      await forEach(totals, (_, i, all) => { all[i] += all[i - 1] ?? 0; });
      console.log(totals.join());`,
  },
  'untracked-effect': {
    'timers that are not awaited': `
      const fired = [];
      await forEach(range(5), (n) => { setTimeout(() => fired.push(n), 1); });
      await new Promise((resolve) => setTimeout(resolve, 30));
      console.log(fired);`,
    'rejections that nobody handles': `
      const seen = [];
      const note = (e) => seen.push(e.message);
      process.on('unhandledRejection', note);
      await forEach(range(4), (n) => { Promise.reject(new Error('r' + n)); });
      await new Promise((resolve) => setTimeout(resolve, 10));
      process.off('unhandledRejection', note);
      console.log(seen);`,
    'a call inside a callback': `console.log(await map(range(4), (i) => map(range(3), (j) => i * j)));`,
    links: `
      import { readdirSync, symlinkSync } from 'node:fs';
      await forEach(range(9), (i) => symlinkSync('.', 'made' + i));
      console.log(readdirSync('.').filter((name) => name.startsWith('made')));`,
  },
  'cannot-capture': {
    'a Proxy': `
      const settings = new Proxy({ k: 2 }, {});
      console.log(await map(range(6), (n) => n * settings.k), await prepare((n) => n * settings.k)(3));`,
    'the context of an AsyncLocalStorage': `
      import { AsyncLocalStorage } from 'node:async_hooks';
      const context = new AsyncLocalStorage();
      const tell = prepare((n) => context.getStore() + n);
      console.log(await Promise.all(['a', 'b', 'c', 'd'].map((name) => context.run(name, () => tell(1)))));
      console.log(await context.run('e', () => map(range(5), (n) => context.getStore() + n)));`,
    'a source that reuses its buffer': `
      const settings = new Proxy({ k: 2 }, {});
      function* blocks() { const block = new Uint8Array(4); for (const n of range(20)) yield block.fill(n); }
      for await (const n of stream(blocks(), (block) => block[0] * settings.k)) console.log(n);`,
  },
  'cannot-return': {
    functions: `console.log((await map(range(5), (n) => () => n)).map((f) => f()));`,
    'errors as results': `
      const results = await map(range(5), (n) => new DOMException('part ' + n, 'TimeoutError'));
      console.log(results.map((e) => e instanceof DOMException && e.name + e.message));`,
  },
};

/** Only their results are fixed. */
export const OTHERS: Record<string, string> = {
  'built-in, bound and named callbacks, over a Map, a typed array and a generator': `
    const scale = { k: 2, calls: 0, by(n) { this.calls++; return n * this.k; } };
    console.log(await map(['10', '10', '10'], parseInt), await map(['[1]', '{}'], JSON.parse), await map(Int8Array.of(1, -2), scale.by.bind(scale)), scale.calls);
    console.log(await map(new Map([['a', 1], ['b', 2]]), ([key, value]) => key + value), await map(range(4).values(), function fact(n) { return n < 2 ? 1 : n * fact(n - 1); }));
    let total = 0;
    await forEach(range(9).map((n) => ({ n })), ({ n }) => { total += n; });
    console.log(total, await map(range(3), (...all) => all[2].length), await filter(range(9).map((n) => ({ n })), (row) => (row.n *= 3) % 2));`,
  'a file that items append to, and files that later items read': `
    import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
    writeFileSync('step0', '1');
    await forEach(range(12), (n) => appendFileSync('journal', n + ';'));
    await forEach(range(6), (n) => writeFileSync('step' + (n + 1), readFileSync('step' + n, 'utf8') + n));
    const bump = prepare(() => writeFileSync('step0', String(Number(readFileSync('step0', 'utf8')) + 1)));
    await Promise.all(range(5).map(() => bump()));
    console.log(['journal', 'step6', 'step0'].map((name) => readFileSync(name, 'utf8')));`,
  'a prepared function and a call on one table': `
    const table = { hits: 0, byKey: new Map() };
    const hit = (key) => { const hits = (table.byKey.get(key) ?? 0) + 1; table.byKey.set(key, hits); table.hits = table.hits + 1; return hits > 0; };
    const prepared = prepare(hit);
    await Promise.all([...range(9).map((n) => prepared(n % 3)), map(range(30), (n) => hit(n % 3))]);
    hit(0);
    await prepared(0);
    console.log(table.hits, [...table.byKey].sort());`,
  'a prepared function that keeps its arguments, and changes Buffers in place': `
    const registry = new Map();
    const register = prepare((user) => { const isNew = !registry.has(user); registry.set(user, registry.size); return isNew; });
    const [ann, bob] = [{ name: 'ann' }, { name: 'bob' }];
    console.log(await register(ann), await register(bob), await register(ann), registry.get(bob));
    const key = Buffer.from('key');
    const mask = prepare((bytes) => { for (let i = 0; i < bytes.length; i++) bytes[i] ^= key[i % 3]; return bytes; });
    const messages = range(6).map((n) => Buffer.from('message ' + n));
    console.log((await Promise.all(messages.map((message) => mask(message)))).map((each, i) => each === messages[i] && each.toString('hex')), String(key));`,
  'a stream of lines, of instances of a class that only they lead to, and of views of a captured image': `
    import { createInterface } from 'node:readline';
    import { Readable } from 'node:stream';
    const lines = createInterface({ input: Readable.from(range(30).map((n) => JSON.stringify({ n }) + '\\n')) });
    const sums = [];
    for await (const row of stream(lines, (line) => JSON.parse(line))) sums.push(row.n);
    let made = 0;
    class Task { #n; constructor(n) { this.#n = n; } run() { made++; return this.#n++; } get n() { return this.#n; } }
    const tasks = range(8).map((n) => new Task(n));
    for await (const n of stream(tasks, (task) => task.run())) sums.push(n, made);
    const image = new Uint8Array(32);
    for await (const n of stream(range(8).map((y) => image.subarray(4 * y, 4 * y + 4)), (row, y) => row.fill(image[4 * y - 1] + 1 || 1)[0])) sums.push(n);
    console.log(sums.join(), tasks.map((task) => task.n).join(), image.join());`,
  'a stream closes its source when an item throws, and its consumer counts in the same variable': `
    let count = 0;
    function* source() { try { yield* range(500); } finally { closed = true; } }
    let closed = false;
    try { for await (const n of stream(source(), (n) => { count += 1; if (n === 12) throw new Error('twelve'); return n; })) count *= 2; }
    catch (e) { console.log(e.message, closed, count); }`,
  'warnings, the environment and globals': `
    import { deprecate } from 'node:util';
    const seen = [];
    const note = (warning) => seen.push(warning.message);
    process.on('warning', note);
    const old = deprecate((n) => n, 'old');
    await forEach(range(4), (n) => { old(n); process.emitWarning('w' + n); });
    await forEach(range(4), (n) => { process.env.LAST_ITEM = String(n); globalThis.itemsSeen = (globalThis.itemsSeen ?? 0) + 1; });
    await new Promise(setImmediate);
    process.off('warning', note);
    console.log(seen, process.env.LAST_ITEM, globalThis.itemsSeen);`,
  'one place with other closures, options and data each time': `
    const run = (k, rows, options) => map(rows, (row) => (row.total = (row.total ?? 0) + row.n * k.value), options);
    const rows = range(12).map((n) => ({ n }));
    for (const value of range(5)) {
      rows[value].n += 10;
      rows.push(value % 2 ? { n: 0.5 } : Object.assign(Object.create({ total: 7 }), { n: 1 }));
      console.log((await run({ value }, rows, value === 3 ? { workers: 1 } : {})).join());
    }
    console.log((await Promise.all(range(3).map((value) => run({ value }, range(4).map((n) => ({ n })))))).join(' '));`,
  'a reducer that returns promises': `
    const add = (a, b) => Promise.resolve(a + b);
    console.log(await reduce(range(20), (sum, n) => Promise.resolve(sum + n), 0), await reduce(range(20), (sum, n) => add(sum, n), 0));
    console.log(await reduce(range(20), async (sum, n) => (await sum) + (await add(n, 1)), 0));`,
  'a callback that adds to its list, or empties it': `
    const queue = [1];
    await forEach(queue, (n) => { if (n < 20) queue.push(2 * n, 2 * n + 1); });
    const stack = range(10);
    console.log(queue.join(), await map(stack, (n) => n + stack.pop()));`,
  'changes that cancel out do not undo those of another call': `
    const state = { depth: 0 };
    const visit = (by) => { const before = state.depth; state.depth = before + by; return before; };
    await Promise.all([map(range(20), (n) => visit(n % 2 ? 1 : -1)), map(range(20), () => visit(1)), map(range(20), () => visit(0))]);
    console.log(state);`,
  'the program counts in the same place meanwhile': `
    const counts = new Map([['n', 0]]);
    const bump = () => { const n = counts.get('n'); counts.set('n', n + 1); return n; };
    const pending = map(range(3), () => bump() >= 0);
    for (const _ of range(5)) { bump(); await new Promise((resolve) => setTimeout(resolve, 2)); }
    console.log(await pending, counts);`,
  'writes that are not awaited': `
      import { existsSync, readFileSync } from 'node:fs';
      import { writeFile } from 'node:fs/promises';
      const written = [];
      await forEach(range(5), (n) => { writeFile('part' + n, 'part').then(() => written.push(n)); });
      while (written.length < 5) await new Promise((resolve) => setTimeout(resolve, 5));
      console.log(range(5).map((n) => existsSync('part' + n) && readFileSync('part' + n, 'utf8')));`,
  'a memo that fills': `
    const memo = new Map();
    const fib = (n) => n < 2 ? n : memo.get(n) ?? memo.set(n, fib(n - 1) + fib(n - 2)).get(n);
    console.log((await map(range(60), fib)).join(), memo.size);`,
  'an emitter and a class with a setter': `
    import { EventEmitter } from 'node:events';
    const [events, log] = [new EventEmitter(), []];
    events.on('item', (n) => log.push(n));
    const gauge = { set level(n) { log.push('level ' + n); } };
    await forEach(range(10), (n) => { events.emit('item', n * n); gauge.level = n; });
    console.log(log.join());`,
  'items that lead to what an ordered statement changes': `
    const team = { points: 0 };
    const players = range(12).map((n) => ({ n, team }));
    for await (const seen of stream(players, (player) => { team.points += player.n; return player.team.points; })) console.log(seen);`,
};
