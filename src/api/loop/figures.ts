// One marked loop's figures for the report.
import type { FallbackReason } from '../../report/report.js';
import type { JobFigures } from '../../runtime/pool/index.js';

export class LoopFigures {
  workerIterations = 0;
  workers = 0;
  chunks = 0;
  retries = 0;
  engine: 'javascript' | 'compiled' = 'javascript';
  reason: FallbackReason | null = null;
  schedulingMs = 0;
  readonly networkMs: Record<string, number> = {};
  totalMs = 0;

  addJob({ workers, chunks, retries, schedulingMs, networkMs }: JobFigures): void {
    this.workers = Math.max(this.workers, workers);
    this.chunks += chunks;
    this.retries += retries;
    this.schedulingMs += schedulingMs;
    for (const [node, ms] of Object.entries(networkMs)) this.networkMs[node] = (this.networkMs[node] ?? 0) + ms;
  }
}
