// The second iterator of a generator or a library: the call that made the loop's own is made again. That is allowed
// only for code that changes nothing outside itself, or nothing but what it is given, of which it then gets a copy.
import { statSync } from 'node:fs';
import { types } from 'node:util';
import type { SiteDescriptor } from '../../../compiler/site.js';
import { findNode, isLoop, type Node } from '../../../compiler/syntax.js';
import { LEFT_BEHIND } from '../../../heap/snapshot.js';
import { isObject, Kind } from '../../../heap/graph.js';
import { hostAt, hostPathOf } from '../../../heap/hosts.js';
import { Variable, type Variables } from '../../../heap/variables.js';
import { Reach } from '../../../speculation/reach.js';
import { budgetOf, withinBudget } from '../../../speculation/subject.js';
import { isHarmless } from '../../../tracking/effects/harmless.js';
import { fileStreamOf } from './file-stream.js';
import { PATIENCE_MS, readOnly, refuseDrawing, type Dependencies, type Forecast } from './lookahead.js';
import type { Making } from './making.js';

type Call = Pick<Making, 'receiver' | 'values'>;

/** Beside the harmless parts of Node: those that only read files, or wait. */
const READS_OR_WAITS = [
  /^node:fs(\/promises|\.promises)?\.(createReadStream|(readFile|readdir|l?stat|exists|access|realpath|opendir)(Sync)?)$/,
  /^node:(fs\.(close|read|promises)|fs(\/|\.)promises\.open|readline(\/promises)?\.createInterface)$/,
  /^node:(zlib\.create(Gunzip|Unzip|Inflate|BrotliDecompress)|path\.(resolve|relative|sep))$/,
  /^(global:|node:timers(\/promises)?\.)set(Immediate|Timeout)$/,
];
/** What could change a file through a handle, or move the place in one that was opened elsewhere. */
const UNSAFE_WITH_FILES =
  /^(fd|write|writev|writeFile|appendFile|createWriteStream|truncate|chmod|chown|utimes|[wa]x?\+?)$/;
/** How many of the strings that it can reach are tried as paths. */
const MOST_PATHS = 2000;

export function forecastOfCall(making: Making, descriptor: SiteDescriptor, isAsync: boolean): Forecast {
  const { fn, onCopy } = making;
  const name = descriptor.iterable!;
  const isStream = (value: unknown): boolean => isAsync && !!fileStreamOf(value);
  const givenTo = ({ receiver, values }: Call): unknown[] => [
    fn,
    receiver,
    ...values.filter((value) => !isStream(value)),
  ];
  const copies = new Set(onCopy?.copies.values());
  /** Decided by the first check. */
  let second: Call | undefined;
  return {
    isAsync,
    runsProgram: true,
    open() {
      const values = second!.values.map((value) => (isStream(value) ? fileStreamOf(value)!.copy() : value));
      return Reflect.apply(fn as () => Iterator<unknown>, second!.receiver, values) as Iterator<unknown>;
    },
    check(variables): Dependencies {
      for (const stream of making.values.filter(isStream)) fileStreamOf(stream)!.checkListeners(name);
      const reach = reachOf(givenTo(making), variables, name);
      const changed = changedBy(reach);
      second ??= changed.length > 0 && onCopy && !making.values.some(isStream) ? onCopy : making;
      const ofSecond = second === making ? reach : reachOf(givenTo(second), variables, name);
      const shared = changedBy(ofSecond).find((node) => !copies.has(node));
      if (shared) refuseDrawing(name, `may change ${ofSecond.origins.pathOf(ofSecond.find(shared) ?? 0)}`);
      const readsFiles = checkHosts(reach, givenTo(making), name);
      if (isAsync) checkEnding(reach, descriptor);
      const isData = (id: number): boolean => reach.kinds[id] !== Kind.Host && reach.kinds[id] !== Kind.Symbol;
      const nodes = reach.nodes.filter((_, id) => isData(id)) as object[];
      return {
        nodes: nodes.map((node) => readOnly(node, isCode(node) ? reach.names : 'whole')),
        readsFiles,
        // The iterator may hold on to an object that it has taken out of what it was given.
        changed: second === making ? [] : [...changed, ...onCopy!.copies.keys()],
        isOld(object) {
          if (copies.has(object)) refuseDrawing(name, 'gives objects that it may also change');
          return reach.find(object) !== undefined;
        },
      };
    },
  };
}

