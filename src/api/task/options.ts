import type { TaskModel } from '../../tasks/model.js';
import { badOption, refuseOption, resolveOptions, wholeNumberOption, type ResolvedOptions } from '../options.js';
import type { Groups, Merging, TaskOptions } from './types.js';

const DEFAULT_RETRIES = 3;

export type GivenOptions = TaskOptions & Partial<Groups & Merging<unknown, unknown>>;

export interface ResolvedTaskOptions extends ResolvedOptions {
  readonly retries: number;
  readonly initArgs: readonly string[];
  readonly minWorkers: number;
  readonly groups: readonly number[] | undefined;
  readonly merging: Merging<unknown, unknown> | undefined;
}

export function resolveTaskOptions(model: TaskModel, given: GivenOptions = {}): ResolvedTaskOptions {
  const names = ['retries', 'initArgs', 'minWorkers', 'optimalWorkers', 'private'];
  if (model.grouped) names.push('groups');
  if (model.incremental) names.push('initial', 'merge');
  const shared = resolveOptions(given, names);

  const { initArgs = [] } = given;
  if (!Array.isArray(initArgs) || Array.from(initArgs).some((argument) => typeof argument !== 'string')) {
    refuseOption('initArgs', 'an array of strings', initArgs);
  }
  const minWorkers = wholeNumberOption('minWorkers', given.minWorkers, 1) ?? 1;
  const optimalWorkers = wholeNumberOption('optimalWorkers', given.optimalWorkers, minWorkers);
  return {
    ...shared,
    maxWorkers: optimalWorkers ? Math.min(optimalWorkers, shared.maxWorkers ?? Infinity) : shared.maxWorkers,
    retries: wholeNumberOption('retries', given.retries, 0) ?? DEFAULT_RETRIES,
    initArgs: [...initArgs],
    minWorkers,
    groups: model.grouped ? groupsOf(given) : undefined,
    merging: model.incremental ? mergingOf(given) : undefined,
  };
}

function groupsOf({ groups, schedule }: GivenOptions): number[] {
  if (schedule !== undefined) throw badOption('A grouped task is cut by options.groups, and takes no schedule.');
  if (!Array.isArray(groups) && !ArrayBuffer.isView(groups)) refuseOption('groups', "the chunks' sizes", groups);
  return Array.from(groups, (size: unknown, index) => wholeNumberOption(`groups[${index}]`, size ?? null, 0)!);
}

function mergingOf(given: GivenOptions): Merging<unknown, unknown> {
  const { initial, merge } = given;
  if (typeof merge !== 'function') refuseOption('merge', 'a function (total, part, range) => total', merge);
  if (!('initial' in given)) throw badOption('options.initial is missing: it is the total before the first merge.');
  return { initial, merge };
}
