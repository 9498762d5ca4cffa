// Guards on properties. Each is written out at its site, where the engine sees one kind of object and folds the
// check away; in a shared helper it would cost twenty times the access.
//
//   a[i] = b[j]   →   (t0=a)[t1=i] = (t2=(t3=b)[(t4=j, t3[READ]?.read(t3,t4), t4)], t0[WRITE]?.write(t0,t1), t2)
import { identifierOf, type Variable } from '../scopes.js';
import { ancestorsOf, isFunction, memberName, type Node, type NodeOf, type Tree } from '../syntax.js';
import { outerNameOf, type Unit } from '../unit.js';
import { brandCheck, isNativePrivate } from './classes.js';
import type { Emitter } from './emitter.js';
import { emitHeldValue } from './held.js';
import { COMPUTED_KEY, HOOKS, isHooks, READ, WRITE } from './names.js';
import { SLOPPY_THIS } from './sloppy.js';

type Member = NodeOf<'MemberExpression'>;

export interface MemberAccess {
  readonly reads?: boolean;
  readonly changes?: 'write' | 'remove';
  /** What is assigned. The guard comes after it, since it may read the same place. */
  readonly assignment?: { operator: string; value: Node };
}

export function emitMember(emitter: Emitter, member: Member, access: MemberAccess): string {
  if (needsNoGuard(emitter, member, access)) {
    const { assignment } = access;
    return emitter.copy(member) + (assignment ? assignment.operator + emitter.operand(assignment.value) : '');
  }
  const name = memberName(member);
  const { reads: watchedNames } = emitter.options;
  const isUnwatched = emitter.options.unwatched.has(outerNameOf(emitter.unit, member.object) ?? '');
  const isWatched = (key: string): boolean => !!access.reads && !isUnwatched && !!watchedNames?.has(key);
  const guardsAnyKey = isWatched(name ?? COMPUTED_KEY);
  // Where only collections are watched, a computed key can read nothing of theirs but the size.
  const guardsRead = guardsAnyKey || (name === undefined && isWatched('size') && !isNumber(member.property));
  const isPrivate = member.property.type === 'PrivateIdentifier';
  const isPeeked = !!access.reads && (name === 'stack' || name === 'lastIndex');
  if (!guardsRead && !access.changes && !isPrivate && !isPeeked) {
    const object = member.object.type === 'Super' ? 'super' : emitter.operand(member.object);
    const property = member.computed ? `[${emitter.emit(member.property)}]` : `.${name}`;
    return object + property;
  }
  return emitter.withTemporaries((ownerTemporary, keyTemporary) => {
    const site = emitter.options.siteOf(member);
    const isSuper = member.object.type === 'Super';
    const source = isSuper ? 'super' : emitter.operand(member.object);
    const self = isSuper ? 'this' : ['this', SLOPPY_THIS].find((each) => source === `(${each})`);
    const owner = self ?? ownerTemporary;
    const object = self ? source : `(${owner}=${source})`;
    const key = name === undefined ? keyTemporary : constantKey(emitter, member, name);
    const steps = name === undefined ? [`${key}=${emitter.operand(member.property)}`] : [];
    const tell = (symbol: string, method: string, extra = ''): string => {
      const call =
        name === undefined || method === 'remove'
          ? `${method}(${owner},${key},${site}${extra})`
          : `${method}Name(${owner},${emitter.propertyName(key)},${site})`;
      return `${owner}[${emitter.constantAt(member, symbol)}]?.${call}`;
    };
    if (guardsRead)
      steps.push((guardsAnyKey ? '' : `(typeof ${key}==="object"||${key}==="size")&&`) + tell(READ, 'read'));
    if (isPeeked) steps.push(`${HOOKS}.${name}Of(${owner},${site})`);
    if (isPrivate) steps.push(brandCheck(emitter, member, owner, key));
    const { assignment } = access;
    if (access.changes && !assignment) steps.push(tell(WRITE, access.changes));
    // A name stays a constant key: an object that gets many properties by computed keys becomes a slow dictionary.
    const isNamed = name !== undefined && !isPrivate && !isSuper;
    const guarded = steps.length > 0 ? `(${[object, ...steps, owner]})` : object;
    const target = isNamed ? `${guarded}[${key}]` : `${object}[(${[...steps, key]})]`;
    if (!assignment) return target;
    return emitter.withTemporaries((value) => {
      const guard = tell(WRITE, 'write', `,${value}`);
      return `${target}${assignment.operator}(${value}=${emitHeldValue(emitter, assignment.value)},${guard},${value})`;
    });
  });
}

function isNumber(key: Node): boolean {
  if (key.type === 'Literal') return typeof key.value === 'number';
  return key.type === 'UpdateExpression' || (key.type === 'BinaryExpression' && key.operator !== '+');
}

function needsNoGuard(emitter: Emitter, member: Member, { reads, changes }: MemberAccess): boolean {
  if (isHooks(member.object) || isNativePrivate(emitter.unit, member.property)) return true;
  if (changes === 'remove') return false;
  if (emitter.unguarded.has(member)) return true;
  if (!emitter.options.flushesOnce || member.property.type === 'PrivateIdentifier') return false;
  const literals = literalsHeldBy(emitter.unit, member.object);
  if (!reads) return !!literals || isFieldOfNew(emitter, member);
  // Any other key might be inherited from a watched object.
  return !!literals?.every((literal) => hasOwnKey(literal, memberName(member)));
}

