// What a master and an agent say to each other. Anything may arrive on a subject, so everything is checked.

import * as v from 'valibot';
import type { ErrorRecord } from '../../protocol/errors.js';
import type { MasterReply } from '../../protocol/master-call.js';

/** It becomes part of a subject, so it holds no dot and no wildcard. */
export const Id = v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/));
export const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
export const Bytes = v.custom<Uint8Array>((value) => value instanceof Uint8Array);

const Kind = v.picklist(['transaction', 'packages', 'kernel', 'task']);
const ErrorShape = v.custom<ErrorRecord>((value) => v.is(v.object({ isError: v.boolean() }), value));

/** The greeting and its reply are JSON, and keep `protocol` and `refusal` in every release. */
export const Greeting = v.object({ protocol: v.number() });
export const Hello = v.object({ link: Id, master: Id, locale: v.string(), patienceMs: v.number() });
export const Welcome = v.union([
  v.object({ refusal: v.string() }),
  v.object({ engine: v.string(), workers: v.array(Count) }),
]);
export type Hello = v.InferOutput<typeof Hello>;
export type Welcome = v.InferOutput<typeof Welcome>;

const NamedPiece = v.object({ hash: Id, size: Count });
/** For each part of an encoded payload, its pieces in order: small ones as they are, the rest by their content. */
const Manifest = v.array(v.array(v.union([Bytes, NamedPiece])));
export type NamedPiece = v.InferOutput<typeof NamedPiece>;
export type Manifest = v.InferOutput<typeof Manifest>;

export const PieceRequest = v.object({ broadcast: Count, hash: Id, direct: v.boolean() });
export type PieceRequest = v.InferOutput<typeof PieceRequest>;

const Chunk = v.looseObject({
  type: v.literal('chunk'),
  chunk: Count,
  broadcast: Count,
  range: v.object({ start: v.number(), end: v.number() }),
  input: v.unknown(),
  announce: v.boolean(),
});

export const ToAgent = v.variant('type', [
  v.object({ type: v.literal('broadcast'), broadcast: Count, kind: Kind, manifest: Manifest }),
  v.object({ type: v.literal('release'), broadcast: Count }),
  v.object({ type: v.literal('run'), worker: Count, message: Chunk }),
  v.object({ type: v.literal('cancel'), worker: Count, chunk: Count }),
  v.object({
    type: v.literal('reply'),
    worker: Count,
    chunk: Count,
    reply: v.custom<MasterReply>((value) => v.is(v.object({}), value)),
  }),
]);
export type ToAgent = v.InferOutput<typeof ToAgent>;

const FromWorker = v.variant('type', [
  v.looseObject({
    type: v.literal('result'),
    chunk: Count,
    end: v.number(),
    final: v.boolean(),
    value: v.unknown(),
    openMs: v.number(),
    workerMs: v.number(),
    endedAtMs: v.number(),
  }),
  v.object({ type: v.literal('failed'), chunk: Count, during: v.picklist(['open', 'run']), error: ErrorShape }),
  v.object({ type: v.literal('declined'), chunk: Count, refusal: v.optional(v.string()) }),
  v.object({ type: v.literal('started'), chunk: Count }),
  v.object({ type: v.literal('ask'), chunk: Count, call: v.object({ call: v.string(), args: v.array(v.unknown()) }) }),
  v.object({ type: v.literal('output'), stream: v.picklist(['stdout', 'stderr']), bytes: Bytes }),
]);

export const ToMaster = v.variant('type', [
  v.object({ type: v.literal('message'), worker: Count, message: FromWorker }),
  /** The worker's process ended. The next chunk for that number starts another. */
  v.object({ type: v.literal('died'), worker: Count, error: ErrorShape }),
  v.object({ type: v.literal('draining') }),
]);
export type ToMaster = v.InferOutput<typeof ToMaster>;

/** Undefined for bytes that are not JSON of this shape. */
export function parseJson<Shape>(schema: v.GenericSchema<unknown, Shape>, bytes: Uint8Array): Shape | undefined {
  try {
    return v.parse(schema, JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    return undefined;
  }
}
