// Requests between the two ends of one link. Core NATS may lose a message, so every request can be repeated.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Msg, NatsConnection, Payload } from '@nats-io/transport-node';
import { Limiter, Window } from './window.js';

export type Side = 'master' | 'agent';
type Topic = 'post' | 'beat' | 'bye' | 'frame' | 'piece';
/** Returning nothing leaves the request unanswered. */
type Handler = (data: Uint8Array) => Payload | void | Promise<Payload | void>;

/** Frames in flight on all of this thread's links. A server cuts off a client for which it holds 64 MB. */
const fetching = new Limiter(48);

const MIN_TIMEOUT_MS = 4000;
/** A frame counts as lost after this many times the latest one's delay. */
const TIMEOUT_FACTOR = 4;
const MAX_TIMEOUT_MS = 60_000;
const RETRY_MS = 100;

export class Channel {
  readonly window = new Window();
  private readonly handlers = new Map<string, Handler>();
  private readonly peer: string;

  /** `onHeard` is called for any sign of life. The channel ends with `signal`. */
  constructor(
    private readonly connection: NatsConnection,
    link: string,
    side: Side,
    readonly signal: AbortSignal,
    private readonly onHeard: () => void,
  ) {
    const own = `parfor.link.${link}.${side}.`;
    this.peer = `parfor.link.${link}.${side === 'master' ? 'agent' : 'master'}.`;
    const subscription = connection.subscribe(`${own}*`, {
      callback: (error, message) => {
        // What cannot be understood is dropped. Had the peer sent it, the peer would send it again.
        if (!error) this.dispatch(message.subject.slice(own.length), message).catch(() => {});
      },
    });
    signal.addEventListener('abort', () => subscription.unsubscribe());
  }

  serve(topic: Topic, handler: Handler): void {
    this.handlers.set(topic, handler);
  }

  publish(topic: Topic, payload?: Payload): void {
    if (!this.connection.isClosed()) this.connection.publish(this.peer + topic, payload);
  }

  async request(topic: Topic, payload: Payload, timeout: number): Promise<Uint8Array> {
    const reply = await this.connection.request(this.peer + topic, payload, { timeout });
    this.onHeard();
    return reply.data;
  }

  /** Asks for up to a frame of data, again and again until it comes or the channel ends. Call it within `window`. */
  async fetch(topic: Topic, request: object): Promise<Uint8Array> {
    for (let patienceMs = Math.max(MIN_TIMEOUT_MS, TIMEOUT_FACTOR * this.window.delayMs); ; patienceMs *= 2) {
      const timeout = Math.min(patienceMs, MAX_TIMEOUT_MS);
      this.signal.throwIfAborted();
      try {
        return await fetching.run(() => this.request(topic, JSON.stringify(request), timeout));
      } catch {
        await sleep(RETRY_MS);
      }
    }
  }

  private async dispatch(topic: string, message: Msg): Promise<void> {
    const reply = await this.handlers.get(topic)?.(message.data);
    this.onHeard();
    if (reply !== undefined) message.respond(reply);
  }
}
