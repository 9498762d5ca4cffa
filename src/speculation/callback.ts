// A callback as the code of a speculation, so that it gets the same plan as a loop's body.
import { ACCUMULATOR, callbackBody, type Body } from '../compiler/body.js';
import type { ArrayMethod } from '../compiler/site.js';
import type { Unit } from '../compiler/unit.js';
import { isOfAnotherContext } from '../heap/hosts.js';
import { strictnessOf, ownNameOf, unitOf } from '../heap/units.js';
import type { Scope, Variable, Variables } from '../heap/variables.js';
import type { Subject } from './subject.js';
import { refuse } from '../runtime/refusal.js';

const bodies = new WeakMap<Unit, Partial<Record<string, Body>>>();

/** `isAwaited` is for a library call, which waits for what the callback returns before it starts the next item. */
export function codeOfCallback(
  fn: object,
  method: ArrayMethod,
  variables: Variables,
  accumulator: Variable | undefined,
  isAwaited = false,
): Subject['code'] {
  const unit = unitOf(fn);
  const known = (unit && bodies.get(unit)) ?? {};
  if (unit) bodies.set(unit, known);
  // A function that names itself may have state in its own properties.
  const body =
    unit && ownNameOf(unit) === undefined && !isOfAnotherContext(fn)
      ? (known[`${method} ${isAwaited}`] ??= callbackBody(unit, method, isAwaited))
      : undefined;
  if (!body && method === 'reduce') {
    refuse(
      'carried-dependence',
      "The callback's use of its accumulator cannot be told apart from the rest of its work.",
      'accumulator',
    );
  }
  if (!body) return { fn };
  const own = variables.scopeOf(fn);
  const scope: Scope = {
    facts: own.facts,
    variable: (name) => (name === ACCUMULATOR ? accumulator! : own.variable(name)),
  };
  return { body, scope, strict: strictnessOf(fn, scope) };
}
