// Compiles a worker file, with what it imports, into one ES module that needs no loader.
import { existsSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, extname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, formatMessages, transform, type BuildFailure, type Loader, type Plugin } from 'esbuild';
import type { WorkerCode } from './payload.js';

/** For this machine only TypeScript is bundled, so that packages keep their data files and native add-ons. */
export type BundleDestination = 'this machine' | 'any machine';

const TYPESCRIPT = /\.[cm]?tsx?$/;
const RESOLVING = Symbol('resolving');
const TARGET = 'node20.19';

export async function bundleWorker(file: string, destination: BundleDestination): Promise<WorkerCode> {
  const url = pathToFileURL(file).href;
  try {
    const { outputFiles } = await build({
      entryPoints: [file],
      absWorkingDir: dirname(file),
      outfile: `${file}.bundle`,
      write: false,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: TARGET,
      // As Node chooses among a package's builds: never the one that is meant for bundlers.
      conditions: [],
      mainFields: ['main'],
      keepNames: true,
      sourcemap: 'inline',
      sourcesContent: false,
      sourceRoot: new URL('.', url).href,
      logLevel: 'silent',
      banner: { js: `const require = process.getBuiltinModule('node:module').createRequire(${JSON.stringify(url)});` },
      plugins: destination === 'this machine' ? [leaveJavaScriptInPlace, keepLocations] : [keepLocations],
    });
    return { bundle: `${outputFiles[0]!.text}//# sourceURL=${url}.bundle\n`, name: file };
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    const details = await formatMessages(
      errors.map((message) => ({ ...message, notes: [] })),
      { kind: 'error', color: false },
    );
    const purpose = destination === 'this machine' ? 'compiled' : 'bundled for the cluster';
    return { problem: `${file} could not be ${purpose}.\n${details.join('').trimEnd()}` };
  }
}

const leaveJavaScriptInPlace: Plugin = {
  name: 'leave JavaScript in place',
  setup(bundler) {
    bundler.onResolve({ filter: /./, namespace: 'commonjs' }, ({ path }) => ({ path, external: true }));
    bundler.onResolve({ filter: /./ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      if (pluginData === RESOLVING || kind === 'entry-point' || isBuiltin(path)) return undefined;
      const found = await bundler.resolve(path, { kind, importer, resolveDir, pluginData: RESOLVING });
      if (found.errors.length > 0 || !/\.([cm]?js|node)$/.test(found.path)) return undefined;
      if (kind === 'require-call' || kind === 'require-resolve') return { path: found.path, external: true };
      if (isEsModule(found.path)) return { path: pathToFileURL(found.path).href, external: true };
      return { path: found.path, namespace: 'commonjs' };
    });
    // Through `require`, every name of a CommonJS module can be imported, not only those that Node can spot.
    bundler.onLoad({ filter: /./, namespace: 'commonjs' }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

/** Each module goes on seeing its own path, not the bundle's. */
const keepLocations: Plugin = {
  name: 'keep locations',
  setup(bundler) {
    bundler.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      if (!/import\.meta|__dirname|__filename/.test(source)) return undefined;
      return withLocation(source, path);
    });
  },
};

async function withLocation(source: string, path: string): Promise<{ contents: string; loader: Loader }> {
  const locations = {
    __filename: path,
    __dirname: dirname(path),
    'import.meta.filename': path,
    'import.meta.dirname': dirname(path),
    'import.meta.url': pathToFileURL(path).href,
  };
  const { getTsconfig } = require('get-tsconfig') as typeof import('get-tsconfig');
  const { code } = await transform(source, {
    loader: extname(path).replace(/^\.[cm]?/, '') as Loader,
    tsconfigRaw: TYPESCRIPT.test(path) ? JSON.stringify(getTsconfig(path)?.config ?? {}) : '{}',
    define: Object.fromEntries(Object.entries(locations).map(([name, value]) => [name, JSON.stringify(value)])),
    target: TARGET,
    sourcefile: path,
    sourcemap: 'inline',
  });
  return { contents: code, loader: 'js' };
}

function isEsModule(file: string): boolean {
  if (extname(file) !== '.js') return extname(file) === '.mjs';
  for (let folder = dirname(file); ; folder = dirname(folder)) {
    const manifest = join(folder, 'package.json');
    if (existsSync(manifest)) return (require(manifest) as { type?: string }).type === 'module';
    if (folder === dirname(folder)) return false;
  }
}
