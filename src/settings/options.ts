export interface RunOption {
  /** The flag without its dashes. */
  readonly name: string;
  readonly variable: string;
  /** How help shows the flag's value. A switch has none. */
  readonly value?: string;
  readonly help: string;
}

/** The options of `parfor run`, each with the environment variable that means the same. */
export const RUN_OPTIONS = [
  {
    name: 'loop',
    variable: 'PARFOR_LOOP',
    value: '<file:line>',
    help: 'mark a loop without editing the file; repeatable; clauses may follow after a space',
  },
  {
    name: 'workers',
    variable: 'PARFOR_WORKERS',
    value: '<n>',
    help: "how many workers (default: what this process's CPU and memory limits allow)",
  },
  {
    name: 'schedule',
    variable: 'PARFOR_SCHEDULE',
    value: '<S>',
    help: 'auto (default), static, gss, factoring, tss, qss or dynamic; with settings: gss,min=10',
  },
  { name: 'backend', variable: 'PARFOR_BACKEND', value: '<B>', help: 'threads (default) or processes' },
  {
    name: 'cluster',
    variable: 'PARFOR_CLUSTER',
    value: '<url>',
    help: 'run on the agents of that NATS cluster: its URL, or the file that holds it',
  },
  { name: 'nodes', variable: 'PARFOR_NODES', value: '<a,b>', help: 'only those agents' },
  { name: 'force', variable: 'PARFOR_FORCE', help: 'use the workers even where serial would be faster' },
  { name: 'strict', variable: 'PARFOR_STRICT', help: 'exit with 70 where a marked loop cannot run in parallel' },
  { name: 'no-compile', variable: 'PARFOR_NO_COMPILE', help: 'never use compiled kernels' },
  { name: 'engine', variable: 'PARFOR_ENGINE', value: '<E>', help: 'for kernels: auto (default), native or wasm' },
  { name: 'auto', variable: 'PARFOR_AUTO', help: 'also speed up hot loops that have no marker' },
  { name: 'seed', variable: 'PARFOR_SEED', value: '<n>', help: 'make Math.random repeat exactly' },
  { name: 'quiet', variable: 'PARFOR_QUIET', help: 'no warnings, progress or summary' },
  { name: 'report', variable: 'PARFOR_REPORT', value: '<file.json>', help: "write each loop's figures at exit" },
  { name: 'trace', variable: 'PARFOR_TRACE', value: '<file.json>', help: 'write a trace for `parfor report`' },
] as const satisfies readonly RunOption[];

export type OptionName = (typeof RUN_OPTIONS)[number]['name'];

/** What the command line gave for each option, in order. A switch gives "1". */
export type Flags = Partial<Record<OptionName, readonly string[]>>;
