// Built-in functions bypass the guards in instrumented code, so on a worker each is wrapped to tell them what it does.
import { isWrittenByNode, memberPath, setHostPath } from '../../heap/hosts.js';
import { GLOBAL_HOLDER, HOLDERS, putProperty, type Holder, type Key } from '../../heap/originals.js';
import { fingerprintsOfOriginals } from '../../heap/patches.js';
import { WHOLE, WHOLE_GETTER } from '../guard.js';
import { watchConstructors } from './constructors.js';
import { guardBuiltIns } from './holders.js';
import { listMembers, type ListedMember } from './table.js';
import { serial, wrapAll, type BuiltIn, type Effect, type Family } from './wrap.js';

export type { Family };

const wrapped = new Set<Family>();
let onWrapping: (() => void) | undefined;
let members: ListedMember[] | undefined;

export function wrapBuiltIns(family: Family): void {
  if (wrapped.has(family)) return;
  if (family !== 'writers') wrapBuiltIns('writers');
  wrapped.add(family);
  for (const holder of HOLDERS) if (isWrittenByNode(holder)) fingerprintsOfOriginals(holder);
  members ??= listMembers().filter(({ effects }) => effects?.length !== 0);
  wrapMembers(members, family);
  if (family !== 'writers') return;
  Object.defineProperty(Object.prototype, WHOLE, WHOLE_GETTER);
  watchConstructors();
  guardBuiltIns();
  refuseWarnings();
}

/** Node's own code warns of what is deprecated. The warning is for the main thread to give. */
function refuseWarnings(): void {
  [process.emitWarning] = wrapAll([[process.emitWarning, serial('makes Node print a warning')]]) as [BuiltIn];
}

export function isWrapped(family: Family): boolean {
  return wrapped.has(family);
}

/** Runs before the built-ins are changed here. */
export function beforeWrapping(listener: () => void): void {
  onWrapping = listener;
}

export function wrapMembers(listed: readonly ListedMember[], family: Family): void {
  onWrapping?.();
  const inFamily = listed.map(({ holder, key, effects }) => {
    const all = effects ?? [serial(`calls ${memberPath(holder, key)}, whose effects parfor does not know`)];
    return { holder, key, effects: all.filter((effect) => effect.family === family) };
  });
  // A member with two effects gets one wrapper around the other.
  for (let layer = 0; inFamily.some(({ effects }) => effects[layer]); layer++) {
    const due = inFamily.filter(({ effects }) => effects[layer]);
    // Two names for one function keep one wrapper.
    const effectOf = new Map<BuiltIn, Effect>();
    for (const { holder, key, effects } of due) effectOf.set(functionAt(holder, key), effects[layer]!);
    const made = wrapAll([...effectOf]);
    const wrapperOf = new Map([...effectOf.keys()].map((original, at) => [original, made[at]!]));
    for (const { holder, key } of due) install(holder, key, wrapperOf.get(functionAt(holder, key))!);
  }
}

function functionAt({ properties }: Holder, key: Key): BuiltIn {
  return properties[key]!.get ?? properties[key]!.value;
}

/** The wrapper takes the original's place, and its path. */
function install(holder: Holder, key: Key, wrapper: BuiltIn): void {
  const property = holder.properties[key]!;
  const path = holder === GLOBAL_HOLDER ? (key as string) : memberPath(holder, key);
  holder.properties[key] = property.get ? { ...property, get: wrapper } : { ...property, value: wrapper };
  putProperty(holder.object, key, holder.properties[key]);
  setHostPath(wrapper, property.get ? `${path}.get` : path);
  const instances = holder.path === 'Intl' && HOLDERS.find((each) => each.path === `${path}.prototype`);
  if (instances) install(instances, 'constructor', wrapper);
}
