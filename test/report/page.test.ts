import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { runParfor } from '../support/programs.js';
import { evenWorkers, madeTrace, type Plan } from './made-traces.js';

/** Where the first worker's lane is on the canvas. */
const FIRST_WORKER_Y = 58;
const LABEL_WIDTH = 130;

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

async function open(plan: Plan) {
  const trace = madeTrace(plan);
  expect(await runParfor(['report', trace, '--html', `${trace}.html`])).toMatchObject({ status: 0, stderr: '' });
  const page = await browser.newPage();
  const troubles: string[] = [];
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('console', (message) => troubles.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || troubles.push(request.url()));
  await page.goto(pathToFileURL(`${trace}.html`).href);
  return { page, troubles };
}

/** `share` is how far along the time axis to point. */
async function detailsAt(page: Page, share: number) {
  const { width } = (await page.locator('canvas').boundingBox())!;
  await page.hover('canvas', { position: { x: LABEL_WIDTH + (width - LABEL_WIDTH) * share, y: FIRST_WORKER_Y } });
  return page.textContent('#tip');
}

function paintedPixels(page: Page) {
  return page.locator('canvas').evaluate((canvas: HTMLCanvasElement, y) => {
    const { data } = canvas.getContext('2d')!.getImageData(0, y, canvas.width, 1);
    return data.filter((alpha, index) => index % 4 === 3 && alpha > 0).length;
  }, FIRST_WORKER_Y);
}

test('the page draws each chunk, tells its details, and zooms', async () => {
  const { page, troubles } = await open({ workers: evenWorkers(4, 100), source: 'for (;;) {\r\n  blur();\r\n}' });
  expect(await paintedPixels(page)).toBeGreaterThan(800);
  expect(await page.textContent('pre')).toBe('14for (;;) {\n15  blur();\n16}\n');
  expect(await detailsAt(page, 0.9)).toBe('chunk: blur.js:14\niterations 30 to 39\n100.00 ms at 300.00 ms');
  for (let step = 0; step < 3; step++) await page.press('canvas', '+');
  expect(await detailsAt(page, 0.91)).toContain('iterations 20 to 29');
  await page.dblclick('canvas');
  expect(await detailsAt(page, 0.9)).toContain('iterations 30 to 39');
  expect(troubles).toEqual([]);
});

test('the page leads with the gain, and notes a refusal on the lines that show it', async () => {
  const labels = [{ file: 'blur.js', line: 15, text: 'read <here>' }];
  const reason = { code: 'carried-dependence', message: 'It reads the row above.', labels };
  const loop = { file: 'blur.js', line: 14, entries: 1, iterations: 80, workerIterations: 40, totalMs: 400, reason };
  const { page, troubles } = await open({ workers: evenWorkers(4, 100), loop, source: 'for (;;) {\n  blur();\n}' });
  expect(await page.textContent('h1 + p')).toContain('2.00× the serial speed');
  expect(await page.textContent('pre')).toMatch(/It reads the row above\.15 {2}blur\(\);\nread <here>16/);
  expect(await page.locator('mark').last().isVisible()).toBe(true);
  expect(troubles).toEqual([]);
});

test('text from the program stays text', async () => {
  const text = '</script></pre><!--<script>document.title = 1</script><img src=x> "$&" &amp;';
  const { page, troubles } = await open({ name: text, workers: [[text, [100, 100]]], failure: text, source: text });
  expect(await page.locator('img').count()).toBe(0);
  expect(await page.locator('section:has(pre) h2').textContent()).toBe(text);
  expect(await page.textContent('pre')).toContain(text);
  expect(await detailsAt(page, 0.5)).toContain(`failure (died): ${text}`);
  expect(troubles).toEqual([]);
});

test('a trace of 100,000 chunks', async () => {
  const { page, troubles } = await open({ workers: evenWorkers(50_000, 1) });
  expect(await page.textContent('body')).toContain('1,000,000 iterations in 100,000 chunks');
  expect(await page.locator('*').count()).toBeLessThan(200);
  expect(await paintedPixels(page)).toBeGreaterThan(800);
  expect(troubles).toEqual([]);
});
