// A worker's heap is patched between chunks, so a rollback must restore what each chunk found.
import { expect, test } from 'vitest';
import { instrument } from '../../src/compiler/instrument/index.js';
import { FACTORY_PARAMETERS } from '../../src/compiler/instrument/names.js';
import { parseUnit } from '../../src/compiler/unit.js';
import { propertyNameOf, running, type Chunk } from '../../src/tracking/guard.js';
import { ArrayTracker } from '../../src/tracking/trackers/array.js';
import { BufferTracker, ViewTracker } from '../../src/tracking/trackers/buffer.js';
import { ObjectTracker } from '../../src/tracking/trackers/object.js';

running.chunk = { touch() {}, markDirty() {}, requireGuard() {}, isPrivate: () => false } as unknown as Chunk;

let state = 7;
const below = (limit: number): number => (state = (state * 48271) % 2147483647) % limit;

test('an array is rolled back to how each chunk found it', () => {
  const array: unknown[] = Array.from({ length: 400 }, (_, index) => index);
  const tracker = new ArrayTracker(array, 0);
  for (let chunk = 0; chunk < 300; chunk++) {
    array.length = 200 + below(300);
    for (let patch = 0; patch < 20; patch++) array[below(array.length)] = [chunk, 0.5, 'text', undefined][below(4)];
    const before = array.slice();
    for (let step = below(12); step >= 0; step--) {
      const [choice, index] = [below(12), below(600)];
      if (choice === 0) {
        tracker.write(array, 'length', 0);
        array.length = index;
      } else if (choice === 1) {
        tracker.rewrite(array);
        array.reverse().shift();
      } else if (choice === 2) {
        tracker.remove(array, index, 0);
        Reflect.deleteProperty(array, index);
      } else {
        tracker.write(array, index, 0);
        array[index] = -step;
      }
    }
    tracker.rollBack();
    expect(array).toStrictEqual(before);
  }
});

test('a buffer is rolled back to how each chunk found it', () => {
  const view = new Float32Array(1000);
  const buffer = new BufferTracker(view.buffer, 0, view.BYTES_PER_ELEMENT);
  const tracker = new ViewTracker(view, 1, buffer);
  for (let chunk = 0; chunk < 300; chunk++) {
    view.fill(chunk, below(1000));
    const before = view.slice();
    for (let step = below(12); step >= 0; step--) {
      const [start, count] = [below(1100), below(3) === 0 ? below(300) : 1];
      if (count === 1) tracker.write(view, start, 0, -1);
      else tracker.writeRange(view, start, start + count);
      view.fill(-1, start, start + count);
    }
    buffer.rollBack();
    expect(view.join()).toBe(before.join());
  }
});

test('an object is rolled back although it has more names in use than there are bits', () => {
  const keys = Array.from({ length: 50 }, (_, index) => `field${index}`);
  const object = Object.fromEntries(keys.map((key) => [key, 0]));
  const tracker = new ObjectTracker(object, 0);
  for (let chunk = 0; chunk < 30; chunk++) {
    object[keys[below(50)]!] = chunk;
    const before = { ...object };
    for (let step = 0; step < 200; step++) {
      const key = keys[below(50)]!;
      if (below(2) === 0) tracker.readName(object, propertyNameOf(key), 0);
      else {
        tracker.writeName(object, propertyNameOf(key), 0);
        object[key] = -1;
      }
    }
    tracker.rollBack();
    expect(object).toEqual(before);
  }
});

test.each([
  'function () { for (let k = 0, step = 0; k < 9; k += step); }',
  'function () { let k = 0; again: while (k < 9) { do continue again; while (k); } }',
  'function () { for (let k = 0; k < 9; k++) k--; }',
  'function () { const list = [1]; for (const item of list) list.push(item); }',
  'function walk(depth = 200) { return depth === 0 ? 0 : walk(depth - 1) + walk(depth - 1); }',
  'function walk(depth = 200) { if (depth > 0) [depth - 1, depth - 1].forEach(walk); }',
  'function () { const a = (n) => b(n - 1) + c(n - 2), b = (n) => n > 0 && a(n), c = (n) => b(n); a(200); }',
])('code that would run for ever polls: %s', (source) => {
  const none = new Set<string>();
  const options = { cells: none, ownClasses: none, unwatched: none, reads: undefined, flushesOnce: true };
  const code = instrument(parseUnit(source)!, [], { ...options, strict: true, siteOf: () => 0 });
  const hooks = {
    fuel: 1000,
    poll() {
      throw new Error('polled');
    },
  };
  const symbols = FACTORY_PARAMETERS.slice(0, -1).map((name) => Symbol(name));
  const spin = new Function(...FACTORY_PARAMETERS, code)(...symbols, hooks)().next().value as () => void;
  expect(spin).toThrow('polled');
});
