// A kernel keeps each place apart, so whatever it writes must be reached through that place alone, and only once.
import { types } from 'node:util';
import { decline } from '../../kernels/declined.js';
import type { Signature } from '../../kernels/signature.js';
import type { Survey } from './survey.js';

interface Claim {
  readonly place: number;
  readonly written: boolean;
  /** In bytes, within a buffer. Anything else is claimed whole. */
  readonly from: number;
  readonly to: number;
}

export function requireSeparate(signature: Signature, survey: Survey): void {
  survey.admit(signature);
  const { places, arrays, sinks, assigned, used } = signature;
  const stored = [
    ...arrays.flatMap(({ from, written, place }) => (from === 'values' && written ? [place] : [])),
    ...assigned,
  ];
  const given = sinks.flatMap(({ use, place }) => (use === 'assigned' ? [place] : []));
  const replaced = arrays.flatMap(({ from, place }) => (from === 'marks' ? [place] : []));
  const nameOf = (place: number): string => places[place]!.name;
  for (const place of [...stored, ...given])
    if (!isWritable(place, survey, given.includes(place))) decline(`${nameOf(place)} cannot be assigned`);

  const written = new Set([...stored, ...given, ...replaced]);
  const touched = [
    ...new Set([...written, ...used, ...arrays.flatMap(({ from, place }) => (from === 'values' ? [place] : []))]),
  ];
  const assignsVariable = [...written].some((place) => survey.found[place]!.path.step === 'variable');
  for (const place of assignsVariable ? touched : []) {
    const { shape } = survey.found[place]!;
    // An exported variable may be assigned under any name.
    if (shape.kind !== 'function' && types.isModuleNamespaceObject(survey.holdersOf(place)[0]))
      decline(`${nameOf(place)} may be a variable that the loop assigns`);
  }
  for (const key of new Set([...written].map((place) => keyOf(place, survey)))) {
    const rivals = touched.filter((place) => keyOf(place, survey) === key);
    const pair = key === undefined ? undefined : conflictAmong(rivals, written, survey);
    if (pair) decline(`${nameOf(pair[0].place)} and ${nameOf(pair[1].place)} share data that the loop writes`);
  }
  requireUnwatched(signature, touched, survey);
}

/** Places can share data only if they have one key: a field's name, or the empty name for elements. */
function keyOf(place: number, { found }: Survey): string | undefined {
  const { path } = found[place]!;
  if (path.step === 'field') return path.name;
  return path.step === 'items' && found[path.parent]!.shape.kind === 'list' ? '' : undefined;
}

function conflictAmong(
  rivals: readonly number[],
  written: ReadonlySet<number>,
  survey: Survey,
): [Claim, Claim] | undefined {
  const claims = new Map<unknown, Claim[]>();
  // What nothing writes needs no claims, so the places that are written come first.
  for (const place of [...rivals].sort((a, b) => Number(written.has(b)) - Number(written.has(a)))) {
    const { path, inheritedFrom = [] } = survey.found[place]!;
    const whole = { place, written: written.has(place), from: 0, to: 1 };
    const holders = survey.holdersOf(place);
    // Assigning an inherited field gives the object its own.
    const claimed = whole.written || inheritedFrom.length === 0 ? holders : [...holders, ...inheritedFrom];
    for (const holder of claimed) {
      const isView = path.step === 'items' && ArrayBuffer.isView(holder);
      const earlier = claims.get(isView ? holder.buffer : holder);
      if (!earlier && !whole.written) continue;
      const claim = isView ? { ...whole, from: holder.byteOffset, to: holder.byteOffset + holder.byteLength } : whole;
      if (earlier) earlier.push(claim);
      else claims.set(isView ? holder.buffer : holder, [claim]);
    }
  }
  for (const onOne of claims.values()) {
    const pair = onOne.length > 1 && conflictIn(onOne);
    if (pair) return pair;
  }
  return undefined;
}

/** The arrays that the main thread writes must not be read meanwhile, save for elements that are marked when they are replaced. */
function requireUnwatched(
  { places, sinks, arrays, measured }: Signature,
  touched: readonly number[],
  survey: Survey,
): void {
  const listSinks = sinks.filter(({ use }) => use === 'grown' || use === 'elements');
  for (const { use, place } of listSinks) {
    const { name } = places[place]!;
    const own = survey.found[place]!.values as unknown[][];
    const lists = new Set(own);
    const parentOf = (items: number): number => (places[items]!.path as { parent: number }).parent;
    const isMarked = (items: number): boolean =>
      arrays.some((array) => array.from === 'marks' && array.place === items);
    const watchers = [
      ...touched
        .filter((items) => keyOf(items, survey) === '' && !(survey.itemsOf(place) === items && isMarked(items)))
        .map(parentOf),
      ...(use === 'grown' ? measured : []),
    ];
    const isAmong = (other: number): boolean => {
      const { values } = survey.found[other]!;
      return own.length === 1 ? values.includes(own[0]) : values.some((list) => lists.has(list as unknown[]));
    };
    if ([...new Set(watchers)].some(isAmong)) decline(`${name} is read while it is written`);
    if (listSinks.some((other) => other.place !== place && isAmong(other.place)))
      decline(`${name} is written under two names`);
    for (const list of lists)
      if (!Object.isExtensible(list) || !Object.getOwnPropertyDescriptor(list, 'length')!.writable)
        decline(`${name} cannot grow`);
  }
}

/** `mayBeAdded` holds where the main thread assigns it just as the program would. */
function isWritable(place: number, survey: Survey, mayBeAdded: boolean): boolean {
  const { path, binding, isWritable: isOwn, isAssignable } = survey.found[place]!;
  if (path.step === 'items')
    return survey.found[path.parent]!.samples!.every((list) => ArrayBuffer.isView(list) || Object.isExtensible(list));
  if (path.step === 'field') return (mayBeAdded ? isAssignable : isOwn)!;
  return binding?.set !== undefined;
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
