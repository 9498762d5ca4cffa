// What each kind of node becomes on a worker.
import { pathOf } from '../paths.js';
import { CLASS_SUFFIX } from '../site.js';
import { ancestorsOf, isFunction, isLoop, memberName, textOf } from '../syntax.js';
import type { FunctionNode, Loop, Node, NodeOf } from '../syntax.js';
import { outerNameOf } from '../unit.js';
import { isNativePrivate, newInstanceCheck } from './classes.js';
import type { Emitter } from './emitter.js';
import { emitChain, emitIn, emitMember, emitWholeRead } from './members.js';
import { HOOKS, MADE, WHOLE } from './names.js';
import { pollOfFunction, pollsOfLoop } from './polls.js';
import { emitGlobalObject, emitSloppyThis, sloppyChecks } from './sloppy.js';
import { emitScratchLoop } from './scratch.js';

/** The outer variables that no declaration may name. */
const ALIASES = new Map([
  ['this', '__pfThis'],
  ['eval', '__pfEval'],
  ['yield', '__pfYield'],
]);

export function declaredNameOf(outer: string): string {
  return ALIASES.get(outer) ?? outer;
}

export function applyRules(emitter: Emitter, node: Node): string | undefined {
  if (isFunction(node)) return emitFunction(emitter, node);
  if (isLoop(node) || node.type === 'LabeledStatement') return emitLabelledLoop(emitter, node);
  switch (node.type) {
    case 'Identifier':
    case 'ThisExpression':
      return emitVariable(emitter, node);
    case 'MemberExpression':
      return emitMember(emitter, node, { reads: true });
    case 'ChainExpression':
      return emitChain(emitter, node);
    case 'AssignmentExpression':
      return emitAssignment(emitter, node);
    case 'UpdateExpression':
      if (node.argument.type !== 'MemberExpression') return undefined;
      return emitter.copy(node, (member) => emitMember(emitter, member as never, { reads: true, changes: 'write' }));
    case 'UnaryExpression':
      return emitUnary(emitter, node);
    case 'BinaryExpression':
      return node.operator === 'in' ? emitIn(emitter, node) : undefined;
    case 'CallExpression':
      return emitCall(emitter, node);
    case 'NewExpression':
      return emitNew(emitter, node);
    case 'SpreadElement':
      return `...${emitWholeRead(emitter, node.argument)}`;
    case 'YieldExpression':
      return node.delegate ? `yield*${emitWholeRead(emitter, node.argument!)}` : undefined;
    case 'VariableDeclarator':
      if (!node.init) return emitTarget(emitter, node.id);
      return emitBinding(emitter, node.id, node.init);
    case 'Property':
      return emitShorthand(emitter, node);
    case 'PrivateIdentifier':
      return isNativePrivate(emitter.unit, node) ? undefined : `[${emitter.privateKey(node.name)}]`;
    case 'ClassBody':
      return `{${newInstanceCheck(emitter, emitter.unit.tree.parentOf(node) as never)}${emitter.copy(node).slice(1)}`;
    case 'TaggedTemplateExpression':
      if (textOf(emitter.unit.tree, node.tag) === 'String.raw') return undefined;
      return `(${HOOKS}.template(${emitter.options.siteOf(node)}),${emitter.copy(node)})`;
    case 'PropertyDefinition':
      return `${emitter.copy(node, (part) => (part === node.value ? emitFieldValue(emitter, node, part) : emitter.emit(part)))};`;
    case 'StaticBlock':
      return `static{${emitStatements(emitter, node.body)}}`;
    case 'CatchClause':
      return emitCatch(emitter, node);
    case 'ExpressionStatement':
      // A rewritten statement may start with a bracket, which would continue a line that has no semicolon.
      return `{${emitter.operand(node.expression)};}`;
    case 'ImportExpression':
      return emitter.refusal('imports a module', node);
    case 'MetaProperty':
      return node.meta.name === 'import' ? emitter.refusal('uses import.meta', node) : undefined;
    default:
      return undefined;
  }
}

