// A server's model: 50,000 products, and a search through them that takes a few milliseconds.
export function makeProducts() {
  return Array.from({ length: 50_000 }, (_, id) => ({
    id,
    name: `product ${(id * 7919) % 10_007}`,
    price: ((id * 104_729) % 9973) / 10,
    rating: (id % 50) / 10,
  }));
}

export function search(products, { price, word }) {
  let [best, bestScore] = [undefined, -Infinity];
  for (const product of products) {
    const score = product.rating + Number(product.name.includes(word)) - Math.log1p(Math.abs(product.price - price));
    if (score > bestScore) [best, bestScore] = [product, score];
  }
  return { id: best.id, score: bestScore };
}

export function queryAt(turn) {
  return { price: (turn * 37) % 1000, word: String(turn % 100) };
}
