// What a piece of code may write, judged from its text alone and erring towards more.
import { pathUsesOf } from './accesses.js';
import { MUTATING_METHOD } from './paths.js';
import { onlyValueOf } from './scopes.js';
import { contains, findNode, memberName, thisOwnerOf, walk, type Node, type NodeOf } from './syntax.js';
import { outerNameOf, type Unit } from './unit.js';

/** What a change may hit, once it is not known which object it is made to. */
type Unnamed = 'anyContainer' | 'anyObject';

export interface Writes {
  /** Properties assigned by name, on any object. */
  readonly names: Set<string>;
  /** Names of the variables and properties whose objects are changed by key or by a built-in method. */
  readonly holders: Map<string, Unnamed>;
  /** Properties under which a new object is given an older one. */
  readonly aliases: Set<string>;
  /** The same for constructors, which run only if it `constructs` an instance of one of the program's classes. */
  readonly fieldAliases: Set<string>;
  constructs: boolean;
  /** Properties assigned on the language's own objects, such as `Math`. */
  readonly ofBuiltIns: Set<string>;
  /** Whether an object that has no name here, such as a parameter, is changed by a built-in method, or by key. */
  anyContainer: boolean;
  anyObject: boolean;
  /** Whether it calls a function that it has no name for: one in a local variable, or under a computed key. */
  callsLocal: boolean;
  callsByKey: boolean;
}

export function noWrites(): Writes {
  return {
    names: new Set(),
    holders: new Map(),
    aliases: new Set(),
    fieldAliases: new Set(),
    constructs: false,
    ofBuiltIns: new Set(),
    anyContainer: false,
    anyObject: false,
    callsLocal: false,
    callsByKey: false,
  };
}

/** The same as plain data, which can be stored. */
export type WriteSummary = {
  readonly [Key in keyof Writes]: Writes[Key] extends Iterable<infer Item> ? readonly Item[] : Writes[Key];
};

const NAME_LISTS = ['names', 'aliases', 'fieldAliases', 'ofBuiltIns'] as const;
const FLAGS = ['constructs', 'anyContainer', 'anyObject', 'callsLocal', 'callsByKey'] as const;

export function mergeWrites(writes: Writes, summary: WriteSummary): void {
  for (const list of NAME_LISTS) for (const name of summary[list]) writes[list].add(name);
  for (const flag of FLAGS) writes[flag] ||= summary[flag];
  for (const [holder, unnamed] of summary.holders) addHolder(writes, holder, unnamed);
}

function addHolder({ holders }: Writes, holder: string, unnamed: Unnamed): void {
  if (holders.get(holder) !== 'anyObject') holders.set(holder, unnamed);
}

const PLAIN_CLASS = /^((Uint|Int|Float)\w+Array|Array|Map|Set|Date|(Type|Range)?Error)$/;
const BUILT_IN = /^(Math|JSON|Object|Array|String|Number|Function|RegExp|Date|Map|Set|Promise|Buffer)$/;

const WRITES_ARGUMENT =
  /^(assign|defineProperty|defineProperties|setPrototypeOf|deleteProperty|freeze|seal|copy|encodeInto|call|apply|bind)$/;

const summaries = new WeakMap<Unit, WriteSummary>();

/** For a unit whose summary has been stored, which then need not be parsed. */
export function rememberWrites(unit: Unit, summary: WriteSummary): void {
  summaries.set(unit, summary);
}

/** Of a whole function or class. */
export function writesOf(unit: Unit): WriteSummary {
  if (!summaries.has(unit)) summaries.set(unit, writesIn(unit, unit.parts));
  return summaries.get(unit)!;
}

/** `counts` says which of the nodes inside the parts do. */
export function writesIn(unit: Unit, parts: readonly Node[], counts?: (node: Node) => boolean): WriteSummary {
  const writes = noWrites();
  addWrites(writes, unit, parts, counts);
  const { names, holders, aliases, fieldAliases, ofBuiltIns } = writes;
  return {
    ...writes,
    names: [...names],
    holders: [...holders],
    aliases: [...aliases],
    fieldAliases: [...fieldAliases],
    ofBuiltIns: [...ofBuiltIns],
  };
}

