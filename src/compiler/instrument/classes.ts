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

/** A key stands for a spelling, so an object other than `this` must also have it from the same class as `this`. */
export function brandCheck({ unit }: Emitter, member: NodeOf<'MemberExpression'>, owner: string, key: string): string {
  // A subclass inherits the key of a static member, which the language does not give it.
  const hasKey = `(typeof ${owner}==="function"?${HOOKS}.hasOwn(${owner},${key}):${key} in ${owner})||${HOOKS}.leave()`;
  const method = thisOwnerOf(unit.tree, member);
  if (owner === 'this' || method.type === 'Program') return hasKey;
  // Before a constructor has called its parent's, it has no `this`.
  const mayLackThis = !!findNode(
    method,
    (node) => node.type === 'CallExpression' && node.callee.type === 'Super' && node.end > member.start,
  );
  if (mayLackThis) return hasKey;
  return `${hasKey},${HOOKS}.sameClass(${owner},this,${key})`;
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
