// The objects that a callback uses only as steps of longer paths, as `app` in `app.settings.limit`. It cannot reach
// the rest of what they hold.
import { types } from 'node:util';
import type { Body } from '../compiler/body.js';
import { isWithin } from '../compiler/paths.js';
import type { Holders } from '../heap/partial.js';
import type { Scope } from '../heap/variables.js';
import { peekRoot } from './peek.js';
import { outlineOf } from './plan.js';

/** An object with more is a table, and looking through it would cost what it saves. */
const MOST_PROPERTIES = 200;

export function holdersIn(body: Body, scope: Scope): Holders {
  const roots = [...new Set(outlineOf(body).uses.map(({ root }) => root))];
  const holders = new Map<object, object>();
  for (const root of roots) {
    const steps = root.split('.');
    let outer: object = scope.variable(steps[0]!);
    for (let count = 1; count < steps.length; count++) {
      const path = steps.slice(0, count).join('.');
      const value = peekRoot(scope, path);
      if (roots.some((whole) => isWithin(path, whole)) || !hasOnlyData(value)) break;
      holders.set(value, outer);
      outer = value;
    }
  }
  return holders;
}

/** A getter would be handed the whole object. */
function hasOnlyData(value: unknown): value is object {
  if (typeof value !== 'object' || value === null || Array.isArray(value) || ArrayBuffer.isView(value)) return false;
  for (let owner = value; owner !== null && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    if (types.isProxy(owner) || types.isModuleNamespaceObject(owner)) return false;
    const keys = Reflect.ownKeys(owner);
    if (keys.length > MOST_PROPERTIES || keys.some((key) => !('value' in Object.getOwnPropertyDescriptor(owner, key)!)))
      return false;
  }
  return true;
}
