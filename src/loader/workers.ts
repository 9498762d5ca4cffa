// Carries parfor into the Workers that the program starts, and their figures back to the main thread.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import threads from 'node:worker_threads';
import { settings, type Settings } from '../settings/index.js';
import { addWorkerFigures, ownFigures, type Figures } from '../report/report.js';
import { isFile, isOwn } from './files.js';
import type { LoadPlan } from './prepare.js';

export const LAUNCH_KEY = 'parfor:launch';
const CHANNEL = 'parfor:figures';

/** What worker-entry.ts needs to start the program's file. */
export interface Launch {
  readonly file: string;
  readonly settings: Settings;
}

interface FiguresMessage {
  readonly threadId: number;
  readonly figures: Figures;
}

let collecting = false;

export function followWorkers({ marks }: LoadPlan): void {
  const entry = require.resolve('./worker-entry.js');
  threads.Worker = class Worker extends threads.Worker {
    constructor(filename: string | URL, options?: threads.WorkerOptions) {
      const file = options?.eval ? undefined : programFile(filename);
      if (file) {
        const launch: Launch = { file, settings: { ...settings(), marks, trace: undefined } };
        threads.setEnvironmentData(LAUNCH_KEY, launch);
        if (threads.isMainThread) collectFigures();
      }
      super(file ? entry : filename, options);
    }
  };
}

/** Undefined for parfor's own workers, and for whatever Node should refuse in its own words. */
function programFile(filename: string | URL): string | undefined {
  let file: string | undefined;
  if (filename instanceof URL && filename.protocol === 'file:') file = fileURLToPath(filename);
  if (typeof filename === 'string' && /^(\.{0,2}|[a-z]:)[/\\]/i.test(filename)) file = resolve(filename);
  return file && isFile(file) && !isOwn(file) ? file : undefined;
}

function collectFigures(): void {
  if (collecting) return;
  collecting = true;
  const take = ({ threadId, figures }: FiguresMessage): void => addWorkerFigures(threadId, figures);
  const channel = new threads.BroadcastChannel(CHANNEL).unref();
  channel.onmessage = (event) => take((event as { data: FiguresMessage }).data);
  // A program can end before the event loop has delivered the last messages.
  process.prependListener('exit', () => {
    const port = channel as unknown as threads.MessagePort;
    for (let next; (next = threads.receiveMessageOnPort(port));) take(next.message as FiguresMessage);
  });
}

/** A Worker is often terminated as soon as it has answered, so its figures go ahead of its messages. */
export function publishFigures(): void {
  const channel = new threads.BroadcastChannel(CHANNEL).unref();
  const publish = (): void =>
    channel.postMessage({ threadId: threads.threadId, figures: ownFigures() } satisfies FiguresMessage);
  const port = threads.parentPort!;
  const { postMessage } = port;
  port.postMessage = function (...parameters) {
    if (settings().report) publish();
    postMessage.apply(this, parameters);
  };
  process.on('exit', publish);
}

export function hasStartedWorkers(): boolean {
  return collecting;
}
