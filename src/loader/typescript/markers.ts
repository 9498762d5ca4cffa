// Takes each `@parallel` and `@ordered` comment out, and puts it back before the code that its next token became.
import { ParforError } from '../../diagnostics/error.js';
import type { LineEdit, MappedCode, Spot } from './mapped-code.js';
import { keyOf, tokensOf, type Token } from './tokens.js';

const MARKER = /^\/[/*][/*!\s]*@(parallel|ordered)/i;

/** Tokens that may begin a statement and leave no trace of their own in the source map. */
const UNMAPPED_OPENERS = new Set(['export', 'default', '(', '<']);

export class Markers {
  readonly #tokens: readonly Token[];

  constructor(
    private readonly text: string,
    private readonly file: string,
  ) {
    this.#tokens = /@(parallel|ordered)/i.test(text) ? [...tokensOf(text, file.endsWith('.tsx'))] : [];
  }

  /** The source with spaces for its markers. esbuild keeps some comments, and no marker may appear twice. */
  blanked(): string {
    let blanked = '';
    for (const { offset, value } of this.#tokens.filter(isMarker)) {
      blanked += this.text.slice(blanked.length, offset) + value.replace(/./g, ' ');
    }
    return blanked + this.text.slice(blanked.length);
  }

  edits(mapped: MappedCode): LineEdit[] {
    if (this.#tokens.length === 0) return [];
    const spots = new Map(mapped.mappings.toReversed().map(({ original, generated }) => [keyOf(original), generated]));
    return this.#tokens.flatMap((token, index) => {
      if (!isMarker(token)) return [];
      const at = withOpeners(this.#spotAfter(index, spots), mapped);
      return { at, removes: 0, inserts: inline(token), original: token };
    });
  }

  #spotAfter(markerIndex: number, spots: ReadonlyMap<string, Spot>): Spot {
    let inTypeAssertion = false;
    for (const token of this.#tokens.slice(markerIndex + 1)) {
      if (token.type.endsWith('Comment')) continue;
      const spot = spots.get(keyOf(token));
      if (spot) return spot;
      inTypeAssertion ||= token.value === '<';
      if (!inTypeAssertion && !UNMAPPED_OPENERS.has(token.value)) break;
    }
    const { line, column, value } = this.#tokens[markerIndex]!;
    const place = { file: this.file, line: line + 1, column, length: value.length };
    throw new ParforError({ code: 'marker-in-types', message: 'No statement follows this marker.', place });
  }
}

function isMarker({ type, value }: Token): boolean {
  return type.endsWith('Comment') && MARKER.test(value);
}

/** Moves back over what opens the statement, such as the `(0, ` of a call to an import. */
function withOpeners({ line, column }: Spot, mapped: MappedCode): Spot {
  const text = mapped.lines[line]!;
  const before = text.slice(0, column);
  if (/^\s*(export |default |\(0, |\()*$/.test(before)) return { line, column: text.search(/\S/) };
  return { line, column: before.replace(/\(0, $/, '').length };
}

/** As a block comment on one line, which can stand between any two tokens. */
function inline({ type, value }: Token): string {
  const content = type === 'SingleLineComment' ? value.slice(2).replaceAll('*/', '* /') : value.slice(2, -2);
  return `/*${content.replace(/^[/*!]/, ' ').replace(/\s*[\r\n][\s*]*/g, ' ')} */ `;
}
