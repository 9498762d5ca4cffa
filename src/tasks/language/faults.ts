import { ParforError, type Code, type Label } from '../../diagnostics/index.js';
import type { Word } from './grammar.js';
import { nearest } from './suggest.js';

const MAX_CHOICES = 20;

/** Refuses the declarations of one file, each time with a place and a suggestion. */
export class Faults {
  constructor(
    private readonly file: string,
    private readonly code: Code = 'bad-declaration',
  ) {}

  at(word: Word, message: string, advice: string, labels: readonly Label[] = []): never {
    const { text: _, ...place } = this.#label(word, '');
    const located = `Column ${word.column}: ${message}`;
    throw new ParforError({ code: this.code, place, message: located, advice, labels });
  }

  unknown(what: string, word: Word, known: readonly string[], meant = nearest(word.text, known)): never {
    const listed = known.slice(0, MAX_CHOICES).join(', ') + (known.length > MAX_CHOICES ? ', …' : '');
    const advice = meant ? `Did you mean \`${meant}\`?` : `Use one of: ${listed}.`;
    return this.at(word, `unknown ${what} \`${word.text}\`.`, advice);
  }

  /** `keyOf` gives equal keys to names that cannot stand together. */
  requireDistinct(what: string, names: readonly Word[], keyOf = (name: string): string => name): void {
    const seen = new Map<string, Word>();
    for (const name of names) {
      const first = seen.get(keyOf(name.text));
      if (first) {
        const labels = [this.#label(first, 'first declared here'), this.#label(name, 'and again here')];
        this.at(name, `duplicate ${what} \`${name.text}\`.`, 'Rename or remove one of them.', labels);
      }
      seen.set(keyOf(name.text), name);
    }
  }

  #label({ line, column, text: name }: Word, text: string): Label {
    return { file: this.file, line, column: column - 1, length: name.length, text };
  }
}
