// The files that the loader has handed to the engine on this thread. It is loaded on every start, so it imports nothing.

export interface CompiledFile {
  readonly file: string;
  /** The engine may use one script for every load of the same text. */
  readonly times: number;
}

/** By their code. */
export const compiledFiles = new Map<string, CompiledFile>();

export function noteCompiled(file: string, code: string): void {
  compiledFiles.set(code, { file, times: (compiledFiles.get(code)?.times ?? 0) + 1 });
}

export function packageIn(file: string): string | undefined {
  return /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(file.replaceAll('\\', '/'))?.[1];
}
