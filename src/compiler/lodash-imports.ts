// The functions of lodash that a file has imported or required, and calls without naming the library.
import type { MarkableMethod } from './site.js';
import { memberName, type Node, type Tree } from './syntax.js';

/** A module, or one of its exports. */
interface Imported {
  readonly specifier: unknown;
  readonly member?: string | undefined;
}

const METHODS: Record<string, MarkableMethod> = { map: 'map', foreach: 'forEach', each: 'forEach', times: 'times' };
/** The whole library, or one function of it. */
const SPECIFIER = /^lodash(?:-es)?(?:[./](\w+?)(?:\.js)?)?$/;

const importsByTree = new WeakMap<Tree, Map<string, Imported>>();

/** Only a hint: what the callee really is, is checked when it is called. */
export function lodashMethodNamedBy(tree: Tree, callee: Node): MarkableMethod | undefined {
  if (!importsByTree.has(tree)) importsByTree.set(tree, importsOf(tree));
  const { specifier, member } = importedBy(callee, importsByTree.get(tree)!) ?? {};
  const [isLodash, inPath] = SPECIFIER.exec(String(specifier)) ?? [];
  const name = (inPath ?? member ?? '').toLowerCase();
  return isLodash && Object.hasOwn(METHODS, name) ? METHODS[name] : undefined;
}

/** By the names of top-level variables. */
function importsOf({ program }: Tree): Map<string, Imported> {
  const imports = new Map<string, Imported>();
  const add = (local: Node, from: Imported | undefined, key?: Node): void => {
    if (from && local.type === 'Identifier')
      imports.set(local.name, key?.type === 'Identifier' ? { ...from, member: key.name } : from);
  };
  for (const statement of program.body) {
    if (statement.type === 'ImportDeclaration') {
      const from = { specifier: statement.source.value };
      for (const each of statement.specifiers) add(each.local, from, 'imported' in each ? each.imported : undefined);
    }
    for (const { id, init } of statement.type === 'VariableDeclaration' ? statement.declarations : []) {
      const from = importedBy(init, imports);
      add(id, from);
      for (const each of id.type === 'ObjectPattern' ? id.properties : [])
        if (each.type === 'Property') add(each.value, from, each.key);
    }
  }
  return imports;
}

/** Compilers write an import as `__toESM(require('lodash'))`, and its call as `(0, lodash.map)(…)`. */
function importedBy(node: Node | null | undefined, imports: ReadonlyMap<string, Imported>): Imported | undefined {
  switch (node?.type) {
    case 'Identifier':
      return imports.get(node.name);
    case 'SequenceExpression':
      return importedBy(node.expressions.at(-1), imports);
    case 'MemberExpression': {
      const from = importedBy(node.object, imports);
      return from && { ...from, member: memberName(node) };
    }
    case 'CallExpression': {
      const [first] = node.arguments;
      const name = node.callee.type === 'Identifier' ? node.callee.name : '';
      if (name === 'require' && first?.type === 'Literal') return { specifier: first.value };
      return name.startsWith('_') && first?.type === 'CallExpression' ? importedBy(first, imports) : undefined;
    }
    default:
      return undefined;
  }
}
