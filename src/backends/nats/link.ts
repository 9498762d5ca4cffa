// The conversation between one master and one agent, over core NATS, which goes on through a JetStream election.
//
// Posts are numbered. A beat's reply says how many have arrived, and the rest are posted again, so a message is
// delivered exactly once even if the server restarts. A link that ends is never resumed: its subjects are dead, and
// so a late result has nowhere to go.

import { deserialize, serialize } from 'node:v8';
import type { NatsConnection } from '@nats-io/transport-node';
import * as v from 'valibot';
import { decode, encode } from '../../protocol/codec.js';
import { Channel, type Side } from './channel.js';
import { nobodyListens } from './connection.js';
import { Transfers, TransferOffer } from './transfers.js';
import { Bytes, Count } from './wire.js';

export interface LinkOptions<Incoming> {
  readonly connection: NatsConnection;
  readonly id: string;
  readonly side: Side;
  readonly patienceMs: number;
  readonly schema: v.GenericSchema<unknown, Incoming>;
  /** `buffers` hold the message's large data, and nothing else. */
  onMessage(message: Incoming, buffers: ArrayBuffer[]): void;
  /** Called once, with a phrase that has the peer for its subject. */
  onEnd(reason: string): void;
}

const BEAT_MS = 500;
/** A peer that is connected to no server gets this part of the patience: enough to move to another, if its own died. */
const ABSENT_PATIENCE = 1 / 5;
const MIN_ABSENT_MS = 2000;
const MAX_POST_BYTES = 64 * 1024;

const QueueId = v.optional(Count);
const Post = v.variant('type', [
  v.object({ type: v.literal('whole'), number: Count, queue: QueueId, parts: v.array(Bytes) }),
  v.object({ type: v.literal('offer'), number: Count, queue: QueueId, offer: TransferOffer }),
  v.object({ type: v.literal('collected'), number: Count, transfer: Count }),
]);
type Post = v.InferOutput<typeof Post>;

export class Link<Incoming, Outgoing extends object> {
  readonly channel: Channel;
  private readonly transfers: Transfers;
  private readonly ending = new AbortController();
  private readonly beating = setInterval(() => void this.beat(), BEAT_MS);
  private readonly unconfirmed = new Map<number, Uint8Array>();
  /** Each queue's latest delivery. Each worker has a queue, and messages about no worker have the one without a number. */
  private readonly queues = new Map<number | undefined, Promise<unknown>>();
  private posted = 0;
  private received = 0;
  /** Counted in beats, not by the clock, so that a stall of this thread is not held against the peer. */
  private silentBeats = 0;
  private absentBeats = 0;

  constructor(private readonly options: LinkOptions<Incoming>) {
    this.channel = new Channel(options.connection, options.id, options.side, this.ending.signal, () => {
      this.silentBeats = 0;
      this.absentBeats = 0;
    });
    this.transfers = new Transfers(this.channel);
    this.channel.serve('post', (data) => this.receive(v.parse(Post, deserialize(data))));
    this.channel.serve('beat', () => String(this.received));
    this.channel.serve('bye', () => this.end('left'));
  }

  /**
   * A message is delivered after the earlier ones about its worker, and after the earlier ones about no worker.
   * One worker's large input therefore holds up no other worker.
   */
  send(message: Outgoing): void {
    if (this.ending.signal.aborted) return;
    const queue = 'worker' in message ? (message.worker as number) : undefined;
    const parts = encode(message);
    const size = parts.reduce((total, part) => total + part.length, 0);
    const number = ++this.posted;
    if (size <= MAX_POST_BYTES) this.post({ type: 'whole', number, queue, parts });
    else this.post({ type: 'offer', number, queue, offer: this.transfers.offer(parts) });
  }

  end(reason: string): void {
    if (this.ending.signal.aborted) return;
    clearInterval(this.beating);
    this.channel.publish('bye');
    this.ending.abort();
    this.options.onEnd(reason);
  }

  private post(post: Post): void {
    const bytes = serialize(post);
    this.unconfirmed.set(post.number, bytes);
    this.channel.publish('post', bytes);
  }

  private receive(post: Post): void {
    if (post.number !== this.received + 1) return;
    this.received++;
    if (post.type === 'collected') return this.transfers.forget(post.transfer);
    const parts = post.type === 'whole' ? post.parts.map((part) => new Uint8Array(part)) : this.collect(post.offer);
    const delivery = Promise.all([parts, this.queues.get(post.queue), this.queues.get(undefined)])
      .then(([whole]) => this.deliver(whole))
      .catch((error: Error) => this.end(`sent a message that could not be read (${error.message})`));
    this.queues.set(post.queue, delivery);
  }

  private async collect(offer: TransferOffer): Promise<Uint8Array[]> {
    const parts = await this.transfers.collect(offer);
    this.post({ type: 'collected', number: ++this.posted, transfer: offer.transfer });
    return parts;
  }

  private deliver(parts: Uint8Array[]): void {
    if (this.ending.signal.aborted) return;
    const buffers = parts.slice(1).map((part) => part.buffer as ArrayBuffer);
    this.options.onMessage(v.parse(this.options.schema, decode(parts)), buffers);
  }

  private async beat(): Promise<void> {
    const { patienceMs } = this.options;
    if (++this.silentBeats * BEAT_MS > patienceMs) return this.end(`was silent for ${patienceMs / 1000} s`);
    const postedBefore = this.posted;
    try {
      const arrived = Number(Buffer.from(await this.channel.request('beat', '', patienceMs)).toString());
      for (const [number, bytes] of this.unconfirmed) {
        if (number <= arrived) this.unconfirmed.delete(number);
        // Messages keep their order, so a post that the beat overtook is lost, and the peer drops those after it.
        else if (arrived < postedBefore) this.channel.publish('post', bytes);
      }
    } catch (error) {
      const maxAbsentMs = Math.max(MIN_ABSENT_MS, patienceMs * ABSENT_PATIENCE);
      if (nobodyListens(error) && ++this.absentBeats * BEAT_MS >= maxAbsentMs) this.end('is gone');
    }
  }
}
