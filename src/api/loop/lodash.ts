// A marked call of lodash's `map`, `forEach` or `times`. They are known by the package that defines them.
import { types } from 'node:util';
import { ACCUMULATOR } from '../../compiler/body.js';
import { isFunction, memberName, textOf } from '../../compiler/syntax.js';
import { isObject, viewFacts } from '../../heap/graph.js';
import { scopesOf } from '../../heap/inspector.js';
import { unitOf } from '../../heap/units.js';
import { Variable, type Variables } from '../../heap/variables.js';
import { refuse } from '../../runtime/refusal.js';
import { codeOfCallback } from '../../speculation/callback.js';
import { peekRoot } from '../../speculation/peek.js';
import type { Batch } from '../../speculation/transactions.js';
import type { Iterations } from './iterations.js';
import { lodashMethodOf } from './lodash-identity.js';
import type { LodashCall } from './method-call.js';
import { readOnly } from './sources/lookahead.js';

export class LodashIterations implements Iterations {
  constructor(private readonly call: LodashCall) {}

  remaining(): number {
    return this.call.length - this.call.next;
  }

  forKernel(): undefined {
    return undefined;
  }

  batch(_most: number, variables: Variables): Batch {
    const { call } = this;
    const { method, collection, keys, callback, next: offset } = call;
    if (hasOwnIteratee(call.fn)) refuse('unsupported-loop', "The program has replaced lodash's iteratee.");
    const dropsResult = method === 'forEach' && cannotReturnFalse(callback, variables);
    const accumulator = new Variable(ACCUMULATOR, () => undefined);
    // lodash reads the items again as it is given their results.
    const source = ArrayBuffer.isView(collection) ? viewFacts(collection).buffer : collection;
    return {
      count: this.remaining(),
      subject: {
        variables,
        code: codeOfCallback(callback, dropsResult ? 'forEach' : 'map', variables, accumulator),
        claims: method === 'map' ? [readOnly(source as object)] : [],
        work: (capture, body) => {
          if (isObject(collection)) capture.root(collection, 'the collection');
          return { kind: 'lodash', body, method, offset, values: capture.root([collection, keys], 'the keys') };
        },
      },
      result: (iteration, value) => void (call.results[offset + iteration] = value),
      skip: ({ end }) => void (call.next = offset + end),
    };
  }
}

const mainObjects = new WeakMap<object, { iteratee?: object } | undefined>();

/** In the full build, every callback passes through `_.iteratee`, which programs may replace. */
function hasOwnIteratee(fn: object): boolean {
  if (!mainObjects.has(fn))
    mainObjects.set(fn, scopesOf(fn).find(({ object }) => object.lodash)?.object.lodash as object);
  const iteratee = mainObjects.get(fn)?.iteratee;
  return !!iteratee && (types.isProxy(iteratee) || lodashMethodOf(iteratee, ['iteratee']) === undefined);
}

/** `false` ends lodash's `forEach`. The value of `(x) => total += x` or `(x) => list.push(x)` need not be looked at. */
function cannotReturnFalse(callback: object, variables: Variables): boolean {
  const unit = unitOf(callback);
  const body = unit && isFunction(unit.node) ? unit.node.body : undefined;
  if (body?.type === 'AssignmentExpression') return /^[-+*/]=$/.test(body.operator);
  if (body?.type !== 'CallExpression' || body.callee.type !== 'MemberExpression')
    return body?.type === 'UpdateExpression';
  const root = textOf(unit!.tree, body.callee.object);
  const isOuter = unit!.uses.variables.has(root.split('.')[0]!) && /^[\w$.]+$/.test(root);
  return memberName(body.callee) === 'push' && isOuter && Array.isArray(peekRoot(variables.scopeOf(callback), root));
}
