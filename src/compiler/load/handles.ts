// The inspector shows a closure's variables only as copies. So each scope whose captured variables change gets a
// handle: a function that reads and assigns them, and whose identity is the scope's. It names itself, which puts it
// where the inspector can find it.
//
//   function counter() { let n = 0; return () => n++;
//     function __pf_scope1(k, w, v) { switch (k) { case "n": return w ? n = v : n } return __pf_scope1 } }
import { blockOf, identifierOf, isAssignedAgain, isCaptured, isConstant, isReassigned, keywordOf } from '../scopes.js';
import { exportedNames, scopesThatEvaluate, type Scope, type Scopes, type Variable } from '../scopes.js';
import { FILE_FACTS, HANDLE_PREFIX, THIS_HANDLE, type FileFacts } from '../site.js';
import { ancestorsOf, contains, isFunction, thisOwnerOf, walk, type Node, type Tree } from '../syntax.js';
import { literal, type Edits } from './edits.js';

export class Handles {
  readonly #byBlock = new Map<Node, { name: string; variables: Set<Variable> }>();
  readonly #evaluating: ReadonlySet<Scope>;

  constructor(
    private readonly tree: Tree,
    private readonly scopes: Scopes,
    /** False where parts of the file were left out of the tree, which may assign any variable. */
    isWhole = true,
  ) {
    this.#handleIn(tree.program);
    const evaluating = (this.#evaluating = scopesThatEvaluate(scopes));
    for (const scope of scopes.all) {
      const coversAll = isWhole && blockOf(scope) === tree.program;
      for (const variable of scope.variables) {
        if (variable.defs.length === 0) continue;
        if (evaluating.has(scope) || (isCaptured(variable) && (coversAll || mayChange(variable)))) this.cover(variable);
      }
    }
  }

  /** The name of the handle that now covers the variable; undefined where its scope has no block to hold one. */
  cover(variable: Variable): string | undefined {
    const block = homeOf(variable.scope);
    const shadow = block && this.scopes.scopeOpenedBy(block)?.set.get(variable.name);
    if (!block || (shadow && shadow !== variable)) return undefined;
    const handle = this.#handleIn(block);
    handle.variables.add(variable);
    return handle.name;
  }

  write(edits: Edits, file: string): void {
    for (const [block, { name, variables }] of this.#byBlock) {
      const cases = [...variables].map((variable) => {
        // The engine compiles a variable that nothing assigns as a constant, which a setter would undo.
        const isAssigned = isAssignedAgain(this.tree, variable) || this.#evaluating.has(variable.scope);
        const assign = isAssigned && !isConstant(variable) ? `__pf_w?${variable.name}=__pf_v:` : '';
        return `case${literal(variable.name)}:return ${assign}${variable.name};`;
      });
      const isFile = block === this.tree.program;
      if (isFile) cases.push(`case${literal(FILE_FACTS)}:return${literal(this.#factsOf(file))}`);
      const code = `;function ${name}(__pf_k,__pf_w,__pf_v){switch(__pf_k){${cases.join('')}}return ${name}}`;
      edits.insert(isFile ? this.tree.text.length : block.end - 1, isFile ? `\n${code}` : code);
    }
  }

  #handleIn(block: Node): { name: string; variables: Set<Variable> } {
    const handle = this.#byBlock.get(block) ?? { name: HANDLE_PREFIX + this.#byBlock.size, variables: new Set() };
    this.#byBlock.set(block, handle);
    return handle;
  }

  #factsOf(file: string): FileFacts {
    const { program } = this.tree;
    const imports = program.body.flatMap((node) => (node.type === 'ImportDeclaration' ? node.specifiers : []));
    return {
      file,
      strict:
        program.sourceType === 'module' ||
        program.body.some((node) => 'directive' in node && node.directive === 'use strict'),
      imports: imports.map(({ local }) => local.name),
      exports: exportedNames(this.tree),
    };
  }
}

/** A loop's own update does not count: each iteration has a binding of its own. */
function mayChange(variable: Variable): boolean {
  if (isConstant(variable) || !isReassigned(variable)) return false;
  const loop = blockOf(variable.scope);
  if (loop.type !== 'ForStatement' || keywordOf(variable) !== 'let') return true;
  return variable.references.some((use) => use.isWrite() && contains(loop.body, identifierOf(use)));
}

function homeOf(scope: Scope): Node | undefined {
  const node = blockOf(scope);
  if (scope.type === 'function-expression-name' || scope.type === 'class') return undefined;
  if (node.type === 'SwitchStatement') return node.cases.length > 0 ? node : undefined;
  if (node.type === 'Program' || node.type === 'BlockStatement' || node.type === 'StaticBlock') return node;
  const body = 'body' in node ? (node.body as Node) : undefined;
  return body?.type === 'BlockStatement' ? body : undefined;
}

/** The inspector does not show an arrow's `this`, so its owner gets an arrow that returns it. */
export function addThisHandles(tree: Tree, edits: Edits): void {
  const owners = new Set<Node>();
  walk(tree.program, (node) => {
    if (node.type !== 'ThisExpression') return;
    const owner = thisOwnerOf(tree, node);
    const around = [...ancestorsOf(tree, node)];
    if (!around.slice(0, around.indexOf(owner)).some(isFunction)) return;
    const canHold = isFunction(owner) ? contains(owner.body, node) : owner.type !== 'StaticBlock';
    if (canHold && !(owner.type === 'PropertyDefinition' && owner.computed)) owners.add(owner);
  });
  const handle = `${THIS_HANDLE}=()=>(${THIS_HANDLE},this)`;
  for (const owner of owners) {
    if (owner.type === 'PropertyDefinition') {
      // The literal gives an anonymous function the field's name, as the field would.
      const key = literal(tree.text.slice(owner.key.start, owner.key.end).replace(/^['"]|['"]$/g, ''));
      edits.wrap(owner.value!, `((${handle})=>({[${key}]:`, `})[${key}])()`);
      continue;
    }
    const body = (isFunction(owner) ? owner.body : owner) as Extract<Node, { type: 'BlockStatement' | 'Program' }>;
    const first = body.body.find((statement) => !('directive' in statement))!;
    edits.insert(first.start, `;const ${handle};`);
  }
}
