// A unit is one function or class, parsed from its own text: the piece in which code travels to a worker.
import { COMPUTED_KEY, HOOKS } from './instrument/names.js';
import { analyseScopes, blockOf, type Scopes, type Variable } from './scopes.js';
import { contains, memberName, parseTree, thisOwnerOf, walk } from './syntax.js';
import type { FunctionNode, Node, NodeOf, Tree } from './syntax.js';

export interface Unit {
  /** The text that it is parsed from. */
  readonly source: string;
  readonly isMethod: boolean;
  readonly isClass: boolean;
  /** The name by which a function uses itself, if it does. */
  readonly ownName: string | undefined;
  readonly uses: Uses;
  /** Of a class. */
  readonly privateMembers: readonly PrivateMember[];
  readonly hasParent: boolean;
  // In a unit that was made from a summary, asking for any of the rest parses the text.
  readonly tree: Tree;
  readonly scopes: Scopes;
  readonly node: FunctionNode | NodeOf<'ClassExpression'>;
  /** What travels. A class's public methods are units of their own, and its static fields are data. */
  readonly parts: readonly Node[];
}

export interface PrivateMember {
  /** With its `#`. */
  readonly name: string;
  readonly isStatic: boolean;
  readonly isField: boolean;
}

export interface Uses {
  /** Each outer variable, and whether it is assigned. An arrow's outer `this` counts as one. */
  readonly variables: ReadonlyMap<string, boolean>;
  /** Every property name and short string in the code. */
  readonly names: ReadonlySet<string>;
  /** The arguments of its calls of `require`. */
  readonly modules: ReadonlySet<string>;
  readonly usesSuper: boolean;
  /** Why it cannot run on a worker. */
  readonly refusal: string | undefined;
}

