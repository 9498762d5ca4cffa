// The compiler knows only counted loops. A `for…of` loop or an array method becomes one, over variables of these names.
//   for (const x of xs) BODY    →    for (; INDEX < ITEMS.length; INDEX++) { const x = ITEMS[INDEX]; BODY }
//   xs.map(f)                   →    for (; INDEX < END; INDEX++) RESULTS.push(f(ITEMS[INDEX], INDEX, ITEMS))

export const INDEX = '__pfIndex';
export const END_INDEX = '__pfEnd';
export const ITEMS = '__pfItems';
export const CALLBACK = '__pfCallback';
export const RESULTS = '__pfResults';
export const TOTAL = '__pfTotal';
/** The items again. They are kept apart from every other name for them, so a write by such a name is an alias. */
export const FIXED_ITEMS = '__pfFixedItems';
/** Stands around a value that must be a number or a boolean. */
export const AS_SCALAR = '__pfScalar';
/** Undefined. */
export const NO_ITEM = '__pfNoItem';

/** A text with these names as a user would write them. */
export function inPlainWords(text: string): string {
  return text.replace(/__pf(?:Fixed)?([A-Z])/g, (_, initial: string) => initial.toLowerCase());
}

export type KernelYields = 'values' | 'keys' | 'entries';

const ITEM = `${ITEMS}[${INDEX}]`;
const YIELDED: Record<KernelYields, string> = { values: ITEM, keys: INDEX, entries: `[${INDEX}, ${ITEM}]` };

/** `target` is the text before `of`. */
export function itemsForm(target: string, body: string, yields: KernelYields): string {
  const take = `${target} = ${YIELDED[yields]}`;
  const statement = /^(const|let|var)\b/.test(target) ? take : `(${take})`;
  return `for (; ${INDEX} < ${ITEMS}.length; ${INDEX}++) { ${statement}; ${body}\n}`;
}

const resultOf = (...args: string[]): string => `${RESULTS}.push(${CALLBACK}(${args.join()}))`;

const METHOD_BODIES = {
  forEach: `${CALLBACK}(${ITEM}, ${INDEX}, ${ITEMS})`,
  reduce: `${TOTAL} = ${CALLBACK}(${TOTAL}, ${ITEM}, ${INDEX}, ${ITEMS})`,
  map: resultOf(ITEM, INDEX, ITEMS),
  flatMap: resultOf(ITEM, INDEX, ITEMS),
  // The built-in reads each item again when it is told whether to keep it.
  filter: resultOf(`${FIXED_ITEMS}[${INDEX}]`, INDEX, ITEMS),
  from: resultOf(ITEM, INDEX),
  fromLength: resultOf(NO_ITEM, INDEX),
};

export type Method = keyof typeof METHOD_BODIES;

/** A typed array converts each result before the next is computed, which runs the program's code unless it is a scalar. */
export function methodForm(method: Method, makesTypedArray = false): string {
  const body = METHOD_BODIES[method];
  const checked = makesTypedArray ? body.replace(/push(\(.*\))$/, `push(${AS_SCALAR}$1)`) : body;
  return `for (; ${INDEX} < ${END_INDEX}; ${INDEX}++) ${checked};`;
}
