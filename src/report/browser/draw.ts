// Runs in the page, before interact.ts. Draws the lanes, utilisation and chunk size over one time axis.

const LABEL_WIDTH = 130;
const AXIS_HEIGHT = 22;
const CHART_HEIGHT = 64;
const CHART_GAP = 18;
const INSTANT_KINDS: readonly MarkKind[] = ['failure', 're-execution', 'connection'];

// oxlint-disable-next-line no-unused-vars -- interact.ts uses it
class Timeline {
  startMs = 0;
  spanMs: number;
  readonly #context: CanvasRenderingContext2D;
  readonly #laneHeight: number;
  readonly #chunks: TimelineMark[];
  #plotWidth = 1;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly data: TimelineData,
  ) {
    this.spanMs = data.totalMs;
    this.#context = canvas.getContext('2d')!;
    this.#laneHeight = Math.max(3, Math.min(26, Math.floor(700 / data.lanes.length)));
    this.#chunks = data.lanes.flatMap((lane) => lane.marks.filter((mark) => data.kinds[mark[2]] === 'chunk'));
  }

  timeAt(x: number): number {
    return this.startMs + ((x - LABEL_WIDTH) / this.#plotWidth) * this.spanMs;
  }

  /** The shortest mark within two pixels, so that a small one can be picked beside a large one. */
  markAt(x: number, y: number): TimelineMark | undefined {
    const marks = this.data.lanes[Math.floor((y - AXIS_HEIGHT) / this.#laneHeight)]?.marks ?? [];
    const [from, to] = [this.timeAt(x - 2), this.timeAt(x + 2)];
    return marks.filter(([startMs, ms]) => startMs <= to && startMs + ms >= from).sort((a, b) => a[1] - b[1])[0];
  }

  draw(): void {
    const { canvas, data } = this;
    const lanesEnd = AXIS_HEIGHT + data.lanes.length * this.#laneHeight;
    const height = lanesEnd + 2 * (CHART_GAP + CHART_HEIGHT) + 4;
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    this.#plotWidth = Math.max(1, canvas.clientWidth - LABEL_WIDTH);
    this.#context.scale(devicePixelRatio, devicePixelRatio);
    this.#context.font = '12px system-ui, sans-serif';
    this.#context.textBaseline = 'middle';

    this.#drawAxis(height);
    const colours = data.kinds.map((kind) => this.#colour(kind));
    data.lanes.forEach((lane, index) => this.#drawLane(lane, AXIS_HEIGHT + index * this.#laneHeight, colours));
    this.#drawUtilisation(lanesEnd + CHART_GAP);
    this.#drawChunkSizes(lanesEnd + 2 * CHART_GAP + CHART_HEIGHT);
  }

  #drawAxis(height: number): void {
    const rough = this.spanMs / Math.max(1, this.#plotWidth / 110);
    const power = 10 ** Math.floor(Math.log10(rough));
    const stepMs = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    for (let tick = Math.ceil(this.startMs / stepMs); tick * stepMs < this.startMs + this.spanMs; tick++) {
      const x = LABEL_WIDTH + this.#pixel(tick * stepMs);
      this.#context.fillStyle = this.#colour('rule');
      this.#context.fillRect(Math.round(x), 4, 1, height - 8);
      const [value, unit] = stepMs >= 100 ? [(tick * stepMs) / 1000, 's'] : [tick * stepMs, 'ms'];
      this.#text(`${Number(value.toPrecision(10))} ${unit}`, x + 4, 10);
    }
  }

  #drawLane({ label, marks }: TimelineLane, top: number, colours: readonly string[]): void {
    const height = Math.max(2, this.#laneHeight * 0.75);
    if (this.#laneHeight >= 12) this.#text(label, 0, top + height / 2);
    // A pixel is painted once for each kind, however many marks fall on it.
    const lastPixels = colours.map(() => -1);
    const spans: [left: number, width: number, kind: number][] = [];
    for (const [startMs, ms, kind] of marks) {
      const left = Math.max(0, this.#pixel(startMs));
      const right = Math.min(this.#plotWidth, this.#pixel(startMs + ms));
      if (right < left || (right - left < 1 && lastPixels[kind] === Math.floor(left))) continue;
      lastPixels[kind] = Math.floor(left);
      spans.push([LABEL_WIDTH + left, right - left, kind]);
    }
    const isInstant = (kind: number): boolean => INSTANT_KINDS.includes(this.data.kinds[kind]!);
    for (const [left, width, kind] of spans.sort((a, b) => Number(isInstant(a[2])) - Number(isInstant(b[2])))) {
      this.#context.fillStyle = colours[kind]!;
      if (isInstant(kind)) this.#context.fillRect(left - 1, top - 2, 2, height + 4);
      // The gap tells one chunk from the next.
      else this.#context.fillRect(left, top, width > 3 ? width - 1 : Math.max(0.5, width), height);
    }
  }

  #drawUtilisation(top: number): void {
    const busy = new Float64Array(Math.ceil(this.#plotWidth));
    for (const [startMs, ms] of this.#chunks) {
      const left = Math.max(0, this.#pixel(startMs));
      const right = Math.min(busy.length, this.#pixel(startMs + ms));
      for (let x = Math.floor(left); x < right; x++) busy[x]! += Math.min(right, x + 1) - Math.max(left, x);
    }
    const workers = Math.max(1, this.data.lanes.length - 1);
    this.#drawChartFrame(top, 'busy workers', String(workers), '0');
    this.#context.globalAlpha = 0.45;
    busy.forEach((count, x) =>
      this.#context.fillRect(LABEL_WIDTH + x, top + CHART_HEIGHT, 1, (-count / workers) * CHART_HEIGHT),
    );
    this.#context.globalAlpha = 1;
  }

  #drawChunkSizes(top: number): void {
    const largest = this.#chunks.reduce((most, mark) => Math.max(most, mark[5] - mark[4]), 2);
    this.#drawChartFrame(top, 'chunk size (log)', largest.toLocaleString('en'), '1');
    const painted = new Set<number>();
    for (const [startMs, , , , from, to] of this.#chunks) {
      const x = Math.round(this.#pixel(startMs));
      const y = Math.round(CHART_HEIGHT * (1 - Math.log(Math.max(1, to - from)) / Math.log(largest)));
      const spot = x * (CHART_HEIGHT + 1) + y;
      if (x < 0 || x > this.#plotWidth || painted.has(spot)) continue;
      painted.add(spot);
      this.#context.fillRect(LABEL_WIDTH + x - 2, top + y - 2, 4, 4);
    }
  }

  #drawChartFrame(top: number, title: string, highest: string, lowest: string): void {
    this.#text(title, 0, top + CHART_HEIGHT / 2);
    this.#context.textAlign = 'right';
    this.#text(highest, LABEL_WIDTH - 8, top + 2);
    this.#text(lowest, LABEL_WIDTH - 8, top + CHART_HEIGHT - 3);
    this.#context.textAlign = 'left';
    this.#context.fillStyle = this.#colour('rule');
    for (const y of [top, top + CHART_HEIGHT]) this.#context.fillRect(LABEL_WIDTH, y, this.#plotWidth, 1);
    this.#context.fillStyle = this.#colour('chunk');
  }

  #text(text: string, x: number, y: number): void {
    this.#context.fillStyle = this.#colour('faint');
    this.#context.fillText(text, x, y, LABEL_WIDTH - 8);
  }

  /** From the plot's left edge. */
  #pixel(ms: number): number {
    return ((ms - this.startMs) / this.spanMs) * this.#plotWidth;
  }

  #colour(name: string): string {
    return getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
  }
}
