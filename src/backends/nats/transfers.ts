// A message too large to post waits with its sender, and the receiver pulls it frame by frame. So it crosses the
// network only to the one node that needs it, no faster than that node takes it in.

import * as v from 'valibot';
import type { Channel } from './channel.js';
import { FRAME_BYTES } from './connection.js';
import { fetchEach } from './window.js';
import { Count, parseJson } from './wire.js';

/** A transfer is a table of its parts' sizes, and then the parts. */
export const TransferOffer = v.object({ transfer: Count, parts: Count });
export type TransferOffer = v.InferOutput<typeof TransferOffer>;

const FrameRequest = v.object({ transfer: Count, section: v.picklist(['sizes', 'parts']), frame: Count });
type TransferSection = v.InferOutput<typeof FrameRequest>['section'];

const SIZE_BYTES = 8;

export class Transfers {
  private readonly waiting = new Map<number, Record<TransferSection, Uint8Array[][]>>();
  private count = 0;

  constructor(private readonly channel: Channel) {
    channel.serve('frame', (data) => {
      const request = parseJson(FrameRequest, data);
      const slices = request && this.waiting.get(request.transfer)?.[request.section][request.frame];
      return slices && (slices.length === 1 ? slices[0] : Buffer.concat(slices));
    });
  }

  offer(parts: readonly Uint8Array[]): TransferOffer {
    const sizes = Buffer.alloc(parts.length * SIZE_BYTES);
    parts.forEach((part, index) => sizes.writeDoubleLE(part.length, index * SIZE_BYTES));
    const transfer = ++this.count;
    this.waiting.set(transfer, { sizes: framesOf([sizes]), parts: framesOf(parts) });
    return { transfer, parts: parts.length };
  }

  forget(transfer: number): void {
    this.waiting.delete(transfer);
  }

  async collect(offer: TransferOffer): Promise<Uint8Array[]> {
    const sizes = Buffer.alloc(offer.parts * SIZE_BYTES);
    await this.fill(offer, 'sizes', [sizes]);
    const parts = Array.from(
      { length: offer.parts },
      (_, part) => new Uint8Array(sizes.readDoubleLE(part * SIZE_BYTES)),
    );
    await this.fill(offer, 'parts', parts);
    return parts;
  }

  private async fill(
    { transfer }: TransferOffer,
    section: TransferSection,
    parts: readonly Uint8Array[],
  ): Promise<void> {
    const frames = framesOf(parts);
    await fetchEach(frames.length, async (frame) => {
      const bytes = await this.channel.window.admit(() => this.channel.fetch('frame', { transfer, section, frame }));
      let offset = 0;
      for (const slice of frames[frame]!) slice.set(bytes.subarray(offset, (offset += slice.length)));
      if (offset !== bytes.length) throw new Error(`A frame of ${offset} bytes arrived with ${bytes.length}.`);
    });
  }
}

/** Lays the parts end to end and cuts them into frames, each a list of views. Nothing is copied. */
function framesOf(parts: readonly Uint8Array[]): Uint8Array[][] {
  const frames: Uint8Array[][] = [];
  let room = 0;
  for (const part of parts) {
    for (let offset = 0; offset < part.length;) {
      if (room === 0) {
        frames.push([]);
        room = FRAME_BYTES;
      }
      const slice = part.subarray(offset, offset + room);
      frames.at(-1)!.push(slice);
      offset += slice.length;
      room -= slice.length;
    }
  }
  return frames;
}
