// One page that needs nothing else: the figures as HTML, and the timeline as data with the script that draws it.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { TraceFile } from '../events.js';
import { duration, percent } from '../figures.js';
import { adviceFor } from './advice.js';
import type { Analysis, TracedWork } from './analyse.js';
import {
  headlinesOf,
  NO_ADVICE,
  NODE_COLUMNS,
  nodeRowsOf,
  outlineOf,
  sharesOfRun,
  sharesOfWork,
  shownWorks,
  titleOfShares,
  type Share,
} from './facts.js';
import { Html, markup } from './html.js';
import { listingOf, type ListedLine } from './listing.js';
import { STYLE } from './page-style.js';
import { timelineOf } from './timeline.js';

const SCRIPTS = ['../browser/draw.js', '../browser/interact.js'];

export function explainAsPage(title: string, trace: TraceFile, analysis: Analysis): string {
  const script = SCRIPTS.map((name) => readFileSync(require.resolve(name), 'utf8')).join('\n');
  const scriptHash = createHash('sha256').update(script).digest('base64');
  const data = JSON.stringify(timelineOf(trace)).replaceAll('<', '\\u003c');
  const [gain, scale] = headlinesOf(analysis);
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<title>parfor: ${title}</title>
<style>${new Html(STYLE)}</style>
<h1>parfor: ${title}</h1>
<p id="gain">${gain}</p>
<p>${scale}</p>
<div class="columns">
  <section><h2>${titleOfShares(analysis)}</h2>${shareTable(sharesOfRun(analysis))}</section>
  <section><h2>What would help most</h2>${adviceList(analysis)}</section>
</div>
${shownWorks(analysis).map((work) => workSection(work, analysis))}
<section>
  <h2>Timeline</h2>
  <p>Scroll or press + and − to zoom, drag or use the arrow keys to move, double-click to see all. Point at a mark for its details.</p>
  <canvas id="timeline" tabindex="0" role="img" aria-label="A lane for each worker, then utilisation and chunk size over time"></canvas>
  <p id="legend"></p>
</section>
<div id="tip" hidden></div>
<script type="application/json" id="data">${new Html(data)}</script>
<script>${new Html(script)}</script>
</html>
`.markup;
}

function adviceList(analysis: Analysis): Html {
  const items = adviceFor(analysis).map(
    ({ title, text, costMs }) => markup`<li><b>${title}</b> (up to ${duration(costMs)})<p>${text}</p></li>`,
  );
  return items.length > 0 ? markup`<ol>${items}</ol>` : markup`<p>${NO_ADVICE}</p>`;
}

function workSection(work: TracedWork, analysis: Analysis): Html {
  return markup`<section>
  <h2>${work.name}</h2>
  <p>${outlineOf(work)}</p>
  ${work.source ? listing(listingOf(work)) : ''}
  <div class="columns">
    <div>${work.nodes.size > 0 ? nodeTable(work) : ''}</div>
    <div>${shareTable(sharesOfWork(work, analysis))}</div>
  </div>
</section>`;
}

function shareTable(shares: readonly Share[]): Html {
  const rows = shares.map(({ label, ms, share }) => {
    const bar = markup`<td class="bar"><div style="width: ${(share * 100).toFixed(1)}%"></div></td>`;
    return markup`<tr><td>${label}</td><td>${duration(ms)}</td><td>${percent(share)}</td>${bar}</tr>`;
  });
  return markup`<table>${rows}</table>`;
}

function nodeTable(work: TracedWork): Html {
  const rows = nodeRowsOf(work).map((row) => markup`<tr>${row.map((cell) => markup`<td>${cell}</td>`)}</tr>`);
  return markup`<table><tr>${NODE_COLUMNS.map((name) => markup`<th>${name}</th>`)}</tr>${rows}</table>`;
}

function listing(lines: readonly ListedLine[]): Html {
  const rows = lines.map(({ line, code, notes }) => {
    const noted = notes.map((note) => markup`<mark>${note}</mark>`);
    return markup`<span>${line}</span>${code}\n${noted}`;
  });
  return markup`<pre>${rows}</pre>`;
}
