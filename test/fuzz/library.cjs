// The library calls of generated programs: parfor's own where FUZZ_LIBRARY names it, and else what they promise to equal.
const serial = {
  async map(items, callback) {
    const results = [];
    for (const [index, item] of items.entries()) results.push(await callback(item, index, items));
    return results;
  },
  async forEach(items, callback) {
    await serial.map(items, callback);
  },
  async filter(items, callback) {
    const verdicts = await serial.map(items, callback);
    return items.filter((_, index) => verdicts[index]);
  },
  async reduce(items, callback, total) {
    for (const [index, item] of items.entries()) total = await callback(total, item, index, items);
    return total;
  },
};

const chosen = process.env.FUZZ_LIBRARY ? require(process.env.FUZZ_LIBRARY) : serial;
exports.parallelMap = chosen.map;
exports.parallelForEach = chosen.forEach;
exports.parallelFilter = chosen.filter;
exports.parallelReduce = chosen.reduce;
