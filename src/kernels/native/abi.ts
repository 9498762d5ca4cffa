// What JavaScript, the native threads and a kernel pass to each other.

/** The numbers at the start of a job. All are doubles, addresses too. */
export const JOB_FIELDS = [
  // The kernel and its data. The inputs are doubles, and `math` holds the addresses of functions.
  ...['kernel', 'workspaceBytes', 'arrayCount', 'inputs', 'math'],
  // The range, and how it is shared: see `Sharing`.
  ...['start', 'end', 'threads', 'isMainWorking', 'isOrdered', 'lastChunk', 'boundCount', 'bounds'],
  // In iterations. The threads adapt `chunk` to the time that chunks take, and it lasts from entry to entry.
  ...['grain', 'chunk', 'smallestChunk', 'largestChunk'],
  // What came of it: see `NativeProgress`.
  ...['committedEnd', 'suspects', 'logLength', 'chunks', 'workers', 'workerIterations', 'busyMs'],
] as const;

/** These follow for each array. `savedBytes` is an element's size, or 0 if the array is never put back. The rest is its slice. */
export const ARRAY_FIELDS = ['address', 'length', 'savedBytes', 'stride', 'low', 'high'] as const;

/** What the threads give to a kernel, which returns 0, or 1 if it bails out. */
export const CALL = `
typedef struct Call {
  void *const *arrays;
  const int *lengths;
  const double *inputs;
  void *const *math;
  char *workspace;
  /* The next record goes to log. grow_log makes room for this many more values, or returns 0. */
  double *log, *log_end;
  int (*grow_log)(struct Call *, int);
  /* The iterations from this one on are no longer wanted. */
  const int *wanted_end;
} Call;`;
