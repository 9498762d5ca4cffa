// Finds a private member in the class whose text uses it.
import type { PrivateIdentifier } from 'acorn';
import type { Builder } from './builder.js';
import { aspectOf } from './data.js';
import { helperAt } from './helpers.js';
import type { Lowerer } from './lowerer.js';
import type { Target, Value } from './values.js';

/** The class of this object whose text has the code that is being lowered. */
export function declarerOf(builder: Builder, object: Value): number {
  let parent = object.kind === 'instance' ? object.prototype : undefined;
  if (object.kind === 'reference') {
    const isClass = builder.shapeAt(object.place).kind === 'function';
    parent = isClass ? object.place : aspectOf(builder, object.place, 'prototype');
  }
  if (parent === undefined) return builder.mismatch('is not a member of an instance');
  return builder.place({ step: 'class', parent, within: builder.site.within }, builder.nameAt(parent));
}

/** `field` gives one of the object's private fields. */
export function privateMember(lowerer: Lowerer, object: Value, name: string, field: (name: string) => Target): Target {
  const { builder } = lowerer;
  const isUnknown = object.kind === 'reference' && builder.shapeAt(object.place).kind === 'unknown';
  if (isUnknown) return field(name);
  const declarer = helperAt(builder, declarerOf(builder, object));
  const isStatic = object.kind === 'reference' && builder.shapeAt(object.place).kind === 'function';
  const all = declarer?.kind === 'class' ? declarer.node.body.body : [];
  const own = all.flatMap((member) => (member.type !== 'StaticBlock' && member.static === isStatic ? [member] : []));
  const members = own.filter(({ key }) => key.type === 'PrivateIdentifier' && `#${key.name}` === name);
  if (!declarer || members.length === 0) return builder.mismatch('is not a member that its class declares');
  if (members[0]!.type === 'PropertyDefinition') return field(name);
  if (object.kind === 'reference' && !isStatic) {
    // Only an object that the class has constructed has its private methods, and that shows by a private field.
    const proof = own.find(({ type, key }) => type === 'PropertyDefinition' && key.type === 'PrivateIdentifier');
    field(
      proof
        ? `#${(proof.key as PrivateIdentifier).name}`
        : builder.mismatch('is a private method of a class with no private field'),
    );
  }
  const methodOf = (kind: string): Value | undefined => {
    const member = members.find((each) => each.type === 'MethodDefinition' && each.kind === kind);
    return member?.type === 'MethodDefinition' ? { ...declarer, kind: 'closure', node: member.value } : undefined;
  };
  const run = (kind: string, args: Value[]): Value => {
    const callee = methodOf(kind) ?? builder.mismatch('has no such accessor');
    return lowerer.call({ callee, receiver: object, args, node: builder.site.node, isUsed: kind === 'get' });
  };
  return { get: () => methodOf('method') ?? run('get', []), set: (value) => void run('set', [value]) };
}
