// A variable of the program that holds an object, and is given a new one that later iterations read:
//   if (d < best.d) best = { d, i }        total = total.plus(v)
// The main thread keeps the object's scalars from one iteration to the next, as it keeps those of a sum.
import { assign, read } from '../ir.js';
import type { Builder } from './builder.js';
import { LocalVariable } from './locals.js';
import { negation, TRUE, type Target } from './values.js';

export const carriedFlag = (place: number): string => `carried ${place}`;

export class CarriedObjects {
  private readonly copies = new Map<number, LocalVariable>();
  private readonly objects: number[] = [];

  constructor(private readonly builder: Builder) {}

  /** At the start of the iteration. The first one takes the scalars from the object that the variable has at entry. */
  begin(): void {
    const { builder } = this;
    for (const place of builder.findings.places.keys()) {
      if (!builder.assumes(carriedFlag(place))) continue;
      const name = builder.nameAt(place);
      const [firstVariable, arrays, firstId] = [builder.variables.length, builder.arrays.length, builder.newId()];
      const isLoaded = builder.variable({ name, type: 'bool' });
      const copy = new LocalVariable(builder, carriedFlag(place), name, 'result');
      if (builder.arrays.length > arrays) builder.mismatch(`keeps an array in ${name} from one iteration to the next`);
      for (let at = firstVariable; at < builder.variables.length; at++)
        builder.variables[at] = { ...builder.variables[at]!, name, isCarried: true };
      for (let id = builder.newId() - 1; id > firstId; id--) this.objects.push(id);
      const load = (): void => {
        copy.set({ kind: 'reference', place });
        builder.emit(assign(isLoaded, TRUE));
      };
      builder.ifElse(negation(read(isLoaded, 'bool')), load, () => {});
      this.copies.set(place, copy);
    }
  }

  copyAt(place: number): Target | undefined {
    return this.copies.get(place);
  }

  /** The next iteration may use them, so they must still be right. */
  end(): void {
    for (const object of this.objects) this.builder.record({ kind: 'use', object, view: undefined });
  }
}
