// Gets a script's outline: from the disk cache, or from a thread that parses while the main thread goes on working.
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import { cacheKey, readCache, writeCache } from '../cache/index.js';
import { withPlainJson } from '../cache/plain-json.js';
import type { Outline } from '../compiler/outline.js';
import { compiledFiles, packageIn } from './compiled.js';

/** This much, in all, is parsed on the spot: it takes about as long as starting a thread. */
const CHARACTERS_WITHOUT_THREAD = 24_000;
/** Of a package's files that no capture has asked for, this much is parsed ahead: two or three seconds. */
const CHARACTERS_AHEAD = 1_500_000;
/** Parsing takes about a hundred times the text's memory. */
export const LONGEST_SCRIPT = 4_000_000;
/** The main thread cannot see the other one die while it runs a loop. */
const GIVE_UP_MS = 60_000;

/** In place of the count of open requests, once the thread has left for want of any. */
export const THREAD_GONE = -1;

export interface OutlineThreadData {
  readonly port: MessagePort;
  readonly openRequests: Int32Array;
}

export type Question = readonly [id: number, source: string];
export type OutlineAnswer = readonly [id: number, json: string];

/** An outline is being made. What threw it can be tried again later, and loses nothing that it had learnt. */
export class CodeNotReady extends Error {
  constructor(private readonly source: string) {
    super('The code is still being analysed.');
  }

  /** Whether this outline is there now. The rest of its package may take much longer. */
  get hasPassed(): boolean {
    return isCodeReady() || typeof asked.get(this.source) !== 'number';
  }
}

export function isMadeFromText(source: string): boolean {
  return source.startsWith('(function anonymous(');
}

/** Code that the program makes with `Function` may never come again, and is not stored. */
function keyOf(source: string): string | undefined {
  return isMadeFromText(source) ? undefined : cacheKey('outline', source);
}

export function storedOutline(source: string): string | undefined {
  const key = keyOf(source);
  return key && readCache(key)?.toString();
}

/** Makes it, and stores it. */
export function outlineAsJson(source: string): string {
  const { outlineOf } = require('../compiler/outline.js') as typeof import('../compiler/outline.js');
  const json = withPlainJson(() => JSON.stringify(outlineOf(source) ?? null));
  const key = keyOf(source);
  if (key) writeCache(key, json);
  return json;
}

let mayWait = true;
let charactersParsed = 0;
/** By source: when it was sent to the thread, or the answer. */
const asked = new Map<string, number | string>();

/** Within `work`, a script that would take long to parse is sent to the thread, and CodeNotReady is thrown. */
export function withoutWaiting<Result>(work: () => Result): Result {
  const before = mayWait;
  mayWait = false;
  try {
    return work();
  } finally {
    mayWait = before;
  }
}

/** Null for a script that has none. */
export function outlineFor(source: string): Outline | null {
  if (source.length > LONGEST_SCRIPT) return null;
  const json = asked.has(source) ? answerFor(source) : firstAttempt(source);
  asked.delete(source);
  return JSON.parse(json) as Outline | null;
}

function answerFor(source: string): string {
  thread?.receive();
  const answer = asked.get(source)!;
  if (typeof answer === 'string') return answer;
  if (mayWait) return outlineAsJson(source);
  if (performance.now() - answer < GIVE_UP_MS) throw new CodeNotReady(source);
  return 'null';
}

function firstAttempt(source: string): string {
  const stored = storedOutline(source);
  if (stored !== undefined) return stored;
  if (!mayWait && charactersParsed + source.length > CHARACTERS_WITHOUT_THREAD && ask(source)) {
    askForRestOfPackage(source);
    throw new CodeNotReady(source);
  }
  charactersParsed += source.length;
  return outlineAsJson(source);
}

const askedPackages = new Set<string>();

/** A capture would otherwise stop once for each of a package's files. */
function askForRestOfPackage(source: string): void {
  const name = packageIn(compiledFiles.get(source)?.file ?? '');
  if (name === undefined || askedPackages.has(name)) return;
  askedPackages.add(name);
  let characters = 0;
  for (const [code, { file }] of compiledFiles) {
    const fits = characters + code.length <= CHARACTERS_AHEAD;
    if (fits && !asked.has(code) && packageIn(file) === name && ask(code)) characters += code.length;
  }
}

/** False if no thread can be started. */
function ask(source: string): boolean {
  try {
    if (!thread?.reserve()) (thread = new OutlineThread()).reserve();
  } catch {
    return false;
  }
  asked.set(source, performance.now());
  thread.ask(source, (json) => asked.has(source) && asked.set(source, json));
  return true;
}

class OutlineThread {
  readonly #port: MessagePort;
  readonly #openRequests = new Int32Array(new SharedArrayBuffer(4));
  readonly #takers = new Map<number, (json: string) => void>();
  readonly #listeners: (() => void)[] = [];
  #nextId = 0;

  constructor() {
    const { port1, port2: port } = new MessageChannel();
    this.#port = port1.on('message', (answer: OutlineAnswer) => this.#deliver(answer));
    port1.unref();
    const workerData: OutlineThreadData = { port, openRequests: this.#openRequests };
    const { NODE_OPTIONS: _, ...env } = process.env;
    const options = { workerData, transferList: [port], execArgv: [], env, stdout: true, stderr: true };
    const worker = new Worker(require.resolve('./outline-thread.js'), options);
    worker.on('error', () => {}).on('exit', () => this.#abandon());
    worker.unref();
  }

  /** False if it has left. */
  reserve(): boolean {
    if (Atomics.add(this.#openRequests, 0, 1) !== THREAD_GONE) return true;
    Atomics.store(this.#openRequests, 0, THREAD_GONE);
    this.receive();
    return false;
  }

  ask(source: string, take: (json: string) => void): void {
    this.#takers.set(this.#nextId, take);
    this.#port.postMessage([this.#nextId++, source] satisfies Question);
  }

  receive(): void {
    for (let next; (next = receiveMessageOnPort(this.#port));) this.#deliver(next.message as OutlineAnswer);
  }

  get isBusy(): boolean {
    this.receive();
    return this.#takers.size > 0;
  }

  whenIdle(listener: () => void): void {
    this.#listeners.push(listener);
    this.#port.ref();
  }

  #deliver([id, json]: OutlineAnswer): void {
    this.#takers.get(id)?.(json);
    this.#takers.delete(id);
    if (this.#takers.size > 0) return;
    this.#port.unref();
    for (const listener of this.#listeners.splice(0)) listener();
  }

  #abandon(): void {
    Atomics.store(this.#openRequests, 0, THREAD_GONE);
    this.receive();
    for (const id of this.#takers.keys()) this.#deliver([id, 'null']);
  }
}

let thread: OutlineThread | undefined;

/** Whether the cache lacked outlines that this run needed, so that the next will get to the workers sooner. */
export function hasAnalysedCode(): boolean {
  return thread !== undefined;
}

/** Whether trying again after CodeNotReady would get further. */
export function isCodeReady(): boolean {
  return !thread?.isBusy;
}

/** Settles when `isCodeReady`. */
export function codeReady(): Promise<void> {
  return new Promise((resolve) => (isCodeReady() ? resolve() : thread!.whenIdle(resolve)));
}
