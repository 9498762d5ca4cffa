import type { Code, Diagnostic } from '../diagnostics/index.js';

/** Why a loop or a call cannot run on the workers as things stand. Nothing has been changed when it is thrown. */
export class Refusal extends Error {
  constructor(readonly diagnostic: Diagnostic<Code>) {
    super(diagnostic.message);
  }
}

export function refuse(code: Code, message: string, variable?: string): never {
  throw new Refusal({ code, message, ...(variable !== undefined && { variable }) });
}
