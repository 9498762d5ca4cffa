// A kernel keeps each place apart, so whatever it writes must be reached through that place alone, and only once.
import { types } from 'node:util';
import { decline } from '../../kernels/declined.js';
import type { Signature } from '../../kernels/kernel.js';
import type { Survey } from './survey.js';

interface Claim {
  readonly place: number;
  readonly written: boolean;
  /** In bytes, within a buffer. Anything else is claimed whole. */
  readonly from: number;
  readonly to: number;
}

export function requireSeparate({ places, arrays, sinks, measured, assigned }: Signature, survey: Survey): void {
  const { found } = survey;
  const written = new Set([...arrays.filter((array) => array.written).map(({ place }) => place), ...assigned]);
  const nameOf = (place: number): string => places[place]!.name;
  for (const place of written) if (!isWritable(place, survey)) decline(`${nameOf(place)} cannot be assigned`);

  // For each field's name, and for elements under the empty name: the claims on each object.
  const claims = new Map<string, Map<unknown, Claim[]>>();
  const writtenFields = new Set(
    [...written].map((place) => found[place]!.path).map((path) => 'name' in path && path.name),
  );
  const claim = (name: string, holder: unknown, claimed: Claim): void => {
    if (!claims.has(name)) claims.set(name, new Map());
    const earlier = claims.get(name)!.get(holder);
    if (earlier) earlier.push(claimed);
    else claims.get(name)!.set(holder, [claimed]);
  };
  found.forEach(({ path, shape, owners }, place) => {
    const whole = { place, written: written.has(place), from: 0, to: 1 };
    if (path.step === 'field') {
      // An exported variable may be assigned under any name.
      if (assigned.length > 0 && shape.kind !== 'function' && types.isModuleNamespaceObject(owners![0])) {
        decline(`${nameOf(place)} may be a variable that the loop assigns`);
      }
      if (writtenFields.has(path.name)) for (const owner of owners!) claim(path.name, owner, whole);
    }
    if (path.step !== 'items' || shape.kind === 'other') return;
    for (const list of survey.holdersOf(place)) {
      if (!ArrayBuffer.isView(list)) claim('', list, whole);
      else claim('', list.buffer, { ...whole, from: list.byteOffset, to: list.byteOffset + list.byteLength });
    }
  });
  for (const holders of claims.values()) {
    for (const onOne of holders.values()) {
      const pair = onOne.length > 1 && conflictIn(onOne);
      if (pair) decline(`${nameOf(pair[0].place)} and ${nameOf(pair[1].place)} share data that the loop writes`);
    }
  }

  // Arrays that grow are written by the master alone, in order, so they may be the same as each other.
  const watched = new Set(sinks.length > 0 ? measured.flatMap((place) => found[place]!.values) : []);
  for (const sink of sinks) {
    for (const list of found[sink]!.values as unknown[][]) {
      if (watched.has(list) || claims.get('')?.has(list)) decline(`${nameOf(sink)} is read while it grows`);
      const canGrow = Object.isExtensible(list) && Object.getOwnPropertyDescriptor(list, 'length')!.writable;
      if (!canGrow) decline(`${nameOf(sink)} cannot grow`);
    }
  }
}

function isWritable(place: number, survey: Survey): boolean {
  const { path, binding, isWritable: isField } = survey.found[place]!;
  if (path.step === 'items')
    return survey.holdersOf(place).every((list) => ArrayBuffer.isView(list) || Object.isExtensible(list));
  return path.step === 'field' ? isField! : binding?.set !== undefined;
}

function conflictIn(claims: Claim[]): [Claim, Claim] | undefined {
  let [furthest, furthestWritten]: (Claim | undefined)[] = [];
  for (const claim of claims.filter(({ from, to }) => from < to).sort((a, b) => a.from - b.from)) {
    const rival = claim.written ? furthest : furthestWritten;
    if (rival && rival.to > claim.from) return [rival, claim];
    if (claim.to > (furthest?.to ?? 0)) furthest = claim;
    if (claim.written && claim.to > (furthestWritten?.to ?? 0)) furthestWritten = claim;
  }
  return undefined;
}
