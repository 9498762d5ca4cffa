// esbuild numbers a variable that shadows another (`i` becomes `i2`). Clauses, diagnostics and a function's `name`
// need the user's own names.
import { COMMONJS_NAMES } from '../files.js';
import type { LineEdit, MappedCode } from './mapped-code.js';
import { keyOf, tokensOf } from './tokens.js';

export function nameEdits(mapped: MappedCode): LineEdit[] {
  const sourceNames = new Map(
    mapped.mappings.flatMap(({ generated, name }) => (name ? [[keyOf(generated), name]] : [])),
  );
  if (sourceNames.size === 0) return [];

  const editsByName = new Map<string, LineEdit[]>();
  const kept = new Set<string>();
  let previous = '';
  for (const token of tokensOf(mapped.code)) {
    const isVariable = token.type === 'IdentifierName' && previous !== '.' && previous !== '?.';
    previous = token.value;
    if (!isVariable || !/\d$/.test(token.value)) continue;
    const name = sourceNames.get(keyOf(token));
    // One use that cannot be traced to the source, and the variable keeps its number everywhere.
    if (name === undefined || !isNumbered(token.value, name)) {
      kept.add(token.value);
      continue;
    }
    if (!editsByName.has(token.value)) editsByName.set(token.value, []);
    editsByName.get(token.value)!.push({ at: token, removes: token.value.length, inserts: name });
  }
  return [...editsByName].flatMap(([generated, edits]) => (kept.has(generated) ? [] : edits));
}

function isNumbered(generated: string, name: string): boolean {
  // The code that esbuild adds uses such names, and must not find the user's variable in their place.
  const isReserved = COMMONJS_NAMES.includes(name) || name in globalThis || name.startsWith('_');
  return !isReserved && generated.startsWith(name) && /^\d+$/.test(generated.slice(name.length));
}
