// `parfor/plugin`: keeps marked loops through esbuild, Vite, Rollup and webpack. The bundle runs with plain `node`.
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { PluginBuild } from 'esbuild';
import { createUnplugin, type UnpluginOptions } from 'unplugin';
import { afterBundling, beforeBundling } from './bundlers/transform.js';

/** What every bundler takes as a plugin. Its own type would need that bundler's package to be installed. */
// oxlint-disable-next-line typescript/no-explicit-any -- it must fit the plugin lists of four bundlers
type BundlerPlugin = any;

const NAME = 'parfor';
const SOURCE_FILE = /\.[cm]?[jt]sx?$/;
const OUTPUT_FILE = /\.[cm]?js$/;

const inRollup: UnpluginOptions['rollup'] = {
  generateBundle: {
    order: 'post',
    handler(this: { warn(message: string): void }, { format }: { format: string }, bundle: Record<string, object>) {
      for (const [file, chunk] of Object.entries(bundle)) {
        if (!('code' in chunk)) continue;
        const code = chunk.code as string;
        chunk.code = afterBundling(code, file, format === 'es' ? 'module' : 'commonjs', (text) => this.warn(text));
      }
    },
  },
};

function inEsbuild(build: Pick<PluginBuild, 'initialOptions' | 'onEnd'>): void {
  const options = build.initialOptions;
  options.metafile = true;
  build.onEnd(({ outputFiles, metafile }) => {
    const warnings: { text: string }[] = [];
    const format = options.format === 'esm' ? 'module' : 'commonjs';
    const finish = (code: string, file: string): string =>
      afterBundling(code, file, format, (text) => warnings.push({ text }));
    for (const output of outputFiles ?? []) {
      if (!/\.(map|css)$/.test(output.path)) output.contents = Buffer.from(finish(output.text, output.path));
    }
    const written = outputFiles ? [] : Object.entries(metafile?.outputs ?? {});
    for (const [name] of written.filter(([each]) => OUTPUT_FILE.test(each))) {
      const file = resolve(options.absWorkingDir ?? '', name);
      writeFileSync(file, finish(readFileSync(file, 'utf8'), name));
    }
    return { warnings };
  });
}

/** The part of webpack's compiler that is used here. */
interface WebpackCompiler {
  readonly options: { readonly output: { readonly module?: boolean } };
  readonly hooks: { readonly thisCompilation: { tap(name: string, use: (compilation: Compilation) => void): void } };
  readonly webpack: {
    readonly Compilation: { readonly PROCESS_ASSETS_STAGE_OPTIMIZE_INLINE: number };
    readonly WebpackError: new (message: string) => Error;
    readonly sources: { readonly RawSource: new (code: string) => object };
  };
}

interface Compilation {
  readonly warnings: Error[];
  readonly hooks: {
    readonly processAssets: {
      tap(at: object, use: (assets: Record<string, { source(): string | Buffer }>) => void): void;
    };
  };
  updateAsset(name: string, source: object): void;
}

function inWebpack({ options, hooks, webpack }: WebpackCompiler): void {
  // After the minifier and the source maps.
  const stage = webpack.Compilation.PROCESS_ASSETS_STAGE_OPTIMIZE_INLINE;
  hooks.thisCompilation.tap(NAME, (compilation) => {
    const warn = (message: string): void => void compilation.warnings.push(new webpack.WebpackError(message));
    compilation.hooks.processAssets.tap({ name: NAME, stage }, (assets) => {
      for (const [file, asset] of Object.entries(assets).filter(([name]) => OUTPUT_FILE.test(name))) {
        const code = asset.source().toString();
        const finished = afterBundling(code, file, options.output.module ? 'module' : 'commonjs', warn);
        if (finished !== code) compilation.updateAsset(file, new webpack.sources.RawSource(finished));
      }
    });
  });
}

const plugin = createUnplugin<undefined>((_options, { framework }) => {
  // webpack's TypeScript loader checks the types, so it must see the source first. It keeps comments.
  const seesSource = framework !== 'webpack';
  return {
    name: NAME,
    enforce: seesSource ? 'pre' : 'post',
    transform: {
      filter: { id: SOURCE_FILE, code: /@(parallel|ordered)\b/i },
      handler: (code, file) => beforeBundling(code, file, seesSource),
    },
    esbuild: { setup: inEsbuild },
    rollup: inRollup,
    vite: { ...inRollup, apply: 'build' },
    webpack: inWebpack,
  } as UnpluginOptions;
});

function esbuild(): BundlerPlugin {
  return plugin.esbuild(undefined);
}

function vite(): BundlerPlugin {
  return plugin.vite(undefined);
}

function rollup(): BundlerPlugin {
  return plugin.rollup(undefined);
}

function webpack(): BundlerPlugin {
  return plugin.webpack(undefined);
}

// In this form a default import and named ones both work, from ES modules and from CommonJS.
export = { esbuild, vite, rollup, webpack };