function reachOf(given: readonly unknown[], variables: Variables, name: string): Reach {
  const path = hostPathOf(given[0]);
  if (path !== undefined && path !== 'String.prototype.matchAll')
    refuseDrawing(name, 'is a built-in iterator that parfor cannot make a second of');
  const explore = (methods: Set<string> | true): Reach => {
    const found = new Reach(variables, budgetOf(PATIENCE_MS), methods);
    for (const value of given) if (isObject(value)) found.add(value, 'what it is given');
    withinBudget(() => found.complete());
    return found;
  };
  // A library's other methods often print, draw random numbers or fill caches.
  const named = explore(new Set());
  const reach = named.writes.callsByKey || named.writes.callsLocal ? explore(true) : named;
  const unseen = [...reach.refused.values()].find((what) => what !== LEFT_BEHIND);
  if (unseen) refuseDrawing(name, `uses ${unseen}`);
  if (reach.names.has('random')) refuseDrawing(name, 'draws random numbers');
  return reach;
}

function changedBy(reach: Reach): object[] {
  return reach
    .writtenClaims()
    .map(({ node }) => node)
    .filter((node) => !isCode(node));
}

/** Returns whether the code reads files. */
function checkHosts(reach: Reach, given: readonly unknown[], name: string): boolean {
  const used = reach.hosts.flatMap((path) => membersUsed(path, reach.names));
  const unsafe = used.find((path) => !isHarmless(path) && !READS_OR_WAITS.some((pattern) => pattern.test(path)));
  if (unsafe) refuseDrawing(name, `uses ${unsafe.replace(/^\w+:/, '')}`);
  if (!used.some((path) => path.startsWith('node:fs'))) return false;
  const opens = used.some((path) => /\.(open|close|read|createReadStream)$/.test(path));
  const risky = opens && [...reach.names].find((each) => UNSAFE_WITH_FILES.test(each));
  if (risky) refuseDrawing(name, 'may write to a file, or read one that is already open');
  const device = [...stringsOf(reach, given)].slice(0, MOST_PATHS).find(isDevice);
  if (device) refuseDrawing(name, `may read ${device}, which can be read only once`);
  return true;
}

/** Of a module, the code is taken to use every member that it names anywhere. */
function membersUsed(path: string, names: ReadonlySet<string>): string[] {
  const host = hostAt(path);
  if (typeof host !== 'object' || !host || path.startsWith('global:')) return [path];
  const named = Object.keys(host).filter((key) => names.has(key) && key !== 'default');
  return named.flatMap((key) => membersUsed(`${path}.${key}`, names));
}

function* stringsOf(reach: Reach, given: readonly unknown[]): Generator<string> {
  const variables = reach.functions.flatMap(({ variables }) => [...variables.values()].map((each) => each.read()));
  const held = reach.nodes.flatMap((node, id) =>
    reach.kinds[id] === Kind.Array || reach.kinds[id] === Kind.Object
      ? Object.values(Object.getOwnPropertyDescriptors(node)).map(({ value }) => value as unknown)
      : [],
  );
  for (const value of [...given, ...variables, ...reach.names, ...held]) if (typeof value === 'string') yield value;
}

function isDevice(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return !!stats && !stats.isFile() && !stats.isDirectory();
  } catch {
    return false;
  }
}

/**
 * Asynchronous code cannot be stopped from outside. So where the body may leave the loop, the items after its last one
 * must be sure to come.
 */
function checkEnding({ functions }: Reach, { source, iterable }: SiteDescriptor): void {
  if (!/\b(break|return|throw|exit|continue\s+[\w$])/.test(source)) return;
  const units = functions.map(({ closure }) => closure.unit.node);
  const generators = units.filter((unit) => findNode(unit, (node) => node.type === 'YieldExpression'));
  const mayNotYield = (node: Node): boolean => isOpenEnded(node) && (generators.length > 1 || !alwaysYields(node));
  if (generators.some((unit) => findNode(unit, mayNotYield)))
    refuseDrawing(iterable!, 'has a loop that may go on for ever once the body has had its last item');
}

function isOpenEnded(node: Node): boolean {
  return /WhileStatement$/.test(node.type) || (node.type === 'ForStatement' && !node.test);
}

function alwaysYields(loop: Node): boolean {
  if (!isLoop(loop) || findNode(loop.body, ({ type }) => type === 'ContinueStatement')) return false;
  const statements = loop.body.type === 'BlockStatement' ? loop.body.body : [loop.body];
  const isYield = (node: Node): boolean => node.type === 'YieldExpression' && !node.delegate;
  return statements.some((each) => each.type === 'ExpressionStatement' && isYield(each.expression));
}

/** A function or a prototype, of which the iterator uses only what it names. */
function isCode(node: object): boolean {
  if (node instanceof Variable || types.isProxy(node)) return false;
  if (typeof node === 'function' || Object.hasOwn(node, 'constructor')) return true;
  return /^%(Async)?GeneratorFunction\.prototype$/.test(hostPathOf(Object.getPrototypeOf(node)) ?? '');
}
