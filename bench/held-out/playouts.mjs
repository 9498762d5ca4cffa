// chess.js: scores each first move by playing short random games from it.
import { Chess } from 'chess.js';
import { list, scale } from './sample.mjs';

const VALUES = { p: 1, n: 3, b: 3, r: 5, q: 9, k: 0 };

function playOut(firstMove, seed) {
  const game = new Chess();
  game.move(firstMove);
  for (let ply = 0; ply < 40 && !game.isGameOver(); ply++) {
    const moves = game.moves();
    seed = (seed * 48271) % 2147483647;
    game.move(moves[seed % moves.length]);
  }
  const pieces = game.board().flat().filter(Boolean);
  return pieces.reduce((balance, { type, color }) => balance + (color === 'w' ? VALUES[type] : -VALUES[type]), 0);
}

const openings = new Chess().moves();
const trials = list(240 * scale, (n) => ({ move: openings[n % openings.length], seed: n + 1 }));
const scores = new Map();
// @parallel
for (const { move, seed } of trials) {
  const balance = playOut(move, seed);
  scores.set(move, (scores.get(move) ?? 0) + balance);
}
console.log([...scores].sort((a, b) => b[1] - a[1]).slice(0, 5));
