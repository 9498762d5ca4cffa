// Asks V8 what would otherwise take a look at every element, or several calls for each row and record.
import { types } from 'node:util';
import { runInThisContext } from 'node:vm';
import { withFlags } from '../../kernels/v8-flags.js';

/** Setting the questions up costs as much as looking at this many elements, or objects. */
const FEW_ELEMENTS = 2000;
const FEW_OBJECTS = 100;
/** V8 does not check what its test functions are given, so they are used only in versions where that was tried. */
const NEWEST_TRIED_V8 = 14;

/** V8 never discards a generator's code, which it could not parse again without the flag. */
const QUESTIONS = `({
  *hasDictionaryElements(lists) {
    for (const list of lists) if (%HasDictionaryElements(list)) return true;
  },
  *samplesOf(objects, isProxy) {
    const samples = [], shared = [];
    next: for (let at = 0; at < objects.length; at++) {
      const object = objects[at];
      if (typeof object === 'object' && object !== null) {
        for (let known = 0; known < shared.length; known++) if (%HaveSameMap(object, shared[known])) continue next;
        if (shared.length < 8 && !isProxy(object) && %HasFastProperties(object)) shared.push(object);
      }
      samples.push(object);
    }
    return samples;
  },
})`;

interface Questions {
  hasDictionaryElements(lists: readonly unknown[][]): Iterator<never, boolean>;
  samplesOf<Item>(objects: readonly Item[], isProxy: (value: unknown) => boolean): Iterator<never, Item[]>;
}

let known: Questions | null | undefined;

function questions(): Questions | null {
  if (known !== undefined) return known;
  try {
    return (known = withFlags(['--allow-natives-syntax'], () => {
      const compiled = runInThisContext(QUESTIONS) as Questions;
      const seesGetter = compiled.hasDictionaryElements([Object.defineProperty([], 0, { get: () => 0 })]).next().value;
      // Calling it once has V8 compile it, while the flag is set.
      compiled.samplesOf([], types.isProxy).next();
      return seesGetter ? compiled : null;
    }));
  } catch {
    return (known = null);
  }
}

/**
 * Some of the values, such that each of the others has the hidden class of one of them: its prototype, the names and
 * attributes of its own properties, and the way that its elements are kept.
 */
export function samplesOf<Item>(values: readonly Item[]): readonly Item[] {
  const isTried = Number.parseInt(process.versions.v8) <= NEWEST_TRIED_V8;
  return (
    (isTried && values.length > FEW_OBJECTS && questions()?.samplesOf(values, types.isProxy).next().value) || values
  );
}

/** Whether no element of these plain arrays has a getter or is read-only by itself. V8 keeps those in a dictionary. */
export function haveOrdinaryElements(lists: readonly unknown[][], samples: readonly unknown[][]): boolean {
  const isLarge = lists.length > FEW_OBJECTS || lists.reduce((sum, list) => sum + list.length, 0) > FEW_ELEMENTS;
  const engine = isLarge && questions();
  if (engine) return !engine.hasDictionaryElements(samples).next().value;
  return lists.every((list) => {
    const isFrozen = Object.isFrozen(list);
    for (let at = 0; at < list.length; at++) {
      const found = Object.getOwnPropertyDescriptor(list, at);
      if (found && !(found.writable || (isFrozen && 'value' in found))) return false;
    }
    return true;
  });
}
