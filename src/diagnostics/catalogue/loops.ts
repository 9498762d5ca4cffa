import type { CatalogueEntry } from '../diagnostic.js';

export const loops = {
  'bad-marker': {
    blame: 'mistake',
    meaning: 'A marker stands above something that cannot be marked.',
    advice:
      'Put `@parallel` above a `for` loop, a call of map, forEach, filter, flatMap, reduce or Array.from, or `Promise.all` over a map.',
  },
  'bad-clause': {
    blame: 'mistake',
    meaning: 'A clause after `@parallel`, or in `--loop`, is misspelt or has a bad value.',
    advice:
      'The clauses are `schedule(S)`, `workers(N)`, `private(a, package:name)`, `perWorker(a, package:name)` and `unchecked`.',
  },
  'per-worker-failed': {
    blame: 'mistake',
    meaning:
      'Under `perWorker`, a worker could not make its own copy, or got another result with it than the main thread.',
    advice:
      'Configure the package or the variable in statements of their own, before the loop; or leave it out of the clause.',
  },
  'no-such-loop': {
    blame: 'mistake',
    meaning: 'No loop that can be marked starts on the line that was named.',
    advice: '`parfor loops <file>` lists the loops and their lines.',
  },
  'carried-dependence': {
    blame: 'mistake',
    meaning: 'Iterations read what earlier iterations write.',
    advice: 'Write into a second array, or put `// @ordered` above the statements that use the carried value.',
  },
  'changed-counter': {
    blame: 'mistake',
    meaning: "The loop's head does not give its iterations: the body moves the counter, or the head has none.",
    advice: 'Collect the positions in an array first, and mark a loop over that.',
  },
  'ordered-flows-back': {
    blame: 'mistake',
    meaning: 'The rest of the body uses what an `@ordered` statement does, so the statement cannot wait its turn.',
    advice: 'Put everything that uses that state in one block, and `// @ordered` above the block.',
  },
  'untracked-effect': {
    blame: 'unsupported',
    meaning: 'The body does something that parfor can neither hold back nor undo, such as starting a timer.',
    advice: 'Put `// @ordered` above that statement. If such effects are independent and may repeat, add `unchecked`.',
  },
  'cannot-capture': {
    blame: 'unsupported',
    meaning: 'The body uses a value that cannot be copied to a worker, such as a Proxy, a socket or a promise.',
    advice: 'Take what the loop needs out of it beforehand, or use it only in an `@ordered` statement.',
  },
  'cannot-return': {
    blame: 'unsupported',
    meaning: 'An iteration keeps a new value that cannot be copied back from a worker, such as a closure.',
    advice: 'Return plain data from the loop, and build such values from it afterwards.',
  },
  'unsupported-loop': {
    blame: 'unsupported',
    meaning: 'The loop, or code that it calls, uses a construct that parfor does not run on workers.',
    advice: 'Move that construct out of the loop.',
  },
  'unsafe-iterator': {
    blame: 'unsupported',
    meaning: "Drawing the loop's items ahead of its body could be observed.",
    advice: 'Put the items in an array first, or add `unchecked` if the iterator may run ahead.',
  },
  'other-work-pending': {
    blame: 'unsupported',
    meaning: 'The loop awaits while other work is pending, and that work could see its iterations one by one.',
    advice: 'Let the other work finish first, or use `map` from the library.',
  },
  'snapshot-too-large': {
    blame: 'unsupported',
    meaning: 'What the body can reach is too large to copy to the workers within the budget of time or memory.',
    advice: 'Give the loop variables that hold just what it needs, or keep bulk data in typed arrays.',
  },
  'not-worth-it': {
    blame: 'unsupported',
    meaning: 'The workers made the loop slower: copying and committing cost more than its iterations.',
    advice: 'Mark a loop further out, or one that does more work for each value that it keeps.',
  },
  'workers-failed': {
    blame: 'unsupported',
    meaning: 'No worker could be had, or the same iterations lost two workers.',
    advice: 'The message gives the cause. An iteration that runs out of memory ends its worker.',
  },
  'internal-error': {
    blame: 'bug',
    meaning: 'parfor met a fault of its own. Nothing was committed half way, and the rest ran serially.',
    advice: 'Please report it, with the message and the loop.',
  },
  'queue-full': {
    blame: 'unsupported',
    meaning: 'As many calls of a prepared function as its `maxQueue` allows are waiting for a worker.',
    advice: 'Tell the caller to try again later, or raise `maxQueue`.',
  },
  'already-closed': {
    blame: 'mistake',
    meaning: 'A prepared function was called after its `close()`.',
    advice: 'Stop taking requests before you close it, or prepare it again.',
  },
} as const satisfies Record<string, CatalogueEntry>;