/** Undefined for text that is no function, such as that of a native one. */
export function parseUnit(source: string): Unit | undefined {
  // A failed parse is slow, so the likelier form is tried first.
  const looksLikeMethod = /^(?!function\b|async\b)[\w$]+\s*\(|^[gs]et [\w$]+\(/.test(source);
  for (const isMethod of [looksLikeMethod, !looksLikeMethod]) {
    let tree: Tree;
    try {
      tree = parseTree(isMethod ? `({${source}\n})` : `(${source}\n)`, 'fragment');
    } catch {
      continue;
    }
    const { expression } = tree.program.body[0] as NodeOf<'ExpressionStatement'>;
    const found =
      expression.type === 'ObjectExpression' ? (expression.properties[0] as NodeOf<'Property'>).value : expression;
    return unitAt(tree, analyseScopes(tree), found, source, isMethod);
  }
  return undefined;
}

/** For a function or class anywhere in a tree. `declared` is the variable of a declaration that is never assigned. */
export function unitAt(
  tree: Tree,
  scopes: Scopes,
  definition: Node,
  source: string,
  isMethod: boolean,
  declared?: Variable,
): Unit {
  const node = definition as Unit['node'];
  const isClass = !('params' in node);
  const parts = 'params' in node ? [node] : node.body.body.filter(staysInClass);
  const uses = usesOf({ tree, scopes, node }, parts);
  const around = scopes.scopeOpenedBy(node)?.upper;
  const [named] = around?.type === 'function-expression-name' && blockOf(around) === node ? around.variables : [];
  const usesItself = declared ? uses.variables.has(declared.name) : !!named?.references.length;
  const ownName = usesItself ? node.id?.name : undefined;
  const variables = new Map([...uses.variables].filter(([name]) => name !== declared?.name));
  const privateMembers = 'params' in node ? [] : privateMembersOf(node);
  const facts = { isMethod, isClass, ownName, privateMembers, hasParent: 'superClass' in node && !!node.superClass };
  return { source, ...facts, uses: { ...uses, variables }, tree, scopes, node, parts };
}

function privateMembersOf({ body }: NodeOf<'ClassExpression'>): PrivateMember[] {
  return body.body.flatMap((member) =>
    member.type !== 'StaticBlock' && member.key.type === 'PrivateIdentifier'
      ? [{ name: `#${member.key.name}`, isStatic: member.static, isField: member.type === 'PropertyDefinition' }]
      : [],
  );
}

type Facts = Pick<Unit, 'isMethod' | 'isClass' | 'ownName' | 'privateMembers' | 'hasParent'>;

/** What is known of a unit without its tree, as JSON. */
export interface Summary extends Facts, Pick<Uses, 'usesSuper' | 'refusal'> {
  readonly variables: readonly (readonly [name: string, isAssigned: boolean])[];
  readonly names: readonly string[];
  readonly modules: readonly string[];
}

export function summarise({ isMethod, isClass, ownName, privateMembers, hasParent, uses }: Unit): Summary {
  const lists = { variables: [...uses.variables], names: [...uses.names], modules: [...uses.modules] };
  return { isMethod, isClass, ownName, privateMembers, hasParent, ...uses, ...lists };
}

export function unitFrom(source: string, summary: Summary): Unit {
  const { variables, names, modules, usesSuper, refusal, ...facts } = summary;
  let parsed: Unit | undefined;
  const whole = (): Unit => (parsed ??= parseUnit(source)!);
  return {
    source,
    ...facts,
    uses: { variables: new Map(variables), names: new Set(names), modules: new Set(modules), usesSuper, refusal },
    get tree() {
      return whole().tree;
    },
    get scopes() {
      return whole().scopes;
    },
    get node() {
      return whole().node;
    },
    get parts() {
      return whole().parts;
    },
  };
}

/** A declared function's text, made anonymous: its name then means the variable around it. */
export function withoutName(source: string): string {
  const head = /^(async\s+)?function(\s|\*|\/\/.*|\/\*[^]*?\*\/)*/.exec(source)![0];
  return head + source.slice(head.length).replace(/^[^\s(/]+/, '');
}

function staysInClass(member: NodeOf<'ClassBody'>['body'][number]): boolean {
  if (member.type === 'StaticBlock') return false;
  if (member.type === 'PropertyDefinition') return !member.static;
  return member.kind === 'constructor' || member.key.type === 'PrivateIdentifier';
}

type Code = Pick<Unit, 'tree' | 'scopes' | 'node'>;

/** The name of the outer variable that this node is, if it is one. */
export function outerNameOf({ tree, scopes, node: root }: Code, node: Node): string | undefined {
  const isInside = (block: Node): boolean => block.type !== 'Program' && contains(root, block);
  if (node.type === 'ThisExpression') return isInside(thisOwnerOf(tree, node)) ? undefined : 'this';
  if (node.type !== 'Identifier' || node.name === HOOKS) return undefined;
  const reference = scopes.referenceAt(node);
  if (!reference) return undefined;
  return reference.resolved && isInside(blockOf(reference.resolved.scope)) ? undefined : node.name;
}

const LONGEST_STRING = 64;

function isInBlock({ tree }: Code, declaration: Node): boolean {
  const parent = tree.parentOf(declaration);
  const owner = parent && tree.parentOf(parent);
  return !!owner && !(parent.type === 'BlockStatement' && /Function/.test(owner.type));
}

/** `replaced` gives the nodes to look at in place of one. */
export function usesOf(
  code: Code,
  parts: readonly Node[],
  replaced?: (node: Node) => readonly Node[] | undefined,
): Uses {
  const variables = new Map<string, boolean>();
  const names = new Set<string>();
  const modules = new Set<string>();
  const declaredFunctions: string[] = [];
  let usesSuper = false;
  let refusal: string | undefined;
  const visit = (node: Node): boolean => {
    const instead = replaced?.(node);
    if (instead) {
      for (const part of instead) walk(part, visit);
      return false;
    }
    const outer = outerNameOf(code, node);
    if (outer) variables.set(outer, !!variables.get(outer) || !!code.scopes.referenceAt(node)?.isWrite());
    const name = nameIn(node);
    if (name !== undefined && (node.type !== 'Literal' || name.length <= LONGEST_STRING)) names.add(name);
    if (node.type === 'MemberExpression' && name === undefined) names.add(COMPUTED_KEY).add('size');
    if (node.type === 'CallExpression' && outerNameOf(code, node.callee) === 'require') {
      const [specifier] = node.arguments;
      if (specifier?.type === 'Literal') modules.add(String(specifier.value));
    }
    const mayBeHoisted = node.type === 'FunctionDeclaration' && !code.scopes.scopeOpenedBy(node)?.upper?.isStrict;
    if (mayBeHoisted && node.id && isInBlock(code, node)) declaredFunctions.push(node.id.name);
    usesSuper ||= node.type === 'Super' && thisOwnerOf(code.tree, node) === code.node;
    refusal ??= refusalOf(code, node, outer);
    return true;
  };
  for (const part of parts) walk(part, visit);
  // In sloppy code a block's function is also seen outside the block, where its name seems to be an outer variable's.
  const isSeenOutside = (name: string): boolean => variables.has(name);
  if (declaredFunctions.some(isSeenOutside)) refusal ??= 'uses the name of a function that one of its blocks declares';
  return { variables, names, modules, usesSuper, refusal };
}

function nameIn(node: Node): string | undefined {
  if (node.type === 'MemberExpression') return memberName(node);
  if (node.type === 'PrivateIdentifier') return `#${node.name}`;
  if (node.type === 'Property' && !node.computed && node.key.type === 'Identifier') return node.key.name;
  return node.type === 'Literal' && typeof node.value === 'string' ? node.value : undefined;
}

function refusalOf({ tree, node: root }: Code, node: Node, outer: string | undefined): string | undefined {
  if (node.type === 'WithStatement') return 'has a with statement';
  if (outer === 'arguments') return "uses an outer function's arguments";
  const needsOwner = node.type === 'Super' || (node.type === 'MetaProperty' && node.meta.name === 'new');
  if (needsOwner && !contains(root, thisOwnerOf(tree, node))) return "uses an outer function's super or new.target";
  const isOwnField = node.type === 'PropertyDefinition' && tree.parentOf(tree.parentOf(node)!) === root;
  return isOwnField && node.computed ? 'has a field with a computed name' : undefined;
}
