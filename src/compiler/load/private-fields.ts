// Only a class's own code can reach its private fields, so each class with any hands the runtime their accessors.
// While `__parfor.blank` is set, its constructor and initialisers do nothing: that is how an instance made on a
// worker is rebuilt on the main thread.
//
// parfor knows a private member by its name alone. So where two classes of a file use one name, the code that parfor
// sees has each with a suffix of its own. The code that runs stays as it is.
import { crc32 } from 'node:zlib';
import { CLASS_SUFFIX, withoutEdits } from '../site.js';
import { ancestorsOf, contains, isFunction, textOf, walk, type Node, type NodeOf, type Tree } from '../syntax.js';
import type { Edits } from './edits.js';

type ClassNode = NodeOf<'ClassDeclaration' | 'ClassExpression'>;
type Member = NodeOf<'PropertyDefinition' | 'MethodDefinition'>;

export function exposePrivateFields(tree: Tree, edits: Edits): void {
  if (!tree.text.includes('#')) return;
  const suffixes = suffixesIn(tree);
  for (const [name, suffix] of suffixes) edits.insert(name.end, `/*${suffix}*/`);
  walk(tree.program, (node) => {
    if (node.type === 'ClassDeclaration' || node.type === 'ClassExpression') exposeClass(tree, node, suffixes, edits);
  });
}

const SUFFIX_EDIT = new RegExp(String.raw`/\*pf<\*//\*(${CLASS_SUFFIX}\d+)\*//\*>pf\*/`, 'g');

/** The text of a rewritten function as parfor sees it. */
export function unitTextOf(edited: string): string {
  return withoutEdits(edited.includes(CLASS_SUFFIX) ? edited.replace(SUFFIX_EDIT, '$1') : edited);
}

/** The text of a node as parfor sees it. */
export function textWithSuffixes(tree: Tree, node: Node): string {
  let text = '';
  let done = node.start;
  for (const [name, suffix] of suffixesIn(tree)) {
    if (!contains(node, name)) continue;
    text += tree.text.slice(done, name.end) + suffix;
    done = name.end;
  }
  return text + tree.text.slice(done, node.end);
}

const suffixesByTree = new WeakMap<Tree, ReadonlyMap<Node, string>>();

/** For each use of a private name that several classes declare, in source order. */
function suffixesIn(tree: Tree): ReadonlyMap<Node, string> {
  if (suffixesByTree.has(tree)) return suffixesByTree.get(tree)!;
  const uses: NodeOf<'PrivateIdentifier'>[] = [];
  const bodiesByName = new Map<string, Map<Node, number>>();
  walk(tree.program, (node, parent) => {
    if (node.type !== 'PrivateIdentifier') return;
    uses.push(node);
    if (parent?.type !== 'PropertyDefinition' && parent?.type !== 'MethodDefinition') return;
    const bodies = bodiesByName.get(node.name) ?? new Map<Node, number>();
    const body = tree.parentOf(parent)!;
    bodiesByName.set(node.name, bodies.set(body, bodies.get(body) ?? bodies.size + 1));
  });
  const suffixes = new Map<Node, string>();
  for (const use of uses) {
    const bodies = bodiesByName.get(use.name)!;
    if (bodies.size === 1) continue;
    const body = [...ancestorsOf(tree, use)].find((outer) => bodies.has(outer))!;
    suffixes.set(use, CLASS_SUFFIX + bodies.get(body));
  }
  suffixesByTree.set(tree, suffixes);
  return suffixes;
}

function exposeClass(tree: Tree, node: ClassNode, suffixes: ReadonlyMap<Node, string>, edits: Edits): void {
  const members = node.body.body.filter((member): member is Member => member.type !== 'StaticBlock');
  if (!members.some((member) => member.key.type === 'PrivateIdentifier')) return;
  const fields = members.filter((member) => member.type === 'PropertyDefinition');
  const accessors = (isStatic: boolean): string[] =>
    fields.flatMap(({ key, static: fieldIsStatic }) => {
      if (key.type !== 'PrivateIdentifier' || fieldIsStatic !== isStatic) return [];
      return [`["#${key.name}${suffixes.get(key) ?? ''}",o=>o.#${key.name},(o,v)=>{o.#${key.name}=v}]`];
    });
  const constructor = members.find((member) => member.type === 'MethodDefinition' && member.kind === 'constructor');
  const fn = constructor?.value as NodeOf<'FunctionExpression'> | undefined;
  const canBlank = (fn?.params ?? []).every(isInertParameter);
  const facts = `[${accessors(false)}],[${accessors(true)}],${canBlank ? (fn?.params.length ?? 0) : -1}`;
  edits.insert(node.body.start + 1, `static{__parfor.privates(this,${facts},${crc32(textOf(tree, node))})}`);
  if (!canBlank) return;
  if (fn) edits.insert(fn.body.start + 1, `if(__parfor.blank){${node.superClass ? 'super();' : ''}return}`);
  for (const { value, static: isStatic } of fields) {
    if (value && !isStatic && !isInert(value)) edits.wrap(value, '__parfor.blank?void 0:', '');
  }
}

function isInert(value: Node): boolean {
  return value.type === 'Literal' || isFunction(value) || value.type === 'ClassExpression';
}

/** Each parameter is given an empty array, which sets off no default but one inside a pattern. */
function isInertParameter(parameter: Node): boolean {
  const pattern = parameter.type === 'AssignmentPattern' ? parameter.left : parameter;
  if (pattern.type !== 'ObjectPattern' && pattern.type !== 'ArrayPattern') return true;
  const parts: (Node | null)[] = pattern.type === 'ArrayPattern' ? pattern.elements : pattern.properties;
  return parts.every((part) => {
    const target = part?.type === 'Property' ? part.value : part;
    if (target?.type === 'AssignmentPattern') return target.left.type === 'Identifier' && isInert(target.right);
    return !target || target.type === 'Identifier' || target.type === 'RestElement';
  });
}
