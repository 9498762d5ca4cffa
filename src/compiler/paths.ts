// Access paths: `grid.cells[row][column]` starts at the variable `grid`, and takes three steps.
import { memberName, type Node } from './syntax.js';

export interface AccessPath {
  readonly base: Node;
  /** A name, or the expression of a computed key. */
  readonly steps: readonly (string | Node)[];
}

export function pathOf(node: Node): AccessPath {
  const steps: (string | Node)[] = [];
  let base = node;
  for (; base.type === 'MemberExpression'; base = base.object) steps.unshift(memberName(base) ?? base.property);
  return { base, steps };
}

/** The steps before the first computed one. */
export function leadingNames({ steps }: AccessPath): string[] {
  const computed = steps.findIndex((step) => typeof step !== 'string');
  return steps.slice(0, computed < 0 ? steps.length : computed) as string[];
}

/** The built-in methods that change their receiver, by name. */
export const MUTATING_METHOD =
  /^(push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|set|add|delete|clear|exec|test|copy|swap\d+|(set|write)[A-Z]\w*|write)$/;

/** For paths as text: `this.counts.total` is within `this.counts`. */
export function isWithin(path: string, root: string): boolean {
  return path === root || path.startsWith(`${root}.`);
}

export function variableOf(root: string): string {
  return root.split('.', 1)[0]!;
}
