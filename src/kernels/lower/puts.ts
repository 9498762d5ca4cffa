// Lowers a value that leaves the iteration to a template, from which the main thread makes it at commit.
import { constant, type Destination, type Expression, type Put, type Template } from '../ir.js';
import type { Row } from '../passes/rows.js';
import type { Sink } from '../program.js';
import type { Builder } from './builder.js';
import { forEachElement, use } from './copying.js';
import { aspectOf, nullishOf, numberOf, plainPrototype } from './data.js';
import { requireNoHoles } from './locals.js';
import {
  isScalar,
  numberFrom,
  optionsOf,
  SET_ITEMS,
  type Instance,
  type ListValue,
  type Reference,
  type Value,
} from './values.js';

const NO_VALUE: Template = { kind: 'literal', value: undefined };

export class Puts {
  /** By the lists' numbers in templates. */
  readonly rows = new Map<number, Row>();

  constructor(private readonly builder: Builder) {}

  sink(sink: Sink): number {
    const { builder } = this;
    return builder.once(`sink ${JSON.stringify(sink)}`, () => builder.sinks.push(sink) - 1);
  }

  /** `where` are the first arguments, which the destination refers to. */
  emit(to: Destination, where: readonly Expression[], value: Value): void {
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
      case 'substring': {
        const cases = value.sources.map((source, at): [number, Template] => [
          at,
          typeof source === 'string'
            ? { kind: 'literal', value: source }
            : { kind: 'strings', sink: this.sink({ use: 'strings', place: source }) },
        ]);
        const source: Template = {
          kind: 'choice',
          arg: add(value.which),
          cases: cases.slice(1),
          otherwise: cases[0]![1],
        };
        return { kind: 'substring', source, start: add(value.start), length: add(value.length) };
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
      case 'choice': {
        const [first, ...others] = optionsOf(value).map((list) => [list.place, this.existing(list, add)] as const);
        return { kind: 'choice', arg: add(value.place), cases: others, otherwise: first![1] };
      }
      case 'instance':
      case 'list': {
        use(builder, value);
        builder.record({ kind: 'escape', object: value.object });
        const made = value.kind === 'list' ? this.list(value) : this.instance(value, add);
        const otherwise: Template =
          value.kind === 'instance' && value.isFrozen ? { kind: 'frozen', value: made } : made;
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
    if (value.part) builder.mismatch('keeps a subarray');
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
    if (fields.has(SET_ITEMS)) builder.mismatch('keeps a Set');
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

  private list(value: ListValue): Template {
    const { builder } = this;
    const { typed, item } = value.structure;
    const [list, length] = [builder.newId(), value.length.get() as Expression];
    requireNoHoles(builder, value);
    builder.emit({ kind: 'put', to: { kind: 'open', list }, value: NO_VALUE, args: [] });
    const loop = forEachElement(builder, 'the writing of an array', length, (index) => {
      this.emit({ kind: 'append', list }, [], value.at(index).get());
    });
    if (value.array !== undefined && item?.kind === 'scalar' && item.type === 'f64')
      this.rows.set(list, { array: value.array, length, loop });
    return { kind: 'list', list, typed };
  }
}
