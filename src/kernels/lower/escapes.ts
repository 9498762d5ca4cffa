// Lowers the writes that only the main thread can make: to an array that grows, or of anything but a number.
//   out.push(new Vec(x, y))    →    put(push onto out, a Vec with the fields x and y, [x, y])
// The iteration may go on using what it wrote, as in `c[i] = []; c[i][j] = 0`. It then works on its own copy, and the
// write moves to the end of the enclosing statements.
import { Declined } from '../declined.js';
import { constant, store, type Destination, type Expression, type Put, type Statement, type Template } from '../ir.js';
import type { Row } from '../passes/rows.js';
import type { Sink } from '../program.js';
import { exitsFrom, keyOf, statementsIn } from '../walk.js';
import type { Builder, Site } from './builder.js';
import { aspectOf, itemOf, itemsOf, lengthOf, marksOf, nullishOf, numberOf, replacedFlag } from './data.js';
import { LocalVariable } from './locals.js';
import { forEachElement, use } from './copying.js';
import { arithmetic, isScalar, numberFrom, partsOfValue } from './values.js';
import type { Instance, List, Reference, Target, Value } from './values.js';

/** An array that grows has no length to check against, but an index must still be one. */
const ANY_INDEX = constant(2 ** 31 - 1);
const NO_VALUE: Template = { kind: 'literal', value: undefined };

export class Escapes {
  /** By the lists' numbers in templates. */
  readonly rows = new Map<number, Row>();
  /** Where each sink's place is first written. */
  private readonly sites = new Map<number, Site>();
  /** The labels of the blocks that hold the writes which may still move, and their keys. */
  private readonly pending = new Map<number, string>();

  constructor(private readonly builder: Builder) {}

  /** What this iteration is sure to have written to a field, a variable or an element. */
  written(target: Reference, index?: Expression): Target | undefined {
    return this.builder.findWrite(keyFor(target, index))?.target;
  }

