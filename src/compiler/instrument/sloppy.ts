// Where sloppy code on a worker would not do what it does on the main thread. Above all it must not get hold of the
// worker's own global object: it gets the stand-in that `globalThis` gives too.
import { isReassigned } from '../scopes.js';
import { assignedBy, contains, findNode, isFunction, thisOwnerOf } from '../syntax.js';
import type { FunctionNode, Node, NodeOf } from '../syntax.js';
import { outerNameOf } from '../unit.js';
import type { Emitter } from './emitter.js';
import { HOOKS } from './names.js';

/** The variable that stands for `this` in a sloppy function's body. */
export const SLOPPY_THIS = '__pfSelf';
const THIS_VALUE = `(this===${HOOKS}.global?${HOOKS}.globalStandIn():this)`;

/** Statements for the start of a function. */
export function sloppyChecks(emitter: Emitter, fn: FunctionNode): string {
  if (!mayBeSloppy(emitter, fn)) return '';
  const { tree } = emitter.unit;
  const use = findNode(fn, (node) => node.type === 'ThisExpression' && thisOwnerOf(tree, node) === fn);
  if (!emitter.options.strict) return use ? `var ${SLOPPY_THIS}=${THIS_VALUE};` : '';
  const isPrimitive = '(typeof this!=="object"||this===null)&&typeof this!=="function"';
  const refusal = use && emitter.refusal('calls a method without an object for its this', use);
  return (refusal ? `if(${isPrimitive})${refusal};` : '') + argumentsCheck(emitter, fn);
}

function mayBeSloppy({ options, unit }: Emitter, fn: FunctionNode): boolean {
  return options.strict !== true && !unit.scopes.scopeOpenedBy(fn)?.isStrict;
}

/** Undefined for a `this` that can stay as it is. */
export function emitSloppyThis(emitter: Emitter, node: Node): string | undefined {
  const owner = emitter.options.strict ? undefined : thisOwnerOf(emitter.unit.tree, node);
  if (!owner || !isFunction(owner) || !mayBeSloppy(emitter, owner)) return undefined;
  return contains(owner.body, node) ? SLOPPY_THIS : THIS_VALUE;
}

/** For `Function('return this')()`, by which older code finds the global object. */
export function emitGlobalObject(emitter: Emitter, call: NodeOf<'CallExpression'>): string | undefined {
  const { callee } = call;
  if (call.arguments.length > 0 || (callee.type !== 'CallExpression' && callee.type !== 'NewExpression'))
    return undefined;
  const [text, ...others] = callee.arguments;
  const returnsThis = text?.type === 'Literal' && /^\s*return +this[;\s]*$/.test(String(text.value));
  if (!returnsThis || others.length > 0 || outerNameOf(emitter.unit, callee.callee) !== 'Function') return undefined;
  if (!emitter.isGiven('Function')) return `${HOOKS}.globalStandIn()`;
  const refusal = emitter.refusal('makes code from text', call);
  return `(${emitter.emit(callee.callee)}===${HOOKS}.global.Function?${HOOKS}.globalStandIn():${refusal})`;
}

/** In sloppy code, a parameter and its element of `arguments` are one. */
function argumentsCheck(emitter: Emitter, fn: FunctionNode): string {
  const { scopes } = emitter.unit;
  const scope = scopes.scopeOpenedBy(fn)!;
  const list = scope.set.get('arguments');
  const parameters = scope.variables.filter(({ defs }) => defs[0]?.type === 'Parameter');
  if (!list?.references.length || parameters.length === 0) return '';
  const isElement = (target: Node): boolean =>
    target.type === 'MemberExpression' && scopes.variableAt(target.object) === list;
  const changesEither = parameters.some(isReassigned) || findNode(fn, (node) => assignedBy(node).some(isElement));
  return changesEither ? `${emitter.refusal('assigns a parameter that is also in arguments', fn)};` : '';
}