type Literal = NodeOf<'ObjectExpression' | 'ArrayExpression'>;

const literalsByVariable = new WeakMap<Variable, readonly Literal[] | undefined>();

/** For a variable of the unit's own that is only ever assigned literals, and so holds an object that the chunk made. */
function literalsHeldBy({ tree, scopes }: Unit, node: Node): readonly Literal[] | undefined {
  const variable = scopes.variableAt(node);
  if (!variable || variable.defs.length === 0 || variable.defs.some(({ type }) => type !== 'Variable'))
    return undefined;
  if (!literalsByVariable.has(variable)) {
    const writes = variable.references.filter((reference) => reference.isWrite());
    const values = writes.map((write) => valueAssignedTo(tree, identifierOf(write)));
    const areLiterals = values.every(
      (value) => value?.type === 'ObjectExpression' || value?.type === 'ArrayExpression',
    );
    literalsByVariable.set(variable, areLiterals ? (values as Literal[]) : undefined);
  }
  return literalsByVariable.get(variable);
}

function valueAssignedTo(tree: Tree, target: Node): Node | undefined {
  const parent = tree.parentOf(target);
  if (parent?.type === 'VariableDeclarator') return parent.init ?? undefined;
  return parent?.type === 'AssignmentExpression' && parent.operator === '=' ? parent.right : undefined;
}

function hasOwnKey(literal: Literal, name: string | undefined): boolean {
  if (literal.type === 'ArrayExpression') return name === 'length';
  if (name === '__proto__' || name === 'stack' || name === 'lastIndex') return false;
  return literal.properties.some(
    (part) => part.type === 'Property' && !part.computed && part.key.type === 'Identifier' && part.key.name === name,
  );
}

/** In the constructor of a class with no parent, `this` is an object that the chunk has just made. */
function isFieldOfNew({ unit: { tree } }: Emitter, member: Member): boolean {
  if (member.object.type !== 'ThisExpression') return false;
  const owner = [...ancestorsOf(tree, member)].find((node) => isFunction(node) || node.type === 'ClassBody');
  const [method, , Class] = owner ? ancestorsOf(tree, owner) : [];
  const isConstructor = method?.type === 'MethodDefinition' && method.kind === 'constructor';
  return isConstructor && !(Class as NodeOf<'ClassExpression'>).superClass;
}

function constantKey(emitter: Emitter, { property }: Member, name: string): string {
  return property.type === 'PrivateIdentifier' ? emitter.privateKey(property.name) : JSON.stringify(name);
}

/** For what is spread, listed or iterated. */
export function emitWholeRead(emitter: Emitter, node: Node): string {
  if (!emitter.options.reads || node.type === 'ArrayExpression') return emitter.operand(node);
  const site = emitter.options.siteOf(node);
  return emitter.withTemporaries(
    (all) => `(${all}=${emitter.operand(node)},${all}?.[${READ}]?.readAll(${site}),${all})`,
  );
}

export function emitIn(emitter: Emitter, node: NodeOf<'BinaryExpression'>): string {
  const { left, right } = node;
  if (isNativePrivate(emitter.unit, left)) return emitter.copy(node);
  if (left.type === 'PrivateIdentifier') {
    // On a worker, another class's member of that name, or a spread's copy of it, would pass too.
    const refusal = emitter.refusal(`tests for the private member #${left.name}`, node);
    return `(${emitter.privateKey(left.name)} in${emitter.operand(right)}&&${refusal})`;
  }
  if (!emitter.options.reads) return emitter.copy(node);
  return emitter.withTemporaries((key, owner) => {
    const guard = `${owner}[${READ}]?.read(${owner},${key},${emitter.options.siteOf(node)})`;
    return `((${key}=${emitter.operand(left)})in(${owner}=${emitter.operand(right)},${guard},${owner}))`;
  });
}

type Link = Member | NodeOf<'CallExpression'>;

/** Guards would break a chain's short circuit, so `a?.b.c` becomes `(t=a)==null ? undefined : t.b.c`. */
export function emitChain(emitter: Emitter, chain: NodeOf<'ChainExpression'>): string {
  const optionalLinks: Link[] = [];
  let link: Node = chain.expression;
  for (; link.type === 'MemberExpression' || link.type === 'CallExpression'; link = baseOf(link)) {
    if (link.optional) optionalLinks.unshift(link);
  }
  const from = (index: number): string => {
    const optional = optionalLinks[index];
    if (!optional) return emitter.emit(chain.expression);
    const base = baseOf(optional);
    return emitter.withTemporaries((value, receiver) => {
      const isMethod = optional.type === 'CallExpression' && base.type === 'MemberExpression';
      let first = '';
      if (isMethod) {
        first = `${receiver}=${base.object.type === 'Super' ? 'this' : emitter.operand(base.object)},`;
        if (base.object.type !== 'Super') emitter.substitutes.set(base.object, receiver);
      }
      const test = `(${first}${value}=${emitter.operand(base)})`;
      emitter.substitutes.set(base, isMethod ? `${HOOKS}.bind(${value},${receiver})` : value);
      const rest = from(index + 1);
      emitter.substitutes.delete(base);
      if (isMethod) emitter.substitutes.delete(base.object);
      return `(${test}==null?void 0:${rest})`;
    });
  };
  return from(0);
}

function baseOf(link: Link): Node {
  return link.type === 'MemberExpression' ? link.object : link.callee;
}
