// target: 1.6
// The heavy call stands inside a store on the item, and a callback pushes onto a shared list.
const scale = Number(process.argv[2] ?? 1);
const strands = Array.from({ length: Math.ceil(2400 * scale) }, (_, n) => ({
  name: `strand ${n}`,
  bases: Array.from({ length: 1500 }, (_, at) => 'ACGT'[((at * at + n * at) % 1009) % 4]).join(''),
}));

function commonestMotifs(bases, onRepeat) {
  const motifs = [];
  for (let length = 3; length < 18; length++) {
    const counts = new Map();
    for (let at = 0; at + length <= bases.length; at++) {
      const motif = bases.slice(at, at + length);
      counts.set(motif, (counts.get(motif) ?? 0) + 1);
    }
    const [motif, count] = [...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best));
    if (length === 8 && count > 2) onRepeat(motif);
    motifs.push(motif);
  }
  return motifs.join(' ');
}

const repeats = [];
// @parallel
for (const strand of strands) strand.motifs = commonestMotifs(strand.bases, (motif) => repeats.push(`${strand.name}: ${motif}`));
console.log(strands.at(-1).motifs, repeats.length, repeats.at(-1));
