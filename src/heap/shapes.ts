// Objects with the same keys share one shape, so that a million records spell out their keys once.
import type { Lock, Shape, ShapeKey } from './graph.js';

const { isExtensible, isSealed, isFrozen } = Object;

export function lockOf(owner: object): Lock | undefined {
  if (isExtensible(owner)) return undefined;
  if (!Array.isArray(owner) || !isSealed(owner)) return 'preventExtensions';
  return isFrozen(owner) ? 'freeze' : 'seal';
}

/** A shape that is being spelt out, one key at a time. */
export class ShapeStep {
  id = -1;
  #next: Map<unknown, ShapeStep[]> | undefined;
  /** The step that followed last time, which nearly always follows again. */
  #likely: ShapeStep | undefined;

  /** `identity` tells keys apart; `key` is how it travels. */
  constructor(
    readonly previous?: ShapeStep,
    readonly identity?: unknown,
    readonly key?: ShapeKey,
    readonly attributes = 0,
  ) {}

  followedBy(identity: unknown, attributes: number, key: ShapeKey): ShapeStep {
    const likely = this.#likely;
    if (likely !== undefined && likely.identity === identity && likely.attributes === attributes) return likely;
    // A dictionary's steps each have one follower, and need no table.
    if (likely === undefined) return (this.#likely = new ShapeStep(this, identity, key, attributes));
    if (!this.#next) {
      this.#next = new Map([[likely.identity, []]]);
      this.#next.get(likely.identity)![likely.attributes] = likely;
    }
    let byAttributes = this.#next.get(identity);
    if (!byAttributes) this.#next.set(identity, (byAttributes = []));
    return (this.#likely = byAttributes[attributes] ??= new ShapeStep(this, identity, key, attributes));
  }
}

export class Shapes {
  readonly list: Shape[] = [];
  /** For each shape, its keys as this thread knows them. */
  readonly identities: (readonly unknown[])[] = [];
  readonly #extensible = new ShapeStep();
  readonly #locked = { preventExtensions: new ShapeStep(), seal: new ShapeStep(), freeze: new ShapeStep() };

  start(owner: object): ShapeStep {
    const lock = lockOf(owner);
    return lock ? this.#locked[lock] : this.#extensible;
  }

  idOf(last: ShapeStep): number {
    if (last.id >= 0) return last.id;
    const steps: ShapeStep[] = [];
    let step = last;
    for (; step.previous; step = step.previous) steps.push(step);
    steps.reverse();
    const shape = { keys: steps.map(({ key }) => key!), attributes: steps.map(({ attributes }) => attributes) };
    const lock = (Object.keys(this.#locked) as Lock[]).find((each) => this.#locked[each] === step);
    this.identities.push(steps.map(({ identity }) => identity));
    return (last.id = this.list.push({ ...shape, lock }) - 1);
  }
}
