// A library call runs its kernel a part at a time, and the program runs between the parts. The callback must see the
// data as it was at the call, so the first part's survey is kept, with a copy of each array, and serves the later ones.
import { decline } from '../../kernels/declined.js';
import { END_INDEX, INDEX, RESULTS, TOTAL } from '../../kernels/forms.js';
import type { Path, DataShape } from '../../kernels/program.js';
import type { ValueRange } from '../../kernels/range.js';
import type { Signature } from '../../kernels/signature.js';
import { lookUp } from './plain.js';

/** What is kept of a place. */
interface Surveyed {
  readonly path: Path;
  readonly shape: DataShape;
  readonly values: readonly unknown[];
  readonly samples?: readonly object[];
  /** The program's own arrays, where `values` are copies. */
  readonly originals?: readonly unknown[];
}

/** What all the parts are within, so that one kernel serves them. */
export interface Parts {
  /** Their first indexes. */
  readonly starts: ValueRange;
  readonly mostItems: number;
}

const OF_EACH_PART: readonly string[] = [INDEX, END_INDEX, RESULTS, TOTAL];

export class FixedData<Found extends Surveyed> {
  private places: readonly Found[] = [];
  private isFixed = false;

  constructor(readonly parts: Parts) {}

  /** Before a part runs. It declines unless the kernel changes nothing but its results and its total. */
  admit({ arrays, assigned, sinks }: Signature, found: readonly Found[]): void {
    const nameOf = (place: number): string | undefined => (found[place]!.path as { name?: string }).name;
    const writes =
      arrays.some(({ from, written }) => written && from !== 'rows') ||
      assigned.some((place) => nameOf(place) !== TOTAL) ||
      sinks.some(({ use, place }) => ['grown', 'elements', 'assigned'].includes(use) && nameOf(place) !== RESULTS);
    if (writes) decline('its callback changes more than a number');
    const mayBeAwaited = ({ shape, samples = [] }: Found): boolean =>
      shape.kind === 'object' && samples.some((object) => lookUp(object, 'then')?.descriptor);
    if (found.some(mayBeAwaited)) decline('its callback may return a promise');
    if (!this.isFixed) this.places = found;
  }

  /** After the first part, before the program runs again. */
  fix(): void {
    this.places = this.places.map((found, place) =>
      found.shape.kind === 'list' && !this.isOfEachPart(place)
        ? { ...found, originals: found.values, values: found.values.map(copyOf) }
        : found,
    );
    this.isFixed = true;
  }

  /** Whether a signature with these places can be served. */
  serves(paths: readonly Path[]): boolean {
    return !this.isFixed || JSON.stringify(paths) === JSON.stringify(this.places.map(({ path }) => path));
  }

  /** Undefined where the program itself is to be asked. */
  foundAt(place: number, path: Path): Found | undefined {
    if (!this.isFixed) return undefined;
    if (JSON.stringify(path) !== JSON.stringify(this.places[place]?.path))
      decline('it needs data that was not copied at the call');
    return this.isOfEachPart(place) ? undefined : this.places[place];
  }

  private isOfEachPart(place: number): boolean {
    const { path } = this.places[place]!;
    if (path.step === 'variable') return path.within === undefined && OF_EACH_PART.includes(path.name);
    return 'parent' in path && path.parent !== undefined && this.isOfEachPart(path.parent);
  }
}

/** Neither way consults the array's `constructor`. */
function copyOf(list: unknown): unknown {
  if (Array.isArray(list)) return [...list];
  const typed = list as Float64Array;
  return new globalThis[typed[Symbol.toStringTag]](typed);
}
