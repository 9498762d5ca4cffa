// An agent's worker processes. Each serves one master only, in that master's locale, and ends with it: so no state
// passes from one program to the next. Spares are started ahead, to keep start-up out of a job's time.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Backend, BackendEvent } from '../backends/backend.js';
import { startProcesses } from '../backends/processes/index.js';
import type { ErrorRecord } from '../protocol/errors.js';
import type { FromWorker } from '../protocol/messages.js';

/** Replacing spares at once would compete with the start of the job that took them. */
const REFILL_AFTER_MS = 1000;
const LOCALE_CHECK_TIMEOUT_MS = 5000;
const DEFAULT_LOCALE = 'new Intl.Collator().resolvedOptions().locale';

export interface WorkerListener {
  onMessage(message: FromWorker): void;
  onDeath(error: ErrorRecord): void;
}

/** One process: a back end of one worker, which is closed where it would replace that worker. */
export class AgentWorker {
  readonly backend: Backend;
  /** The worker's id in `backend`. It never settles if the process dies first. */
  readonly started: Promise<number>;
  listener: WorkerListener | undefined;
  alive = true;

  constructor(locale: string) {
    let onStart: (worker: number) => void;
    this.started = new Promise((resolve) => (onStart = resolve));
    this.backend = startProcesses({ workers: 1, env: environmentFor(locale) }, (event: BackendEvent) => {
      if (!this.alive) return;
      if (event.type === 'joined') onStart(event.worker.id);
      else if (event.type === 'message') this.listener?.onMessage(event.message);
      else if (event.type === 'left' || event.type === 'broken') {
        this.stop();
        this.listener?.onDeath(event.error);
      }
    });
  }

  stop(): void {
    this.alive = false;
    this.backend.close();
  }
}

export class AgentWorkers {
  private readonly ownLocale = new Intl.Collator().resolvedOptions().locale;
  private readonly checkedLocales = new Map([[this.ownLocale, Promise.resolve(true)]]);
  /** The spares are in the locale that was asked for last. */
  private locale = this.ownLocale;
  private spares: AgentWorker[] = [];
  private refilling: NodeJS.Timeout | undefined;

  constructor(private readonly spareCount: number) {
    this.refill();
  }

  /** Whether a process can be started with this default locale. Windows takes it from the user's settings alone. */
  supports(locale: string): Promise<boolean> {
    if (!this.checkedLocales.has(locale)) this.checkedLocales.set(locale, takesLocale(locale));
    return this.checkedLocales.get(locale)!;
  }

  take(locale: string): AgentWorker {
    if (locale !== this.locale) this.close();
    this.locale = locale;
    this.refilling ??= setTimeout(() => this.refill(), REFILL_AFTER_MS);
    this.spares = this.spares.filter((spare) => spare.alive);
    return this.spares.shift() ?? new AgentWorker(locale);
  }

  close(): void {
    clearTimeout(this.refilling);
    this.refilling = undefined;
    for (const spare of this.spares.splice(0)) spare.stop();
  }

  private refill(): void {
    this.refilling = undefined;
    while (this.spares.length < this.spareCount) {
      const spare = new AgentWorker(this.locale);
      for (const kind of ['transaction', 'kernel', 'task'] as const) spare.backend.preload(kind);
      this.spares.push(spare);
    }
  }
}

function environmentFor(locale: string): NodeJS.ProcessEnv {
  const { PARFOR_CLUSTER: _credentials, ...env } = process.env;
  if (locale === new Intl.Collator().resolvedOptions().locale) return env;
  return { ...env, LC_ALL: `${locale.replaceAll('-', '_')}.UTF-8` };
}

async function takesLocale(locale: string): Promise<boolean> {
  try {
    const options = { env: environmentFor(locale), timeout: LOCALE_CHECK_TIMEOUT_MS };
    const { stdout } = await promisify(execFile)(process.execPath, ['--print', DEFAULT_LOCALE], options);
    return stdout.trim() === locale;
  } catch {
    return false;
  }
}
