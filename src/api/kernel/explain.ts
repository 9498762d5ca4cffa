// Compiles a loop with no running program, on data that is taken to be of the usual kind, to say what would become of it.
import { parseExpressionAt, type ClassExpression, type MethodDefinition } from 'acorn';
import { plan } from '../../kernels/compile.js';
import { Declined, UNSEEN_HELPER } from '../../kernels/declined.js';
import { CALLBACK, methodForm, type Method, type KernelYields } from '../../kernels/forms.js';
import { PARSE_OPTIONS } from '../../kernels/lower/helpers.js';
import { lower } from '../../kernels/lower/index.js';
import { parseLoop, type ParsedLoop } from '../../kernels/lower/parse.js';
import type { Environment, Excerpt, Path, DataShape } from '../../kernels/program.js';
import { ANY, exactly, integers } from '../../kernels/range.js';
import { signatureOf } from '../../kernels/signature.js';
import { lineOf } from './locate.js';
import { builtinName, isObject, propertyOf } from './plain.js';

/** What every size is taken to be. */
const SIZE = 1000;

export interface KernelExplanation {
  readonly compiles: boolean;
  /** Sentences for the user: what is vectorised, or which construct prevents compiling. */
  readonly notes: readonly string[];
}

export interface LoopText {
  /** `for`, `for-of`, or an array method's name. */
  readonly kind: string;
  readonly source: string;
  readonly callback?: string | undefined;
  /** Where it is, for the lines in a reason. */
  readonly file?: string | undefined;
  readonly line?: number | undefined;
}

/** What the loop's file shows of the names in it. */
export interface KnownNames {
  functionSource(name: string): string | undefined;
  numberOf(name: string): number | undefined;
  /** The sources of the file's classes. */
  classes?(): string[];
}

