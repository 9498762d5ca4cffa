// Cuts out of a file what `perWorker` has each worker run: the declarations of the named variables, the statements that
// configure them or the named packages, and the declarations that those need.
import { isBuiltin } from 'node:module';
import { parseScript } from './outline.js';
import { analyseScopes, blockOf, declaredIn, identifierOf, type Scopes, type Variable } from './scopes.js';
import { splitItems, type PackageImport, type SetUp } from './site.js';
import { ancestorsOf, contains, findNode, isFunction, memberName, textOf, walk } from './syntax.js';
import type { Node, NodeOf, Tree } from './syntax.js';

/** A package's other functions do the program's work, and must not be called again. */
const CONFIGURING_NAME =
  /^(use|extend|mixin|install|ready|locale|enable|disable|(register|set|config|add|init|load|define|update)\w*)$/;

/** The clause cannot be followed as it is written. */
export class NotInScope extends Error {}

/** `user` is the loop or the callback; undefined for a file that only uses the packages. Throws NotInScope. */
export function setUpFor(tree: Tree, scopes: Scopes, user: Node | undefined, items: readonly string[]): SetUp {
  return new Slicer(tree, scopes, user, items).setUp();
}

/** The same for the function that ends at this offset. */
export function setUpOfSource(source: string, end: number | undefined, items: readonly string[]): SetUp {
  const tree = parseScript(source);
  const user = findNode(tree.program, (node) => isFunction(node) && node.end === end);
  return setUpFor(tree, analyseScopes(tree), user, items);
}

class Slicer {
  readonly #packages: readonly string[];
  readonly #named: readonly Variable[];
  /** The variables that the user can see, by name. */
  readonly #visible = new Map<string, Variable>();
  readonly #needed = new Set<Variable>();
  /** Declarations, declarators, import specifiers and configuring statements. */
  readonly #parts = new Set<Node>();
  #problem: string | undefined;

