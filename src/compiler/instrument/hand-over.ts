// Under `perWorker`, code without guards runs beside the program's. So each value that may reach it is shown to the
// worker first, and each call that may be one of its functions is bracketed. See `tracking/worker/handed.ts`.
//
//   md.render(text, env)   →   settle(mark(), receiver(md).render(hand(text), hand(env)))
import { isFunction, textOf, type Node, type NodeOf } from '../syntax.js';
import { outerNameOf } from '../unit.js';
import type { Emitter, Rule } from './emitter.js';
import { HOOKS } from './names.js';

const AT = `${HOOKS}.perWorker`;
/** Their functions tell the guards themselves, and hand nothing on. */
const OF_LANGUAGE = /^(Math|JSON|Object|Number|String|Boolean|BigInt|Date|Map|Set|console|parseInt|parseFloat|isNaN)$/;
const IS_NO_OBJECT = /^(Literal|TemplateLiteral|(Binary|Unary|Update)Expression|.*Function.*|Class.*|Super)$/;

type Call = NodeOf<'CallExpression' | 'NewExpression'>;

/** `tapped` are the texts of the expressions whose values the main thread can be asked to record. */
export function withHandOver(rule: Rule, tapped: ReadonlySet<string>): Rule {
  return (emitter, node) => {
    const parent = emitter.unit.tree.parentOf(node);
    if (!parent || isInChain(emitter, node, parent)) return rule(emitter, node);
    const code = (): string => rule(emitter, node) ?? emitter.copy(node);
    if (node.type === 'SpreadElement') {
      return isCall(parent) && mayBeForeign(emitter, parent) ? `...${AT}.hand([${code()}])` : code();
    }
    const isBracketed =
      node.type === 'AwaitExpression' ||
      (isCall(node) && mayBeForeign(emitter, node) && parent.type !== 'AwaitExpression');
    const text = tapped.size > 0 && /^(Call|Await)/.test(node.type) ? textOf(emitter.unit.tree, node) : '';
    const hook = hookFor(emitter, node, parent);
    if (!isBracketed && !hook && !tapped.has(text)) return rule(emitter, node);
    let wrapped = `(${code()})`;
    if (isBracketed) wrapped = `(${AT}.settle(${AT}.mark(),${wrapped}))`;
    if (tapped.has(text)) wrapped = `(${AT}.tap(${JSON.stringify(text)},${wrapped}))`;
    return hook ? `(${AT}.${hook}(${wrapped}))` : wrapped;
  };
}

function isCall(node: Node): node is Call {
  return node.type === 'CallExpression' || node.type === 'NewExpression';
}

/** A link of an optional chain cannot be put in brackets. */
function isInChain({ unit }: Emitter, node: Node, parent: Node): boolean {
  for (let [link, outer] = [node, parent]; ; [link, outer] = [outer, unit.tree.parentOf(outer)!]) {
    if (outer.type === 'ChainExpression') return true;
    const continues =
      outer.type === 'MemberExpression' ? outer.object === link : isCall(outer) && outer.callee === link;
    if (!continues) return false;
  }
}

function hookFor(emitter: Emitter, node: Node, parent: Node): 'hand' | 'receiver' | undefined {
  if (IS_NO_OBJECT.test(node.type)) return undefined;
  if (isCall(parent)) return parent.callee !== node && mayBeForeign(emitter, parent) ? 'hand' : undefined;
  if (parent.type === 'AssignmentExpression')
    return parent.right === node && parent.left.type === 'MemberExpression' ? 'hand' : undefined;
  if (isFunction(parent)) return parent.body === node && node.type !== 'BlockStatement' ? 'hand' : undefined;
  if (parent.type === 'ReturnStatement' || parent.type === 'YieldExpression') return 'hand';
  const outer = emitter.unit.tree.parentOf(parent);
  if (parent.type === 'TemplateLiteral' && outer?.type === 'TaggedTemplateExpression')
    return node.type === 'TemplateElement' ? undefined : 'hand';
  const isCalled = outer?.type === 'CallExpression' && outer.callee === parent && mayBeForeign(emitter, outer);
  return isCalled && parent.type === 'MemberExpression' && parent.object === node ? 'receiver' : undefined;
}

function mayBeForeign({ unit, options }: Emitter, { callee }: Call): boolean {
  if (isFunction(callee)) return false;
  const owner = callee.type === 'MemberExpression' ? callee.object : callee;
  if (owner.type === 'Identifier' && owner.name.startsWith(HOOKS)) return false;
  const name = outerNameOf(unit, owner) ?? '';
  return !OF_LANGUAGE.test(name) && !(owner === callee && options.ownClasses.has(name));
}
