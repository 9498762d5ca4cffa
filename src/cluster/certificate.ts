// A self-signed certificate for the server. Clients trust it by its exact bytes, so it needs no name and no authority.

import { generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto';

const DAY_MS = 24 * 60 * 60 * 1000;
const VALID_DAYS = 10 * 365;

/** The ASN.1 tags that RFC 5280 uses here. */
const TAGS = {
  integer: 0x02,
  bitString: 0x03,
  octetString: 0x04,
  objectId: 0x06,
  utf8String: 0x0c,
  utcTime: 0x17,
  generalizedTime: 0x18,
  sequence: 0x30,
  set: 0x31,
  version: 0xa0,
  extensions: 0xa3,
};

const OBJECT_IDS = {
  commonName: '550403',
  ecdsaWithSha256: '2a8648ce3d040302',
  extendedKeyUsage: '551d25',
  serverAuth: '2b06010505070301',
};

/** Both in PEM. */
export function selfSignedCertificate(nowMs: number = Date.now()): { certificate: string; key: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const algorithm = der('sequence', objectId('ecdsaWithSha256'));
  const commonName = der('sequence', objectId('commonName'), der('utf8String', Buffer.from('parfor')));
  const name = der('sequence', der('set', commonName));
  const usages = der('octetString', der('sequence', objectId('serverAuth')));
  const signed = der(
    'sequence',
    der('version', der('integer', Buffer.of(2))),
    // The leading byte keeps the serial number positive.
    der('integer', Buffer.of(1), randomBytes(15)),
    algorithm,
    name,
    // Other machines' clocks may be behind.
    der('sequence', time(nowMs - DAY_MS), time(nowMs + VALID_DAYS * DAY_MS)),
    name,
    publicKey.export({ type: 'spki', format: 'der' }),
    der('extensions', der('sequence', der('sequence', objectId('extendedKeyUsage'), usages))),
  );
  const signature = der('bitString', Buffer.of(0), sign('sha256', signed, privateKey));
  return {
    certificate: new X509Certificate(der('sequence', signed, algorithm, signature)).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

/** A tag, the content's length in as few bytes as possible, and the content. */
function der(tag: keyof typeof TAGS, ...parts: Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  const longForm = length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.of(TAGS[tag], ...(length < 0x80 ? [length] : longForm)), content]);
}

function objectId(name: keyof typeof OBJECT_IDS): Buffer {
  return der('objectId', Buffer.from(OBJECT_IDS[name], 'hex'));
}

/** Years before 2050 must be written with two digits. */
function time(ms: number): Buffer {
  const digits = new Date(ms).toISOString().replace(/[-:T]|\.\d+/g, '');
  return digits < '2050' ? der('utcTime', Buffer.from(digits.slice(2))) : der('generalizedTime', Buffer.from(digits));
}