  push(list: Reference, value: Value): void {
    const to = { kind: 'element', sink: this.sink({ use: 'grown', place: list.place }), row: 0 } as const;
    this.write(`push ${this.builder.newId()}`, to, [list.position ?? constant(0)], [], value);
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
  reconcile(): void {
    const { builder } = this;
    const measured = [...builder.variables, ...builder.arrays].flatMap(({ source }) =>
      source?.from === 'length' || source?.from === 'starts' ? [source.place] : [],
    );
    const copiesObjects = builder.findings.places.some(({ path }) => path.step === 'keys');
    for (const { use: kind, place } of builder.sinks) {
      if (kind === 'kept' || kind === 'instances') continue;
      if (kind === 'grown' && measured.includes(place)) builder.assume(`bounded ${place}`);
      const held = kind === 'assigned' ? place : this.itemsPlaceOf(place);
      if (held === undefined) continue;
      const shape = builder.shapeAt(held);
      // A copy of an object would lack a field that the loop adds.
      const mayAddToCopied = kind === 'assigned' && ['absent', 'other'].includes(shape.kind) && copiesObjects;
      if (!builder.used.has(held) && !builder.fixed.has(held) && !mayAddToCopied) continue;
      if (shape.kind === 'number' && shape.short) builder.assume(readFlag(held));
      if (['object', 'list', 'string', 'unknown'].includes(shape.kind) && this.hasPositions(held)) {
        builder.assume(replacedFlag(held));
      } else if (!builder.isOutdated) {
        throw new Declined(
          builder.describe(this.sites.get(place)!, `changes ${builder.nameAt(held)}, which the loop also reads`),
        );
      }
    }
  }

  private hasPositions(place: number): boolean {
    const { path } = this.builder.findings.places[place]!;
    return path.step === 'items' || (path.step === 'field' && this.hasPositions(path.parent));
  }

  /** Looking at a list's items takes time, so a write alone does not. */
  private itemsPlaceOf(list: number): number | undefined {
    const place = this.builder.findings.places.findIndex(({ path }) => path.step === 'items' && path.parent === list);
    return place < 0 ? undefined : itemsOf(this.builder, { kind: 'reference', place: list });
  }

  private mark({ place, position }: Reference): void {
    this.builder.emit(store(marksOf(this.builder, place), position!, constant(1)));
  }

  private sink(sink: Sink): number {
    const { builder } = this;
    if (!this.sites.has(sink.place)) this.sites.set(sink.place, builder.site);
    return builder.once(`sink ${JSON.stringify(sink)}`, () => builder.sinks.push(sink) - 1);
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
    const lowerPut = (): Statement[] => builder.capture(() => this.put(to, args, copy.get()))[0];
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
      const writesAgain = (statement: Statement): boolean =>
        statement.kind === 'put' &&
        'sink' in statement.to &&
        builder.sinks[statement.to.sink]!.place === builder.sinks[to.sink]!.place;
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

  private put(to: Destination, where: readonly Expression[], value: Value): void {
    const args = [...where];
    const template = this.templateOf(value, (arg) => args.push(arg) - 1);
    this.builder.emit({ kind: 'put', to, value: template, args } satisfies Put);
  }

  private templateOf(value: Value, add: (arg: Expression) => number): Template {
    const { builder } = this;
    if (isScalar(value)) return { kind: 'scalar', arg: add(value) };
    switch (value.kind) {
      case 'never':
        return NO_VALUE;
      case 'nullish':
        return { kind: 'literal', value: value.value === 'null' ? null : undefined };
      case 'character':
        return { kind: 'character', arg: add(value.code) };
      case 'text': {
        const cases = value.choices.map((text, at) => [at, { kind: 'literal', value: text }] as const);
        return { kind: 'choice', arg: add(value.which), cases: cases.slice(1), otherwise: cases[0]![1] };
      }
      case 'optional': {
        const cases = [[1, this.templateOf(value.value, add)]] as const;
        return {
          kind: 'choice',
          arg: add(numberFrom(value.isPresent)),
          cases,
          otherwise: this.templateOf(value.otherwise, add),
        };
      }
      case 'reference':
        return this.existing(value, add);
      case 'instance':
      case 'list': {
        use(builder, value);
        builder.record({ kind: 'escape', object: value.object });
        const otherwise = value.kind === 'list' ? this.list(value) : this.instance(value, add);
        if (!value.origin) return otherwise;
        const { among, place, position } = value.origin;
        const cases = among.map(
          (origin) => [origin.place, this.existing({ kind: 'reference', place: origin.place, position }, add)] as const,
        );
        return { kind: 'choice', arg: add(place), cases, otherwise };
      }
      default:
        return builder.mismatch('keeps a function');
    }
  }

  private existing(value: Reference, add: (arg: Expression) => number): Template {
    const { builder } = this;
    const { kind } = builder.shapeAt(value.place);
    if (kind === 'unknown') return { kind: 'scalar', arg: add(numberOf(builder, value)) };
    const nullish = kind === 'absent' || kind === 'other' ? nullishOf(builder, value) : undefined;
    if (nullish) return this.templateOf(nullish, add);
    return {
      kind: 'existing',
      sink: this.sink({ use: 'kept', place: value.place }),
      arg: add(value.position ?? constant(0)),
    };
  }

  private instance({ prototype, fields }: Instance, add: (arg: Expression) => number): Template {
    const { builder } = this;
    const parts = [...fields].map(([name, field]) => [name, this.templateOf(field.get(), add)] as const);
    if (prototype === undefined) return { kind: 'tuple', items: parts.map(([, part]) => part) };
    if (prototype === plainPrototype(builder)) return { kind: 'object', sink: undefined, fields: parts };
    if (builder.shapeAt(aspectOf(builder, prototype, 'blank')).kind === 'other')
      builder.mismatch('keeps an instance whose private members only its constructor can make');
    return {
      kind: 'object',
      sink: this.sink({ use: 'instances', place: prototype, fields: [...fields.keys()] }),
      fields: parts,
    };
  }

  private list(value: List): Template {
    const { builder } = this;
    const { typed, hasHoles, item } = value.structure;
    const [list, length] = [builder.newId(), value.length.get() as Expression];
    // The check passes only if no hole is left.
    if (hasHoles)
      builder.hold(arithmetic('checked', arithmetic('-', length, value.filled.get() as Expression), constant(1)));
    builder.emit({ kind: 'put', to: { kind: 'open', list }, value: NO_VALUE, args: [] });
    const loop = forEachElement(builder, 'the writing of an array', length, (index) => {
      this.put({ kind: 'append', list }, [], value.at(index).get());
    });
    if (value.array !== undefined && item?.kind === 'scalar' && item.type === 'f64')
      this.rows.set(list, { array: value.array, length, loop });
    return { kind: 'list', list, typed };
  }
}

/** The flag for the numbers of a short array that the loop reads too, so that it is taken not to grow. */
export const readFlag = (place: number): string => `read ${place}`;

export function plainPrototype(builder: Builder): number {
  return builder.place({ step: 'Object.prototype' }, 'Object.prototype');
}

function keyFor({ place, position }: Reference, index?: Expression): string {
  return [place, position && keyOf(position), index && keyOf(index)].join(' ');
}
