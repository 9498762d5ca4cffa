// Lowers the writes that only the main thread can make: to an array that grows, or of anything but a number.
//   out.push(new Vec(x, y))    →    put(push onto out, a Vec with the fields x and y, [x, y])
// The iteration may go on using what it wrote, as in `c[i] = []; c[i][j] = 0`. It then works on its own copy, and the
// write moves to the end of the enclosing statements.
import { Declined } from '../declined.js';
import { constant, store, type Destination, type Expression, type Statement } from '../ir.js';
import type { Sink } from '../program.js';
import { exitsFrom, keyOf, statementsIn } from '../walk.js';
import type { Builder } from './builder.js';
import { carriedFlag } from './carried.js';
import { itemOf, itemsOf, lengthOf, marksOf, replacedFlag } from './data.js';
import { ANY_INDEX, LocalVariable } from './locals.js';
import { Puts } from './puts.js';
import { arithmetic, isScalar, partsOfValue, type Reference, type Target, type Value } from './values.js';

export class EscapingObjects {
  readonly puts: Puts;
  /** The labels of the blocks that hold the writes which may still move, and their keys. */
  private readonly pending = new Map<number, string>();

  /** The lists whose pushed element the iteration reads back. */
  private readonly readAfterPush = new Set<number>();

  constructor(
    private readonly builder: Builder,
    /** The variables of the marked loop's counters. */
    private readonly counters: readonly number[],
  ) {
    this.puts = new Puts(builder);
  }

  /** What this iteration is sure to have written to a field, a variable or an element. */
  written(target: Reference, index?: Expression): Target | undefined {
    const { builder } = this;
    const write = builder.findWrite(keyFor(target, index));
    const counter = index?.kind === 'read' && !target.position ? this.counters.indexOf(index.variable) : -1;
    const push = !write && counter >= 0 && builder.findWrite(`push ${target.place}`);
    if (!push) return write?.target;
    // `out.push([]); out[i]` is the new row if every iteration pushes once, and `out` has `i` elements at entry.
    const follows = builder.place({ step: 'follows', parent: target.place, counter }, builder.nameAt(target.place));
    if (builder.shapeAt(follows).kind === 'other') return undefined;
    this.readAfterPush.add(target.place);
    return { get: () => push.target.get(), set: () => builder.mismatch('replaces what has just been pushed') };
  }

  push(list: Reference, value: Value): void {
    const to = { kind: 'element', sink: this.sink({ use: 'grown', place: list.place }), row: 0 } as const;
    this.write(
      list.position ? `push onto row ${this.builder.newId()}` : `push ${list.place}`,
      to,
      [list.position ?? constant(0)],
      [],
      value,
    );
  }

  assignElement(list: Reference, index: Expression, value: Value): void {
    const { builder } = this;
    const items = this.itemsPlaceOf(list.place);
    const isBounded = builder.assumes(`bounded ${list.place}`);
    const sink = this.sink({ use: isBounded ? 'elements' : 'grown', place: list.place });
    const checked = arithmetic('checked', index, isBounded ? lengthOf(builder, list) : ANY_INDEX);
    if (items !== undefined && builder.assumes(replacedFlag(items))) this.mark(itemOf(builder, list, index));
    const args = [list.position ?? constant(0), checked];
    this.write(
      keyFor(list, index),
      { kind: 'element', sink, row: 0, index: 1 },
      args,
      [...partsOfValue(list), index],
      value,
    );
  }

  assignProperty(target: Reference, value: Value): void {
    const sink = this.sink({ use: 'assigned', place: target.place });
    if (this.builder.assumes(replacedFlag(target.place))) this.mark(target);
    const args = [target.position ?? constant(0)];
    this.write(keyFor(target), { kind: 'property', sink, row: 0 }, args, partsOfValue(target), value);
  }

  /** At the end of a pass: sees to the places that are both written here and read in the ordinary way. */
  reconcile(body: readonly Statement[]): void {
    const { builder } = this;
    for (const place of builder.isOutdated ? [] : this.readAfterPush) {
      const puts = statementsIn(body).filter((statement) => this.writesTo(statement, place));
      if (puts.length > 1 || !body.includes(puts[0]!))
        throw new Declined(
          builder.describe(
            builder.writeSites.get(builder.nameAt(place))!,
            'may not run exactly once in each iteration',
          ),
        );
    }
    const measured = [...builder.variables, ...builder.arrays].flatMap(({ source }) =>
      source?.from === 'length' || source?.from === 'starts' ? [source.place] : [],
    );
    const copiesObjects = builder.findings.places.some(({ path }) => path.step === 'keys');
    for (const { use: kind, place } of builder.sinks) {
      if (kind === 'kept' || kind === 'strings' || kind === 'instances') continue;
      if (kind === 'grown' && measured.includes(place)) builder.assume(`bounded ${place}`);
      const held = kind === 'assigned' ? place : this.itemsPlaceOf(place);
      if (held === undefined) continue;
      const shape = builder.shapeAt(held);
      // A copy of an object would lack a field that the loop adds.
      const mayAddToCopied = kind === 'assigned' && ['absent', 'other'].includes(shape.kind) && copiesObjects;
      if (!builder.used.has(held) && !builder.fixed.has(held) && !mayAddToCopied) continue;
      if (shape.kind === 'object' && !this.hasPositions(held)) builder.assume(carriedFlag(held));
      if (builder.assumes(carriedFlag(held))) continue;
      if (shape.kind === 'number' && shape.short) builder.assume(readFlag(held));
      if (['object', 'list', 'string', 'unknown'].includes(shape.kind) && this.hasPositions(held)) {
        builder.assume(replacedFlag(held));
      } else if (!builder.isOutdated) {
        throw new Declined(
          builder.describe(
            builder.writeSites.get(builder.nameAt(place))!,
            `changes ${builder.nameAt(held)}, which the loop also reads`,
          ),
        );
      }
    }
  }

