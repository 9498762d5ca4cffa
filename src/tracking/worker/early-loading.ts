// Loads the packages that `perWorker` names, ahead of the loop.
import type { EarlyPackages } from '../../compiler/site.js';
import type { Runner } from '../../protocol/work.js';
// The built-ins must be wrapped before a package takes any for its own use.
import './runner.js';
import { loadEarly } from './own-packages.js';

export async function open(packages: EarlyPackages): Promise<Runner> {
  await loadEarly(packages);
  return { run: ({ end }) => ({ end, value: undefined }) };
}
