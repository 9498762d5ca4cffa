// target: 1.4
// The loop is entered at each step of a simulation, and the program changes its input between entries.
const scale = Number(process.argv[2] ?? 1);
class Voter {
  constructor(n) {
    this.town = `town ${n % 3}`;
    this.views = [Math.sin(n * 1.7), Math.cos(n * 0.9), Math.sin(n * 0.3)];
    this.leaning = this.views;
  }

  listenTo(voters) {
    const gap = (other) => other.views.map((view, topic) => Math.abs(view - this.views[topic])).reduce((a, b) => a + b);
    const peers = voters.filter((other) => other.town === this.town && gap(other) < 1.5);
    return this.views.map((_, topic) => peers.reduce((total, peer) => total + peer.views[topic], 0) / peers.length);
  }
}

const voters = Array.from({ length: 450 }, (_, n) => new Voter(n));
for (let week = 0; week < 600 * scale; week++) {
  // @parallel
  for (const voter of voters) voter.leaning = voter.listenTo(voters);
  for (const voter of voters) voter.views = voter.views.map((view, topic) => 0.999 * view + 0.001 * voter.leaning[topic]);
}
console.log(voters[11].views);
