// Once a chunk has written an element of a typed array, guards on it have nothing more to note. So an inner loop over
// a scratch array is written twice, and runs without those guards for as far as the array is settled.
//
//   for (let j = 1; j <= n; j++) row[j] += row[j - 1];
//   →   let j = 1;  for (; j < settled(row) && j <= n; j++) UNGUARDED;  for (; j <= n; j++) GUARDED
import { isCaptured, isReassigned } from '../scopes.js';
import { assignedBy, contains, findNode, isFunction, isLoop, walk, type Node, type NodeOf } from '../syntax.js';
import { outerNameOf } from '../unit.js';
import type { Emitter } from './emitter.js';
import { WRITE } from './names.js';

type CountedLoop = NodeOf<'ForStatement'>;

/** `array[counter + offset]`. */
interface Element {
  readonly member: Node;
  readonly array: NodeOf<'Identifier'>;
  readonly offset: number;
}

/** Undefined for a loop of any other form. `poll` is the code that opens each turn. */
export function emitScratchLoop(emitter: Emitter, loop: CountedLoop, poll: string): string | undefined {
  const counter = emitter.options.flushesOnce ? counterOf(emitter, loop) : undefined;
  const elements = counter === undefined ? [] : scratchElementsOf(emitter, loop, counter);
  if (elements.length === 0) return undefined;

  const [label, limit] = [emitter.uniqueName(), emitter.uniqueName()];
  const arrays = new Set(elements.map(({ array }) => array.name));
  const reach = Math.max(...elements.map(({ offset }) => offset));
  const [init, test, update] = [loop.init, loop.test, loop.update].map((part) => emitter.emit(part!));
  const guarded = `for(;${test};${update}){${poll}${emitter.emit(loop.body)}}`;
  const unguarded = emitUnguarded(emitter, loop, elements, label);
  const settled = [...arrays].map((array) => `${counter}<${limit}${array}`).join('&&');
  const limits = [...arrays].map((array) => `${limit}${array}=(${array}?.[${WRITE}]?.settled()??-1/0)-(${reach})`);
  const quick = `for(const ${limits};${settled};${update}){if(!(${test}))break ${label};${poll}${unguarded}}`;
  return `${label}:{${init};if(typeof ${counter}==="number")${quick}${guarded}}`;
}

/** Of an innermost loop whose counter only its head steps, and whose body can be written twice. */
function counterOf({ unit }: Emitter, loop: CountedLoop): string | undefined {
  const { init, test, update } = loop;
  if (init?.type !== 'VariableDeclaration' || init.kind !== 'let' || !test) return undefined;
  if (update?.type !== 'UpdateExpression' || update.argument.type !== 'Identifier') return undefined;
  // A call in the test is how the marked loop itself moves on, and that one never comes back to an element.
  const hasCall = findNode(test, (node) => node.type === 'CallExpression');
  if (hasCall || unit.tree.parentOf(loop)?.type === 'LabeledStatement') return undefined;
  const isObstacle = (node: Node): boolean =>
    node !== loop && (isLoop(node) || isFunction(node) || /^(Class|Await|Yield|Switch|Tagged)/.test(node.type));
  const counter = unit.scopes.scopeOpenedBy(loop)?.set.get(update.argument.name);
  const isStepped = counter?.references.every(
    (reference) => !reference.isWrite() || reference.init || (reference.identifier as unknown) === update.argument,
  );
  return isStepped && !findNode(loop, isObstacle) ? update.argument.name : undefined;
}

/** The elements, at the counter or near it, of each array that the body writes there. */
function scratchElementsOf(emitter: Emitter, loop: CountedLoop, counter: string): Element[] {
  const { tree, scopes } = emitter.unit;
  const variable = scopes.scopeOpenedBy(loop)!.set.get(counter);
  const isCounter = (node: Node): boolean => scopes.variableAt(node) === variable;
  const elements: Element[] = [];
  walk(loop.body, (member) => {
    if (member.type !== 'MemberExpression' || !member.computed || member.optional) return true;
    const { object: array, property } = member;
    const offset = offsetOf(property, isCounter);
    if (offset !== undefined && array.type === 'Identifier' && isSteady(emitter, loop, array))
      elements.push({ member, array, offset });
    return true;
  });
  const written = elements.filter(({ member }) => assignedBy(tree.parentOf(member)!).includes(member));
  return elements.filter(({ array }) => written.some((each) => each.array.name === array.name));
}

function offsetOf(index: Node, isCounter: (node: Node) => boolean): number | undefined {
  if (isCounter(index)) return 0;
  if (index.type !== 'BinaryExpression' || !isCounter(index.left) || index.right.type !== 'Literal') return undefined;
  const { value } = index.right;
  if (!Number.isInteger(value) || (index.operator !== '+' && index.operator !== '-')) return undefined;
  return index.operator === '+' ? Number(value) : -Number(value);
}

/** Whether the variable keeps its value while the loop runs. */
function isSteady({ unit, options }: Emitter, loop: CountedLoop, array: NodeOf<'Identifier'>): boolean {
  if (outerNameOf(unit, array) !== undefined) return !options.cells.has(array.name);
  const variable = unit.scopes.variableAt(array);
  if (!variable || variable.defs.length === 0 || variable.scope.set.get('arguments')?.references.length) return false;
  const isInLoop = (identifier: unknown): boolean => contains(loop, identifier as Node);
  if (variable.identifiers.some(isInLoop) || (isCaptured(variable) && isReassigned(variable))) return false;
  return !variable.references.some((reference) => reference.isWrite() && isInLoop(reference.identifier));
}

function emitUnguarded(emitter: Emitter, loop: CountedLoop, elements: readonly Element[], label: string): string {
  const { unguarded, substitutes } = emitter;
  const breaks: Node[] = [];
  walk(loop.body, (node) => void (node.type === 'BreakStatement' && !node.label && breaks.push(node)));
  for (const node of breaks) substitutes.set(node, `break ${label};`);
  for (const { member } of elements) unguarded.add(member);
  const code = emitter.emit(loop.body);
  for (const node of breaks) substitutes.delete(node);
  unguarded.clear();
  return code;
}
