// V8's intrinsics answer at once some questions that the language can answer only slowly, or not at all.
import { compileFunction } from 'node:vm';

type Question<Answer> = (value: unknown, other?: unknown) => Answer;

/** `expression` may use intrinsics, `value` and `other`. The answer is undefined where the engine does not allow them. */
export function intrinsic<Answer>(expression: string): Question<Answer | undefined> {
  let ask: Question<Answer> | null | undefined;
  const compile = (): Question<Answer> | undefined => {
    try {
      return compileFunction(`return ${expression}`, ['value', 'other']) as Question<Answer>;
    } catch {
      return undefined;
    }
  };
  return (value, other) => {
    try {
      if (ask !== undefined) return ask?.(value, other);
    } catch {
      // The engine has dropped the function's bytecode, and cannot parse it again without the flag.
    }
    ask = compile() ?? withIntrinsics(compile) ?? null;
    return ask?.(value, other);
  };
}

function withIntrinsics<Result>(compile: () => Result): Result {
  const { setFlagsFromString } = require('node:v8') as typeof import('node:v8');
  setFlagsFromString('--allow-natives-syntax');
  const result = compile();
  setFlagsFromString('--no-allow-natives-syntax');
  return result;
}
