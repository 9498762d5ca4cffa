/** How much a text repeats itself: for each place, the longest run that it shares with one of the places just before. */
export function repetition(text, window = 20) {
  let total = 0;
  for (let at = 1; at < text.length; at++) {
    let longest = 0;
    for (let from = Math.max(0, at - window); from < at; from++) {
      let length = 0;
      while (at + length < text.length && text.charCodeAt(from + length) === text.charCodeAt(at + length)) length++;
      if (length > longest) longest = length;
    }
    total += longest;
  }
  return total / text.length;
}

/** The same for the same seed. */
export function prose(seed, length) {
  let text = '';
  for (let state = seed + 1; text.length < length;) {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    text += `${((state >>> 8) % 5000).toString(36)} `;
  }
  return text;
}
