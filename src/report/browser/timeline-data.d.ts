// What the HTML page carries for its script.

type MarkKind =
  | 'parsing'
  | 'snapshot'
  | 'compile'
  | 'kernel'
  | 'compare'
  | 'wait'
  | 'commit'
  | 'serial'
  | 'transfer'
  | 'chunk'
  | 'failed'
  | 'cancelled'
  | 'failure'
  | 're-execution'
  | 'connection';

/** `kind` and `text` are indices into the timeline's lists. `from` equals `to` where there are no iterations. */
type TimelineMark = readonly [startMs: number, ms: number, kind: number, text: number, from: number, to: number];

interface TimelineLane {
  readonly label: string;
  readonly marks: TimelineMark[];
}

interface TimelineData {
  readonly totalMs: number;
  readonly kinds: readonly MarkKind[];
  readonly texts: readonly string[];
  /** The main thread's is the first. */
  readonly lanes: readonly TimelineLane[];
}
