// Objects that an iteration makes are copied where the program would share them. This follows the recorded events
// through every path, and declines where that could show: an object is changed and then used under its other name, or
// it is given to the program twice, or changed afterwards.
import { Declined } from '../declined.js';
import type { Block, Statement } from '../ir.js';
import { statementsIn } from '../walk.js';
import type { Builder } from './builder.js';

/**
 * What may hold at a point: `same 3 7` (the storages hold one object), `stale 3` (it was changed through another),
 * `gone 3` (it belongs to the program, or must stay as it is), `lost 9` (the view's storage was overwritten).
 * Undefined stands for a point that is never reached.
 */
type Facts = Set<string> | undefined;

export function checkAliasing(builder: Builder, body: Statement[]): void {
  if (![...builder.events.values()].some(({ kind }) => kind === 'copy' || kind === 'escape')) return;
  const blocks = statementsIn(body).filter((statement) => statement.kind === 'block');
  const callees = [...builder.recursiveCalls].map(
    ([call, callee]) => [call, blocks.find(({ label }) => label === callee)!] as const,
  );
  new Checker(builder, new Map(callees)).through(body, new Set());
}

class Checker {
  private readonly atExits = new Map<number, Facts>();
  private readonly views = new Map<number, { object: number; copyKey: string }>();

  constructor(
    private readonly builder: Builder,
    /** The function that runs at each block that stands for a recursive call. */
    private readonly callees: ReadonlyMap<number, Block>,
  ) {
    for (const event of builder.events.values()) if (event.kind === 'view') this.views.set(event.view, event);
  }

  through(body: readonly Statement[], before: Facts): Facts {
    let facts = before && new Set(before);
    for (const statement of body) facts &&= this.past(statement, facts);
    return facts;
  }

  private past(statement: Statement, facts: Set<string>): Facts {
    switch (statement.kind) {
      case 'if':
        return union(this.through(statement.body, facts), this.through(statement.otherwise, facts));
      case 'block': {
        const callee = this.callees.get(statement.label);
        if (callee) return this.pastCall(callee, facts);
        return union(this.through(statement.body, facts), this.atExits.get(statement.label));
      }
      case 'loop':
        for (let known = facts; ;) {
          const more = union(known, this.through(statement.body, known))!;
          if (more.size === known.size) return known;
          known = more;
        }
      case 'exit':
        this.atExits.set(statement.label, union(facts, this.atExits.get(statement.label)));
        return undefined;
      case 'bail':
        return undefined;
      default:
        return this.pastEvent(statement, facts);
    }
  }

  /**
   * A recursive call has objects of its own, which are numbered after its block. It may do to the others whatever its
   * body does, in any order.
   */
  private pastCall({ label, body }: Block, before: Set<string>): Facts {
    const facts = new Set(before);
    for (const statement of statementsIn(body)) {
      const event = this.builder.eventOf(statement);
      // The call's result may be a copy of this object.
      if (event?.kind === 'copy' && event.from < label) markGone(facts, event.from);
      if (!event || event.object > label || event.kind === 'use' || event.kind === 'view') continue;
      if (event.kind !== 'change' && event.kind !== 'freeze')
        throw new Declined(this.builder.describe(event.site, 'keeps an object from one recursive call to another'));
      this.pastEvent(statement, facts);
    }
    return facts;
  }

  private pastEvent(statement: Statement, facts: Set<string>): Facts {
    const event = this.builder.eventOf(statement);
    if (!event) return facts;
    const { object } = event;
    const refuse = (problem: string): never => {
      throw new Declined(this.builder.describe(event.site, problem));
    };
    const isGone = facts.has(`gone ${object}`);
    switch (event.kind) {
      case 'create':
        for (const other of aliasesOf(facts, object))
          for (const pair of [`${object} ${other}`, `${other} ${object}`]) facts.delete(`same ${pair}`);
        for (const fact of ['stale', 'gone']) facts.delete(`${fact} ${object}`);
        break;
      case 'overwrite':
        for (const [view, of] of this.views) if (of.object === object) facts.add(`lost ${view}`);
        break;
      case 'view':
        facts.delete(`lost ${event.view}`);
        break;
      case 'use':
        if (facts.has(`lost ${event.view}`)) {
          const { copyKey } = this.views.get(event.view!)!;
          if (this.builder.assumes(copyKey) && !this.builder.isOutdated)
            refuse('uses an object that has been replaced');
          this.builder.assume(copyKey);
        }
        if (facts.has(`stale ${object}`)) refuse('uses an object that has been changed under another name');
        break;
      case 'copy': {
        const sources = [event.from, ...aliasesOf(facts, event.from)];
        const isRepeated = event.mayRepeat && sources.includes(object);
        if (isRepeated || facts.has(`gone ${event.from}`))
          for (const each of [object, ...sources]) facts.add(`gone ${each}`);
        for (const other of sources)
          if (other !== object) facts.add(`same ${object} ${other}`).add(`same ${other} ${object}`);
        break;
      }
      case 'change':
        if (isGone) refuse('changes an object that is also kept elsewhere');
        for (const other of aliasesOf(facts, object)) facts.add(`stale ${other}`);
        break;
      default:
        if (isGone && event.kind === 'escape') refuse('keeps an object that is also kept elsewhere');
        markGone(facts, object);
    }
    return facts;
  }
}

function aliasesOf(facts: Set<string>, object: number): number[] {
  return [...facts].flatMap((fact) => (fact.startsWith(`same ${object} `) ? [Number(fact.split(' ')[2])] : []));
}

function markGone(facts: Set<string>, object: number): void {
  for (const each of [object, ...aliasesOf(facts, object)]) facts.add(`gone ${each}`);
}

function union(a: Facts, b: Facts): Facts {
  return a && b ? new Set([...a, ...b]) : (a ?? b);
}
