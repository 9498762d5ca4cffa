// Looks at the program's state without running any of its code.
import { types } from 'node:util';
import { UNKNOWN } from '../compiler/header.js';
import { isObject, viewFacts } from '../heap/graph.js';
import { privateAccess } from '../heap/privates.js';
import { ABSENT, orUnreadable, UNREADABLE, type Scope } from '../heap/variables.js';

export function peekVariable(scope: Scope, name: string): unknown {
  const value = scope.variable(name).read();
  return value === ABSENT || value === UNREADABLE ? UNKNOWN : value;
}

export function peekMember(owner: unknown, key: unknown): unknown {
  if (typeof owner === 'string' && key === 'length') return owner.length;
  if (!isObject(owner) || (typeof key !== 'string' && typeof key !== 'number') || types.isProxy(owner)) return UNKNOWN;
  const field = typeof key === 'string' && key.startsWith('#') ? privateAccess(owner, key) : undefined;
  if (field) return orUnreadable(() => field[1](owner)) === UNREADABLE ? UNKNOWN : field[1](owner);
  if (key === 'length' && types.isTypedArray(owner)) return viewFacts(owner).byteLength / viewFacts(owner).elementBytes;
  if (key === 'size' && (types.isMap(owner) || types.isSet(owner)))
    return Reflect.get((types.isMap(owner) ? Map : Set).prototype, key, owner);
  for (let holder: object | null = owner; holder; holder = Object.getPrototypeOf(holder)) {
    if (types.isProxy(holder)) return UNKNOWN;
    const descriptor = Object.getOwnPropertyDescriptor(holder, key);
    if (descriptor) return 'value' in descriptor ? descriptor.value : UNKNOWN;
  }
  return typeof key === 'string' && key.startsWith('#') ? UNKNOWN : undefined;
}

/** The value of a root such as `this.counts`. */
export function peekRoot(scope: Scope, root: string): unknown {
  const [name = '', ...steps] = root.split('.');
  return steps.reduce(peekMember, peekVariable(scope, name));
}
