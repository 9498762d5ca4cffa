// The names that instrumented code shares with the worker that runs it. This file imports nothing.

/** Symbols. Under `WRITE` each object of a snapshot keeps its guard, and under `READ` a watched one its tracker. */
export const WRITE = '__pfW';
export const READ = '__pfR';
/** A getter that notes a read of the whole object and returns it. Patterns go through it. */
export const WHOLE = '__pfS';
/** On a built-in constructor: a function that is shown each new instance and its first argument. */
export const MADE = '__pfN';
/** The object of `Hooks`. */
export const HOOKS = '__pf';

/** Ordered statements reach the instrumenter as calls on the hooks. */
export function isHooks(node: { readonly type: string; readonly name?: string }): boolean {
  return node.type === 'Identifier' && node.name === HOOKS;
}

/** Among the names that code reads, this stands for its computed keys. */
export const COMPUTED_KEY = '<computed>';

export const FACTORY_PARAMETERS = [WRITE, READ, WHOLE, MADE, HOOKS];

export interface Hooks {
  /** Code counts this down, and calls `poll` at zero. */
  fuel: number;
  poll(): void;
  refuse(what: string, site: number): never;
  caught(error: unknown): void;
  /** Called before these two properties are read, on whatever object. */
  stackOf(owner: unknown, site: number): void;
  lastIndexOf(owner: unknown, site: number): void;
  /** The key that stands for a private name. */
  privateKey(name: string): symbol;
  /** The key under which a class that declares this private member has its brand. */
  brandKey(privateKey: symbol): symbol;
  redefine(holder: object, key: symbol, change: (property: PropertyDescriptor) => PropertyDescriptor): void;
  hasOwn(owner: object, key: symbol): boolean;
  /** What guards are given for a key that the code spells out. */
  nameOf(key: string | symbol): unknown;
  /** Ends the chunk where the program will throw, such as for a private member that an object lacks. */
  leave(): never;
  declares(Class: { readonly prototype: object }, keys: readonly symbol[]): void;
  /** Called before a tag is given its strings. */
  template(site: number): void;
  bind(method: unknown, receiver: unknown): unknown;
  made<Instance>(instance: Instance, argument: unknown): Instance;
  /** Lists what a Map is made from, so that each pair can be read. */
  pairs(source: unknown): unknown;
  /** A pattern's target that tells its guard only when it is assigned. */
  place(owner: object, key: PropertyKey, site: number): { value: unknown };
  /** Where a pattern puts what it has no use for. */
  ignored: unknown;
  /** The worker's own global object, which a sloppy function must not get as `this`. */
  readonly global: object;
  globalStandIn(): unknown;
  /** Stands in for a class's parent until the snapshot is linked. */
  readonly Base: unknown;
  /** The log of ordered statements. */
  entry(statement: number): void;
  number(value: unknown): void;
  value(value: unknown): void;
  /** Counts the entries, in a body that must notice one being logged in the middle of another. */
  logged: number;
  /** Returns its argument, or stops the chunk if its `forEach` may look at what a callback returns or throws. */
  builtInForEach<Receiver>(receiver: Receiver): Receiver;
}
