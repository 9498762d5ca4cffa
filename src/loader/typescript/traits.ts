import { parse, type Program } from 'acorn';
import { base, recursive } from 'acorn-walk';
import { COMMONJS_NAMES, detectFormat } from '../files.js';
import { tokensOf } from './tokens.js';

/** What decides whether a TypeScript file runs as an ES module or as CommonJS. */
export interface ModuleTraits {
  /** The specifiers of its static imports. */
  readonly imports: readonly string[];
  readonly hasModuleSyntax: boolean;
  readonly awaitsAtTopLevel: boolean;
  readonly usesCommonJsNames: boolean;
}

export function traitsOf(code: string): ModuleTraits {
  const program = parseModule(code);
  const imports = (program?.body ?? []).flatMap((node) =>
    'source' in node && node.source ? [String(node.source.value)] : [],
  );
  return {
    imports,
    hasModuleSyntax: detectFormat(code, 'traits') === 'module',
    awaitsAtTopLevel: program !== undefined && awaits(program),
    usesCommonJsNames: [...tokensOf(code)].some((token) => COMMONJS_NAMES.includes(token.value)),
  };
}

/** Undefined for a sloppy script. */
function parseModule(code: string): Program | undefined {
  try {
    return parse(code, { ecmaVersion: 'latest', sourceType: 'module' });
  } catch {
    return undefined;
  }
}

function awaits(program: Program): boolean {
  let found = false;
  recursive(program, undefined, {
    Function() {},
    AwaitExpression: () => void (found = true),
    ForOfStatement(node, state, visit) {
      found ||= node.await;
      base.ForOfStatement!(node, state, visit);
    },
  });
  return found;
}
