// target: 0.95
// Cannot gain: every batch of transfers starts from the balances that the last one left, in a large heap.
const scale = Number(process.argv[2] ?? 1);
class Ledger {
  accounts = new Map(Array.from({ length: 150_000 }, (_, n) => [`acct-${n}`, { balance: 1000 + (n % 977), moves: 0 }]));
  last = 0;

  settle(transfers) {
    for (let n = 0; n < transfers; n++) {
      const account = this.accounts.get(`acct-${this.last}`);
      account.balance += (++account.moves % 7) - 3;
      this.last = (this.last * 31 + Math.abs(account.balance) + n) % this.accounts.size;
    }
    return this.last;
  }
}

const ledger = new Ledger();
const closing = [];
const days = Math.ceil(1000 * scale);
// @parallel
for (let day = 0; day < days; day++) closing.push(ledger.settle(7000));
console.log(closing.length, closing.at(-1));
