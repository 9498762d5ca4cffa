// The main thread's side of `perWorker`: which values a capture must not copy, and how a worker gets its own.
import { readFileSync } from 'node:fs';
import { isAbsolute, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { types } from 'node:util';
import { folderOfPackage } from '../compiler/package-folder.js';
import { splitItems, withoutEdits, type SetUp } from '../compiler/site.js';
import { compiledFiles, packageIn } from './compiled.js';
import { DigestRecorder, type KnownItem } from './digest.js';
import { isObject } from './graph.js';
import { hostPathOf, isNative, sourceOf } from './hosts.js';
import { scriptUrls } from './inspector.js';
import { scriptOf } from './scripts.js';
import type { PerWorkerPlan, PerWorkerRecipe } from './snapshot.js';
import { orUnreadable } from './variables.js';

export interface PerWorkerClause {
  /** Variables and `package:name`. */
  readonly items: readonly string[];
  /** The file of the loop or the callback. */
  readonly file: string;
  readonly setUp: SetUp;
  /** The texts of the expressions whose values are given to the `recorder`. */
  readonly tapped: readonly string[];
  /** Reads one of the set-up's variables. Undefined if it cannot. */
  read(name: string): unknown;
}

/** How far below a module's exports a function is looked for. */
const DEEPEST_PATH = 3;
/** Compilers export through such getters. Any other may load a module, or warn. */
const PLAIN_GETTER = /^(\(\)\s*=>|(function|get)\s*\w*\(\)\s*\{\s*return)\s*[\w$]+(\.[\w$]+|\[\w+\])*;?\s*\}?$/;

export class PerWorker {
  /** Set while the main thread runs the item that the workers are to repeat. */
  recorder: DigestRecorder | undefined;
  /** The main thread's values of the set-up's shared variables. The array is a root of every capture. */
  readonly shared: unknown[] = [];
  readonly #packages: ReadonlyMap<string, string | undefined>;
  readonly #recipes = new WeakMap<object, PerWorkerRecipe>();
  readonly #indexed = new Set<string>();
  /** Those with a recipe whose members have none yet. */
  readonly #unopened: object[] = [];
  #made = new Map<unknown, PerWorkerRecipe>();
  #plan: Omit<PerWorkerPlan, 'shared'> | undefined;

  constructor(readonly clause: PerWorkerClause) {
    const { packages } = splitItems(clause.items);
    this.#packages = new Map(packages.map((name) => [name, folderOfPackage(name, clause.file)]));
  }

  /** The workers have a new snapshot, and the main thread is about to run its first iteration. */
  startRecording(): KnownItem {
    this.recorder = new DigestRecorder();
    return { digests: this.recorder.digests, sinceMs: Date.now() };
  }

  /** Returns whether it was. */
  stopRecording(): boolean {
    const wasRecording = !!this.recorder;
    this.recorder = undefined;
    return wasRecording;
  }

  /** Call before each walk of the heap. `callback` is a function that workers are to call as it is. Returns why the clause cannot be followed. */
  refresh(callback: object | undefined): string | undefined {
    const { setUp, read } = this.clause;
    this.#plan ??= this.#newPlan();
    this.#made = new Map(setUp.made.map((name) => [read(name), { made: name, path: [] }]));
    this.shared.splice(0, Infinity, ...setUp.shared.map(read));
    const problem = this.#plan.setUps.find((each) => each.problem)?.problem;
    if (problem) return `The set-up for ${this.#plan.clause} ${problem}.`;
    const isOwn = callback && this.recipeOf(callback);
    return isOwn && 'The callback is itself a function of each worker: call it from an arrow function.';
  }

  /** `shared` is the node of that array. */
  planFor(shared: number): PerWorkerPlan {
    return { ...this.#plan!, shared };
  }

  /** Undefined for a value that is copied as any other. */
  recipeOf(value: object): PerWorkerRecipe | undefined {
    const known = this.#made.get(value) ?? this.#recipes.get(value);
    if (known || this.packageOf(value) === undefined) return known;
    // The program may have loaded more of the package since the plan was made.
    for (const file of Object.keys(require.cache))
      if (isCommonJs(file) && this.#packageAt(file)) this.#indexModule(file, () => require.cache[file]!.exports);
    // Asking Node for an ES module's exports reads its file again, so that is put off until they are missed.
    for (const { file } of this.#recipes.has(value) ? [] : this.#plan!.modules)
      this.#indexModule(file, () => require(file));
    for (let next; !this.#recipes.has(value) && (next = this.#unopened.shift());) this.#addMembers(next);
    return this.#recipes.get(value);
  }

  /** A new instance of a class can come back from a worker if its prototype is a node, and all its state is properties. */
  returnablePrototypeOf(Class: object): object | undefined {
    const prototype = this.packageOf(Class) === undefined ? undefined : memberOf(Class, 'prototype');
    if (!isObject(prototype) || !this.#recipes.has(prototype)) return undefined;
    for (let each = Class; each !== Function.prototype; each = Object.getPrototypeOf(each) ?? Function.prototype)
      if (isNative(each) || scriptOf(each).mayHideState) return undefined;
    return prototype;
  }

  /** The named package whose code a function is. */
  packageOf(value: object): string | undefined {
    const hasFile = this.#packages.size > 0 && typeof value === 'function' && !isNative(value);
    return hasFile ? this.#packageAt(scriptOf(value).file ?? '') : undefined;
  }

  #packageAt(file: string): string | undefined {
    const installed = packageIn(file);
    if (installed !== undefined) return this.#packages.has(installed) ? installed : undefined;
    // A workspace's package is linked, and so has a path of its own.
    return [...this.#packages].find(([, folder]) => folder && file.startsWith(folder + sep))?.[0];
  }

  #newPlan(): Omit<PerWorkerPlan, 'shared'> {
    const { items, file, setUp, read, tapped } = this.clause;
    const loaded = this.#packages.size > 0 ? loadedFiles() : new Map<string, undefined>();
    const modules = [...loaded.keys()]
      .filter((each) => this.#packageAt(each) !== undefined && !each.endsWith('.json'))
      .map((each) => ({ file: each, isCommonJs: isCommonJs(each) }));
    for (const each of modules)
      if (each.isCommonJs) this.#indexModule(each.file, () => require.cache[each.file]!.exports);
    const imports = setUp.imports.filter(({ local }) => {
      const value = read(local);
      const isOfCommonJs = this.#recipes.has(value as object) || modules.every((each) => each.isCommonJs);
      if (!isOfCommonJs) this.#index(value, { imported: local, path: [] });
      return !isOfCommonJs;
    });
    const others = [...loaded].filter(([each]) => each !== file && !packageIn(each) && !this.#packageAt(each));
    const setUps = [...others.flatMap(([each, code]) => this.#setUpOfOther(each, code)), { ...setUp, imports, file }];
    return { clause: `perWorker(${items.join(', ')})`, modules, setUps, tapped };
  }

  /** Another of the program's files may configure the packages too. */
  #setUpOfOther(file: string, code: string | undefined): PerWorkerPlan['setUps'] {
    const source = code ?? orUnreadable(() => readFileSync(file, 'utf8'));
    const names = [...this.#packages.keys()];
    const isImported = (name: string): boolean =>
      [`'${name}`, `"${name}`].some((text) => (source as string).includes(text));
    if (typeof source !== 'string' || !names.some(isImported) || file.startsWith(OWN_FOLDER)) return [];
    const { setUpOfSource } = require('../compiler/set-up.js') as typeof import('../compiler/set-up.js');
    const items = names.map((name) => `package:${name}`);
    const setUp = orUnreadable(() => setUpOfSource(withoutEdits(source), undefined, items));
    return isObject(setUp) && (setUp as SetUp).code ? [{ ...(setUp as SetUp), imports: [], file }] : [];
  }

  #indexModule(file: string, exports: () => unknown): void {
    if (this.#indexed.has(file)) return;
    this.#indexed.add(file);
    this.#index(orUnreadable(exports), { file, path: [] });
  }

  /** What lies deeper than an export and its prototype is looked for only when one of its functions is met. */
  #index(root: unknown, recipe: PerWorkerRecipe): void {
    if (this.#add(root, recipe)) this.#addMembers(root);
  }

  #addMembers(owner: object): void {
    if (types.isProxy(owner) || Array.isArray(owner) || ArrayBuffer.isView(owner)) return;
    const recipe = this.#recipes.get(owner)!;
    for (const key of Object.getOwnPropertyNames(owner)) {
      const member = key === 'caller' || key === 'arguments' ? undefined : orUnreadable(() => memberOf(owner, key));
      const path = [...recipe.path, key];
      if (!this.#add(member, { ...recipe, path })) continue;
      if (path.length < DEEPEST_PATH) this.#unopened.push(member);
      const prototype = typeof member === 'function' && !types.isProxy(member) && memberOf(member, 'prototype');
      if (this.#add(prototype, { ...recipe, path: [...path, 'prototype'] })) this.#unopened.push(prototype);
    }
  }

  #add(value: unknown, recipe: PerWorkerRecipe): value is object {
    if (!isObject(value) || this.#recipes.has(value) || hostPathOf(value) !== undefined) return false;
    this.#recipes.set(value, recipe);
    return true;
  }
}

const OWN_FOLDER = __dirname.slice(0, __dirname.lastIndexOf(sep) + 1);

function memberOf(owner: object, key: string): unknown {
  const { value, get } = Object.getOwnPropertyDescriptor(owner, key) ?? {};
  const isExport = get && !Object.hasOwn(owner, 'constructor') && PLAIN_GETTER.test(sourceOf(get));
  return isExport ? get.call(owner) : value;
}

function isCommonJs(file: string): boolean {
  return !!require.cache[file]?.loaded && !types.isModuleNamespaceObject(require.cache[file].exports);
}

/** Listing them is slow, and a worker loads later ones as the main thread did. */
let urlsAtFirstUse: readonly string[] | undefined;

/** In the order in which they were first met, each with its code if the loader has seen it. */
function loadedFiles(): Map<string, string | undefined> {
  const files = new Map<string, string | undefined>();
  for (const [code, { file }] of compiledFiles) files.set(file, code);
  if (files.size > 0) return files;
  // Without the loader, only the debugger knows which ES modules there are.
  for (const url of (urlsAtFirstUse ??= scriptUrls()))
    if (url.startsWith('file:') || isAbsolute(url)) files.set(pathOf(url), undefined);
  for (const file of Object.keys(require.cache)) files.set(file, undefined);
  return files;
}

function pathOf(url: string): string {
  return url.startsWith('file:') ? fileURLToPath(url) : url;
}
