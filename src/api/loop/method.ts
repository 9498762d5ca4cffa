// The iterations of a marked array method.
import { types } from 'node:util';
import type { Capture } from '../../heap/capture.js';
import { isObject, viewFacts } from '../../heap/graph.js';
import { Variable, type Variables } from '../../heap/variables.js';
import type { Work } from '../../tracking/messages.js';
import { ACCUMULATOR } from '../../compiler/body.js';
import { codeOfCallback } from '../../speculation/callback.js';
import type { Claim } from '../../speculation/claims.js';
import { peekMember } from '../../speculation/peek.js';
import { refuse } from '../../runtime/refusal.js';
import type { Batch } from '../../speculation/transactions.js';
import type { Iterations, KernelLoop } from './iterations.js';
import type { MethodCall } from './method-call.js';
import { kernelOfMethod } from './method-kernel.js';
import type { LoopState } from './state.js';

export class MethodIterations implements Iterations {
  constructor(
    private readonly state: LoopState,
    private readonly call: MethodCall,
  ) {}

  remaining(): number {
    const { length, list, next } = this.call;
    const size =
      length ??
      (typeof list === 'string' ? [...list].length : peekMember(list, isCollection(list) ? 'size' : 'length'));
    const isIterator =
      length === undefined && isObject(list) && !isCollection(list) && !isArray(list) && Symbol.iterator in list;
    if (!Number.isInteger(size) || isIterator)
      refuse(
        'unsafe-iterator',
        'Array.from is given something other than an array, a string, a Map, a Set or a length.',
      );
    return Math.max(0, (size as number) - next);
  }

  forKernel(): KernelLoop | undefined {
    return kernelOfMethod(this.call, this.remaining());
  }

  batch(_most: number, variables: Variables): Batch {
    const { call } = this;
    const { method, thisValue } = call;
    const offset = call.next;
    const accumulator = new Variable(
      ACCUMULATOR,
      () => call.accumulator,
      (value) => void (call.accumulator = value),
    );
    const list = typeof call.list === 'string' || isCollection(call.list) ? Array.from(call.list) : call.list;
    const work = (capture: Capture, body: number): Work => {
      capture.root(list, method === 'from' ? 'the items' : this.state.descriptor.source);
      return {
        kind: 'method',
        body,
        method,
        offset,
        values: capture.root([list, thisValue, elementTypeOf(call)], 'this'),
      };
    };
    // The built-in reads these items again when it is given their results.
    const source = ArrayBuffer.isView(call.list) ? viewFacts(call.list).buffer : call.list;
    const isReadAgain = method !== 'forEach' && method !== 'reduce' && isObject(source);
    const claims: Claim[] = isReadAgain ? [{ node: source, part: 'whole', isWritten: false, root: undefined }] : [];
    return {
      count: this.remaining(),
      subject: { variables, code: codeOfCallback(call.callback, method, variables, accumulator), work, claims },
      result: (iteration, value) => void (call.results[offset + iteration] = value),
      skip: ({ end }) => void (call.next = offset + end),
    };
  }
}

function isCollection(value: unknown): boolean {
  return (
    isObject(value) &&
    (Object.getPrototypeOf(value) === Map.prototype || Object.getPrototypeOf(value) === Set.prototype)
  );
}

function isArray(value: unknown): boolean {
  const { values } = Array.isArray(value) ? Array.prototype : Uint8Array.prototype;
  return (Array.isArray(value) || types.isTypedArray(value)) && value[Symbol.iterator] === values;
}

/** What a typed array that is being made takes without converting it. */
function elementTypeOf({ method, receiver }: MethodCall): string | undefined {
  const sample: unknown = method === 'from' ? (receiver as { prototype?: unknown }).prototype : receiver;
  const isTyped = sample instanceof Object.getPrototypeOf(Uint8Array);
  if (!isTyped) return undefined;
  return [BigInt64Array, BigUint64Array].some((Class) => sample instanceof Class || sample === Class.prototype)
    ? 'bigint'
    : 'number';
}
