import { connect, errors, type NatsConnection } from '@nats-io/transport-node';
import { ParforError } from '../../diagnostics/error.js';
import type { Address } from './address.js';

/** The most data that one NATS message carries: half of a server's default limit, leaving room for headers. */
export const FRAME_BYTES = 512 * 1024;
const MIN_PAYLOAD_LIMIT = FRAME_BYTES + 1024;

const CONNECT_TIMEOUT_MS = 8000;
const RECONNECT_WAIT_MS = 200;

/** Tries once to connect, and from then on reconnects without limit. Throws a ParforError that names the cause. */
export async function connectTo(address: Address, name: string): Promise<NatsConnection> {
  const connection = await connect({
    ...address.options,
    name,
    timeout: CONNECT_TIMEOUT_MS,
    maxReconnectAttempts: -1,
    reconnectTimeWait: RECONNECT_WAIT_MS,
    reconnectJitterTLS: RECONNECT_WAIT_MS,
    // A cut cable closes no socket: only unanswered pings reveal it.
    pingInterval: address.patienceMs / 2,
    noAsyncTraces: true,
  }).catch((error: unknown) => {
    throw connectionError(address, error);
  });
  const { max_payload: payloadLimit } = connection.info!;
  if (payloadLimit < MIN_PAYLOAD_LIMIT) {
    await connection.close();
    const message = `${address.display} limits a message to ${payloadLimit} bytes, and parfor needs ${MIN_PAYLOAD_LIMIT}.`;
    throw new ParforError({ code: 'cluster-unsuitable', message });
  }
  return connection;
}

export function connectionError({ display }: Address, error: unknown): ParforError {
  const { message, code } = error as NodeJS.ErrnoException;
  if (error instanceof errors.AuthorizationError || error instanceof errors.UserAuthenticationExpiredError) {
    return new ParforError({ code: 'cluster-credentials', message: `${display} refused the credentials: ${message}.` });
  }
  if (message.includes("does not support 'tls'")) {
    const plain = `The URL asks for TLS, but ${display} speaks plain text. The credentials were not sent.`;
    return new ParforError({ code: 'cluster-tls', message: plain });
  }
  if (/CERT|TLS|SSL|SIGNATURE/.test(code ?? '')) {
    return new ParforError({ code: 'cluster-tls', message: `The TLS handshake with ${display} failed: ${message}.` });
  }
  return new ParforError({ code: 'cluster-unreachable', message: `No NATS server answers at ${display}: ${message}.` });
}

/** Rejects when the server denies a subject. It only says so on the side, and the request itself may just time out. */
export async function subjectDenied(connection: NatsConnection, { display }: Address): Promise<never> {
  for await (const status of connection.status()) {
    const error = status.type === 'error' ? status.error : undefined;
    // The stream of pieces only saves traffic.
    if (!(error instanceof errors.PermissionViolationError) || /parfor[.-]piece/.test(error.subject)) continue;
    const action = error.operation === 'publish' ? 'publish to' : 'subscribe to';
    const message = `${display} does not let this user ${action} ${error.subject}.`;
    throw new ParforError({ code: 'cluster-permissions', message });
  }
  return new Promise(() => {});
}

/** Whether a request failed because nobody is subscribed to its subject, which NATS reports at once. */
export function nobodyListens(error: unknown): boolean {
  return error instanceof errors.RequestError && error.isNoResponders();
}