/** An anonymous function takes its name from its field, whose key on a worker may be a symbol. */
function emitFieldValue(emitter: Emitter, { key }: NodeOf<'PropertyDefinition'>, value: Node): string {
  const code = emitter.selfContained(value);
  if (key.type !== 'PrivateIdentifier' || !(isFunction(value) || value.type === 'ClassExpression')) return code;
  const name = `[${JSON.stringify(`#${key.name.split(CLASS_SUFFIX)[0]}`)}]`;
  return `{${name}:${code}}${name}`;
}

function emitShorthand(emitter: Emitter, { shorthand, key, value }: NodeOf<'Property'>): string | undefined {
  if (!shorthand) return undefined;
  const name = textOf(emitter.unit.tree, key);
  return `${name === '__proto__' ? '["__proto__"]' : name}:${emitter.emit(value)}`;
}

function emitVariable(emitter: Emitter, node: Node): string | undefined {
  const name = outerNameOf(emitter.unit, node);
  if (name === undefined) return node.type === 'ThisExpression' ? emitSloppyThis(emitter, node) : undefined;
  if (name === 'eval') return emitter.refusal('makes code from text', node);
  const variable = emitter.constantAt(node, declaredNameOf(name));
  if (!emitter.options.cells.has(name)) return variable;
  const parent = emitter.unit.tree.parentOf(node);
  const isCalled =
    parent?.type === 'TaggedTemplateExpression' || (parent?.type === 'CallExpression' && parent.callee === node);
  if (isCalled) return `(0,${variable}.v)`;
  if (parent?.type === 'UnaryExpression' && parent.operator === 'typeof') return `${variable}.orUndefined`;
  const mayCreate = !emitter.options.strict && !emitter.unit.scopes.referenceAt(node)?.from.isStrict;
  return mayCreate ? `${variable}.sloppy` : `${variable}.v`;
}

function emitAssignment(emitter: Emitter, node: NodeOf<'AssignmentExpression'>): string | undefined {
  const { left, right: value, operator } = node;
  if (left.type === 'Identifier') {
    // An anonymous function takes its name from a variable, but not from a cell's property.
    const takesName = /Function|Class/.test(value.type) && emitter.options.cells.has(left.name);
    const key = `[${JSON.stringify(left.name)}]`;
    return takesName ? `${emitter.emit(left)}${operator}{${key}:${emitter.emit(value)}}${key}` : undefined;
  }
  if (left.type !== 'MemberExpression') return `(${emitBinding(emitter, left, value)})`;
  return emitMember(emitter, left, { reads: operator !== '=', changes: 'write', assignment: { operator, value } });
}

function emitBinding(emitter: Emitter, target: Node, value: Node): string {
  if (target.type !== 'ArrayPattern') return `${emitTarget(emitter, target)}=(${emitter.emit(value)})`;
  return `${emitter.copy(target, (part) => emitTarget(emitter, part))}=${emitWholeRead(emitter, value)}`;
}

/** A pattern, or whatever else can be assigned. */
function emitTarget(emitter: Emitter, node: Node, inParameters = false): string {
  const nested = (part: Node): string => emitTarget(emitter, part, inParameters);
  const value = (part: Node): string => (inParameters ? emitter.selfContained(part) : emitter.emit(part));
  const { reads } = emitter.options;
  switch (node.type) {
    case 'MemberExpression':
      return emitMemberTarget(emitter, node);
    case 'AssignmentPattern':
      return `${nested(node.left)}=(${value(node.right)})`;
    case 'RestElement':
      return `...${nested(node.argument)}`;
    case 'ArrayPattern':
      return reads ? `{[${WHOLE}]:${emitter.copy(node, nested)}}` : emitter.copy(node, nested);
    case 'ObjectPattern': {
      const parts = node.properties.map((part) => {
        if (part.type === 'RestElement') return nested(part);
        return `${part.computed ? `[${value(part.key)}]` : textOf(emitter.unit.tree, part.key)}:${nested(part.value)}`;
      });
      const mayBeWatched = node.properties.some(
        (part) =>
          part.type === 'RestElement' || part.computed || part.key.type !== 'Identifier' || reads?.has(part.key.name),
      );
      if (reads && mayBeWatched)
        parts.unshift(`[${WHOLE}]:${isDeclared(emitter, node) ? emitter.uniqueName() : `${HOOKS}.ignored`}`);
      return `{${parts}}`;
    }
    default:
      return emitter.emit(node);
  }
}

