// Loads a worker file once per worker, and keeps it initialised.
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { ParforError } from '../../diagnostics/error.js';
import type { TaskPayload, WorkerCode } from './payload.js';

interface Exported {
  init?(args: string[]): unknown;
  run(input: unknown, context: unknown): unknown;
}

export class WorkerModule {
  #initialisedWith: readonly string[] | undefined;

  constructor(readonly exported: Exported) {}

  /** Calls with different arguments share the module's state, so it is set up again whenever they change. */
  async initialise(args: readonly string[]): Promise<void> {
    if (isDeepStrictEqual(args, this.#initialisedWith)) return;
    this.#initialisedWith = undefined;
    await this.exported.init?.([...args]);
    this.#initialisedWith = args;
  }
}

/** By the file's path, or by the bundle's text. */
const loaded = new Map<string, Promise<WorkerModule>>();

export function loadWorker({ name, deployed, code }: TaskPayload): Promise<WorkerModule> {
  const key = deployed ?? keyOf(code);
  let module = loaded.get(key);
  if (!module) {
    module = load(name, deployed ? localCode(deployed) : code);
    loaded.set(key, module);
    module.catch(() => loaded.delete(key));
  }
  return module;
}

/** Node runs JavaScript as it stands. TypeScript is compiled first. */
export async function localCode(file: string): Promise<WorkerCode> {
  if (!/\.[cm]?tsx?$/.test(file)) return { file };
  const { bundleWorker } = require('./bundle.js') as typeof import('./bundle.js');
  return bundleWorker(file, 'this machine');
}

async function load(task: string, pending: WorkerCode | Promise<WorkerCode>): Promise<WorkerModule> {
  const code = await pending;
  if ('problem' in code) throw new ParforError({ code: 'bad-worker-file', message: code.problem });
  const file = 'file' in code ? code.file : code.name;
  const namespace = await refusingExit(file, () =>
    'file' in code ? import(pathToFileURL(code.file).href) : importBundle(code.bundle),
  );
  // TypeScript compiled to CommonJS keeps its default export one level down.
  const exported = [namespace.default, namespace.default?.default].find((value) => typeof value?.run === 'function');
  if (exported) return new WorkerModule(exported);
  const message = `The worker of ${task}, ${file}, must have a default export with a \`run\` function.`;
  throw new ParforError({ code: 'bad-worker-file', message });
}

/** A file that exits as it loads would do so on each replacement too, so that is an error, not a death to retry. */
async function refusingExit<Loaded>(file: string, loadFile: () => Promise<Loaded>): Promise<Loaded> {
  const { exit } = process;
  let loading = true;
  // The file may keep this function, or call it from a timer later on.
  const guarded: typeof exit = (code) => {
    if (!loading) return exit.call(process, code);
    const message = `${file} called process.exit with code ${code ?? 0} while it was loading.`;
    throw new ParforError({ code: 'bad-worker-file', message });
  };
  process.exit = guarded;
  try {
    return await loadFile();
  } finally {
    loading = false;
    if (process.exit === guarded) process.exit = exit;
  }
}

function importBundle(bundle: string): Promise<{ default?: unknown }> {
  process.setSourceMapsEnabled(true);
  return import(`data:text/javascript;base64,${Buffer.from(bundle).toString('base64')}`);
}

function keyOf(code: TaskPayload['code']): string {
  if ('file' in code) return code.file;
  return 'bundle' in code ? code.bundle : code.problem;
}