function addWrites(
  writes: Writes,
  unit: Unit,
  parts: readonly Node[],
  counts: (node: Node) => boolean = () => true,
): void {
  const changeInside = (object: Node, unnamed: Unnamed): void => {
    if (isNew(unit, parts, object)) return;
    const holder = object.type === 'MemberExpression' ? memberName(object) : outerNameOf(unit, object);
    if (holder === undefined || holder === 'this') writes[unnamed] = true;
    else addHolder(writes, holder, unnamed);
  };
  for (const { node, outer, assigner, call } of pathUsesOf(unit)) {
    if (!assigner && call?.type !== 'CallExpression') continue;
    const doer = assigner ?? call!;
    if (!parts.some((part) => contains(part, doer)) || !counts(doer)) continue;
    if (node.type !== 'MemberExpression') {
      writes.callsLocal ||= !!call && outer === undefined;
      continue;
    }
    const name = memberName(node);
    if (call) {
      writes.callsByKey ||= name === undefined;
      if (name === undefined || MUTATING_METHOD.test(name)) changeInside(node.object, 'anyContainer');
      if (outer === 'Reflect' || WRITES_ARGUMENT.test(name ?? '')) writes.anyObject = true;
    } else if (!isNew(unit, parts, node.object)) {
      if (name === undefined || name === 'length') changeInside(node.object, 'anyObject');
      else writes.names.add(name);
      if (name && BUILT_IN.test(outer ?? '')) writes.ofBuiltIns.add(name);
    }
  }
  for (const part of parts) {
    walk(part, (node) => {
      if (!counts(node)) return true;
      const alias = aliasMadeBy(unit, parts, node);
      if (alias !== undefined) (node.type === 'Property' ? writes.aliases : writes.fieldAliases).add(alias);
      writes.constructs ||= node.type === 'NewExpression' && !PLAIN_CLASS.test(outerNameOf(unit, node.callee) ?? '');
      return true;
    });
  }
}

/** `list`, for `{ list: results }`, a field `list = results`, or a constructor's `this.list = results`. */
function aliasMadeBy(unit: Unit, parts: readonly Node[], node: Node): string | undefined {
  const [name, value] = namedValueOf(node) ?? [];
  if (!value || value.type === 'Literal' || isNew(unit, parts, value)) return undefined;
  // A new view of an old buffer is no new data.
  const isMade = value.type === 'NewExpression' && !findNode(value, (part) => /buffer/i.test(nameOf(part) ?? ''));
  return isMade ? undefined : name;
}

function namedValueOf(node: Node): [name: string | undefined, value: Node | null | undefined] | undefined {
  if (node.type === 'Property' || node.type === 'PropertyDefinition') return [nameOf(node.key), node.value];
  const isStore = node.type === 'AssignmentExpression' && node.left.type === 'MemberExpression';
  return isStore ? [memberName(node.left as NodeOf<'MemberExpression'>), node.right] : undefined;
}

function nameOf(key: Node): string | undefined {
  if (key.type === 'PrivateIdentifier') return `#${key.name}`;
  if (key.type === 'Identifier') return key.name;
  return key.type === 'Literal' ? String(key.value) : undefined;
}

/** Whether the expression can only be an object that this code has just made. */
function isNew({ tree, scopes, node: root }: Unit, parts: readonly Node[], node: Node): boolean {
  if (node.type === 'ThisExpression') {
    const owner = thisOwnerOf(tree, node);
    // An arrow function may run long after the constructor that made it.
    if (owner === root || !contains(root, owner)) return false;
    const member = tree.parentOf(owner);
    return (
      owner.type === 'PropertyDefinition' || (member?.type === 'MethodDefinition' && member.kind === 'constructor')
    );
  }
  const value = node.type === 'Identifier' ? onlyValueOf(scopes.variableAt(node)) : node;
  const isLiteral = value?.type === 'ArrayExpression' || value?.type === 'ObjectExpression';
  const isCollection =
    value?.type === 'NewExpression' &&
    value.callee.type === 'Identifier' &&
    /^(Array|Map|Set)$/.test(value.callee.name);
  return (isLiteral || isCollection) && parts.some((part) => contains(part, value));
}
