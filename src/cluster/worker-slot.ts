// One of the workers that an agent offers to a master. It gets a process when it gets its first chunk.

import type { ToMaster } from '../backends/nats/wire.js';
import { recordError } from '../protocol/errors.js';
import type { MasterReply } from '../protocol/master-call.js';
import { isAnswer, type Answer, type BroadcastMessage, type ChunkMessage } from '../protocol/messages.js';
import { WorkRefused } from './config.js';
import type { EndTurn } from './turns.js';
import type { AgentWorker } from './worker-processes.js';

export interface SlotServices {
  send(message: ToMaster): void;
  takeTurn(): Promise<EndTurn>;
  takeProcess(): AgentWorker;
}

interface HeldChunk {
  readonly chunk: number;
  endTurn?: EndTurn;
  /** The process's id for its worker, once the chunk is with it. */
  worker?: number;
}

export class WorkerSlot {
  private process: AgentWorker | undefined;
  /** The broadcasts that the process has. */
  private readonly given = new Set<number>();
  private held: HeldChunk | undefined;

  constructor(
    private readonly number: number,
    private readonly services: SlotServices,
  ) {}

  /** After each wait, the chunk may have been cancelled or its process may have died. */
  async run(message: ChunkMessage, arriving: Promise<BroadcastMessage> | undefined): Promise<void> {
    const { chunk } = message;
    if (this.held) throw new Error('a chunk came for a worker that is busy');
    const held: HeldChunk = (this.held = { chunk });
    try {
      // Only a cancelled chunk can be overtaken by the release of its broadcast.
      if (!arriving) return this.answer({ type: 'declined', chunk });
      const broadcast = await arriving;
      if (this.held !== held) return;
      const process = this.process ?? this.startProcess();
      const worker = await process.started;
      const endTurn = await this.services.takeTurn();
      if (this.held !== held) return endTurn();

      Object.assign(held, { endTurn, worker });
      if (!this.given.has(broadcast.broadcast)) process.backend.broadcast(broadcast);
      this.given.add(broadcast.broadcast);
      process.backend.run(worker, { ...message, remote: broadcast.kind === 'transaction' });
    } catch (error) {
      if (this.held !== held) return;
      if (error instanceof WorkRefused) this.answer({ type: 'declined', chunk, refusal: error.message });
      else this.answer({ type: 'failed', chunk, during: 'open', error: recordError(error) });
    }
  }

  cancel(chunk: number): void {
    if (this.held?.chunk !== chunk) return;
    if (this.held.worker === undefined) this.answer({ type: 'declined', chunk });
    else this.process?.backend.cancel(this.held.worker, chunk);
  }

  reply(chunk: number, reply: MasterReply): void {
    const worker = this.held?.worker;
    if (worker !== undefined) this.process?.backend.reply?.(worker, chunk, reply);
  }

  release(broadcast: number): void {
    if (this.given.delete(broadcast)) this.process?.backend.release(broadcast);
  }

  /** Ends the process, whatever it is doing. */
  stop(): void {
    this.process?.stop();
    this.process = undefined;
    this.given.clear();
    this.dropChunk();
  }

  private startProcess(): AgentWorker {
    this.process = this.services.takeProcess();
    this.process.listener = {
      onMessage: (message) => {
        if (isAnswer(message)) this.answer(message);
        else this.services.send({ type: 'message', worker: this.number, message } as ToMaster);
      },
      onDeath: (error) => {
        const chunk = this.held?.chunk;
        this.stop();
        // A death between chunks need not be told: the next chunk gets a new process.
        if (chunk !== undefined) this.services.send({ type: 'died', worker: this.number, error });
      },
    };
    return this.process;
  }

  private answer(message: Answer): void {
    this.dropChunk();
    this.services.send({ type: 'message', worker: this.number, message } as ToMaster);
  }

  private dropChunk(): void {
    this.held?.endTurn?.();
    this.held = undefined;
  }
}
