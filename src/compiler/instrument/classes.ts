// A class of the snapshot has instances that must be copied, so on a worker its private members are properties with
// symbols for keys. A class that a chunk declares never leaves the worker, and keeps the language's private members.
import { ancestorsOf, findNode, thisOwnerOf, type Node, type NodeOf } from '../syntax.js';
import type { Unit } from '../unit.js';
import type { Emitter } from './emitter.js';
import { HOOKS, WRITE } from './names.js';

type ClassNode = NodeOf<'ClassDeclaration' | 'ClassExpression'>;

/** Whether this is a private name of a class that is declared inside the unit. */
export function isNativePrivate({ tree, node: root }: Unit, name: Node): boolean {
  if (name.type !== 'PrivateIdentifier') return false;
  const declares = (member: NodeOf<'ClassBody'>['body'][number]): boolean =>
    member.type !== 'StaticBlock' && member.key.type === 'PrivateIdentifier' && member.key.name === name.name;
  for (const outer of ancestorsOf(tree, name)) {
    if (outer.type === 'ClassBody' && outer.body.some(declares)) return tree.parentOf(outer) !== root;
  }
  return false;
}

/** A key stands for a spelling, so the object must also have the member from the class that the code belongs to. */
export function brandCheck(emitter: Emitter, member: NodeOf<'MemberExpression'>, owner: string, key: string): string {
  // A subclass inherits the key of a static member, which the language does not give it.
  const hasKey = `(typeof ${owner}==="function"?${HOOKS}.hasOwn(${owner},${key}):${key} in ${owner})`;
  const { brandKey, ownBrand } = brandVariables((member.property as NodeOf<'PrivateIdentifier'>).name);
  const actual = `${owner}[${brandKey}]`;
  // Where the code's class is not known, that of its `this` stands for it.
  const ofThis = owner !== 'this' && hasThisAt(emitter.unit, member) ? `this?.[${brandKey}]??` : '';
  return `${hasKey}&&${actual}===(${ownBrand}??${ofThis}${actual})||${HOOKS}.leave()`;
}

/** Before a constructor has called its parent's, it has no `this`. */
function hasThisAt({ tree }: Unit, member: Node): boolean {
  const method = thisOwnerOf(tree, member);
  const isLaterSuperCall = (node: Node): boolean =>
    node.type === 'CallExpression' && node.callee.type === 'Super' && node.end > member.start;
  return method.type !== 'Program' && !findNode(method, isLaterSuperCall);
}

/** A class and its prototype have the class's brand under `brandKey`. `ownBrand` is that of the code's own class. */
export function brandVariables(privateName: string): { brandKey: string; ownBrand: string } {
  return { brandKey: `__pfB_${privateName}`, ownBrand: `__pfO_${privateName}` };
}

/** Tells the worker which private names the unit's class declares. */
export function declarationOfPrivates(emitter: Emitter, node: ClassNode): string {
  const keys = node.body.body.flatMap((member) =>
    member.type !== 'StaticBlock' && member.key.type === 'PrivateIdentifier'
      ? [emitter.privateKey(member.key.name)]
      : [],
  );
  return keys.length > 0 ? `static{${HOOKS}.declares(this,[${keys}]);${checkedMethods(emitter, node)}}` : '';
}

/** An instance has its class's private methods only once the parent's constructor has returned. */
function checkedMethods(emitter: Emitter, { superClass, body }: ClassNode): string {
  const check = `#__pfIsOld in this||this[${WRITE}]?.target===this||${HOOKS}.leave()`;
  const keys = new Map<string, boolean>();
  for (const member of superClass ? body.body : []) {
    if (member.type === 'MethodDefinition' && member.key.type === 'PrivateIdentifier' && !member.static)
      keys.set(emitter.privateKey(member.key.name), member.kind === 'method');
  }
  const accessors = `get(){${check};return get.call(this)},set(value){${check};set.call(this,value)}`;
  const redefine = ([key, isMethod]: [string, boolean]): string =>
    `${HOOKS}.redefine(this.prototype,${key},({value,get,set})=>({${isMethod ? `get(){${check};return value}` : accessors}}));`;
  return [...keys].map(redefine).join('');
}

/** A parent's constructor may return an existing object, on which the fields would be defined where no guard sees it. */
export function newInstanceCheck(emitter: Emitter, node: ClassNode): string {
  const definesMembers = node.body.body.some(
    (member) =>
      member.type !== 'StaticBlock' &&
      !member.static &&
      (member.type === 'PropertyDefinition' || member.key.type === 'PrivateIdentifier'),
  );
  if (!node.superClass || !definesMembers) return '';
  const refusal = emitter.refusal("adds a class's fields to an object that it did not make", node);
  return `#__pfIsOld=this[${WRITE}]?.target===this&&${refusal};`;
}
