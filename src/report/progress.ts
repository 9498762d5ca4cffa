// Long work reports its progress here. Nothing is shown unless the loader has set a display.

/** Neither method needs the event loop, and both are cheap enough to call after every commit. */
export interface Progress {
  update(done: number): void;
  finish(): void;
}

/** `total` is Infinity where the end is not known. */
export type ProgressDisplay = (name: string, total: number) => Progress;

const UNSEEN: Progress = { update() {}, finish() {} };

let display: ProgressDisplay | undefined;

export function startProgress(name: string, total: number): Progress {
  return display ? display(name, total) : UNSEEN;
}

export function showProgressOn(chosen: ProgressDisplay): void {
  display = chosen;
}
