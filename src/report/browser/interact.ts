// Runs in the page, after draw.ts: the legend, zooming, moving and the details under the pointer.

const MIN_SPAN_MS = 0.01;
const KEY_ZOOM = 1.5;

const canvas = document.querySelector<HTMLCanvasElement>('#timeline')!;
const tip = document.querySelector<HTMLElement>('#tip')!;
const data = JSON.parse(document.querySelector('#data')!.textContent!) as TimelineData;
const timeline = new Timeline(canvas, data);
let frame = 0;

function show(startMs: number, spanMs: number): void {
  timeline.spanMs = spanMs;
  timeline.startMs = Math.max(0, Math.min(startMs, data.totalMs - spanMs));
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => timeline.draw());
}

function zoom(factor: number, aboutMs: number = timeline.startMs + timeline.spanMs / 2): void {
  const spanMs = Math.max(MIN_SPAN_MS, Math.min(data.totalMs, timeline.spanMs * factor));
  show(aboutMs - ((aboutMs - timeline.startMs) * spanMs) / timeline.spanMs, spanMs);
}

function move(byMs: number): void {
  show(timeline.startMs + byMs, timeline.spanMs);
}

function showDetails({ offsetX, offsetY, clientX, clientY }: PointerEvent): void {
  const mark = timeline.markAt(offsetX, offsetY);
  tip.hidden = !mark;
  if (!mark) return;
  const [startMs, ms, , text, from, to] = mark;
  const iterations = to > from ? `\niterations ${from} to ${to - 1}` : '';
  tip.textContent = `${data.texts[text]}${iterations}\n${ms > 0 ? `${ms.toFixed(2)} ms ` : ''}at ${startMs.toFixed(2)} ms`;
  tip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${clientY + 16}px`;
}

const KEYS: Record<string, () => void> = {
  '+': () => zoom(1 / KEY_ZOOM),
  '-': () => zoom(KEY_ZOOM),
  ArrowLeft: () => move(-timeline.spanMs / 5),
  ArrowRight: () => move(timeline.spanMs / 5),
};

canvas.onwheel = (event) => {
  event.preventDefault();
  zoom(Math.exp(event.deltaY / 300), timeline.timeAt(event.offsetX));
};
canvas.onpointermove = (event) => {
  if (event.buttons === 1) move(timeline.timeAt(0) - timeline.timeAt(event.movementX));
  showDetails(event);
};
canvas.onpointerleave = () => (tip.hidden = true);
canvas.ondblclick = () => show(0, data.totalMs);
canvas.onkeydown = (event) => KEYS[event.key]?.();
addEventListener('resize', () => move(0));
matchMedia('(prefers-color-scheme: dark)').onchange = () => move(0);

for (const kind of data.kinds) {
  const entry = document.querySelector('#legend')!.appendChild(document.createElement('span'));
  entry.appendChild(document.createElement('i')).style.background = `var(--${kind})`;
  entry.append(kind);
}
timeline.draw();
