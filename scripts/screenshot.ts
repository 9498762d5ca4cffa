// Makes docs/report.png: the HTML page of a real run.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { node, parforRun, program, ROOT, timeProcess } from '../bench/harness/processes.js';
import { launchBrowser } from '../test/support/browser.js';

async function main(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'parfor-screenshot-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const [trace, html] = [join(folder, 'ray-tracer.json'), join(folder, 'run.html')];
  timeProcess(parforRun('--no-compile', '--trace', trace, program('loops/ray-tracer.mjs')));
  timeProcess(node(join(ROOT, 'dist/cli/main.js'), 'report', trace, '--html', html));

  const browser = await launchBrowser();
  const page = await browser.newPage({ viewport: { width: 1100, height: 800 } });
  await page.goto(pathToFileURL(html).href);
  await page.screenshot({ path: join(ROOT, 'docs/report.png'), fullPage: true });
  await browser.close();
}

void main();
