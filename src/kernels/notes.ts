// Tells the user what the compiler made of a loop.
import { Lanes } from './analysis/lanes.js';
import type { Vectorised } from './passes/vectorise.js';
import { loopsIn, statementsIn } from './walk.js';

export function notesOn({ code, unrolled, obstacles }: Vectorised, isTiled: boolean, hasOrdered: boolean): string[] {
  const loops = loopsIn(code.body);
  const vectorised = loops.filter(({ lanes }) => lanes);
  const notes = vectorised.map((loop) => {
    const lanes = new Lanes(loop);
    const masks = statementsIn(loop.body).some((statement) => lanes.diverges(statement));
    return `It vectorises ${loop.title}, ${loop.lanes} iterations a pass${masks ? ', with masks where they diverge' : ''}.`;
  });
  if (vectorised.length === 0) {
    const reasonFor = (id: number): string => obstacles.get(id) ?? 'that would be no faster';
    notes.push(...loops.map(({ id, title }) => `It does not vectorise ${title}, because ${reasonFor(id)}.`));
  }
  notes.push(...unrolled.map(({ title }) => `It unrolls ${title}, so that its iterations share their loads.`));
  if (isTiled) notes.push('It tiles the nest, so that neighbouring iterations share what they read.');
  if (hasOrdered) notes.push('Its ordered statements run on the main thread, in iteration order.');
  return [...new Set(notes)];
}
