// Runs a declared task's chunks on a worker.
import { ParforError } from '../../diagnostics/error.js';
import type { ChunkContext, ChunkResult, Range, Runner } from '../../protocol/work.js';
import { decode, setField } from '../values/decode.js';
import { encode } from '../values/encode.js';
import { mismatch } from '../values/mismatch.js';
import { isArrayOf, PRIMITIVE_RULES } from '../values/primitives.js';
import { decodeWhole, encodeWhole, requireArray, requireRecord, type Fields } from '../values/records.js';
import { makeSeal } from '../values/seal.js';
import { shapesOf, type Member, type TaskShapes } from '../values/shapes.js';
import { buffersOf, isShared, type Table } from '../values/table.js';
import { loadWorker, type WorkerModule } from './load.js';
import type { TaskChunk, TaskOutcome, TaskPayload } from './payload.js';
import { withSourceStack } from './stack.js';

export async function open(payload: TaskPayload): Promise<Runner<TaskChunk, TaskOutcome>> {
  const runner = new TaskRunner(payload, await loadWorker(payload).catch(rethrow));
  await runner.initialiseAhead();
  return { run: (range, chunk, context) => runner.run(range, chunk, context).catch(rethrow) };
}

function rethrow(error: unknown): never {
  throw withSourceStack(error);
}

class TaskRunner implements Runner<TaskChunk, TaskOutcome> {
  readonly #shapes: TaskShapes;
  #toAll: Fields | undefined;
  #initFailure: { readonly error: unknown } | undefined;

  constructor(
    private readonly payload: TaskPayload,
    private readonly module: WorkerModule,
  ) {
    this.#shapes = shapesOf(payload.model);
  }

  /** Keeps `init` out of the first chunk's timeout. Its error fails that chunk, which another node may then run. */
  async initialiseAhead(): Promise<void> {
    await this.module.initialise(this.payload.initArgs).catch((error: unknown) => (this.#initFailure = { error }));
  }

  async run(range: Range, chunk: TaskChunk, context: ChunkContext): Promise<ChunkResult<TaskOutcome>> {
    const initFailure = this.#initFailure;
    this.#initFailure = undefined;
    if (initFailure) throw initFailure.error;
    await this.module.initialise(this.payload.initArgs);

    // A run that throws may have left its `to_all` values half changed, so only one that returns hands them on.
    const toAll = this.#toAll ?? decodeWhole(this.#shapes.toAll, this.payload.toAll, 'copies');
    this.#toAll = undefined;
    if (chunk.seal) makeSeal(chunk.seal, chunk.tables);
    const input = { ...toAll };
    this.#shapes.toSplit.forEach(({ name, shape }, index) => {
      setField(input, name, decode(shape.element, chunk.tables[index]!, 'views'));
    });
    const told = { range: { start: range.start, end: range.end }, cancelled: () => context.cancelled() };
    const returned = await this.module.exported.run(input, told);
    this.#toAll = toAll;

    try {
      const tables = this.#encodeResult(returned, range.end - range.start, chunk);
      return { end: range.end, value: { tables }, transfer: buffersOf(tables) };
    } catch (error) {
      if (!(error instanceof ParforError && error.code === 'type-mismatch')) throw error;
      return { end: range.end, final: true, value: { mismatch: error.message } };
    }
  }

  #encodeResult(returned: unknown, count: number, chunk: TaskChunk): Table[] {
    const members = this.#shapes.result;
    const result = requireRecord('result', returned, members);
    if (this.payload.model.resultPer === 'chunk') return encodeWhole('result', result, members);
    return members.map((member) => encodeElements(result, member, count, chunk));
  }
}

function encodeElements(result: Fields, { name, shape }: Member, count: number, chunk: TaskChunk): Table {
  const rows = requireArray('result', result, { name, shape: { kind: 'array', element: shape, length: undefined } });
  if (rows.length !== count) {
    throw mismatch(
      `result.${name}`,
      `must have one value for each of the chunk's ${count} elements, not ${rows.length}`,
    );
  }
  const arrayClass = shape.kind === 'primitive' ? PRIMITIVE_RULES[shape.name].arrayClass : undefined;
  if (arrayClass && isArrayOf(arrayClass, rows)) {
    // An input that was changed in place, in the master's own memory, is there already.
    const isInput = chunk.tables.some(({ columns }) => columns.some((column) => column === rows && isShared(column)));
    if (isInput) return { rows: count, columns: [rows] };
  }
  return encode(shape, rows, (row) => `result.${name}[${row}]`);
}
