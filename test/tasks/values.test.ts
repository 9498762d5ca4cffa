import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDeclarations } from '../../dist/tasks/language/parse.js';
import { decode } from '../../src/tasks/values/decode.js';
import { encode } from '../../src/tasks/values/encode.js';
import { PRIMITIVE_RULES } from '../../src/tasks/values/primitives.js';
import { shapesOf, type ValueShape } from '../../src/tasks/values/shapes.js';
import { sliceTable } from '../../src/tasks/values/table.js';

const STRUCTS = `struct point { int x; double y; };
  struct tree { string name; tree children[]; };
  struct all { char c; float f; bool b; long l; point corners[2]; int grid[][]; tree root; string tags[]; long ids[]; };`;

/** The shape of one element of `type values[]`. */
function shapeOf(type: string, brackets = '') {
  const source = `${STRUCTS} parallel t { input { to_split: ${type} values[]${brackets}; } result (element) { } }`;
  const { structs, tasks } = parseDeclarations(source, 'test.par');
  return shapesOf({ ...tasks[0]!, structs, version: 1, source: '' }).toSplit[0]!.shape.element;
}

const PRIMITIVES = {
  int: fc.integer(),
  char: fc.nat(255),
  float: fc.float(),
  double: fc.double(),
  long: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  string: fc.string({ unit: 'binary' }),
  bool: fc.boolean(),
};

function valuesOf(shape: ValueShape, depth = 0): fc.Arbitrary<unknown> {
  if (shape.kind === 'primitive') return PRIMITIVES[shape.name];
  if (shape.kind === 'struct') {
    const fields = shape.members.map((member) => [member.name, valuesOf(member.shape, depth)]);
    return fc.record(Object.fromEntries(fields), { noNullPrototype: true });
  }
  const { element, length } = shape;
  if (depth > 3 && element.kind === 'struct') return fc.constant([]);
  const arrays = fc.array(valuesOf(element, depth + 1), { minLength: length ?? 0, maxLength: length ?? 3 });
  const arrayClass = element.kind === 'primitive' && PRIMITIVE_RULES[element.name].arrayClass;
  return arrayClass ? arrays.map((array) => new arrayClass(array as never)) : arrays;
}

const pathOf = (row: number) => `input.values[${row}]`;

test('any slice of a slice of a table gives back those rows', () => {
  const shape = shapeOf('all');
  const cuts = fc.array(fc.nat(8), { minLength: 4, maxLength: 4 });
  const roundTrip = fc.property(fc.array(valuesOf(shape), { maxLength: 8 }), cuts, (rows, points) => {
    const [a, b, c, d] = points.map((point) => Math.min(point, rows.length)).sort() as [number, number, number, number];
    const outer = structuredClone(sliceTable(shape, encode(shape, rows, pathOf), { start: a, end: d }, 'copies'));
    expect(decode(shape, outer, 'copies')).toStrictEqual(rows.slice(a, d));
    expect(decode(shape, sliceTable(shape, outer, { start: b - a, end: c - a }, 'views'), 'views')).toStrictEqual(
      rows.slice(b, c),
    );
  });
  fc.assert(roundTrip, { seed: 1, numRuns: 200 });
});

test('a value nests 50,000 deep', () => {
  const shape = shapeOf('tree');
  let tree = { name: 'leaf', children: [] as unknown[] };
  for (let level = 0; level < 50_000; level++) tree = { name: '', children: [tree] };
  let [node] = decode(shape, encode(shape, [tree], pathOf), 'copies') as (typeof tree)[];
  let depth = 0;
  for (; node!.children.length > 0; depth++) node = node!.children[0] as typeof tree;
  expect([depth, node!.name]).toEqual([50_000, 'leaf']);
});

test('an object may appear twice, but not inside itself', () => {
  const shape = shapeOf('tree');
  const leaf = { name: 'leaf', children: [] as unknown[] };
  const root = { name: 'root', children: [leaf, { name: 'branch', children: [leaf, leaf] }] };
  expect(decode(shape, encode(shape, [root], pathOf), 'copies')).toEqual([root]);
  leaf.children.push(root);
  expect(() => encode(shape, [root], pathOf)).toThrow(/^input\.values\[0\]\S* contains itself/);
});

test.each([
  ['int', '', [1, 1.5], '[1] must be an int'],
  ['int', '', [2 ** 31], '[0] must be an int'],
  ['int', '', ['1'], "[0] must be an int (a whole number from -2147483648 to 2147483647), not '1'"],
  ['int', '', Float64Array.of(1, NaN), '[1] must be an int'],
  ['int', '', Object.assign([], { 1: 1 }), '[0] is missing'],
  ['char', '', [255, 256], '[1] must be a char'],
  ['char', '', Int8Array.of(-1), '[0] must be a char'],
  ['float', '', [Infinity, 1e39], '[1] must be a float'],
  ['double', '', [1n], '[0] must be a double'],
  ['long', '', [1], '[0] must be a long'],
  ['long', '', [2n ** 63n], '[0] must be a long'],
  ['bool', '', [true, 0], '[1] must be a bool'],
  ['string', '', [null], '[0] must be a string, not null'],
  ['char', '[]', ['text'], '[0] must be an array (char[])'],
  ['int', '[2]', [[1, 2], [1]], '[1] must have 2 elements, not 1'],
  ['int', '[][]', [[[1]], [], [[], [1, 2, 0.5]]], '[2][1][2] must be an int'],
  ['point', '', [{ x: 1, y: 1 }, { y: 1 }], '[1].x is missing'],
  ['point', '', [[1, 2]], '[0] must be an object (point)'],
  ['tree', '', [{ name: '', children: [{ name: 7, children: [] }] }], '[0].children[0].name must be a string'],
])('%s%s refuses %o', (type, brackets, rows, message) => {
  expect(() => encode(shapeOf(type, brackets), rows, pathOf)).toThrow(`input.values${message}`);
});
