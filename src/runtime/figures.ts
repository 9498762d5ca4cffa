// The figures of one marked loop, or of one place of a library call, for the report.
import type { FallbackReason, LoopCosts } from '../report/report.js';
import type { JobFigures } from './pool/index.js';

export class RangeFigures {
  workerIterations = 0;
  workers = 0;
  chunks = 0;
  retries = 0;
  engine: 'javascript' | 'compiled' = 'javascript';
  tier: 'wasm' | 'native' | undefined;
  notCompiled: string | undefined;
  reason: FallbackReason | null = null;
  schedulingMs = 0;
  readonly networkMs: Record<string, number> = {};
  totalMs = 0;
  readonly costs: { -readonly [Key in keyof LoopCosts]: LoopCosts[Key] } = {
    serialMs: 0,
    captureMs: 0,
    compareMs: 0,
    commitMs: 0,
    waitMs: 0,
    workerMs: 0,
    droppedMs: 0,
    warmUpMs: 0,
  };

  addJob({ workers, chunks, retries, schedulingMs, networkMs }: JobFigures): void {
    this.workers = Math.max(this.workers, workers);
    this.chunks += chunks;
    this.retries += retries;
    this.schedulingMs += schedulingMs;
    for (const [node, ms] of Object.entries(networkMs)) this.networkMs[node] = (this.networkMs[node] ?? 0) + ms;
  }
}
