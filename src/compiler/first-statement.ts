// Whether the debugger can stop a function before it has done anything, and what its names mean there.
import type { Scope } from './scopes.js';
import { ancestorsOf, findNode, type FunctionNode, type Node, type Tree } from './syntax.js';

/** Such a name may mean another variable at its first statement than in its parameters or in an inner block. */
export function declaresInOwnCode(scope: Scope, name: string): boolean {
  const isOwnCode = (inner: Scope): boolean => inner.variableScope === scope.variableScope;
  return scope.set.has(name) || scope.childScopes.some((inner) => isOwnCode(inner) && declaresInOwnCode(inner, name));
}

/** The debugger stops before every statement but a class's declaration. */
export function canStopAtStart(tree: Tree, fn: FunctionNode, text: string): boolean {
  const isClass = ({ type }: Node): boolean => type === 'ClassDeclaration';
  if ([...ancestorsOf(tree, fn)].some(isAsmModule)) return false;
  return !fn.generator && fn.params.every(isInert) && !(text.includes('class') && findNode(fn, isClass, true));
}

/** Whether binding an empty array to the parameter runs none of the program's code. */
function isInert(parameter: Node): boolean {
  const pattern = parameter.type === 'AssignmentPattern' ? parameter.left : parameter;
  if (pattern.type === 'RestElement') return pattern.argument.type === 'Identifier';
  if (pattern.type !== 'ObjectPattern' && pattern.type !== 'ArrayPattern') return true;
  const parts: (Node | null)[] = pattern.type === 'ArrayPattern' ? pattern.elements : pattern.properties;
  return parts.every((part) => {
    if (part?.type === 'Property' && part.computed) return false;
    const target = part?.type === 'Property' ? part.value : part;
    if (target?.type === 'AssignmentPattern')
      return target.left.type === 'Identifier' && target.right.type === 'Literal';
    return !target || target.type === 'Identifier';
  });
}

/** It is compiled to WebAssembly, which the debugger does not step into. */
function isAsmModule(node: Node): boolean {
  return (
    node.type === 'BlockStatement' && (node.body[0] as { directive?: string } | undefined)?.directive === 'use asm'
  );
}
