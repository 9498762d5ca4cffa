// The parts of Node that do nothing but compute, or tell of clocks and the process. Any other part stops a chunk.

const HARMLESS = [
  /^node:path([./](posix|win32))*\.(?!resolve|relative|toNamespacedPath)\w+$/,
  /^node:crypto\.(create(Hash|Hmac|Cipheriv|Decipheriv|SecretKey)|hash|(pbkdf2|scrypt|hkdf|checkPrime)Sync)$/,
  /^node:crypto\.(timingSafeEqual|get(Hashes|Ciphers|CipherInfo|Curves)|randomUUID|randomBytes|randomInt)$/,
  /^node:crypto\.(create(Sign|Verify|ECDH|PublicKey|PrivateKey)|generate(Key|KeyPair|Prime)Sync|diffieHellman)$/,
  /^node:crypto\.(sign|verify|(public|private)(En|De)crypt|argon2Sync)$/,
  /^node:zlib\.(\w+Sync|crc32|[A-Z_]+)$/,
  /^node:(zlib|fs|crypto|os|buffer)\.constants\.\w+$/,
  /^node:util(\.types|\/types)\.\w+$/,
  /^node:util\.(isDeepStrictEqual|stripVTControlCharacters|toUSVString)$/,
  /^node:assert([./]strict)?(\.(?!CallTracker|AssertionError)\w+)?$/,
  /^node:url\.(fileURLToPath|format|parse|resolve|domainTo\w+)$/,
  /^node:(querystring\.\w+|string_decoder\.StringDecoder|buffer\.(isUtf8|isAscii|transcode|kMaxLength)|os\.EOL)$/,
  /^(global:performance|node:perf_hooks\.performance)\.(now|timeOrigin)$/,
  /^global:process\.(hrtime(\.bigint)?|uptime|memoryUsage|cpuUsage|pid|ppid|platform|arch|version|versions\.\w+)$/,
];

export function fillsFirstArgument(path: string): boolean {
  return path === 'node:crypto.getRandomValues' || path === 'node:crypto.randomFillSync';
}

export function isHarmless(path: string): boolean {
  return fillsFirstArgument(path) || HARMLESS.some((pattern) => pattern.test(path));
}
