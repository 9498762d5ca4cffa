// Classes, records that may be null, and a recursion that passes objects.
class Vec {
  constructor(x, y, z) {
    this.x = x;
    this.y = y;
    this.z = z;
  }
  add(v) {
    return new Vec(this.x + v.x, this.y + v.y, this.z + v.z);
  }
  sub(v) {
    return new Vec(this.x - v.x, this.y - v.y, this.z - v.z);
  }
  scale(k) {
    return new Vec(this.x * k, this.y * k, this.z * k);
  }
  dot(v) {
    return this.x * v.x + this.y * v.y + this.z * v.z;
  }
  unit() {
    return this.scale(1 / Math.sqrt(this.dot(this)));
  }
}
class Sphere {
  constructor(centre, radius, colour, shine) {
    Object.assign(this, { centre, radius, colour, shine });
  }
  intersect({ origin, direction }) {
    const gap = this.centre.sub(origin);
    const along = gap.dot(direction);
    const square = this.radius ** 2 - gap.dot(gap) + along * along;
    if (square < 0) return null;
    const distance = along - Math.sqrt(square);
    return distance > 1e-6 ? { distance, sphere: this } : null;
  }
}
const SKY = new Vec(0.4, 0.6, 0.9);
const LIGHT = new Vec(1, 2, -1).unit();
const spheres = Array.from({ length: 60 }, (_, k) => {
  const centre = new Vec(6 * Math.sin(k * 2.4), 4 * Math.cos(k * 1.7), 9 + (k % 7));
  return new Sphere(centre, 0.6 + (k % 3) / 4, new Vec((k % 4) / 3, (k % 5) / 4, (k % 3) / 2), (k % 4) / 5);
});
function nearest(ray) {
  let closest = null;
  for (const sphere of spheres) {
    const hit = sphere.intersect(ray);
    if (hit && (closest === null || hit.distance < closest.distance)) closest = hit;
  }
  return closest;
}
function trace(ray, depth) {
  const hit = nearest(ray);
  if (!hit) return SKY;
  const point = ray.origin.add(ray.direction.scale(hit.distance));
  const normal = point.sub(hit.sphere.centre).unit();
  const light = nearest({ origin: point, direction: LIGHT }) ? 0.1 : Math.max(0.1, normal.dot(LIGHT));
  let colour = hit.sphere.colour.scale(light);
  if (depth > 0 && hit.sphere.shine > 0) {
    const direction = ray.direction.sub(normal.scale(2 * ray.direction.dot(normal)));
    colour = colour.add(trace({ origin: point, direction }, depth - 1).scale(hit.sphere.shine));
  }
  return colour;
}
const size = Number(process.argv[2] ?? 1400);
const pixels = new Uint8ClampedArray(size * size * 3);
// @parallel
for (let y = 0; y < size; y++) {
  for (let x = 0; x < size; x++) {
    const direction = new Vec(x / size - 0.5, 0.5 - y / size, 0.8).unit();
    const { x: r, y: g, z: b } = trace({ origin: new Vec(0, 0, 0), direction }, 4);
    pixels.set([r * 255, g * 255, b * 255], (y * size + x) * 3);
  }
}
console.log(pixels.reduce((hash, byte) => (Math.imul(hash, 31) + byte) | 0, 0));
