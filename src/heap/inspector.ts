// What only the engine's inspector can show: a closure's variables, a bound function's parts, private fields.
import type { Debugger, Runtime, Session } from 'node:inspector';

/** One of a closure's scopes, as a copy. */
export interface ScopeCopy {
  readonly description: string;
  readonly object: Readonly<Record<string, unknown>>;
}

const GROUP = 'parfor';

/** The inspector deals in handles. Values pass to and from it through this box. */
const box: { value: unknown } = { value: undefined };
let session: Session | undefined;
let boxId: string;

function post<Result>(method: string, parameters: object = {}): Result {
  let answer: { error: Error | null; result: unknown } | undefined;
  session!.post(method, parameters, (error, result) => (answer = { error, result }));
  if (answer!.error) throw answer!.error;
  return answer!.result as Result;
}

function connect(): void {
  session = new (require('node:inspector') as typeof import('node:inspector')).Session();
  session.connect();
  Reflect.set(globalThis, '__parforBox', box);
  boxId = post<Runtime.EvaluateReturnType>('Runtime.evaluate', { expression: '__parforBox' }).result.objectId!;
  Reflect.deleteProperty(globalThis, '__parforBox');
}

type Properties = Runtime.GetPropertiesReturnType & { privateProperties?: Runtime.InternalPropertyDescriptor[] };

function propertiesOf(value: object): Properties {
  if (!session) connect();
  box.value = value;
  const call = { objectId: boxId, functionDeclaration: 'function(){return this.value}', objectGroup: GROUP };
  const { objectId } = post<Runtime.CallFunctionOnReturnType>('Runtime.callFunctionOn', call).result;
  return post('Runtime.getProperties', { objectId, ownProperties: true, nonIndexedPropertiesOnly: true });
}

function valueOf(remote: Runtime.RemoteObject | undefined): unknown {
  if (!remote?.objectId && !remote?.unserializableValue) return remote?.value;
  const { objectId, unserializableValue } = remote;
  const functionDeclaration = 'function(value){this.value=value}';
  post('Runtime.callFunctionOn', {
    objectId: boxId,
    functionDeclaration,
    arguments: [objectId ? { objectId } : { unserializableValue }],
  });
  return box.value;
}

function internal({ internalProperties }: Properties, name: string): Runtime.RemoteObject | undefined {
  return internalProperties?.find((property) => property.name === name)?.value;
}

/** Innermost first, without the global scope. */
export function scopesOf(fn: object): ScopeCopy[] {
  const scopes = valueOf(internal(propertiesOf(fn), '[[Scopes]]')) as ArrayLike<ScopeCopy> | undefined;
  return Array.from(scopes ?? []).filter(({ description }) => description !== 'Global');
}

export function boundPartsOf(fn: object): { target: object; receiver: unknown; values: unknown[] } | undefined {
  const properties = propertiesOf(fn);
  const [target, receiver, values] = ['[[TargetFunction]]', '[[BoundThis]]', '[[BoundArgs]]'].map((name) =>
    valueOf(internal(properties, name)),
  );
  return target ? { target, receiver, values: Array.from(values as ArrayLike<unknown>) } : undefined;
}

export function inspectPrivateFields(owner: object, names: readonly string[]): [string, unknown][] {
  const fields = propertiesOf(owner).privateProperties?.filter(({ name }) => names.includes(name)) ?? [];
  return fields.map(({ name, value }) => [name, valueOf(value)]);
}

/** Only the top level of a console's input may name a private field outside its class. */
export function assignPrivateField(owner: object, name: string, value: unknown): void {
  if (!session) connect();
  Reflect.set(globalThis, '__parforBox', { owner, value });
  const parameters = { expression: `void(__parforBox.owner.${name}=__parforBox.value)`, replMode: true };
  session!.post('Runtime.evaluate', parameters);
  Reflect.deleteProperty(globalThis, '__parforBox');
}

const scriptUrls = new Map<string, string>();

/** The path or URL of the file that defines a function. */
export function fileOf(fn: object): string | undefined {
  const location = internal(propertiesOf(fn), '[[FunctionLocation]]')?.value as Debugger.Location | undefined;
  if (location && !scriptUrls.has(location.scriptId)) {
    // The debugger lists every script as it is enabled.
    session!.on('Debugger.scriptParsed', ({ params }) => scriptUrls.set(params.scriptId, params.url));
    post('Debugger.enable');
    post('Debugger.disable');
    session!.removeAllListeners('Debugger.scriptParsed');
  }
  return location && scriptUrls.get(location.scriptId);
}

/** Lets the engine collect what has been inspected. */
export function releaseInspected(): void {
  if (box.value === undefined) return;
  box.value = undefined;
  post('Runtime.releaseObjectGroup', { objectGroup: GROUP });
}
