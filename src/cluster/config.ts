// An agent's config file: what this machine has to say about declared tasks.

import { readFileSync, statSync } from 'node:fs';
import { totalmem } from 'node:os';
import { dirname, resolve } from 'node:path';
import * as v from 'valibot';
import { ParforError } from '../diagnostics/error.js';
import type { WorkKind } from '../protocol/work.js';

const CONFIG_VERSION = 1;
const MEGABYTE = 1024 * 1024;
const DEFAULT_CACHE_BYTES = Math.floor(Math.min(1024 * MEGABYTE, totalmem() / 8));

const Task = v.strictObject({ initArgs: v.optional(v.array(v.string())), worker: v.optional(v.string()) });
const ConfigFile = v.strictObject({
  $schema: v.optional(v.string()),
  version: v.optional(v.literal(CONFIG_VERSION)),
  onlyDeployed: v.optional(v.boolean()),
  cacheMegabytes: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
  tasks: v.optional(v.record(v.string(), Task)),
});

export interface AgentConfig {
  readonly onlyDeployed: boolean;
  readonly cacheBytes: number;
  /** A task is deployed if it has a `worker`, which is then an absolute path. */
  readonly tasks: ReadonlyMap<string, v.InferOutput<typeof Task>>;
}

/** This agent will never run the broadcast. */
export class WorkRefused extends Error {}

export function readConfig(file: string | undefined): AgentConfig {
  const { onlyDeployed = false, cacheMegabytes, tasks = {} } = file === undefined ? {} : parseConfig(file);
  for (const [name, task] of Object.entries(tasks)) {
    if (task.worker === undefined) continue;
    task.worker = resolve(dirname(file!), task.worker);
    if (!statSync(task.worker, { throwIfNoEntry: false })?.isFile()) {
      refuse(file!, `the worker of ${name}, ${task.worker}, is not a file`);
    }
  }
  if (onlyDeployed && !Object.values(tasks).some((task) => task.worker)) {
    refuse(file!, '`onlyDeployed` is set and no task has a `worker`, so the agent could run nothing');
  }
  const cacheBytes = cacheMegabytes ? cacheMegabytes * MEGABYTE : DEFAULT_CACHE_BYTES;
  return { onlyDeployed, cacheBytes, tasks: new Map(Object.entries(tasks)) };
}

/** Throws a WorkRefused, before anything is fetched, for work that brings its own code to an agent that takes none. */
export function admitKind(config: AgentConfig, kind: WorkKind): void {
  if (config.onlyDeployed && kind !== 'task') throw new WorkRefused('it runs only the declared tasks deployed on it');
}

/** A task's payload with this machine's arguments and worker file. Throws a WorkRefused. */
export function placeTask(config: AgentConfig, payload: { name: string }): object {
  const { initArgs, worker } = config.tasks.get(payload.name) ?? {};
  if (config.onlyDeployed && !worker) throw new WorkRefused(`${payload.name} is not among the tasks deployed on it`);
  return { ...payload, ...(initArgs && { initArgs }), ...(worker && { deployed: worker }) };
}

function parseConfig(file: string): v.InferOutput<typeof ConfigFile> {
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    refuse(file, (error as Error).message);
  }
  if (Array.isArray(json)) refuse(file, 'it holds a list, not an object');
  const result = v.safeParse(ConfigFile, json);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const place = v.getDotPath(issue) ?? 'the file';
  if (place === 'version') refuse(file, `it has version ${issue.received}, and this release reads ${CONFIG_VERSION}`);
  if (issue.expected === 'never') refuse(file, `${place} is not a setting`);
  refuse(file, `${place} must be ${issue.expected ?? 'a whole number'}, not ${issue.received}`);
}

function refuse(file: string, reason: string): never {
  throw new ParforError({ code: 'bad-agent-config', message: `${file} cannot be used: ${reason}.` });
}
