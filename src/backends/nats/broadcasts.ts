// The broadcasts that a master holds, and how agents get their pieces.

import { encode } from '../../protocol/codec.js';
import type { BroadcastMessage } from '../../protocol/messages.js';
import type { WorkKind } from '../../protocol/work.js';
import type { PieceStream } from './piece-stream.js';
import { cutIntoPieces, type Cut } from './pieces.js';
import type { PieceRequest } from './wire.js';

interface Held {
  readonly message: BroadcastMessage;
  /** Made when the first chunk needs it. */
  cut?: Cut;
}

const NO_BYTES = new Uint8Array();

export class OutgoingBroadcasts {
  private readonly held = new Map<number, Held>();
  /** Whether each piece that was offered to the stream is in it. */
  private readonly uploads = new Map<string, Promise<boolean>>();

  constructor(private readonly master: string) {}

  add(message: BroadcastMessage): void {
    this.held.set(message.broadcast, { message });
  }

  /** Throws if the payload cannot be encoded. */
  describe(broadcast: number): { kind: WorkKind; manifest: Cut['manifest'] } {
    const held = this.held.get(broadcast)!;
    held.cut ??= cutIntoPieces(encode(held.message.payload));
    return { kind: held.message.kind, manifest: held.cut.manifest };
  }

  release(broadcast: number, stream: PieceStream | undefined): void {
    this.held.delete(broadcast);
    if (this.held.size > 0 || this.uploads.size === 0) return;
    this.uploads.clear();
    void stream?.purge(this.master);
  }

  /** The piece, or no bytes: which says that it is in the stream or, to a `direct` request, that it was released. */
  async serve({ broadcast, hash, direct }: PieceRequest, stream: PieceStream | undefined): Promise<Uint8Array> {
    const piece = this.held.get(broadcast)?.cut?.pieces.get(hash);
    if (!piece) return NO_BYTES;
    if (direct || !stream) return piece;
    if (!this.uploads.has(hash)) this.uploads.set(hash, stream.put(this.master, hash, piece));
    return (await this.uploads.get(hash)) ? NO_BYTES : piece;
  }
}
