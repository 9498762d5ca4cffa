// What lasts from one pass of lowering to the next. A pass that learns more than it assumed is followed by another.
import { inPlainWords } from '../forms.js';
import type { Environment, Operand, Path } from '../program.js';
import type { Structure } from './values.js';

export class Findings {
  readonly places: Operand[] = [];
  /** Of the variables and fields that hold more than one object in turn, and of lists, by their keys. */
  readonly structures = new Map<string, Structure>();
  readonly flags = new Set<string>();
  private readonly numbers = new Map<string, number>();

  constructor(readonly environment: Environment) {}

  place(path: Path, written: string): number {
    const key = JSON.stringify(path);
    if (!this.numbers.has(key)) {
      const name = inPlainWords(written);
      const shape = this.environment.shapeOf(path, name);
      this.numbers.set(key, this.places.push({ path, name, shape }) - 1);
    }
    const place = this.numbers.get(key)!;
    const { shape } = this.places[place]!;
    return shape.kind === 'alias' ? shape.place : place;
  }
}
