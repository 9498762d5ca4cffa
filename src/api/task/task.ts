// The master of a declared task: check and copy the input, cut it, run the chunks, gather their results in order.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { TaskModel } from '../../tasks/model.js';
import { localCode } from '../../tasks/runner/load.js';
import type { TaskPayload, WorkerCode } from '../../tasks/runner/payload.js';
import { shapesOf, type TaskShapes } from '../../tasks/values/shapes.js';
import { findWorkerFile, workerStem } from '../../tasks/worker-file.js';
import { ParforError } from '../../diagnostics/error.js';
import { boundsFor } from '../../runtime/scheduler/sizes.js';
import { settings } from '../../settings/index.js';
import { tracer } from '../../report/index.js';
import { noteWork } from '../../report/report.js';
import { badOption } from '../options.js';
import { gathererFor } from './gather.js';
import { resolveTaskOptions, type GivenOptions } from './options.js';
import { countWorkers, runOnWorkers } from './parallel.js';
import { runSerially, type TaskPart } from './serial.js';
import { InputSnapshot } from './snapshot.js';

export class DeclaredTask {
  readonly #shapes: TaskShapes;
  /** By whether it is for a cluster. */
  readonly #code = new Map<boolean, Promise<WorkerCode>>();

  constructor(
    private readonly model: TaskModel,
    private readonly generatedFile: string,
  ) {
    this.#shapes = shapesOf(model);
    const file = join(dirname(generatedFile), model.source);
    if (tracer() && existsSync(file))
      tracer()?.source({ name: model.name, file, line: 1, text: readFileSync(file, 'utf8') });
  }

  /** Reads the options and the input before it first awaits, so the caller may change them as soon as it returns. */
  async call(input: unknown, given?: GivenOptions): Promise<unknown> {
    const { model } = this;
    const { name } = model;
    const { off } = settings();
    noteWork('task');
    const options = resolveTaskOptions(model, given);
    options.signal?.throwIfAborted();
    if (!off) options.pool.warm('task');

    const startedMs = performance.now();
    const snapshot = new InputSnapshot(this.#shapes, input, off || options.pool.sharesMemory);
    tracer()?.span('snapshot', { name }, startedMs);
    const { length } = snapshot;
    const groupEnds = options.groups && endsOf(options.groups, length);
    const gatherer = gathererFor(model, this.#shapes.result, length, options.merging);
    if (length === 0 && !groupEnds?.length) return gatherer.result();

    const [code, workers] = await Promise.all([
      this.#workerCode(options.onCluster),
      off ? Math.min(options.pool.size, options.maxWorkers ?? Infinity) : countWorkers(name, options),
    ]);
    options.signal?.throwIfAborted();
    const payload: TaskPayload = { name, initArgs: options.initArgs, code, model, toAll: snapshot.toAll };
    const schedule = options.schedule ?? { name: 'static' };
    // Only where the caller never sees the chunks may their bounds follow the workers' speed.
    const adapts = schedule.name === 'auto' && model.resultPer === 'element' && !model.incremental && !off;
    const bounds = groupEnds ?? (adapts ? undefined : boundsFor(schedule, { start: 0, end: length }, workers));
    const started = (): void => {
      // With more chunks than workers, one of them would soon be kept waiting for its next.
      if (bounds && bounds.length <= workers) gatherer.prepare?.();
    };
    const commit = async ({ range, value, node }: TaskPart): Promise<void> => {
      if ('mismatch' in value) {
        const message = `${name}: for the range [${range.start}, ${range.end}) on ${node}, ${value.mismatch}`;
        throw new ParforError({ code: 'type-mismatch', message });
      }
      await gatherer.add(value.tables, range);
      options.onProgress?.({ done: range.end, total: length });
    };
    if (off) for await (const part of runSerially(payload, snapshot, bounds!, options.signal)) await commit(part);
    else await runOnWorkers({ payload, snapshot, schedule, bounds, started, commit }, options);
    options.signal?.throwIfAborted();
    return gatherer.result();
  }

  async #workerCode(onCluster: boolean): Promise<WorkerCode> {
    if (!this.#code.has(onCluster)) this.#code.set(onCluster, this.#prepareCode(onCluster));
    const code = await this.#code.get(onCluster)!;
    if (onCluster || !('problem' in code)) return code;
    this.#code.delete(onCluster);
    throw new ParforError({ code: 'bad-worker-file', message: code.problem });
  }

  async #prepareCode(onCluster: boolean): Promise<WorkerCode> {
    const { name } = this.model;
    const file = findWorkerFile(this.generatedFile, name);
    if (!file)
      return { problem: `The worker of ${name} is missing: ${workerStem(this.generatedFile, name)}.ts or .js` };
    if (!onCluster) return localCode(file);
    const { bundleWorker } = require('../../tasks/runner/bundle.js') as typeof import('../../tasks/runner/bundle.js');
    return bundleWorker(file, 'any machine');
  }
}

function endsOf(groups: readonly number[], length: number): number[] {
  let end = 0;
  const ends = groups.map((size) => (end += size));
  if (end !== length) throw badOption(`options.groups add up to ${end}, but there are ${length} elements to split.`);
  return ends;
}
