// Runs the ordered statements of a chunk's log on the main thread.
import { compileFunction } from 'node:vm';
import { ACCUMULATOR } from '../compiler/body.js';
import type { SplitBody } from '../compiler/ordered/split.js';
import { accessOf } from '../heap/private-fields.js';
import type { TapeReader } from '../heap/tape.js';
import type { Scope, Variable } from '../heap/variables.js';

export interface Origin {
  readonly file: string;
  readonly line: number;
}

/** It runs entries until it meets a record of another kind, and returns that record's code. */
export type LogReplay = (log: TapeReader) => number;

type CompiledReplay = (log: TapeReader, variables: readonly Variable[], privateField: typeof privateFieldOf) => number;

/** Each body's replay is compiled for it alone, so every site in it sees one kind of value. */
const compiled = new WeakMap<SplitBody, Map<string, CompiledReplay>>();

/** `isAlone` says that no other code can run meanwhile. */
export function replayOf(split: SplitBody, scope: Scope, strict: boolean, isAlone: boolean, origin: Origin): LogReplay {
  const { replay } = split;
  const known = compiled.get(split) ?? new Map<string, CompiledReplay>();
  compiled.set(split, known);
  const variant = `${strict} ${isAlone}`;
  if (!known.has(variant)) {
    const code = (strict ? '"use strict";' : '') + (isAlone ? replay.codeAlone : replay.code);
    const options = { filename: origin.file, lineOffset: origin.line - 1 };
    known.set(variant, compileFunction(code, ['__pfLog', '__pfVariables', '__pfPrivate'], options) as CompiledReplay);
  }
  const run = known.get(variant)!;
  const variables = replay.variables.map((name) => scope.variable(name));
  return (log) => {
    try {
      return run(log, variables, privateFieldOf);
    } catch (error) {
      if (error instanceof TypeError && String(error.message).includes('__pf'))
        error.message = asWritten(split, error.message);
      throw error;
    }
  };
}

/** One replay for the statements of several functions, given the replay that knows each statement. */
export function joined(byStatement: readonly LogReplay[]): LogReplay {
  return (log) => {
    let code = log.word();
    while (code >= 0) {
      log.at--;
      code = byStatement[code]!(log);
    }
    return code;
  };
}

/** The engine quotes the code that failed. */
function asWritten({ replay }: SplitBody, message: string): string {
  const nameAt = (_: string, slot: string): string => {
    const name = replay.variables[Number(slot)]!;
    return name === ACCUMULATOR ? replay.accumulatorName! : name;
  };
  return message
    .replace(/__pfCall(\d+)\(\.\.\.\)/g, nameAt)
    .replace(/__pf[VL](\d+)(?:\.v\b)?/g, nameAt)
    .replace(/__pfH(\d+)/g, (_, at: string) => replay.quotes[Number(at)]!);
}

export function privateFieldOf(owner: object, name: string): { v: unknown } {
  const access = accessOf(owner, name);
  if (!access) throw new TypeError(`Cannot read private member ${name} from an object whose class did not declare it`);
  return {
    get v(): unknown {
      return access[1](owner);
    },
    set v(value: unknown) {
      access[2](owner, value);
    },
  };
}