  constructor(
    private readonly tree: Tree,
    private readonly scopes: Scopes,
    private readonly user: Node | undefined,
    items: readonly string[],
  ) {
    const around = user ? [...ancestorsOf(tree, user)] : [tree.program];
    for (const scope of around.map((node) => scopes.scopeOpenedBy(node))) {
      for (const { name, defs } of scope?.variables ?? [])
        if (defs.length > 0 && !this.#visible.has(name)) this.#visible.set(name, declaredIn(scope!, name)!);
    }
    const { names, packages } = splitItems(items);
    const missing = names.find((name) => !this.#visible.has(name));
    // TypeScript that is compiled to CommonJS reads each import from an object.
    const isRenamedImport = new RegExp(`\\bimport_\\w+\\.${missing?.replaceAll('$', '\\$')}\\b`).test(tree.text);
    if (missing !== undefined && isRenamedImport)
      this.#problem = `needs the declaration of ${missing}, which is in another file`;
    else if (missing !== undefined)
      throw new NotInScope(`perWorker names ${missing}, and no such variable is in scope here.`);
    this.#packages = packages;
    this.#named = names.flatMap((name) => this.#visible.get(name) ?? []);
  }

  setUp(): SetUp {
    const ofPackages = [...this.#visible.values()].filter((variable) => this.#isOfNamedPackage(variable));
    for (const variable of this.#named) this.#need(variable);
    for (const variable of ofPackages) if (this.#configuringStatements(variable).length > 0) this.#need(variable);
    const shared = [...this.#needed].filter((variable) => this.#isShared(variable));
    return {
      isModule: this.tree.program.sourceType === 'module',
      code: this.#parts.size > 0 ? this.#code([...this.#named, ...shared]) : undefined,
      made: this.#named.map(({ name }) => name),
      shared: shared.map(({ name }) => name),
      imports: ofPackages.flatMap((variable) => importOf(variable) ?? []),
      specifiers: [...ofPackages, ...this.#needed].flatMap((variable) => specifierOf(variable) ?? []),
      problem: this.#problem,
    };
  }

  #isOfNamedPackage(variable: Variable): boolean {
    const specifier = specifierOf(variable);
    return this.#packages.some((name) => specifier === name || specifier?.startsWith(`${name}/`));
  }

  #need(variable: Variable): void {
    if (this.#needed.has(variable)) return;
    this.#needed.add(variable);
    for (const { type, node } of variable.defs) {
      const declaration = node as Node;
      const isOfLoop = /^For/.test(this.tree.parentOf(this.tree.parentOf(declaration)!)?.type ?? '');
      if (type === 'Parameter' || type === 'CatchClause' || (type === 'Variable' && isOfLoop))
        this.#problem ??= `needs ${variable.name}, which has no declaration that a worker could run`;
      else this.#add(declaration);
    }
    for (const statement of this.#configuringStatements(variable)) this.#add(statement);
  }

  #add(part: Node): void {
    if (this.#parts.has(part)) return;
    this.#parts.add(part);
    walk(part, (node) => {
      const variable = this.scopes.variableAt(node);
      if (!variable || variable.defs.length === 0) return;
      if (!contains(part, variable.defs[0]!.node as Node)) this.#need(variable);
    });
  }

  /** Those of the variable's own block that run before the user does. */
  #configuringStatements(variable: Variable): Node[] {
    if (isBuiltin(specifierOf(variable) ?? '')) return [];
    const block = blockOf(variable.scope);
    const body = (isFunction(block) ? block.body : block) as Node;
    const statements = 'body' in body && Array.isArray(body.body) ? (body.body as Node[]) : [];
    return statements.slice(0, this.#endOfSetUp(statements)).filter((each) => this.#configures(each, variable, []));
  }

  /** The statement that holds the user; or, if that only defines a function, the first that mentions the function. */
  #endOfSetUp(statements: readonly Node[]): number {
    const at = statements.findIndex((statement) => this.user && contains(statement, this.user));
    if (at < 0) return statements.length;
    const definition = findNode(statements[at]!, (node) => isDefinition(node) && contains(node, this.user!), true);
    const { id } = (definition ?? {}) as { id?: Node };
    if (id?.type !== 'Identifier') return at;
    const mentions = (statement: Node): boolean =>
      !isFunction(statement) &&
      !!findNode(statement, (node) => node !== id && node.type === 'Identifier' && node.name === id.name, true);
    const first = statements.findIndex(mentions);
    return first < 0 ? statements.length : first;
  }

  #configures(statement: Node, variable: Variable, callers: readonly Node[]): boolean {
    if (this.user && contains(statement, this.user)) return false;
    if (/Declaration$/.test(statement.type) && callers.at(-1) !== statement) return false;
    const isConfiguring = (node: Node): boolean =>
      node.type === 'ExpressionStatement' && this.#changes(node.expression, variable, callers);
    return findNode(statement, isConfiguring, true) !== undefined;
  }

  #changes(expression: Node, variable: Variable, callers: readonly Node[]): boolean {
    const changes = (part: Node): boolean => this.#changes(part, variable, callers);
    const isRoot = (node: Node): boolean => this.scopes.variableAt(rootOf(node)) === variable;
    switch (expression.type) {
      case 'AwaitExpression':
        return changes(expression.argument);
      case 'ChainExpression':
        return changes(expression.expression);
      case 'SequenceExpression':
        return expression.expressions.some(changes);
      case 'LogicalExpression':
        return changes(expression.right);
      case 'AssignmentExpression':
        return isRoot(expression.left);
      case 'UnaryExpression':
        return expression.operator === 'delete' && isRoot(expression.argument);
      case 'CallExpression':
        return this.#isChangingCall(expression, variable, callers);
      default:
        return false;
    }
  }

  #isChangingCall(call: NodeOf<'CallExpression'>, variable: Variable, callers: readonly Node[]): boolean {
    const { callee } = call;
    const root = this.scopes.variableAt(rootOf(callee));
    const isNamed = this.#named.includes(variable);
    if (root === variable) return isNamed || !specifierOf(variable) || CONFIGURING_NAME.test(calledName(callee));
    const isGiven = call.arguments.some(
      (part) => !/Call/.test(part.type) && this.scopes.variableAt(rootOf(part)) === variable,
    );
    if (textOf(this.tree, callee) === 'Object.assign')
      return this.scopes.variableAt(rootOf(call.arguments[0] ?? call)) === variable;
    if (isGiven && isNamed && root && !isBuiltin(specifierOf(root) ?? '')) return true;
    // `plugins.forEach((plugin) => md.use(plugin))`, or a call of a function that only sets things up.
    const declared = callee.type === 'Identifier' ? (root?.defs[0]?.node as Node | undefined) : undefined;
    const called = declared?.type === 'VariableDeclarator' ? declared.init : declared;
    const functions = calledName(callee) === 'forEach' ? call.arguments : [called];
    return functions.some((fn) => {
      if (!fn || !isFunction(fn) || callers.includes(fn)) return false;
      if (fn.body.type === 'BlockStatement') return this.#configures(fn, variable, [...callers, fn]);
      return this.#changes(fn.body, variable, [...callers, fn]);
    });
  }

  /** Whether the rest of the program could change it, or see what the workers' copies are put through. */
  #isShared(variable: Variable): boolean {
    const parts = [...this.#parts];
    const isInFunction = (use: Variable['references'][number]): boolean =>
      use.from.variableScope !== variable.scope.variableScope;
    const uses = variable.references;
    const outside = uses.filter((use) => !parts.some((part) => contains(part, identifierOf(use))));
    const isAssignedLater =
      outside.some((use) => use.isWrite()) || uses.some((use) => use.isWrite() && isInFunction(use));
    if (outside.length === 0 || this.#named.includes(variable)) return false;
    if (isAssignedLater) this.#problem ??= `needs ${variable.name}, which the program assigns as it runs`;
    return !specifierOf(variable) && this.#visible.get(variable.name) === variable;
  }

  /** The body of an async function that returns these variables. Each block of the file is a block here. */
  #code(returned: readonly Variable[]): string {
    const all = [...this.#parts];
    const parts = all.filter((part) => !all.some((other) => other !== part && contains(other, part)));
    const depthOf = (part: Node): number =>
      [...ancestorsOf(this.tree, part)].filter(({ type }) => type === 'BlockStatement').length;
    const orderOf = (part: Node): number => (part.type.startsWith('Import') ? 0 : 1);
    parts.sort((a, b) => depthOf(a) - depthOf(b) || orderOf(a) - orderOf(b) || a.start - b.start);
    let [code, depth] = ['', 0];
    for (const part of parts) {
      for (; depth < depthOf(part); depth++) code += '{';
      code += `${this.#textOf(part)};\n`;
    }
    return `${code}return{${returned.map(({ name }) => name)}}${'}'.repeat(depth)}`;
  }

  #textOf(part: Node): string {
    const parent = this.tree.parentOf(part)!;
    if (parent.type === 'ImportDeclaration') {
      const { local, specifier, name } = importAt(part, parent);
      const isJson = parent.attributes?.length ? ',{with:{type:"json"}}' : '';
      return `const ${local}=(await import(${JSON.stringify(specifier)}${isJson}))${name === undefined ? '' : `[${JSON.stringify(name)}]`}`;
    }
    let [text, done] = ['', part.start];
    walk(part, (node) => {
      if (node.type !== 'MetaProperty' || node.meta.name !== 'import') return;
      text += `${this.tree.text.slice(done, node.start)}__pf_meta`;
      done = node.end;
    });
    text += this.tree.text.slice(done, part.end);
    return parent.type === 'VariableDeclaration' ? `${parent.kind} ${text}` : text;
  }
}

function isDefinition(node: Node): boolean {
  if (node.type === 'VariableDeclarator')
    return !!node.init && (isFunction(node.init) || node.init.type === 'ClassExpression');
  return node.type === 'FunctionDeclaration' || node.type === 'ClassDeclaration';
}

/** `md`, for `md.use(a).options.html`. */
export function rootOf(node: Node): Node {
  if (node.type === 'MemberExpression') return rootOf(node.object);
  if (node.type === 'SequenceExpression') return rootOf(node.expressions.at(-1)!);
  return node.type === 'CallExpression' ? rootOf(node.callee) : node;
}

function calledName(callee: Node): string {
  if (callee.type === 'SequenceExpression') return calledName(callee.expressions.at(-1)!);
  if (callee.type === 'MemberExpression') return memberName(callee) ?? '';
  return callee.type === 'Identifier' ? callee.name : '';
}

/** What it is imported or required from, if it holds no more than that. */
export function specifierOf(variable: Variable): string | undefined {
  const declaration = variable.defs[0]?.node as Node | undefined;
  if (declaration?.type !== 'VariableDeclarator') return importOf(variable)?.specifier;
  let value: Node | null | undefined = declaration.init;
  for (;;) {
    const first: Node | undefined = value?.type === 'CallExpression' ? value.arguments[0] : undefined;
    const callee: string =
      value?.type === 'CallExpression' && value.callee.type === 'Identifier' ? value.callee.name : '';
    const source = value?.type === 'ImportExpression' ? value.source : callee === 'require' && first;
    if (source) return source.type === 'Literal' ? String(source.value) : undefined;
    // Compilers wrap `require` in helpers such as `__toESM`.
    if (callee.startsWith('__')) value = first;
    else if (value?.type === 'MemberExpression') value = value.object;
    else if (value?.type === 'AwaitExpression') value = value.argument;
    else return undefined;
  }
}

function importOf({ defs: [definition] }: Variable): PackageImport | undefined {
  if (definition?.type !== 'ImportBinding') return undefined;
  return importAt(definition.node as Node, definition.parent as unknown as NodeOf<'ImportDeclaration'>);
}

function importAt(node: Node, { source }: NodeOf<'ImportDeclaration'>): PackageImport {
  const { local } = node as NodeOf<'ImportSpecifier'>;
  const common = { local: local.name, specifier: String(source.value) };
  if (node.type === 'ImportDefaultSpecifier') return { ...common, name: 'default' };
  if (node.type !== 'ImportSpecifier') return common;
  return { ...common, name: node.imported.type === 'Identifier' ? node.imported.name : String(node.imported.value) };
}
