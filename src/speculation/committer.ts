// Takes the outcomes of one round, in order, into the program's state.
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { openLog, type LogTarget } from '../tracking/commit/apply.js';
import { CannotReturn, OutcomeReader } from '../tracking/commit/outcome-reader.js';
import { Validator, type Conflict } from '../tracking/commit/validator.js';
import { hasRoom } from '../tracking/effects/room.js';
import type { FileWrite } from '../tracking/effects/surroundings.js';
import { NO_SITE, Outlet, type Outcome, type Stop } from '../tracking/messages.js';
import type { Variable } from '../heap/variables.js';
import type { Speculation } from './speculation.js';
import { privateFieldOf } from './plan.js';

export type NodeAt = (id: number) => unknown;

export class Committer {
  readonly validator: Validator;
  hasCommitted = false;
  readonly #replay: LogTarget['replay'];

  constructor(
    speculation: Speculation,
    readonly nodeAt: NodeAt = (id) => speculation.capture.nodes[id],
  ) {
    const { subject, plan, use, terms } = speculation;
    this.validator = new Validator(speculation.reservations);
    const isAlone = use.isPlain && !speculation.setup.mode.interleaved;
    if ('body' in subject.code)
      this.#replay = plan!.replay(subject.code.scope, subject.code.strict !== false, isAlone, terms.origin);
  }

  conflictOf(outcome: Outcome): Conflict | undefined {
    return this.validator.check(outcome, this.nodeAt);
  }

  /** Makes the outcome's new objects, and changes nothing. */
  read(outcome: Outcome): OutcomeReader | Extract<Stop, { kind: 'refused' }> {
    const { nodeAt } = this;
    const id = outcome.assigned?.find((each) => !(nodeAt(each) as Variable).write);
    if (id !== undefined)
      return {
        kind: 'refused',
        code: 'cannot-return',
        what: 'assigns a variable that parfor cannot follow:',
        site: NO_SITE,
        id,
      };
    if (outcome.room && !hasRoom(outcome.room))
      return { kind: 'refused', code: 'untracked-effect', what: 'writes files that may not fit', site: NO_SITE };
    const reader = new OutcomeReader(outcome.graph, nodeAt);
    try {
      reader.readAll();
      return reader;
    } catch (error) {
      if (!(error instanceof CannotReturn)) throw error;
      return { kind: 'refused', code: 'cannot-return', what: error.message, site: NO_SITE };
    }
  }

  /** It throws what an ordered statement throws, with all before that statement done. */
  apply(outcome: Outcome, reader: OutcomeReader, result: NonNullable<LogTarget['result']>): void {
    this.open(outcome, reader, result)();
  }

  /** Counts the outcome as committed. Each call of what it returns carries out one part of the log. */
  protected open(outcome: Outcome, reader: OutcomeReader, result: NonNullable<LogTarget['result']>): () => void {
    const nodeAt: NodeAt = (id) => reader.nodeAt(id);
    this.hasCommitted = true;
    this.validator.add(outcome, nodeAt);
    return openLog(outcome, { ...WRITES, nodeAt, replay: this.#replay, print, writeFile, result });
  }
}

const WRITES: Pick<LogTarget, 'setVariable' | 'setPrivate'> = {
  setVariable: (variable, value) => (variable as Variable).write?.(value),
  setPrivate: (owner, name, value) => void (privateFieldOf(owner, name).v = value),
};

function print(outlet: Outlet, data: string | Uint8Array): void {
  // Through the console, lines are indented by its open groups, and a closed pipe is no error.
  if (outlet === Outlet.ConsoleLog) console.log(data.slice(0, -1));
  else if (outlet === Outlet.ConsoleError) console.error(data.slice(0, -1));
  else (outlet === Outlet.Stdout ? process.stdout : process.stderr).write(data);
}

function writeFile({ call, path, data, options }: FileWrite): void {
  if (call === 'mkdirSync') mkdirSync(path, options as undefined);
  else (call === 'appendFileSync' ? appendFileSync : writeFileSync)(path, data!, options as undefined);
}
