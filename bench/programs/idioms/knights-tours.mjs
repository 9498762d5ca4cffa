// Backtracking by a nested function, on a board that it marks and unmarks.
const size = Number(process.argv[2] ?? 5);
const MOVES = [[1, 2], [2, 1], [2, -1], [1, -2], [-1, -2], [-2, -1], [-2, 1], [-1, 2]];
function tours(startX, startY) {
  const visited = Array.from({ length: size }, () => Array(size).fill(false));
  let count = 0;
  function visit(x, y, moves) {
    if (moves === size * size) {
      count++;
      return;
    }
    visited[y][x] = true;
    for (const [dx, dy] of MOVES) {
      const [nextX, nextY] = [x + dx, y + dy];
      if (nextX >= 0 && nextX < size && nextY >= 0 && nextY < size && !visited[nextY][nextX]) visit(nextX, nextY, moves + 1);
    }
    visited[y][x] = false;
  }
  visit(startX, startY, 1);
  return count;
}
let total = 0;
// @parallel
for (let square = 0; square < size * size; square++) total += tours(square % size, Math.floor(square / size));
console.log(total);
