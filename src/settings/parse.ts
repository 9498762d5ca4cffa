import { resolve } from 'node:path';
import { ParforError } from '../diagnostics/error.js';
import { RUN_OPTIONS, type Flags, type OptionName } from './options.js';

export type LocalBackendName = 'threads' | 'processes';
export type EngineName = 'auto' | 'native' | 'wasm';

/** A loop marked from outside its file. */
export interface Mark {
  /** As the user wrote it. */
  readonly file: string;
  readonly line: number;
  readonly clauses: string;
}

/** Where a field is undefined the user said nothing, and the part that reads it has the default. */
export interface Settings {
  readonly workers: number | undefined;
  readonly schedule: string | undefined;
  readonly backend: LocalBackendName;
  readonly cluster: string | undefined;
  readonly nodes: readonly string[] | undefined;
  readonly force: boolean;
  readonly strict: boolean;
  readonly compile: boolean;
  readonly engine: EngineName;
  /** Hot loops that have no marker are sped up too. */
  readonly auto: boolean;
  readonly seed: number | undefined;
  readonly quiet: boolean;
  /** Absolute, as is `trace`, since the program may change its folder. */
  readonly report: string | undefined;
  readonly trace: string | undefined;
  readonly marks: readonly Mark[];
  /** Everything runs serially. */
  readonly off: boolean;
  /** Why parfor is off, where the user did not ask for that. */
  readonly restriction?: string | undefined;
}

/** Far above any machine's cores, and low enough that a slip of the finger does not exhaust its memory. */
const MAX_WORKERS = 4096;

const SWITCH_ON = ['1', 'true', 'on', 'yes'];
const SWITCH_OFF = ['0', 'false', 'off', 'no'];

/** One value, and the flag or variable that gave it. */
interface GivenValue {
  readonly text: string;
  readonly source: string;
}

/** A flag wins over its variable. Throws a ParforError that names the one at fault. */
export function parseSettings(flags: Flags, env: NodeJS.ProcessEnv): Settings {
  const read = <Value>(name: OptionName, parse: (given: GivenValue) => Value): Value | undefined => {
    const last = givenFor(name, flags, env).at(-1);
    return last && parse(last);
  };
  return {
    workers: read('workers', parseWorkers),
    schedule: read('schedule', parseText),
    backend: read('backend', parseBackend) ?? 'threads',
    cluster: read('cluster', parseText),
    nodes: read('nodes', parseNames),
    force: read('force', parseSwitch) ?? false,
    strict: read('strict', parseSwitch) ?? false,
    compile: !read('no-compile', parseSwitch),
    engine: read('engine', parseEngine) ?? 'auto',
    auto: read('auto', parseSwitch) ?? false,
    seed: read('seed', parseSeed),
    quiet: read('quiet', parseSwitch) ?? false,
    report: read('report', parsePath),
    trace: read('trace', parsePath),
    marks: givenFor('loop', flags, env).map(parseMark),
    off: env.PARFOR ? !parseSwitch({ text: env.PARFOR, source: 'PARFOR' }) : false,
  };
}

function givenFor(name: OptionName, flags: Flags, env: NodeJS.ProcessEnv): GivenValue[] {
  const fromFlags = flags[name];
  if (fromFlags) return fromFlags.map((text) => ({ text, source: `--${name}` }));
  const { variable } = RUN_OPTIONS.find((option) => option.name === name)!;
  const value = env[variable] ?? '';
  const texts = name === 'loop' ? value.split(';') : [value];
  return texts.filter((text) => text.trim() !== '').map((text) => ({ text, source: variable }));
}

function refuse({ text, source }: GivenValue, expected: string): never {
  throw new ParforError({ code: 'bad-option', message: `${source} must be ${expected}, not ${JSON.stringify(text)}.` });
}

function parseText(given: GivenValue): string {
  return given.text.trim() || refuse(given, 'given a value');
}

function parsePath(given: GivenValue): string {
  return resolve(parseText(given));
}

function parseWorkers(given: GivenValue): number {
  const workers = /^\s*\d+\s*$/.test(given.text) ? Number(given.text) : 0;
  return workers >= 1 && workers <= MAX_WORKERS ? workers : refuse(given, `a whole number from 1 to ${MAX_WORKERS}`);
}

function parseSeed(given: GivenValue): number {
  const seed = /^\s*-?\d+\s*$/.test(given.text) ? Number(given.text) : NaN;
  return Number.isSafeInteger(seed) ? seed : refuse(given, 'a whole number');
}

function parseBackend(given: GivenValue): LocalBackendName {
  const name = given.text.trim().toLowerCase();
  return name === 'threads' || name === 'processes' ? name : refuse(given, 'threads or processes');
}

function parseEngine(given: GivenValue): EngineName {
  const name = given.text.trim().toLowerCase();
  return name === 'auto' || name === 'native' || name === 'wasm' ? name : refuse(given, 'auto, native or wasm');
}

function parseNames(given: GivenValue): string[] {
  const names = given.text.split(',').map((name) => name.trim());
  return names.includes('') ? refuse(given, 'names with commas between them') : names;
}

function parseSwitch(given: GivenValue): boolean {
  const word = given.text.trim().toLowerCase();
  if (SWITCH_ON.includes(word)) return true;
  return SWITCH_OFF.includes(word) ? false : refuse(given, 'on or off (or 1 or 0)');
}

function parseMark(given: GivenValue): Mark {
  // Editors copy places as file:line:column.
  const match = /^(.+?):([1-9]\d*)(?::\d+)?(?:\s+(.*))?$/.exec(given.text.trim());
  if (!match) refuse(given, 'a file and a line, such as blur.js:14');
  return { file: match[1]!, line: Number(match[2]), clauses: match[3] ?? '' };
}
