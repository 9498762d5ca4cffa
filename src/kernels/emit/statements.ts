// Writes represented code, one iteration at a time except in the loops that are chosen to be vectorised.
import { Lanes, passWidthsOf } from '../analysis/lanes.js';
import type { LoopStatement, Operation, Statement } from '../ir.js';
import { isCheck } from '../walk.js';
import { vectorLoopText } from './vector-loop.js';
import type { VectorValues } from './vector-values.js';
import type { Writer } from './writer.js';

export function bodyText(out: Writer, vectorsFor: (lanes: Lanes, width: number) => VectorValues): string {
  const statementsText = (body: readonly Statement[]): string => body.map(statementText).join('\n');

  const loopText = (loop: LoopStatement): string => {
    const { test, body, step } = loop;
    const passes = loop.lanes ? passWidthsOf(loop, out.machine) : [];
    const singly = (holds: string): string => out.loop(loop, holds, statementsText(step ? [...body, step] : body));
    const isUnaligned = loop.lanes && out.unalignedTest(loop);
    return [
      isUnaligned ? singly(isUnaligned) : '',
      ...passes.map((width) => vectorLoopText(vectorsFor(new Lanes(loop), width), loop)),
      out.beforeLoop(loop),
      singly(out.scalar(test)),
    ].join('\n');
  };

  const statementText = (statement: Statement): string => {
    switch (statement.kind) {
      case 'assign': {
        const local = out.variable(statement.variable);
        const assigned = out.set(local, out.scalar(statement.value));
        if (!isCheck(statement.value)) return assigned;
        return `${assigned} ${out.check(out.get(local), out.scalar((statement.value as Operation).args[1]!))}`;
      }
      case 'store':
        return out.store(statement.array, out.position(statement.position), out.scalar(statement.value));
      case 'allocate':
        return out.allocate(statement, out.scalar(statement.length), 1);
      case 'log':
        return out.log(statement.args.map((arg) => out.scalar(arg)));
      case 'if':
        return out.branch(
          out.scalar(statement.test),
          statementsText(statement.body),
          statementsText(statement.otherwise),
        );
      case 'block':
        return out.block(out.blockLabel(statement.label), statementsText(statement.body));
      case 'exit':
        return out.jump(out.blockLabel(statement.label));
      case 'loop':
        return loopText(statement);
      case 'bail':
        return out.bail();
      case 'put':
        throw new Error('A put should have been ordered.');
    }
  };

  return statementsText(out.code.body);
}
