import type { Backend } from '../../backends/backend.js';
import type { WorkKind } from '../../protocol/work.js';
import type { Broadcast } from './types.js';

/** Keeps each broadcast until its owner has released it and the jobs that use it have ended. */
export class Broadcasts {
  readonly #users = new Map<number, number>();
  #lastId = 0;

  constructor(
    private readonly backend: Backend,
    private readonly onDropped: (broadcast: number) => void,
  ) {}

  add(kind: WorkKind, payload: unknown): Broadcast {
    const id = ++this.#lastId;
    this.#users.set(id, 1);
    this.backend.broadcast({ type: 'broadcast', broadcast: id, kind, payload });
    let released = false;
    const release = (): void => {
      if (!released) this.letGo(id);
      released = true;
    };
    return { id, release };
  }

  hold(id: number): void {
    const users = this.#users.get(id);
    if (users === undefined) throw new Error('A job cannot start on a broadcast that has been released.');
    this.#users.set(id, users + 1);
  }

  letGo(id: number): void {
    const users = this.#users.get(id)! - 1;
    if (users > 0) return void this.#users.set(id, users);
    this.#users.delete(id);
    this.backend.release(id);
    this.onDropped(id);
  }
}
