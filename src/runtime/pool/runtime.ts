import type { BackendOptions } from '../../backends/backend.js';
import type { BackendName } from '../../backends/supervisor/calls.js';
import type { WorkKind } from '../../protocol/work.js';
import type { Connection } from './connection.js';
import type { Dispatcher } from './dispatcher.js';

/** One back end and its scheduler. Each part is loaded when it is first needed, as many programs start no job. */
export class Runtime {
  /** How many workers it keeps. A cluster's are not the master's to keep. */
  size = 0;
  connection: Connection | undefined;
  readonly #preloaded = new Set<WorkKind>();
  #dispatcher: Dispatcher | undefined;

  constructor(
    readonly name: BackendName,
    private readonly options: Pick<BackendOptions, 'cluster' | 'nodes'>,
  ) {}

  get isLocal(): boolean {
    return this.name !== 'nats';
  }

  /** Starts the back end, or more of its workers. */
  connect(wanted: number, kind?: WorkKind): Connection {
    const workers = this.isLocal ? Math.max(wanted, this.size) : 0;
    if (!this.connection) {
      const { Connection } = require('./connection.js') as typeof import('./connection.js');
      this.connection = new Connection(this.name, { ...this.options, workers });
    } else if (workers > this.size) this.connection.backend.grow?.(workers);
    this.size = workers;
    if (kind !== undefined && !this.#preloaded.has(kind)) {
      this.#preloaded.add(kind);
      this.connection.backend.preload(kind);
    }
    return this.connection;
  }

  dispatcher(wanted: number, kind?: WorkKind): Dispatcher {
    const connection = this.connect(wanted, kind);
    this.#dispatcher ??= new (require('./dispatcher.js') as typeof import('./dispatcher.js')).Dispatcher(connection);
    return this.#dispatcher;
  }
}
