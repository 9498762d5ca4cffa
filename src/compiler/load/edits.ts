// Edits that keep every line where it is.
import { delimitEdit } from '../site.js';

interface Span {
  readonly start: number;
  readonly end: number;
}

interface Edit {
  readonly at: number;
  readonly text: string;
  readonly replaced: string;
  /** At one position: what closes comes first, innermost first; then what opens, outermost first. */
  readonly order: number;
}

export class Edits {
  readonly #edits: Edit[] = [];

  constructor(private readonly code: string) {}

  insert(at: number, text: string): void {
    this.#edits.push({ at, text, replaced: '', order: 0 });
  }

  /** Of two wrappings of one span, the earlier is the outer. */
  wrap({ start, end }: Span, before: string, after: string): void {
    const size = end - start + 1 / (this.#edits.length + 2);
    this.#edits.push({ at: start, text: before, replaced: '', order: 1 / size });
    this.#edits.push({ at: end, text: after, replaced: '', order: -1 / size });
  }

  replaceWord(at: number, word: string, text: string): void {
    this.#edits.push({ at, text, replaced: word, order: Infinity });
  }

  /** Whether text has been added between the two positions. */
  hasAnyWithin({ start, end }: Span): boolean {
    return this.#edits.some(({ at }) => start <= at && at <= end);
  }

  apply(): string {
    const parts: string[] = [];
    let done = 0;
    for (const { at, text, replaced } of this.#edits.sort((a, b) => a.at - b.at || a.order - b.order)) {
      parts.push(this.code.slice(done, at), delimitEdit(text, replaced));
      done = at + replaced.length;
    }
    return parts.join('') + this.code.slice(done);
  }
}

/** JSON that is safe inside a delimited edit, on one line. */
export function literal(value: unknown): string {
  return JSON.stringify(value).replace(
    /[*\u2028\u2029]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
