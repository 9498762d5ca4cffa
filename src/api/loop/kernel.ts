// Shows a loop's variables to the kernel engine.
import { withoutEdits } from '../../compiler/site.js';
import { isNative, isOfAnotherContext, sourceOf } from '../../heap/hosts.js';
import { ABSENT, UNREADABLE, type Scope, type Variables } from '../../heap/variables.js';
import type { KernelBinding, KernelRequest } from '../kernel/index.js';

/** `extra` holds the variables of the loop's counted form, and takes what the kernel assigns to them. */
export function kernelScopes(
  variables: Variables,
  scope: Scope | undefined,
  extra: Record<string, unknown> = {},
): Pick<KernelRequest, 'scope' | 'scopeOf'> {
  const lookup = (name: string): KernelBinding | undefined =>
    Object.hasOwn(extra, name)
      ? { value: extra[name], identity: {}, set: (value) => void (extra[name] = value) }
      : scope && bindingIn(scope, name);
  return {
    scope: { lookup },
    scopeOf(fn) {
      if (isNative(fn) || isOfAnotherContext(fn)) return undefined;
      return {
        source: withoutEdits(sourceOf(fn)),
        scope: { lookup: (name) => bindingIn(variables.scopeOf(fn), name) },
      };
    },
  };
}

function bindingIn(scope: Scope, name: string): KernelBinding | undefined {
  const variable = scope.variable(name);
  const value = variable.read();
  if (value === ABSENT || value === UNREADABLE) return undefined;
  return {
    value,
    identity: variable,
    // Getting a package's variable a setter takes the debugger, so that waits until a kernel wants to assign it.
    get set() {
      // An exported variable may be the same as an imported one, which has another identity.
      return variable.isExported ? undefined : variable.write;
    },
  };
}
