// An array of records that is changed in place, with destructuring and `Math.hypot`.
const n = Number(process.argv[2] ?? 2000);
const particles = Array.from({ length: n }, (_, k) => ({ x: Math.sin(k) * 9, y: Math.cos(k * 3) * 9, vx: 0, vy: 0, charge: (k % 3) - 1.2 }));
function force(p, q) {
  const [dx, dy] = [p.x - q.x, p.y - q.y];
  const r = Math.hypot(dx, dy) + 0.1;
  const strength = (p.charge * q.charge) / (r * r * r);
  return { fx: dx * strength, fy: dy * strength };
}
for (let step = 0; step < 20; step++) {
  // @parallel
  particles.forEach((p) => {
    for (const q of particles) {
      if (q === p) continue;
      const { fx, fy } = force(p, q);
      p.vx += fx * 0.01;
      p.vy += fy * 0.01;
    }
  });
  for (const p of particles) {
    p.x += p.vx;
    p.y += p.vy;
  }
}
console.log(particles[n >> 1]);