  private writesTo(statement: Statement, place: number): boolean {
    return statement.kind === 'put' && 'sink' in statement.to && this.builder.sinks[statement.to.sink]!.place === place;
  }

  private hasPositions(place: number): boolean {
    const { path } = this.builder.findings.places[place]!;
    return (
      path.step === 'items' || path.step === 'variant' || (path.step === 'field' && this.hasPositions(path.parent))
    );
  }

  /** Looking at a list's items takes time, so a write alone does not. */
  private itemsPlaceOf(list: number): number | undefined {
    const place = this.builder.findings.places.findIndex(({ path }) => path.step === 'items' && path.parent === list);
    return place < 0 ? undefined : itemsOf(this.builder, { kind: 'reference', place: list });
  }

  private mark({ place, position }: Reference): void {
    this.builder.noteWrite(place);
    this.builder.emit(store(marksOf(this.builder, place), position!, constant(1)));
  }

  private sink(sink: Sink): number {
    const { builder } = this;
    builder.noteWrite(sink.place);
    return this.puts.sink(sink);
  }

  /** `operands` are the expressions of which the key is made. */
  private write(
    key: string,
    to: Destination & { sink: number },
    where: Expression[],
    operands: Expression[],
    given: Value,
  ): void {
    const { builder } = this;
    if (given.kind === 'never') return;
    const { site } = builder;
    const args = where.map((arg) => builder.hold(arg));
    const copy = new LocalVariable(builder, `${builder.keyFor(site.node)} written`, 'a temporary', given);
    const lowerPut = (): Statement[] => builder.capture(() => this.puts.emit(to, args, copy.get()))[0];
    const [label, early] = [builder.newId(), lowerPut()];
    this.pending.set(label, key);
    builder.emit({ kind: 'block', label, body: early });
    let [isRead, isAssigned] = [false, false];

    const settle = (statements: Statement[]): Statement[] => {
      const at = statements.findIndex((statement) => statement.kind === 'block' && statement.label === label);
      const next = statements.findIndex(
        (later, index) => index > at && later.kind === 'block' && this.pending.get(later.label) === key,
      );
      const end = next < 0 ? statements.length : next;
      const between = statements.slice(at + 1, end);
      const writesAgain = (statement: Statement): boolean => this.writesTo(statement, builder.sinks[to.sink]!.place);
      const isAlone = !builder.recurses(between) && !statementsIn(between).some(writesAgain);
      const mustMove = isAssigned || this.changes(between, early);
      if (
        (isRead && (!isAlone || builder.disturbs(between, operands))) ||
        (mustMove && (!isAlone || exitsFrom(between)))
      )
        throw new Declined(builder.describe(site, 'is used again in a way that cannot be followed'));
      return [
        ...statements.slice(0, at),
        ...(mustMove ? [...between, ...lowerPut()] : [...early, ...between]),
        ...statements.slice(end),
      ];
    };
    const target: Target = {
      get() {
        isRead = true;
        return copy.get();
      },
      set: (value) => {
        if (!isRead || !isScalar(value) || !isScalar(given)) return this.write(key, to, args, operands, value);
        isAssigned = true;
        copy.set(value);
      },
    };
    builder.addWrite({ key, target, settle });
  }

  /** Whether the statements change an object that the write gives away. */
  private changes(statements: Statement[], write: Statement[]): boolean {
    const objectsOf = (body: Statement[], kind: string): number[] =>
      statementsIn(body).flatMap((statement) => {
        const event = this.builder.eventOf(statement);
        return event?.kind === kind ? [event.object] : [];
      });
    const given = objectsOf(write, 'escape');
    return given.length > 0 && objectsOf(statements, 'change').some((object) => given.includes(object));
  }
}

/** The flag for the numbers of a short array that the loop reads too, so that it is taken not to grow. */
export const readFlag = (place: number): string => `read ${place}`;

function keyFor({ place, position }: Reference, index?: Expression): string {
  return [place, position && keyOf(position), index && keyOf(index)].join(' ');
}
