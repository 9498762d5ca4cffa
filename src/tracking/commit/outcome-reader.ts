// Rebuilds on the main thread the objects that a chunk made, with their classes.
import { Kind, type Graph, type Shape } from '../../heap/graph.js';
import { hostAt } from '../../heap/hosts.js';
import { accessOf, canConstructBlank, classesWithPrivates } from '../../heap/private-fields.js';
import { addPrivateMembers, constructBlank } from '../../heap/privates.js';
import { GraphReader } from '../../heap/reader.js';
import { privateKeyOf, privateNameOf } from '../guard.js';

/** Nothing of the outcome has been applied when this is thrown. */
export class CannotReturn extends Error {}

export class OutcomeReader extends GraphReader {
  constructor(graph: Graph, earlier: (id: number) => unknown) {
    super(graph, earlier);
  }

  protected special(): unknown {
    return hostAt(this.tape.value() as string);
  }

  protected privateKey(field: string): PropertyKey {
    return privateKeyOf(field);
  }

  protected override emptyObject(prototype: object | null): object {
    const [root, ...derived] = classesWithPrivates(prototype);
    if (!root || root.extends) return super.emptyObject(prototype);
    // Only its own constructor can give an object the private members of a class that extends nothing.
    const instance = blankly(root.Class, () => constructBlank(root.Class, derived.at(-1)?.Class ?? root.Class));
    return Object.getPrototypeOf(instance) === prototype ? instance : Object.setPrototypeOf(instance, prototype);
  }

  protected override fill(kind: Kind, target: object, id: number): void {
    const classes = kind < Kind.Symbol ? classesWithPrivates(Object.getPrototypeOf(target)) : [];
    if (classes.length > 0) {
      for (const each of classes) if (each.extends) blankly(each.Class, () => addPrivateMembers(target, each.Class));
      // A blank construction declares the public fields, maybe in another order than the real one leaves them.
      if (kind !== Kind.View)
        for (const key of Object.keys(target).reverse())
          if (!Array.isArray(target) || !(Number(key) >= 0)) Reflect.deleteProperty(target, key);
    }
    super.fill(kind, target, id);
  }

  protected override canAssign({ keys }: Shape): boolean {
    return keys.every((key) => typeof key === 'string' || 'symbol' in key);
  }

  protected override define(target: object, key: PropertyKey, descriptor: PropertyDescriptor): void {
    const field = privateNameOf(key);
    // A spread on a worker copies private fields, which the real one would have left out.
    if (field === undefined) super.define(target, key, descriptor);
    else accessOf(target, field)?.[2](target, descriptor.value);
  }
}

function blankly<Result>(Class: object, construct: () => Result): Result {
  try {
    if (canConstructBlank(Class)) return construct();
  } catch {
    // A constructor that was not rewritten may turn down the stand-ins for its arguments.
  }
  throw new CannotReturn(
    `keeps a new ${(Class as { name: string }).name}, whose private members only its constructor can set`,
  );
}
