// What only the engine's inspector can do: show a closure's variables, a bound function's parts and private fields,
// and run code where a function's own code runs.
import type { Debugger, Runtime, Session } from 'node:inspector';
import { clearImmediate, setImmediate } from 'node:timers';
import { runInThisContext } from 'node:vm';
import { withPlainJson } from '../cache/plain-json.js';
import { sampling } from '../protocol/sampling.js';

/** One of a closure's scopes, as a copy. */
export interface ScopeCopy {
  readonly description: string;
  readonly object: Readonly<Record<string, unknown>>;
}

const GROUP = 'parfor';
/** Each answer holds copies of whole scopes until it is released. */
const ANSWERS_PER_RELEASE = 64;

/** The inspector deals in handles. Values pass to and from it through this box. */
const box: { value: unknown } = { value: undefined };
let session: Session | undefined;
let boxId: string;
let unreleased = 0;

function post<Result>(method: string, parameters: object = {}): Result {
  let answer: { error: Error | null; result: unknown } | undefined;
  withPlainJson(() => session!.post(method, parameters, (error, result) => (answer = { error, result })));
  if (answer!.error) throw answer!.error;
  return answer!.result as Result;
}

function inspector(): typeof import('node:inspector') {
  return require('node:inspector');
}

function connect(): void {
  session = new (inspector().Session)();
  session.connect();
  boxId = evaluateWith(box, { expression: '__parforBox' })!.result.objectId!;
}

/** Evaluates an expression in which `__parforBox` is the value. Undefined if it is cut short or is not done at once. */
function evaluateWith(value: object, parameters: object): Runtime.EvaluateReturnType | undefined {
  // Under a test runner, this file may be in another context than the one that the inspector uses.
  const global = runInThisContext('globalThis') as object;
  let answer: Runtime.EvaluateReturnType | undefined;
  Reflect.set(global, '__parforBox', value);
  withPlainJson(() => session!.post('Runtime.evaluate', parameters, (_, result) => (answer = result as typeof answer)));
  Reflect.deleteProperty(global, '__parforBox');
  return answer;
}

type Properties = Runtime.GetPropertiesReturnType & { privateProperties?: Runtime.InternalPropertyDescriptor[] };

function propertiesOf(value: object): Properties {
  if (!session) connect();
  if (unreleased++ >= ANSWERS_PER_RELEASE) releaseAnswers();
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
  evaluateWith({ owner, value }, { expression: `void(__parforBox.owner.${name}=__parforBox.value)`, replMode: true });
}

/** The call is made only once the debugger is known to be stepping. */
const STEPPED_CALL = `{const {fn,values}=__parforBox;debugger;if(__parforBox.isStepping)fn(...values)}`;
/** Only an evaluation with a time limit takes back the order to terminate when it ends. */
const NEVER_MS = 1e9;
let canStep: boolean | undefined;

/**
 * Evaluates an expression as if it were the first statement of a function, which must do nothing before that statement
 * when it is given `count` empty arrays. The debugger steps into a call, evaluates, and terminates the call, so none of
 * the function's own code runs. It takes some milliseconds. Undefined where it cannot be done.
 */
export function evaluateInside(fn: object, count: number, expression: string): { value: unknown } | undefined {
  if (!session) connect();
  // A pause would wait for whoever is attached.
  if (count < 0 || inspector().url() !== undefined) return undefined;
  enableDebugger();
  return sampling.without(() => {
    post('Debugger.setSkipAllPauses', { skip: false });
    try {
      canStep ??= passesTrial();
      return canStep ? stepInto(fn, count, expression) : undefined;
    } finally {
      post('Debugger.setSkipAllPauses', { skip: true });
    }
  });
}

const urlsById = new Map<string, string>();
let disabling: NodeJS.Immediate | undefined;

/** It lists every script, which takes tens of milliseconds. So it stays on until the capture, or this turn, has ended. */
function enableDebugger(): void {
  if (disabling) return;
  session!.on('Debugger.scriptParsed', ({ params }) => urlsById.set(params.scriptId, params.url));
  post('Debugger.enable');
  post('Debugger.setSkipAllPauses', { skip: true });
  disabling = setImmediate(disableDebugger).unref();
}

function disableDebugger(): void {
  if (!disabling) return;
  clearImmediate(disabling);
  disabling = undefined;
  post('Debugger.disable');
  session!.removeAllListeners('Debugger.scriptParsed');
}

/** No function of the program's is called before one of parfor's has been stopped in time. */
function passesTrial(): boolean {
  const trial = runInThisContext('{let runs=0;[()=>runs++,()=>runs]}') as [object, () => number];
  return stepInto(trial[0], 0, 'runs')?.value === 0 && trial[1]() === 0;
}

/** Each pause lists the whole stack, so there is none before the function has been entered. */
function skipping({ location: { scriptId } }: Debugger.CallFrame): object {
  return {
    skipList: [{ scriptId, start: { lineNumber: 0, columnNumber: 0 }, end: { lineNumber: 1, columnNumber: 0 } }],
  };
}

function stepInto(fn: object, count: number, expression: string): { value: unknown } | undefined {
  const call = { fn, values: Array.from({ length: count }, () => []), isStepping: false };
  let callerDepth: number | undefined;
  let found: { value: unknown } | undefined;
  const onPause = ({ params: { callFrames } }: { params: Debugger.PausedEventDataType }): void => {
    callerDepth ??= callFrames.length;
    call.isStepping = true;
    if (callFrames.length === callerDepth) return session!.post('Debugger.stepInto', skipping(callFrames[0]!));
    if (callFrames.length < callerDepth) return session!.post('Debugger.resume');
    try {
      const question = { callFrameId: callFrames[0]!.callFrameId, expression: `[${expression}]`, objectGroup: GROUP };
      const answer = post<Debugger.EvaluateOnCallFrameReturnType>('Debugger.evaluateOnCallFrame', question);
      if (!answer.exceptionDetails) found = { value: (valueOf(answer.result) as unknown[])[0] };
    } catch {
      // A value cannot be had from another context, such as a test runner's. Node would print what a listener throws.
    } finally {
      session!.post('Debugger.resume', { terminateOnResume: true });
    }
  };
  session!.on('Debugger.paused', onPause);
  evaluateWith(call, { expression: STEPPED_CALL, timeout: NEVER_MS, objectGroup: GROUP });
  session!.off('Debugger.paused', onPause);
  return found;
}

/** The path or URL of a script. The first question takes tens of milliseconds. */
export function urlOfScript(id: string): string | undefined {
  if (!urlsById.has(id)) {
    urlsById.set(id, '');
    scriptUrls();
  }
  return urlsById.get(id) || undefined;
}

/** Of all the scripts that have been compiled, in that order. */
export function scriptUrls(): string[] {
  if (!session) connect();
  enableDebugger();
  return [...urlsById].sort(([a], [b]) => Number(a) - Number(b)).map(([, url]) => url);
}

export function scriptIdOf(fn: object): string | undefined {
  return (internal(propertiesOf(fn), '[[FunctionLocation]]')?.value as Debugger.Location | undefined)?.scriptId;
}

/** Call at the end of a capture. It lets the engine collect what has been inspected, and run at full speed. */
export function releaseInspected(): void {
  releaseAnswers();
  disableDebugger();
}

function releaseAnswers(): void {
  if (box.value === undefined) return;
  box.value = undefined;
  unreleased = 0;
  post('Runtime.releaseObjectGroup', { objectGroup: GROUP });
}
