import { dirname, join } from 'node:path';
import type { TsConfigJson } from 'get-tsconfig';
import { ParforError } from '../../diagnostics/error.js';
import { isFile, isInstalled } from '../files.js';

export interface Project {
  readonly compilerOptions: TsConfigJson.CompilerOptions;
  /** The places that `paths` and `baseUrl` give a specifier. */
  readonly pathsOf: (specifier: string) => string[];
}

const NO_PROJECT: Project = { compilerOptions: {}, pathsOf: () => [] };

const projectsByFolder = new Map<string, Project>();
const filesRead = new Map<string, unknown>();

/** The nearest tsconfig.json. Installed packages have none: theirs extend files that were not shipped. */
export function projectOf(file: string): Project {
  const folder = dirname(file);
  let project = projectsByFolder.get(folder);
  if (!project) projectsByFolder.set(folder, (project = isInstalled(file) ? NO_PROJECT : readProject(file)));
  return project;
}

function hasTsconfigAbove(path: string): boolean {
  const folder = dirname(path);
  return folder !== path && (isFile(join(folder, 'tsconfig.json')) || hasTsconfigAbove(folder));
}

function readProject(file: string): Project {
  if (!hasTsconfigAbove(file)) return NO_PROJECT;
  const { createPathsMatcher, getTsconfig } = require('get-tsconfig') as typeof import('get-tsconfig');
  try {
    const found = getTsconfig(dirname(file), 'tsconfig.json', filesRead);
    if (!found) return NO_PROJECT;
    return { compilerOptions: found.config.compilerOptions ?? {}, pathsOf: createPathsMatcher(found) ?? (() => []) };
  } catch (cause) {
    const message = `The tsconfig.json for ${file} cannot be used: ${(cause as Error).message}`;
    throw new ParforError({ code: 'bad-tsconfig', message }, { cause });
  }
}