/** Says from the text alone what the kernel compiler would make of a loop. */
export function explainKernel(text: LoopText, names: KnownNames): KernelExplanation {
  const { kind, source, callback } = text;
  try {
    const yields = /^[^{]*\bof\b[^{]*\.(keys|entries)\(\)\s*\)/.exec(source)?.[1] as KernelYields | undefined;
    const loop = parseLoop(callback ? methodForm(kind as Method) : source, yields);
    const counters = countersOf(loop);
    const program = lower(
      loop,
      counters.map(({ name }) => name),
      new Guesses(text, names),
    );
    const { inputs, arrays } = signatureOf(program);
    const facts = {
      iterations: integers(0, SIZE),
      inputs: inputs.map(({ source: input, indexes }) => {
        if ('counter' in input) return exactly(input.from === 'step' ? counters[input.counter]!.step : 0);
        const { path } = program.places[input.place]!;
        const known = input.from === 'value' && path.step === 'variable' ? names.numberOf(path.name) : undefined;
        // Arrays are taken to be of one size, which a larger constant might overrun.
        if (Number.isInteger(known) && Math.abs(known!) < SIZE / 2) return exactly(known!);
        return indexes || input.from === 'length' ? exactly(SIZE) : ANY;
      }),
      arrays: arrays.map(({ indexes }) => ({ capacity: SIZE ** 2, values: indexes ? integers(0, SIZE) : ANY })),
    };
    const condition = 'It is compiled if its data is numbers and strings, in arrays and fields.';
    return { compiles: true, notes: [condition, ...plan(program, facts).notes] };
  } catch (error) {
    if (!(error instanceof Declined)) throw error;
    const verdict = error.message.includes(UNSEEN_HELPER) ? 'It is compiled only if' : 'It is not compiled, because';
    return { compiles: false, notes: [`${verdict} ${error.message}.`] };
  }
}

/** The variables that the loop's update assigns. The direction of a step makes no difference to a verdict. */
function countersOf({ node: { update } }: ParsedLoop): { name: string; step: number }[] {
  if (!update) return [];
  const updates = update.type === 'SequenceExpression' ? update.expressions : [update];
  return updates.flatMap((part) => {
    const target = part.type === 'UpdateExpression' ? part.argument : part.type === 'AssignmentExpression' && part.left;
    const amount = part.type === 'AssignmentExpression' && part.right.type === 'Literal' ? part.right.value : 1;
    return target && target.type === 'Identifier' ? [{ name: target.name, step: Number(amount) }] : [];
  });
}

/** The program as its file shows it: functions and classes by their names, and built-ins. */
class Guesses implements Environment {
  /** By the places' numbers. */
  private readonly guesses: Guess[] = [];
  private classes: GuessedClass[] | undefined;

  constructor(
    private readonly loop: LoopText,
    private readonly names: KnownNames,
  ) {}

  shapeOf(path: Path): DataShape {
    const guess = this.guess(path);
    const same = (other: Guess): boolean => other.source === guess.source && other.instancesOf === guess.instancesOf;
    const first = guess.source || guess.instancesOf ? this.guesses.findIndex(same) : -1;
    const place = this.guesses.push(guess) - 1;
    if (guess.source) return { kind: 'function', source: guess.source, first: first < 0 ? place : first };
    if (first >= 0) return { kind: 'alias', place: first };
    const name = isObject(guess.global) ? builtinName(guess.global) : undefined;
    if (name) return { kind: 'builtin', name };
    return guess.shape ?? { kind: isObject(guess.global) || guess.instancesOf ? 'object' : 'unknown' };
  }

  locate(excerpt: Excerpt, within: number | undefined): string | undefined {
    const { file, line: loopLine, source } = this.loop;
    const isInLoop = within === undefined || source.includes(this.guesses[within]!.source!);
    const line = file === undefined ? undefined : lineOf(file, excerpt, isInLoop ? loopLine : undefined);
    return line === undefined ? undefined : `line ${line}`;
  }

  private guess(path: Path): Guess {
    if (path.step === 'Object.prototype') return { instancesOf: PLAIN };
    if (path.step === 'variable') {
      const { name } = path;
      const source =
        name === CALLBACK ? this.loop.callback : (this.names.functionSource(name) ?? this.classNamed(name)?.source);
      if (name === 'undefined') return { shape: { kind: 'other', nullish: 'undefined' } };
      return source
        ? { source }
        : { global: /^([A-Z][a-z]|is(NaN|Finite)$)/.test(name) && propertyOf(globalThis, name)?.value };
    }
    const parent = this.guesses[path.parent ?? -1] ?? {};
    const Class = this.allClasses().find(({ source }) => source === parent.source);
    switch (path.step) {
      case 'field':
        return isObject(parent.global)
          ? { global: propertyOf(parent.global, path.name)?.value }
          : this.member(parent, Class, path.name);
      case 'getter':
      case 'setter':
        return { source: parent.accessors?.[path.step === 'getter' ? 'get' : 'set'] };
      case 'instances':
        return { instancesOf: Class ?? { ...PLAIN, source: parent.source! } };
      case 'prototype': {
        const base = this.classNamed((Class ?? parent.instancesOf)?.baseName);
        if (Class) return { source: base?.source };
        return parent.instancesOf ? { instancesOf: base ?? PLAIN } : {};
      }
      case 'class': {
        const text = this.guesses[path.within ?? -1]?.source ?? this.loop.source;
        return { source: this.allClasses().find(({ source }) => source.includes(text))?.source };
      }
      default:
        return {};
    }
  }

  /** An object of which nothing is known is taken to have the method of that name, if just one class has one. */
  private member({ instancesOf }: Guess, ofClass: GuessedClass | undefined, name: string): Guess {
    const key = ofClass ? `static ${name}` : name;
    const owners = this.allClasses().filter(({ members }) => members.has(key));
    let owner = ofClass ?? instancesOf ?? (owners.length === 1 ? owners[0] : undefined);
    for (let depth = 0; owner && !owner.members.has(key) && depth < this.allClasses().length; depth++)
      owner = this.classNamed(owner.baseName);
    const member = owner?.members.get(key);
    if (!member) return instancesOf ? { shape: { kind: 'absent' } } : {};
    return member.method ? { source: member.method } : { shape: { kind: 'accessor' }, accessors: member };
  }

  private classNamed(name: string | undefined): GuessedClass | undefined {
    return name === undefined ? undefined : this.allClasses().find((each) => each.name === name);
  }

  private allClasses(): GuessedClass[] {
    return (this.classes ??= this.names.classes?.().map(guessedClass) ?? []);
  }
}

interface Guess {
  readonly shape?: DataShape;
  readonly source?: string | undefined;
  readonly global?: unknown;
  /** Of a prototype. */
  readonly instancesOf?: GuessedClass;
  readonly accessors?: Member;
}

/** The sources of a method, or of a getter and a setter. */
type Member = Partial<Record<MethodDefinition['kind'], string>>;

interface GuessedClass {
  readonly name?: string | undefined;
  readonly source: string;
  readonly baseName?: string | undefined;
  readonly members: ReadonlyMap<string, Member>;
}

const PLAIN: GuessedClass = { source: '', members: new Map() };

function guessedClass(source: string): GuessedClass {
  const { id, superClass, body } = parseExpressionAt(source, 0, PARSE_OPTIONS) as ClassExpression;
  const members = new Map<string, Member>();
  for (const member of body.body) {
    if (member.type !== 'MethodDefinition' || member.key.type !== 'Identifier') continue;
    const key = `${member.static ? 'static ' : ''}${member.key.name}`;
    members.set(key, { ...members.get(key), [member.kind]: source.slice(member.start, member.end) });
  }
  return { name: id?.name, source, baseName: superClass?.type === 'Identifier' ? superClass.name : undefined, members };
}
