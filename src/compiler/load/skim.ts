// Finds a file's function bodies and data literals by matching brackets, some fifty times as fast as a parse.

/** From an opening bracket to just after its partner. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

const SIGNIFICANT = /[{}()[\]'"`/\\]|<(?=!--)|(?<=\beva)l\b/g;
const STRING = /'[^'\\]*(?:\\[^][^'\\]*)*'|"[^"\\]*(?:\\[^][^"\\]*)*"/y;
const COMMENT = /\/\/.*|\/\*[^]*?\*\//y;
const REGEXP = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//y;
/** Up to the end of the template, or of the next `${`. */
const TEMPLATE_PART = /[`}][^`\\$]*(?:(?:\\[^]|\$(?!\{))[^`\\$]*)*(?:`|\$\{)/y;

const BEFORE_CONDITION = /^(if|for|while|with|switch|catch|await)$/;
const BEFORE_EXPRESSION = /^(return|typeof|instanceof|in|new|delete|void|throw|case|do|else|default|extends)$/;
/** Each is a keyword or a name, by where it stands. */
const UNDECIDED = /^(yield|await|of|break|continue|debugger)$/;

const enum Opened {
  Other,
  Condition,
  Substitution,
  Hideable,
}

/**
 * The spans whose insides declare nothing for the code around them, inner ones first. Undefined where it would take a
 * parser to tell a division from a regular expression.
 */
export function hideableSpans(code: string): Span[] | undefined {
  if (/^[ \t]*-->/m.test(code)) return undefined;
  try {
    return new Skimmer(code).run();
  } catch (error) {
    // The engine's stack for a regular expression is limited, and a string may be very long.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

class Skimmer {
  readonly #spans: Span[] = [];
  readonly #starts: number[] = [];
  readonly #kinds: Opened[] = [];
  #lastClosed = Opened.Other;
  #commentEnd = -1;
  #beforeComment = -1;

  constructor(private readonly code: string) {}

  run(): Span[] | undefined {
    let at = this.code.startsWith('#!') ? /^.*/.exec(this.code)![0].length : 0;
    for (;;) {
      SIGNIFICANT.lastIndex = at;
      if (!SIGNIFICANT.test(this.code)) return this.#starts.length === 0 ? this.#spans : undefined;
      at = this.#take(SIGNIFICANT.lastIndex - 1);
      if (at < 0) return undefined;
    }
  }

  /** Returns where to go on, or -1. */
  #take(at: number): number {
    switch (this.code[at]) {
      case '(':
        return this.#open(at, BEFORE_CONDITION.test(this.#wordAt(this.#before(at))) ? Opened.Condition : Opened.Other);
      case '[':
      case '{':
        return this.#open(at, this.#isHideable(at) ? Opened.Hideable : Opened.Other);
      case ')':
      case ']':
      case '}':
        return this.#close(at);
      case '`':
        return this.#templatePart(at);
      case '/':
        return this.#slash(at);
      case '"':
      case "'":
        return this.#skip(STRING, at);
      default:
        // An HTML comment; or `eval` or an escape in a name, either of which hides a variable's use from a search.
        return -1;
    }
  }

  #open(at: number, kind: Opened): number {
    this.#starts.push(at);
    this.#kinds.push(kind);
    return at + 1;
  }

  #close(at: number): number {
    const start = this.#starts.pop();
    if (start === undefined) return -1;
    this.#lastClosed = this.#kinds.pop()!;
    if (this.#lastClosed === Opened.Substitution) return this.#templatePart(at);
    if (this.#lastClosed === Opened.Hideable) this.#spans.push({ start, end: at + 1 });
    return at + 1;
  }

  #templatePart(at: number): number {
    const end = this.#skip(TEMPLATE_PART, at);
    return end > 0 && this.code[end - 1] === '{' ? this.#open(end - 1, Opened.Substitution) : end;
  }

  #isHideable(at: number): boolean {
    const { code } = this;
    const before = this.#before(at);
    if (code[before] === '=' || (code[before] === '>' && code[before - 1] === '=')) return true;
    // After a line's end, this may be a block that follows a call.
    const followsOnLine = at - before <= 2 && code[at - 1] !== '\n' && code[at - 1] !== '\r' && code[at - 1]! < '\x80';
    return code[at] === '{' && code[before] === ')' && this.#lastClosed !== Opened.Condition && followsOnLine;
  }

  #slash(at: number): number {
    const { code } = this;
    const before = this.#before(at);
    if (code[at + 1] === '/' || code[at + 1] === '*') {
      this.#beforeComment = before;
      return (this.#commentEnd = this.#skip(COMMENT, at));
    }
    const word = this.#wordAt(before);
    const sign = code[before] ?? ';';
    const isDoubled = (sign === '+' || sign === '-') && code[before - 1] === sign;
    // `for await (…)` and `await (…)` look alike.
    const followsCondition = sign === ')' && this.#lastClosed === Opened.Condition;
    if (UNDECIDED.test(word) || isDoubled || followsCondition || /[}/.\x80-\uffff]/.test(sign)) return -1;
    const isDivision = /[\w$)\]'"`]/.test(sign) && !BEFORE_EXPRESSION.test(word);
    return isDivision ? at + 1 : this.#skip(REGEXP, at);
  }

  #skip(pattern: RegExp, at: number): number {
    pattern.lastIndex = at;
    return pattern.test(this.code) ? pattern.lastIndex : -1;
  }

  /** The last character before this place that is neither space nor comment. */
  #before(at: number): number {
    let index = at - 1;
    while (index >= this.#commentEnd && index >= 0 && this.code.charCodeAt(index) <= 32) index--;
    return index < this.#commentEnd ? this.#beforeComment : index;
  }

  /** The word that ends here, if it may be a keyword. */
  #wordAt(last: number): string {
    const { code } = this;
    let first = last + 1;
    while (code.charCodeAt(first - 1) >= 97 && code.charCodeAt(first - 1) <= 122) first--;
    if (first > last || /[\w$#\x80-\uffff]/.test(code[first - 1] ?? '')) return '';
    // A word that a comment follows was passed before that comment.
    const dot = first < this.#commentEnd ? first - 1 : this.#before(first);
    const endsNumber = dot < first - 1 && /\d/.test(code[dot - 1] ?? '');
    const isProperty = code[dot] === '.' && code[dot - 1] !== '.' && !endsNumber;
    return isProperty ? '' : code.slice(first, last + 1);
  }
}
