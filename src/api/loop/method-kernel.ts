// Shows a marked array method to the kernel engine, as a counted loop that calls its callback.
import { types } from 'node:util';
import * as forms from '../../kernels/forms.js';
import { isNative } from '../../heap/hosts.js';
import { Variables } from '../../heap/variables.js';
import type { KernelLoop } from './iterations.js';
import { kernelScopes } from './kernel.js';
import type { MethodCall } from './method-call.js';

export function kernelOfMethod(call: MethodCall, count: number): KernelLoop | undefined {
  const { method, list, receiver, callback, next } = call;
  const isBareLength = method === 'from' && hasOnlyLength(list);
  // The program's own class of array could watch the results arrive.
  const makesPlainList =
    method === 'from' ? typeof receiver === 'function' && isNative(receiver) : !Object.hasOwn(receiver, 'constructor');
  if (!makesPlainList || !(isBareLength || isDense(list, next, next + count))) return undefined;
  const makesTypedArray = method === 'from' ? receiver !== Array : !Array.isArray(receiver);
  // The kernel pushes the results that follow.
  const { results } = call;
  if (results.length > next) return undefined;
  results.length = next;
  const extra = {
    [forms.INDEX]: next,
    [forms.END_INDEX]: next + count,
    [forms.ITEMS]: list,
    [forms.FIXED_ITEMS]: list,
    [forms.NO_ITEM]: undefined,
    [forms.CALLBACK]: callback,
    [forms.RESULTS]: results,
    [forms.TOTAL]: call.accumulator,
  };
  return {
    source: forms.methodForm(isBareLength ? 'fromLength' : method, makesTypedArray),
    counters: [{ name: forms.INDEX, start: next, step: 1 }],
    ...kernelScopes(new Variables(), undefined, extra),
    advance(committed) {
      call.accumulator = extra[forms.TOTAL];
      call.next += committed;
    },
  };
}

/** As in `Array.from({ length: n }, …)`. */
function hasOnlyLength(list: unknown): boolean {
  if (typeof list !== 'object' || !list || types.isProxy(list)) return false;
  const keys = Object.getPrototypeOf(list) === Object.prototype ? Reflect.ownKeys(list) : [];
  return keys.length === 1 && keys[0] === 'length';
}

/** The methods skip holes, even where the callback never looks at its item. */
function isDense(list: unknown, from: number, to: number): boolean {
  if (types.isTypedArray(list)) return true;
  if (types.isProxy(list) || !Array.isArray(list) || Object.getPrototypeOf(list) !== Array.prototype) return false;
  for (let at = from; at < to; at++) if (!(at in list)) return false;
  return true;
}
