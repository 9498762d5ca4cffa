// The effect of every built-in function. One that is not listed, such as one of a newer engine, stops a chunk.
import { isObject } from '../../heap/graph.js';
import { GLOBAL_HOLDER, HOLDERS, nameOfKey, type Holder, type Key } from '../../heap/originals.js';
import { ARRAYS } from './arrays.js';
import { BINARY } from './binary.js';
import { COLLECTIONS } from './collections.js';
import { ERRORS_AND_FUNCTIONS } from './constructors.js';
import { OBJECTS } from './objects.js';
import { VALUES } from './values.js';
import type { Effect } from './wrap.js';

export interface ListedMember {
  readonly holder: Holder;
  readonly key: Key;
  /** Undefined where the table does not have it. */
  readonly effects: readonly Effect[] | undefined;
}

function effectsByHolder(): Map<string, Map<string, readonly Effect[]>[]> {
  const byHolder = new Map<string, Map<string, readonly Effect[]>[]>();
  for (const table of [ARRAYS, BINARY, COLLECTIONS, ERRORS_AND_FUNCTIONS, OBJECTS, VALUES]) {
    for (const [paths, rows] of Object.entries(table)) {
      const byName = new Map<string, readonly Effect[]>();
      for (const [names, ...effects] of rows) for (const name of names.split(/\s+/)) byName.set(name, effects);
      for (const path of paths.split(', ')) byHolder.set(path, [...(byHolder.get(path) ?? []), byName]);
    }
  }
  return byHolder;
}

/** Every function and accessor of this engine's built-ins. The classes themselves are listed as holders. */
export function listMembers(): ListedMember[] {
  const byHolder = effectsByHolder();
  const members: ListedMember[] = [];
  for (const holder of [...HOLDERS, GLOBAL_HOLDER]) {
    const lists = byHolder.get(holder.path) ?? [];
    for (const key of holder.keys) {
      const { value, get } = holder.properties[key]!;
      if ((!get && !isObject(value)) || key === 'constructor' || key === 'prototype' || key === Symbol.unscopables)
        continue;
      const name = nameOfKey(key);
      const effects = lists[0]?.get(name) ?? lists[1]?.get(name);
      if (effects || holder !== GLOBAL_HOLDER) members.push({ holder, key, effects });
    }
  }
  return members;
}
