// What a loop marked `perWorker` needs from its file: the set-up for the workers, a way to read the variables that it
// names, and taps on its calls, by which the main thread records what an iteration computes.
import { isBuiltin } from 'node:module';
import { ParforError } from '../../diagnostics/index.js';
import { folderOfPackage, modulesToLoad } from '../package-folder.js';
import { NotInScope, rootOf, setUpFor, specifierOf } from '../set-up.js';
import { splitItems, type EarlyPackages, type SiteDescriptor } from '../site.js';
import { ancestorsOf, isFunction, textOf, walk, type Node, type Tree } from '../syntax.js';
import { literal, type Edits } from './edits.js';
import type { Marked } from './marked.js';
import type { FileContext } from './site-variables.js';

type Context = FileContext & { readonly file: string };

/** Throws a ParforError for a package that is not installed, or a name that is not in scope. */
export function describePerWorker(context: Context, marked: Marked): SiteDescriptor['perWorker'] {
  const { tree, scopes, file } = context;
  const items = marked.clauses.perWorker;
  if (!items) return undefined;
  const refuse = (message: string): never => {
    throw new ParforError({ code: 'bad-clause', message, place: { file, line: marked.line } });
  };
  const missing = splitItems(items).packages.find((name) => !folderOfPackage(name, file));
  if (missing !== undefined) refuse(`perWorker names package:${missing}, which is not installed for this file.`);
  try {
    const tapped = tapsIn(context, marked).map((node) => textOf(tree, node));
    return { setUp: setUpFor(tree, scopes, marked.statement, items), tapped };
  } catch (error) {
    if (error instanceof NotInScope) refuse(error.message);
    throw error;
  }
}

/** Returns the code for the site, which now also tells it how to read the set-up's variables. */
export function writePerWorker(
  context: Context & { readonly edits: Edits },
  marked: Marked,
  { setUp }: NonNullable<SiteDescriptor['perWorker']>,
  site: string,
  siteVariable: string,
): string {
  for (const node of tapsIn(context, marked))
    context.edits.wrap(node, `${siteVariable}.tap(${literal(textOf(context.tree, node))},`, ')');
  const names = new Set([...setUp.made, ...setUp.shared, ...setUp.imports.map(({ local }) => local)]);
  return `${site}.seeing({${[...names].map((name) => `${name}:()=>${name}`)}})`;
}

/** Undefined where the file may prepare the environment that a package reads as it loads. */
export function earlyPackagesOf(context: Context, marked: readonly Marked[]): EarlyPackages | undefined {
  const { tree, scopes, file } = context;
  if (/process\.env\.\w+\s*\S*=[^=]|dotenv|loadEnvFile/.test(tree.text)) return undefined;
  const users = marked.filter(({ clauses }) => clauses.perWorker);
  const specifiers = users.flatMap(
    ({ statement, clauses }) => setUpFor(tree, scopes, statement, clauses.perWorker!).specifiers,
  );
  const modules = modulesToLoad(specifiers, file, tree.program.sourceType === 'module');
  return modules.length > 0 ? { file, modules, workers: users[0]!.clauses.workers } : undefined;
}

/** The calls that may depend on the packages. A worker tells them by their text, so it must be their own. */
function tapsIn({ tree, scopes }: Context, marked: Marked): Node[] {
  const parts = 'loop' in marked ? [marked.loop.body] : marked.call.arguments.filter(isFunction);
  const found = new Map<string, Node | undefined>();
  for (const part of parts) {
    walk(part, (node, parent) => {
      if (node.type === 'ChainExpression') return false;
      const call = node.type === 'AwaitExpression' ? node.argument : node;
      if (call.type !== 'CallExpression' || parent?.type === 'AwaitExpression') return true;
      const variable = scopes.variableAt(rootOf(call));
      const isUnfit =
        parent?.type === 'NewExpression' || parent?.type === 'ExpressionStatement' || endsFunction(tree, node);
      const text = textOf(tree, node);
      if (variable && !isBuiltin(specifierOf(variable) ?? ''))
        found.set(text, found.has(text) || isUnfit ? undefined : node);
      return true;
    });
  }
  return [...found.values()].filter((node) => node !== undefined);
}

/** The function's text would then end in the middle of an edit. */
function endsFunction(tree: Tree, node: Node): boolean {
  return [...ancestorsOf(tree, node)].some((outer) => isFunction(outer) && outer.end === node.end);
}
