// target: 1.5
// Older style: function-wide temporaries, and a callback that takes each cell. Which root does Newton's method find?
var size = Math.ceil(1700 * Math.sqrt(Number(process.argv[2] || 1)));

function times(a, b) {
  return { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re };
}

function converge(z) {
  var path = [z], square, norm;
  while (path.length < 80) {
    square = times(z, z);
    norm = square.re * square.re + square.im * square.im;
    z = { re: (2 * z.re + square.re / norm) / 3, im: (2 * z.im - square.im / norm) / 3 };
    path.push(z);
  }
  return { root: Math.round(z.im * 1.2) + 1, path: path };
}

function scan(visit) {
  var row, column, found;
  // @parallel
  for (row = 0; row < size; row++) {
    for (column = 0; column < size; column++) {
      found = converge({ re: (column + 0.3) / size - 0.5, im: (row + 0.3) / size - 0.5 });
      visit(row, column, found.root);
    }
  }
}

var areas = [0, 0, 0], signature = 0;
scan(function (row, column, root) {
  areas[root]++;
  signature = (signature * 33 + root + row - column) | 0;
});
console.log(areas, signature);
