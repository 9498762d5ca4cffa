// A sample of the stack runs code on this thread at any moment. In the middle of the debugger's steps, it would take the
// step that was meant for another function, and the thread could stay paused for ever.

export const sampling = {
  /** Runs `work` while no sample can come. The sampler replaces this when it starts. */
  without: <Result>(work: () => Result): Result => work(),
};
