import { thisEngine, type WorkerInfo } from '../../backends/backend.js';

/** Says which nodes are left out of jobs that need the main thread's engine, once there is such a job. */
export class EngineWatch {
  readonly engine = thisEngine();
  /** The engine of each node that has another, until that has been said. */
  readonly #otherEngines = new Map<string, string>();
  #matters = false;

  workerJoined({ node, engine }: WorkerInfo): void {
    if (engine !== this.engine) this.#otherEngines.set(node, engine);
    if (this.#matters) this.tell();
  }

  tell(): void {
    this.#matters = true;
    for (const [node, engine] of this.#otherEngines) {
      const { warn } = require('../../diagnostics/index.js') as typeof import('../../diagnostics/index.js');
      const message = `The agent ${node} is left out: it has ${engine}, and the master has ${this.engine}.`;
      warn({ code: 'node-engine', message });
    }
    this.#otherEngines.clear();
  }
}
