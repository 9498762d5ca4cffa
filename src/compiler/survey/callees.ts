// What the functions that a body calls do, as far as they are in its file.
import { mentionsIn, pathUsesOf, type Mention } from '../accesses.js';
import { CHUNK, functionBody, type Body } from '../body.js';
import { MUTATING_METHOD, variableOf } from '../paths.js';
import { contains, textOf, type Node } from '../syntax.js';
import { parseUnit } from '../unit.js';
import { doubtsAbout, isAlwaysRun, type Doubt } from './dependence.js';
import type { Names } from './names.js';

const EFFECT_GLOBAL = /^(set(Timeout|Interval|Immediate)|queueMicrotask|fetch|eval)$/;
const EFFECT_MODULE = /^(child_process|cluster|dgram|dns|https?|http2|net|readline|tls|worker_threads)\b/;
const WRITING_GLOBAL = /^(Object\.(assign|define)|Reflect\.|Atomics\.)/;
const KNOWN_MODULE = /^(assert|buffer|crypto|fs|path|url|util|zlib)\b/;
const BUILT_IN_PROTOTYPES = [Array, Map, Set, String, Number, RegExp, Uint8Array].map((Class) => Class.prototype);

export class Callees {
  readonly doubts: Doubt[] = [];
  readonly effects: Doubt[] = [];
  /** Calls of code that the file does not show. */
  readonly unseen = new Set<string>();
  readonly #followed = new Set<string>();

  constructor(private readonly isPrivate: (root: string) => boolean) {}

  /** `isShared` says which nodes the workers would run. */
  follow(body: Body, names: Names, isCertain: boolean, isShared: (node: Node) => boolean = () => true): void {
    for (const { call: node, steps, outer: name = '' } of pathUsesOf(body.unit)) {
      if (!node || !contains(body.region, node) || !isShared(node)) continue;
      const text = textOf(body.unit.tree, node.callee);
      if (text.startsWith(CHUNK)) continue;
      const module = names.moduleOf(name) ?? '';
      const always = isCertain && isAlwaysRun(body, node);
      const isGlobal = name !== '' && names.isGlobal(name);
      const isBuiltInMethod = BUILT_IN_PROTOTYPES.some((prototype) => String(steps.at(-1)) in prototype);
      if (isGlobal ? EFFECT_GLOBAL.test(name) : EFFECT_MODULE.test(module)) {
        this.effects.push({ isCertain: always, variable: text, what: `calls ${text}, which cannot be held back` });
      } else if (isGlobal && WRITING_GLOBAL.test(text)) this.unseen.add(text);
      else if (steps.length === 0 && names.functionSource(name)) this.#enter(name, names, always);
      else if (!isGlobal && !KNOWN_MODULE.test(module) && !isBuiltInMethod && (name || steps.length > 0)) {
        this.unseen.add(labelOf(text, steps.at(-1)));
      }
    }
  }

  #enter(name: string, names: Names, isCertain: boolean): void {
    const source = names.functionSource(name)!;
    const unit = this.#followed.has(source) ? undefined : parseUnit(source);
    this.#followed.add(source);
    if (!unit) return;
    const body = functionBody(unit);
    const mentions = mentionsIn(body).filter(({ root }) => !this.isPrivate(root));
    const doubts = [
      ...doubtsAbout(
        body,
        mentions.filter(({ rest }) => rest.length === 0),
      ),
      ...sharedWrites(mentions, names.insideFunction(name)),
    ];
    for (const doubt of doubts) {
      this.doubts.push({
        ...doubt,
        isCertain: isCertain && doubt.isCertain,
        what: `calls ${name}, which ${doubt.what}`,
      });
    }
    this.follow(body, names.insideFunction(name), isCertain);
  }
}

export function sharedWrites(mentions: readonly Mention[], names: Names): Doubt[] {
  const writes = mentions.filter(({ assignment, rest, method, root }) => {
    const isOfNode = root.startsWith('process.') || KNOWN_MODULE.test(names.moduleOf(variableOf(root)) ?? '');
    return (assignment && rest.length > 0) || (MUTATING_METHOD.test(method ?? '') && !isOfNode);
  });
  return writes.map(({ root }) => ({
    isCertain: false,
    variable: root,
    what: `may change ${root} for later iterations`,
  }));
}

function labelOf(callee: string, lastStep: unknown): string {
  if (/^[\w$.#]+$/.test(callee)) return callee;
  return typeof lastStep === 'string' ? `.${lastStep}` : 'a computed function';
}
