// One TypeScript file through Node's own stripper, which blanks out the types and leaves all else where it is.
import Module from 'node:module';
import { parse, type Identifier, type Literal, type Program } from 'acorn';
import { analyze } from 'eslint-scope';
import type { Program as EstreeProgram } from 'estree';
import { COMMONJS_NAMES, detectFormat, type Format } from '../files.js';

export interface Import {
  readonly specifier: string;
  /** The names in its braces that are used. */
  readonly names: readonly string[];
  readonly hasAttributes: boolean;
}

export interface NativeModule {
  readonly code: string;
  readonly format: Format;
  readonly imports: readonly Import[];
}

const MARKERS = /@(parallel|ordered)/gi;

/** Undefined where Node could not run the file: for an enum, say, or `__dirname` in an ES module. */
export function stripAsNode(text: string, declared: Format | undefined): NativeModule | undefined {
  try {
    const code = withoutWarning(() => (Module as unknown as NodeStripper).stripTypeScriptTypes(text));
    // A marker inside a type is a mistake, which the compiling path reports.
    if (code.match(MARKERS)?.length !== text.match(MARKERS)?.length) return undefined;
    const detected = detectFormat(code, 'typescript');
    if ((declared ?? detected) === 'module') return asEsModule(code);
    return detected === 'commonjs' ? { code, format: 'commonjs', imports: [] } : undefined;
  } catch {
    return undefined;
  }
}

interface NodeStripper {
  stripTypeScriptTypes(text: string): string;
}

/** Node warns that the function is experimental, which it does not when it strips a file itself. */
function withoutWarning<Result>(action: () => Result): Result {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return action();
  } finally {
    process.emitWarning = emitWarning;
  }
}

function asEsModule(stripped: string): NativeModule | undefined {
  const program: Program = parse(stripped, { ecmaVersion: 'latest', sourceType: 'module', ranges: true });
  const scopes = analyze(program as EstreeProgram, { ecmaVersion: 2022, sourceType: 'module' });
  const needsCommonJs = scopes.globalScope!.through.some(({ identifier }) => {
    const isProbe = /typeof\s+$/.test(stripped.slice(0, identifier.range![0]).slice(-16));
    return COMMONJS_NAMES.includes(identifier.name) && !isProbe;
  });
  if (needsCommonJs) return undefined;

  const variables = scopes.globalScope!.childScopes[0]!.set;
  const imports: Import[] = [];
  let code = stripped;
  for (const node of program.body) {
    if (!('source' in node) || !node.source) continue;
    const names: string[] = [];
    for (const each of 'specifiers' in node ? node.specifiers : []) {
      if (each.type === 'ExportSpecifier') names.push(nameOf(each.local));
      if (each.type !== 'ImportSpecifier') continue;
      // An unused name may be a type, which Node would refuse to link. Leaving it out changes nothing else.
      if (variables.get(each.local.name)!.references.length === 0) code = withoutListItem(code, each);
      else names.push(nameOf(each.imported));
    }
    const named = names.filter((name) => name !== 'default');
    imports.push({ specifier: String(node.source.value), names: named, hasAttributes: node.attributes.length > 0 });
  }
  return { code, format: 'module', imports };
}

function nameOf(node: Identifier | Literal): string {
  return node.type === 'Identifier' ? node.name : String(node.value);
}

/** Spaces take the place of the item and of the comma after it. */
function withoutListItem(code: string, { start, end }: { start: number; end: number }): string {
  const rest = code.slice(end).replace(/^((?:\s|\/\*[^]*?\*\/|\/\/.*)*),/, '$1 ');
  return code.slice(0, start) + code.slice(start, end).replace(/./g, ' ') + rest;
}
