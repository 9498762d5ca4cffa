import type { Parser, parser } from 'peggy';
import { ParforError } from '../../diagnostics/index.js';
import type { Declarations } from '../model.js';
import { check } from './check.js';
import { Faults } from './faults.js';
import { SLIPS, type DeclarationNode, type Word } from './grammar.js';
import { nearest } from './suggest.js';

/** A thousand times the size of a real declaration. */
const MAX_CHARACTERS = 1_000_000;
const MAX_WORD_LENGTH = 200;

const compiled = require('./parser.js') as Parser;

/** Throws a ParforError with the place of the first fault. `file` is only used to name that place. */
export function parseDeclarations(source: string, file: string): Declarations {
  const refuse = (message: string, advice: string): never => {
    throw new ParforError({ code: 'declaration-syntax', message: `${file} ${message}`, advice });
  };
  if (source.length > MAX_CHARACTERS) refuse(`has over ${MAX_CHARACTERS} characters.`, 'Split it into several files.');
  if (source.includes('\0')) refuse('is not UTF-8 text: it may be UTF-16.', 'Save it as UTF-8.');
  return check(parseSyntax(source.replace(/\r\n?/g, '\n').normalize(), file), file);
}

function parseSyntax(text: string, file: string): DeclarationNode[] {
  const refuse = (slip: keyof typeof SLIPS, word: Word): never => {
    const [message, advice] = SLIPS[slip];
    return new Faults(file, 'declaration-syntax').at(word, message, advice);
  };
  try {
    return compiled.parse(text, { refuse }) as DeclarationNode[];
  } catch (error) {
    throw error instanceof compiled.SyntaxError ? explain(error, text, file) : error;
  }
}

function explain(error: parser.SyntaxError, text: string, file: string): ParforError {
  const { line, column, offset } = error.location.start;
  const found = /^(?:\p{ID_Continue}+|.)/su.exec(text.slice(offset, offset + MAX_WORD_LENGTH))?.[0];
  const expectations = error.expected ?? [];
  const literals = expectations.flatMap((expected) => (expected.type === 'literal' ? [expected.text] : []));
  const others = expectations.flatMap((expected) => (expected.type === 'other' ? [expected.description] : []));
  const wanted = new Set([...literals.map((literal) => JSON.stringify(literal)), ...others]);
  const choices = new Intl.ListFormat('en', { type: 'disjunction' }).format(wanted);
  const what = found === undefined ? 'the end of the file' : JSON.stringify(found);
  return new ParforError({
    code: 'declaration-syntax',
    place: { file, line, column: column - 1, length: found?.length ?? 1 },
    message: `Column ${column}: expected ${choices}, but found ${what}.`,
    ...adviceFor(found, literals),
  });
}

function adviceFor(found: string | undefined, expected: readonly string[]): { advice?: string } {
  const keywords = expected.filter((literal) => literal.length > 1);
  const meant = found && nearest(found, keywords);
  if (meant) return { advice: `Did you mean \`${meant}\`?` };
  if (found === '#') return { advice: 'Comments start with `//`, or stand between `/*` and `*/`.' };
  if (found === '[' || found === '*') return { advice: 'Write an array as `int values[];` or `int values[8];`.' };
  if (expected.includes('[')) return { advice: 'A field is a type, a name and a `;`. Is the `;` before this missing?' };
  if (expected.includes(':')) return { advice: 'Write `to_all:` or `to_split:`, or a field such as `int count;`.' };
  if (expected.includes(']')) return { advice: 'A length is a whole number, or nothing for a variable length.' };
  if (expected.includes('}') && found === undefined) return { advice: 'A `}` is missing.' };
  return {};
}
