// Gets a script's outline: from the disk cache, or from a thread that parses while the main thread goes on working.
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import { cacheKey, readCache, writeCache } from '../cache/index.js';
import { withPlainJson } from '../cache/plain-json.js';
import type { Outline } from '../compiler/outline.js';

/** This much, in all, is parsed on the spot: it takes about as long as starting a thread. */
const CHARACTERS_WITHOUT_THREAD = 24_000;
/** Parsing takes about a hundred times the text's memory. */
const LONGEST_SCRIPT = 4_000_000;
/** The main thread cannot see the other one die while it runs a loop. */
const GIVE_UP_MS = 60_000;

/** In place of the count of open requests, once the thread has left for want of any. */
export const THREAD_GONE = -1;

export interface OutlineThreadData {
  readonly port: MessagePort;
  readonly openRequests: Int32Array;
}

export interface Question {
  readonly id: number;
  readonly source: string;
  readonly key: string | undefined;
}

export type Answer = readonly [id: number, json: string];

/** An outline is being made. What threw it can be tried again later, and loses nothing that it had learnt. */
export class CodeNotReady extends Error {
  constructor() {
    super('The code is still being analysed.');
  }
}

/** `null` for a script that has no outline. */
export function outlineAsJson({ source, key }: Omit<Question, 'id'>): string {
  const { outlineOf } = require('../compiler/outline.js') as typeof import('../compiler/outline.js');
  const json = withPlainJson(() => JSON.stringify(outlineOf(source) ?? null));
  if (key) writeCache(key, json);
  return json;
}

let charactersParsed = 0;

export class OutlineRequest {
  #outline: Outline | null | undefined;
  #json: string | undefined;
  #askedAt: number | undefined;

  constructor(private readonly source: string) {}

  /** Undefined for a script that has none. Unless it `waits`, it may throw CodeNotReady. */
  take(waits: boolean): Outline | undefined {
    if (this.#outline === undefined) {
      this.#outline = JSON.parse(this.#fetch(waits)) as Outline | null;
      this.#json = undefined;
    }
    return this.#outline ?? undefined;
  }

  #fetch(waits: boolean): string {
    const { source } = this;
    if (source.length > LONGEST_SCRIPT) return 'null';
    if (this.#askedAt !== undefined) {
      thread?.receive();
      if (this.#json !== undefined) return this.#json;
      if (!waits && performance.now() - this.#askedAt > GIVE_UP_MS) return 'null';
      if (!waits) throw new CodeNotReady();
    }
    // Code that the program makes with `Function` may never come again.
    const key = source.startsWith('(function anonymous(') ? undefined : cacheKey('outline', source);
    const stored = key && readCache(key);
    if (stored) return stored.toString();
    if (!waits && charactersParsed + source.length > CHARACTERS_WITHOUT_THREAD && this.#ask(key))
      throw new CodeNotReady();
    charactersParsed += source.length;
    return outlineAsJson({ source, key });
  }

  /** False if no thread can be started. */
  #ask(key: string | undefined): boolean {
    try {
      if (!thread?.reserve()) (thread = new OutlineThread()).reserve();
    } catch {
      return false;
    }
    thread.ask(this.source, key, (json) => (this.#json = json));
    this.#askedAt = performance.now();
    return true;
  }
}

class OutlineThread {
  readonly #port: MessagePort;
  readonly #openRequests = new Int32Array(new SharedArrayBuffer(4));
  readonly #takers = new Map<number, (json: string) => void>();
  readonly #listeners: (() => void)[] = [];
  #nextId = 0;

  constructor() {
    const { port1, port2: port } = new MessageChannel();
    this.#port = port1.on('message', (answer: Answer) => this.#deliver(answer));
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

  ask(source: string, key: string | undefined, take: (json: string) => void): void {
    this.#takers.set(this.#nextId, take);
    this.#port.postMessage({ id: this.#nextId++, source, key } satisfies Question);
  }

  receive(): void {
    for (let next; (next = receiveMessageOnPort(this.#port));) this.#deliver(next.message as Answer);
  }

  get isBusy(): boolean {
    this.receive();
    return this.#takers.size > 0;
  }

  whenIdle(listener: () => void): void {
    this.#listeners.push(listener);
    this.#port.ref();
  }

  #deliver([id, json]: Answer): void {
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

/** Whether trying again after CodeNotReady would get further. */
export function isCodeReady(): boolean {
  return !thread?.isBusy;
}

/** Settles when `isCodeReady`. */
export function codeReady(): Promise<void> {
  return new Promise((resolve) => (isCodeReady() ? resolve() : thread!.whenIdle(resolve)));
}