/** A pattern evaluates its target before its value, and code that runs in between may read the place, or throw. */
function emitMemberTarget(emitter: Emitter, member: NodeOf<'MemberExpression'>): string {
  const { tree } = emitter.unit;
  const parent = tree.parentOf(member)!;
  const whole = tree.parentOf(parent);
  const isSwap =
    whole?.type === 'AssignmentExpression' && parent.type === 'ArrayPattern' && whole.right.type === 'ArrayExpression';
  if (isSwap || isLoop(parent)) return emitMember(emitter, member, { changes: 'write' });
  const { object, property, computed } = member;
  if (object.type === 'Super' || property.type === 'PrivateIdentifier')
    return emitMember(emitter, member, { reads: true, changes: 'write' });
  const key = computed ? emitter.operand(property) : JSON.stringify(memberName(member));
  return `${HOOKS}.place(${emitter.operand(object)},${key},${emitter.options.siteOf(member)}).value`;
}

function isDeclared({ unit }: Emitter, pattern: Node): boolean {
  const owner = [...ancestorsOf(unit.tree, pattern)].find(({ type }) => !/Pattern|^Property$|RestElement/.test(type))!;
  return owner.type === 'VariableDeclarator' || owner.type === 'CatchClause' || isFunction(owner);
}

function emitUnary(emitter: Emitter, node: NodeOf<'UnaryExpression'>): string | undefined {
  if (node.operator !== 'delete') return undefined;
  if (node.argument.type !== 'MemberExpression')
    return emitter.refusal('deletes a variable or an optional chain', node);
  return `delete ${emitMember(emitter, node.argument, { changes: 'remove' })}`;
}

function emitCall(emitter: Emitter, node: NodeOf<'CallExpression'>): string {
  const { callee } = node;
  const outer = outerNameOf(emitter.unit, callee);
  const globalObject = emitGlobalObject(emitter, node);
  if (globalObject) return globalObject;
  if (outer === 'eval' || outer === 'Function') return emitter.refusal('makes code from text', node);
  if (callee.type === 'ChainExpression') return emitter.refusal('calls an optional chain in brackets', node);
  if (callee.type === 'Super') {
    if (node.arguments.length === 0) return 'super()';
    return emitter.withTemporaries(
      (first) => `${HOOKS}.made(super(${argumentsKeeping(emitter, node, first)}),${first})`,
    );
  }
  const spreadAt = appliedListAt(callee);
  const target = callee.type === 'MemberExpression' ? emitter.emit(callee) : emitter.operand(callee);
  const values = node.arguments.map((argument, index) => {
    const isSpread = index === spreadAt && argument.type !== 'SpreadElement';
    return isSpread ? emitWholeRead(emitter, argument) : emitter.emit(argument);
  });
  return `${target}(${values.map((value) => (value.startsWith('...') ? value : `(${value})`))})`;
}

/** Which argument is the list that `apply` spreads, if the callee is that. */
function appliedListAt(callee: Node): number | undefined {
  const { steps } = pathOf(callee);
  if (steps.at(-1) === 'apply') return 1;
  return steps.at(-2) === 'apply' && steps.at(-1) === 'call' ? 2 : undefined;
}

/** A built-in constructor may read its first argument, or make a view of it. */
function emitNew(emitter: Emitter, node: NodeOf<'NewExpression'>): string | undefined {
  if (emitter.options.ownClasses.has(outerNameOf(emitter.unit, node.callee) ?? '')) return undefined;
  return emitter.withTemporaries((made, first, instance) => {
    const construct = `new(${made}=${emitter.operand(node.callee)})(${argumentsKeeping(emitter, node, first)})`;
    return `(${instance}=${construct},${made}[${MADE}]?.(${instance},${node.arguments.length > 0 ? first : 'void 0'}),${instance})`;
  });
}

/** The built-in constructors that read their second argument too. */
function takesOptions({ unit }: Emitter, callee: Node): boolean {
  const owner = callee.type === 'Super' && [...ancestorsOf(unit.tree, callee)].find((node) => 'superClass' in node);
  const { base } = pathOf(owner ? (owner as NodeOf<'ClassExpression'>).superClass! : callee);
  return base.type === 'Identifier' && /^(Intl|TextDecoder|\w*Error)$/.test(base.name);
}

