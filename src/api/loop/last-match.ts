// `RegExp.$1` and its kin hold the last match on the thread, which parfor's own matches would replace.

const OriginalRegExp = RegExp;

/** Calls `action` and then repeats the last match, with a pattern that looks back to the input's start for each group. */
export function keepingLastMatch<Result>(action: () => Result): Result {
  const { input, lastMatch, leftContext, lastParen, $1, $2, $3, $4, $5, $6, $7, $8, $9 } = OriginalRegExp;
  const result = action();
  const groups = [$1, $2, $3, $4, $5, $6, $7, $8, $9, lastParen].map(
    (group) => `(?=[^]{${input.indexOf(group)}}([^]{${group.length}}))`,
  );
  const again = new OriginalRegExp(`(?<=^${groups.join('')}[^]{${leftContext.length}})[^]{${lastMatch.length}}`, 'y');
  again.lastIndex = leftContext.length;
  again.exec(input);
  return result;
}
