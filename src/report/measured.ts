import { readFileSync, writeFileSync } from 'node:fs';

const HEADER = '"otherData":{';

/** Adds the time of a serial run to a trace as the recorder wrote it, so that its report gives a measured gain. */
export function addSerialTime(trace: string, serialMs: number): void {
  const bytes = readFileSync(trace);
  const at = bytes.indexOf(HEADER);
  if (at < 0) return;
  const end = at + HEADER.length;
  const field = Buffer.from(`"measuredSerialMs":${serialMs},`);
  writeFileSync(trace, Buffer.concat([bytes.subarray(0, end), field, bytes.subarray(end)]));
}
