// The functions of lodash that a file has imported or required under names of its own.
import type { MarkableMethod } from './site.js';
import type { Node, Tree } from './syntax.js';

const METHODS: Record<string, MarkableMethod> = { map: 'map', foreach: 'forEach', each: 'forEach', times: 'times' };
/** The whole library, or one function of it. */
const SPECIFIER = /^lodash(?:-es)?(?:[./](\w+?)(?:\.js)?)?$/;

const found = new WeakMap<Tree, Map<string, MarkableMethod>>();

/** Only a hint: what the name holds is checked when it is called. */
export function lodashImportsOf(tree: Tree): ReadonlyMap<string, MarkableMethod> {
  if (found.has(tree)) return found.get(tree)!;
  const imports = new Map<string, MarkableMethod>();
  const add = (local: Node, specifier: unknown, member?: Node): void => {
    const [isLodash, inPath] = SPECIFIER.exec(String(specifier)) ?? [];
    const name = (inPath ?? (member?.type === 'Identifier' ? member.name : '')).toLowerCase();
    if (isLodash && local.type === 'Identifier' && Object.hasOwn(METHODS, name))
      imports.set(local.name, METHODS[name]!);
  };
  const libraries = new Map<string, unknown>();
  for (const statement of tree.program.body) {
    if (statement.type === 'ImportDeclaration') {
      for (const each of statement.specifiers) {
        add(each.local, statement.source.value, 'imported' in each ? each.imported : undefined);
        libraries.set(each.local.name, statement.source.value);
      }
    }
    for (const { id, init } of statement.type === 'VariableDeclaration' ? statement.declarations : []) {
      const holder = init?.type === 'MemberExpression' ? init.object : init;
      const specifier = holder?.type === 'Identifier' ? libraries.get(holder.name) : requiredBy(holder);
      if (id.type === 'Identifier') libraries.set(id.name, specifier);
      add(id, specifier, init?.type === 'MemberExpression' ? init.property : undefined);
      for (const each of id.type === 'ObjectPattern' ? id.properties : [])
        if (each.type === 'Property') add(each.value, specifier, each.key);
    }
  }
  found.set(tree, imports);
  return imports;
}

function requiredBy(node: Node | null | undefined): unknown {
  const isRequire =
    node?.type === 'CallExpression' && node.callee.type === 'Identifier' && node.callee.name === 'require';
  return isRequire && node.arguments[0]?.type === 'Literal' ? node.arguments[0].value : undefined;
}
