import { createRequire } from 'node:module';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

// The parser is made by the build.
const built = createRequire(__filename);
const { parseDeclarations } = built('../../dist/tasks/language/parse.js');
const { ParforError } = built('../../dist/diagnostics/error.js');

const WORD_COUNT = `parallel example.pwc
{
  input
  {
    to_all:
    string word;
    to_split:
    string lines[];
  }
  result (element)
  {
    int frequency;
  }
};
`;

const RICH = `/* Every form. */ struct point { double x, y; float größe[3]; };
struct tree { struct point at; tree children[]; long ids[2][]; } // no semicolon
parallel a.b.first { input { to_all: bool flag; to_split (grouped): tree trees[]; char bytes[]; }
  result (combined, incremental) { point centre; } };
parallel second { input { to_split: int x[4]; } result (element) { } }
`;

const parse = (source: string) => parseDeclarations(source, 'test.par');
const task = (input: string, result = 'result (element) { int y; }') =>
  `parallel a.b { input { ${input} } ${result} };`;
const SOUND = task('to_split: int x[];');

function faultOf(source: string) {
  try {
    parse(source);
  } catch (error) {
    if (error instanceof ParforError) return error.diagnostic;
    throw error;
  }
  return undefined;
}

test('the word count of the FastPara paper', () => {
  expect(parse(WORD_COUNT)).toEqual({
    structs: [],
    tasks: [
      {
        name: 'example.pwc',
        toAll: [{ name: 'word', type: 'string' }],
        toSplit: [{ name: 'lines', type: 'string', dimensions: ['*'] }],
        grouped: false,
        resultPer: 'element',
        incremental: false,
        result: [{ name: 'frequency', type: 'int' }],
      },
    ],
  });
});

test('structs, arrays, flags, comments and several tasks', () => {
  const { structs, tasks } = parse(RICH);
  expect(structs[0]!.fields.map((field) => field.name)).toEqual(['x', 'y', 'größe']);
  expect(structs[1]!.fields).toEqual([
    { name: 'at', type: 'point' },
    { name: 'children', type: 'tree', dimensions: ['*'] },
    { name: 'ids', type: 'long', dimensions: [2, '*'] },
  ]);
  expect(tasks).toMatchObject([
    { name: 'a.b.first', grouped: true, resultPer: 'chunk', incremental: true },
    { name: 'second', toAll: [], toSplit: [{ dimensions: [4] }], result: [] },
  ]);
});

test.each([
  ['CRLF', RICH.replaceAll('\n', '\r\n')],
  ['CR', RICH.replaceAll('\n', '\r')],
  ['a byte-order mark', `\uFEFF${RICH}`],
  ['tabs', RICH.replaceAll(' ', '\t')],
  ['no-break spaces', RICH.replaceAll(' ', '\u00a0')],
  ['decomposed accents', RICH.normalize('NFD')],
])('a file with %s means the same', (_, source) => {
  expect(parse(source)).toEqual(parse(RICH));
});

describe('a fault is given with its place and a suggestion', () => {
  // The ‸ stands where the fault must be shown.
  test.each([
    [task('to_split: ‸strng x[];'), 'unknown type `strng`', 'Did you mean `string`?'],
    [task('to_split: ‸number x[];'), 'unknown type `number`', 'Did you mean `double`?'],
    [`struct point { int x; };\n${task('to_split: ‸Point x[];')}`, 'unknown type', 'Did you mean `point`?'],
    [task('to_all: int x;\nto_split: int ‸x[];'), 'duplicate field `x`', 'Rename'],
    [`struct s { int a, ‸a; }; ${SOUND}`, 'duplicate field `a`', 'Rename'],
    [`struct s { int a; }; struct ‸s { int b; }; ${SOUND}`, 'duplicate struct', 'Rename'],
    [`${SOUND}\n${SOUND.replace('a.b', '‸c.B')}`, 'duplicate task name', 'Rename'],
    [`struct s { ‸s next; }; ${SOUND}`, '`s` contains itself by value', '`s next[];`'],
    [`struct s { t a[2]; };\nstruct t { ‸s b; }; ${SOUND}`, 'by value, through `t`', 'variable-length'],
    [`struct ‸int { int a; }; ${SOUND}`, 'built-in word', 'another name'],
    [task('to_all: int x;').replace('input', '‸input'), 'no `to_split` field', 'Add `to_split:`'],
    [task('to_split: int ‸x;'), 'is not an array', '`int x[];`'],
    [task('int ‸x[];'), 'in no section', '`to_split:`'],
    [task('‸to_spilt: int x[];'), 'unknown section', 'Did you mean `to_split`?'],
    [task('to_split (‸groupd): int x[];'), 'unknown flag', 'Did you mean `grouped`?'],
    [task('to_split: int x[2], z[‸3];'), 'equal lengths', '`[2]`'],
    [task('to_split: int x[‸0];'), 'a fixed length is from 1', '`[]`'],
    [task('to_split: int x[];', '‸result { int y; }'), 'either `element` or `combined`', 'result (element)'],
    [task('to_split: int x[]\n‸int z[];'), 'but found "int"', '`;`'],
    [task('to_split: int‸[] x;'), 'but found "["', '`int values[];`'],
    [task('‸to_split int x[];'), 'needs a colon', '`to_split:`'],
    [task('to_split: ‸unsigned int x[];'), 'unsigned', '`long`'],
    [SOUND.replace('parallel', '‸paralel'), 'but found "paralel"', 'Did you mean `parallel`?'],
    [SOUND.replace('input', '‸Input'), 'but found "Input"', 'Did you mean `input`?'],
    [`‸# a note\n${SOUND}`, 'but found "#"', '`//`'],
    [`${SOUND}\n‸/* a note`, 'never closed', '`*/`'],
    [SOUND.replace('};', '‸'), 'the end of the file', '`}`'],
  ])('%s', (marked, message, advice) => {
    const before = marked.slice(0, marked.indexOf('‸')).split('\n');
    expect(faultOf(marked.replace('‸', ''))).toMatchObject({
      place: { line: before.length, column: before.at(-1)!.length },
      message: expect.stringContaining(message),
      advice: expect.stringContaining(advice),
    });
  });
});

test.each([
  ['// nothing', 'declares no task'],
  [Buffer.from(SOUND, 'utf16le').toString(), 'UTF-16'],
  [' '.repeat(1_000_001), 'has over 1000000 characters'],
])('a file that cannot hold a task is refused (%#)', (source, message) => {
  expect(faultOf(source)?.message).toContain(message);
});

test('structs nest 10,000 deep', () => {
  const chain = Array.from({ length: 10_000 }, (_, level) => `struct s${level} { s${level + 1} next; };`).join('\n');
  expect(parse(`${chain} struct s10000 { int end; }; ${SOUND}`).structs).toHaveLength(10_001);
  expect(faultOf(`${chain} struct s10000 { s0 end; }; ${SOUND}`)?.message).toContain('contains itself');
});

test('whatever is done to a file, it parses or gets a fault that lies within it', () => {
  const tokens = RICH.split(/\b/);
  const edit = fc.tuple(
    fc.nat(tokens.length - 1),
    fc.oneof(fc.constant(''), fc.constantFrom(...tokens), fc.string({ unit: 'binary', maxLength: 3 })),
  );
  const staysWithin = fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
    const source = edits.reduce((edited, [index, text]) => edited.with(index, text), tokens).join('');
    const place = faultOf(source)?.place;
    if (place) expect(place.column).toBeLessThanOrEqual(source.normalize().split(/\r\n?|\n/)[place.line - 1]!.length);
  });
  fc.assert(staysWithin, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 2000) });
});
