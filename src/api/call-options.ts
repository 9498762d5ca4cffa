// Users' compilers read this file, so it imports nothing that would need Node's types.

export interface CallOptions {
  /** How many local workers; on a cluster, the most to use. Default: what the CPU and memory limits allow. */
  workers?: number | undefined;
  /** As `--schedule`: `auto`, `static`, `gss,min=10` and so on. */
  schedule?: string | undefined;
  backend?: 'threads' | 'processes' | undefined;
  /** A NATS cluster's URL, or the path of a file that holds it. */
  cluster?: string | undefined;
  /** Milliseconds for each item of a library call, or each chunk of a declared task, from its start. */
  timeout?: number | undefined;
  /** Rejects the call with the signal's reason, and stops the running chunks. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: { done: number; total: number }) => void) | undefined;
}
