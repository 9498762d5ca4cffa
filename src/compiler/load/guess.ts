// The loops that `--auto` marks. A loop cannot be marked once it is running, so a first run marks those that the text
// suggests, and the runtime leaves alone any that stay short. A mark costs a little at each entry, so the guess is the
// loops that few other loops are around, counting those around the calls of their function.
import { findMarkables, type Markable } from '../markers.js';
import { analyseScopes, type Scopes } from '../scopes.js';
import { ancestorsOf, contains, isFunction, isLoop, memberName, walk, type Node, type Tree } from '../syntax.js';
import { mayTakeLong } from './length.js';

/** For one file. Lines are those that the user wrote. */
export interface AutoMarks {
  readonly guesses: boolean;
  /** Loops that an earlier run found hot. */
  readonly added: readonly number[];
  /** Loops that an earlier run found useless. */
  readonly dropped: readonly number[];
}

/** A loop inside one other may be the step of a simulation. Deeper ones are left to the profile. */
const DEEPEST_GUESS = 1;
const TOO_DEEP = DEEPEST_GUESS + 1;
const REPEATING_METHOD =
  /^(map|flatMap|forEach|filter|reduce(Right)?|from|some|every|find\w*|sort|toSorted|replace\w*)$/;

/** It leaves the nests that hold one of the user's own marks to the user. */
export function autoMarkables(
  tree: Tree,
  { guesses, added, dropped }: AutoMarks,
  lineOf: (statement: Node) => number,
  marked: readonly Markable[],
): Markable[] {
  const nesting = guesses ? new Nesting(tree) : undefined;
  let scopes: Scopes | undefined;
  const takenLines = new Set<number>();
  return findMarkables(tree).filter((markable) => {
    const { statement } = markable;
    const line = lineOf(statement);
    // What is learnt about a loop is kept by its line.
    if (takenLines.has(line)) return false;
    takenLines.add(line);
    const overlaps = (own: Markable): boolean =>
      contains(own.statement, statement) || contains(statement, own.statement);
    if (dropped.includes(line) || marked.some(overlaps)) return false;
    // Its first entry cannot be timed, and to look for pending promise jobs slows all of them a little.
    if ('gathers' in markable && !added.includes(line)) return false;
    const depth = nesting?.depthOf(statement) ?? TOO_DEEP;
    if (depth === 0) return true;
    return (depth <= DEEPEST_GUESS || added.includes(line)) && hasHeavyBody((scopes ??= analyseScopes(tree)), markable);
  });
}

function hasHeavyBody(scopes: Scopes, markable: Markable): boolean {
  if ('loop' in markable) return mayTakeLong(scopes, markable.loop.body, false);
  return markable.call.arguments.some((argument) => mayTakeLong(scopes, argument, true));
}

/** Functions and their uses are matched by name alone, which errs towards depth. */
class Nesting {
  readonly #uses = new Map<string, Node[]>();
  readonly #depths = new Map<Node | string, number>();

  constructor(private readonly tree: Tree) {
    walk(tree.program, (node, parent) => {
      if (node.type !== 'Identifier' && node.type !== 'PrivateIdentifier') return;
      if (!parent || isDefinedBy(parent, node)) return;
      if (!this.#uses.has(node.name)) this.#uses.set(node.name, []);
      this.#uses.get(node.name)!.push(node);
    });
  }

  /** How many loops may be running when this code runs. */
  depthOf(node: Node): number {
    let depth = 0;
    let child = node;
    for (const ancestor of ancestorsOf(this.tree, node)) {
      if (isFunction(ancestor)) return depth + this.#remember(ancestor, () => this.#depthOfFunction(ancestor));
      if (repeats(ancestor, child)) depth++;
      child = ancestor;
    }
    return depth;
  }

  #depthOfFunction(fn: Node): number {
    const name = nameOf(this.tree, fn);
    if (name === undefined) return this.depthOf(fn);
    return this.#remember(name, () => {
      const depths = this.#uses.get(name)?.map((use) => this.depthOf(use));
      // Another file may call it from a loop.
      return depths?.reduce((deepest, depth) => Math.max(deepest, depth)) ?? DEEPEST_GUESS;
    });
  }

  #remember(key: Node | string, measure: () => number): number {
    if (!this.#depths.has(key)) {
      // A recursive function meets this value.
      this.#depths.set(key, TOO_DEEP);
      this.#depths.set(key, measure());
    }
    return this.#depths.get(key)!;
  }
}

function repeats(parent: Node, child: Node): boolean {
  if (isLoop(parent))
    return child !== ('right' in parent && parent.right) && child !== ('init' in parent && parent.init);
  if (parent.type !== 'CallExpression' || child === parent.callee || parent.callee.type !== 'MemberExpression')
    return false;
  return REPEATING_METHOD.test(memberName(parent.callee) ?? '');
}

function isDefinedBy(parent: Node, name: Node): boolean {
  if (parent.type === 'Property') return parent.key === name && !parent.shorthand;
  return ('id' in parent && parent.id === name) || ('key' in parent && parent.key === name);
}

/** The name by which other code calls a function. A constructor goes by its class's. */
function nameOf(tree: Tree, fn: Node): string | undefined {
  const holder = fn.type === 'FunctionDeclaration' ? fn : tree.parentOf(fn)!;
  const isConstructor = holder.type === 'MethodDefinition' && holder.kind === 'constructor';
  const named = isConstructor ? tree.parentOf(tree.parentOf(holder)!)! : holder;
  if (named.type === 'AssignmentExpression') {
    return named.left.type === 'MemberExpression' ? memberName(named.left) : nameIn(named.left);
  }
  if ('key' in named) return nameIn(named.key);
  return 'id' in named && (named === fn || !isFunction(named)) ? nameIn(named.id) : undefined;
}

function nameIn(node: Node | null | undefined): string | undefined {
  return node?.type === 'Identifier' || node?.type === 'PrivateIdentifier' ? node.name : undefined;
}