function argumentsKeeping(emitter: Emitter, call: NodeOf<'NewExpression' | 'CallExpression'>, first: string): string {
  const values = call.arguments.map((argument, index) => {
    if (argument.type === 'SpreadElement') return emitter.emit(argument);
    if (index === 0 && emitter.options.reads && outerNameOf(emitter.unit, call.callee) === 'Map')
      return `${HOOKS}.pairs(${emitter.operand(argument)})`;
    return index === 1 && takesOptions(emitter, call.callee)
      ? emitWholeRead(emitter, argument)
      : emitter.operand(argument);
  });
  if (values.length === 0) return '';
  if (!values[0]!.startsWith('...')) return `${first}=${values}`;
  return emitter.withTemporaries((all) => `...(${all}=[${values}],${first}=${all}[0],${all})`);
}

/** What a loop's polls need stands before its labels. Undefined for the label of another statement. */
function emitLabelledLoop(emitter: Emitter, statement: Node): string | undefined {
  let labels = '';
  let loop = statement;
  for (; loop.type === 'LabeledStatement'; loop = loop.body) labels += `${loop.label.name}:`;
  if (!isLoop(loop)) return undefined;
  const { entry, turn } = pollsOfLoop(emitter.unit, loop);
  return `{${entry}${labels}${emitLoop(emitter, loop, turn)}}`;
}

function emitLoop(emitter: Emitter, loop: Loop, poll: string): string {
  const twice = loop.type === 'ForStatement' ? emitScratchLoop(emitter, loop, poll) : undefined;
  if (twice) return twice;
  const isEach = loop.type === 'ForOfStatement' || loop.type === 'ForInStatement';
  return emitter.copy(loop, (part) => {
    if (part === loop.body) return `{${poll}${emitter.emit(part)}}`;
    if (isEach && part === loop.right) return emitWholeRead(emitter, part);
    if (isEach && part.type === 'VariableDeclaration')
      return `${part.kind} ${emitTarget(emitter, part.declarations[0]!.id)} `;
    return isEach ? emitTarget(emitter, part) : emitter.emit(part);
  });
}

function emitCatch(emitter: Emitter, { param, body }: NodeOf<'CatchClause'>): string {
  const error = param?.type === 'Identifier' ? param.name : emitter.uniqueName();
  const unpack = param && param.type !== 'Identifier' ? `let ${emitTarget(emitter, param)}=${error};` : '';
  return `catch(${error}){${HOOKS}.caught(${error});${unpack}${emitter.emit(body)}}`;
}

function emitFunction(emitter: Emitter, node: FunctionNode): string {
  const { tree } = emitter.unit;
  const parameters = `(${node.params.map((parameter) => emitTarget(emitter, parameter, true))})`;
  const poll = pollOfFunction(emitter.unit, node);
  let body: string;
  if (node.body.type === 'BlockStatement')
    body = emitStatements(emitter, node.body.body, sloppyChecks(emitter, node) + poll);
  else {
    const { code, temporaries } = emitter.inFrame(() => emitter.emit(node.body));
    body = `${declare(temporaries)}${poll}return(${code})`;
  }
  const prefix = node.async ? 'async ' : '';
  if (node.type === 'ArrowFunctionExpression') return `(${prefix}${parameters}=>{${body}})`;
  // A method's node starts at its parameters.
  if (tree.text[node.start] === '(') return `${parameters}{${body}}`;
  return `${prefix}function${node.generator ? '*' : ''} ${node.id?.name ?? ''}${parameters}{${body}}`;
}

function emitStatements(emitter: Emitter, statements: readonly Node[], prologue = ''): string {
  const isDirective = (statement: Node): boolean => 'directive' in statement;
  const directives = statements.filter(isDirective).map((statement) => `${textOf(emitter.unit.tree, statement)};`);
  const rest = statements.filter((statement) => !isDirective(statement));
  const { code, temporaries } = emitter.inFrame(() => rest.map((statement) => emitter.emit(statement)).join('\n'));
  return `${directives.join('')}${declare(temporaries)}${prologue}${code}\n`;
}

function declare(temporaries: readonly string[]): string {
  return temporaries.length > 0 ? `var ${temporaries};` : '';
}
