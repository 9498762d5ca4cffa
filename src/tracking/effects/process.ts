// The program's process, as a body sees it.
import nodePath from 'node:path';
import { pathToFileURL } from 'node:url';
import { hostAt } from '../../heap/hosts.js';
import { chunk } from '../guard.js';
import type { Ambient } from '../messages.js';
import type { Replacements, Surroundings } from './surroundings.js';

export function processReplacements({ ambient, effects }: Surroundings): Replacements {
  const resolve = (...parts: string[]): string => nodePath.resolve(ambient.cwd, ...parts);
  const replacements: Replacements = {
    'global:process.cwd': () => ambient.cwd,
    'global:process.exit': () => effects().leave(),
    'global:process.argv': readOnly([...ambient.argv], 'process.argv'),
    'node:url.pathToFileURL': (path: string) =>
      pathToFileURL(nodePath.isAbsolute(path) ? path : ambient.cwd + nodePath.sep + path),
  };
  if (ambient.env) replacements['global:process.env'] = readOnly({ ...ambient.env }, 'process.env');
  const flavour = process.platform === 'win32' ? 'win32' : 'posix';
  for (const module of ['node:path', `node:path.${flavour}`, `node:path/${flavour}`]) {
    replacements[`${module}.resolve`] = resolve;
    replacements[`${module}.relative`] = (from: string, to: string) => nodePath.relative(resolve(from), resolve(to));
  }
  return replacements;
}

function readOnly(target: object, name: string): object {
  const refuse = (): never => chunk().refuse('untracked-effect', `changes ${name}`);
  return new Proxy(target, { set: refuse, defineProperty: refuse, deleteProperty: refuse });
}

/** Summer and winter, now and long ago. */
export function timeZoneSample(): string {
  const Original = hostAt('Date') as DateConstructor | undefined;
  return [-1e12, 0, 1.705e12, 1.72e12].map((time) => new (Original ?? Date)(time).toString()).join();
}

/** The sample of the zone that this worker was last found in. */
let presentSample: string | undefined;

/** False if this worker cannot be moved to the program's zone, as a thread cannot. */
export function enterTimeZone({ timeZone }: Ambient): boolean {
  if (!timeZone || timeZone.sample === presentSample) return true;
  if (timeZone.sample !== timeZoneSample()) process.env.TZ = timeZone.name;
  presentSample = timeZoneSample();
  return timeZone.sample === presentSample;
}
