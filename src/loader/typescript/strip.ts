// TypeScript to JavaScript, by esbuild. It drops comments and renames shadowing variables; both are put back.
import { pathToFileURL } from 'node:url';
import type { TransformFailure, TransformResult, TsconfigRaw } from 'esbuild';
import { ParforError } from '../../diagnostics/error.js';
import type { Format } from '../files.js';
import { transform } from './esbuild.js';
import { MappedCode } from './mapped-code.js';
import { Markers } from './markers.js';
import { nameEdits } from './names.js';
import { traitsOf, type ModuleTraits } from './traits.js';
import type { Project } from './tsconfig.js';

export interface Stripped {
  readonly code: string;
  /** As in a source map. */
  readonly mappings: string;
  /** Only of the `module` form. */
  readonly traits?: ModuleTraits;
}

export interface StripOptions extends Pick<Project, 'compilerOptions'> {
  readonly file: string;
  readonly format: Format;
  /** The value of `import.meta.main` in the `commonjs` form. */
  readonly isMain: boolean;
}

export function stripTypes(text: string, options: StripOptions): Stripped {
  const { file, format, compilerOptions } = options;
  const markers = new Markers(text, file);
  const { code, map } = runEsbuild(markers.blanked(), options);
  if (compilerOptions.emitDecoratorMetadata && code.includes('__decorateClass(')) {
    const message = `${file} has decorators, and its tsconfig.json asks for \`emitDecoratorMetadata\`, which needs the types.`;
    throw new ParforError({ code: 'bad-tsconfig', message, advice: 'Compile with tsc, and run the JavaScript.' });
  }
  const mapped = new MappedCode(code, map);
  const edited = mapped.edited([...markers.edits(mapped), ...nameEdits(mapped)]);
  return format === 'module' ? { ...edited, traits: traitsOf(code) } : edited;
}

function runEsbuild(text: string, { file, format, isMain, compilerOptions }: StripOptions): TransformResult {
  const importMeta = {
    'import.meta.url': JSON.stringify(pathToFileURL(file).href),
    'import.meta.main': String(isMain),
    'import.meta.filename': '__filename',
    'import.meta.dirname': '__dirname',
  };
  // What was written as an ES module stays strict as CommonJS.
  const alwaysStrict = format === 'commonjs' && /^\s*(import|export)\b(?!\s*\()/m.test(text);
  try {
    return transform(text, {
      loader: file.endsWith('.tsx') ? 'tsx' : 'ts',
      sourcefile: file,
      ...(format === 'commonjs' && { format: 'cjs', platform: 'node', define: importMeta }),
      target: `node${process.versions.node}`,
      tsconfigRaw: { compilerOptions: { ...compilerOptions, ...(alwaysStrict && { alwaysStrict }) } } as TsconfigRaw,
      charset: 'utf8',
      legalComments: 'none',
      sourcemap: 'external',
      sourcesContent: false,
    });
  } catch (cause) {
    const [first] = (cause as Partial<TransformFailure>).errors ?? [];
    if (!first?.location) throw cause;
    const { line, lineText, column: bytes, length } = first.location;
    const place = { file, line, length, column: Buffer.from(lineText).toString('utf8', 0, bytes).length };
    const advice = first.text.startsWith('Top-level await') ? TOP_LEVEL_AWAIT_ADVICE : undefined;
    throw new ParforError({ code: 'typescript-syntax', message: first.text, place, advice }, { cause });
  }
}

const TOP_LEVEL_AWAIT_ADVICE = 'This file is loaded as CommonJS. Name it .mts, and load it with import.';
