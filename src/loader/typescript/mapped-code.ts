import { decodedMappings, encodedMappings, TraceMap, type SourceMapSegment } from '@jridgewell/trace-mapping';

/** Lines and columns count from 0, as in a source map. */
export interface Spot {
  readonly line: number;
  readonly column: number;
}

export interface Mapping {
  readonly generated: Spot;
  readonly original: Spot;
  /** The identifier's name in the source, where esbuild gave it another. */
  readonly name: string | undefined;
}

/** A change within one line of the generated code. */
export interface LineEdit {
  readonly at: Spot;
  readonly removes: number;
  readonly inserts: string;
  /** Where the inserted text stands in the source, if it is not a replacement. */
  readonly original?: Spot;
}

/** Splits after each line terminator of JavaScript. */
export function linesOf(text: string): string[] {
  return text.split(/(?<=\n|\r(?!\n)|[\u2028\u2029])/);
}

/** Generated code that can be edited with its source map kept true. */
export class MappedCode {
  readonly lines: readonly string[];
  /** In the generated code's order. */
  readonly mappings: readonly Mapping[];

  constructor(
    readonly code: string,
    map: string,
  ) {
    const traceMap = new TraceMap(map);
    this.lines = linesOf(code);
    this.mappings = decodedMappings(traceMap).flatMap((segments, line) =>
      segments.map(([column, , originalLine = 0, originalColumn = 0, name = -1]) => ({
        generated: { line, column },
        original: { line: originalLine, column: originalColumn },
        name: traceMap.names[name],
      })),
    );
  }

  edited(edits: readonly LineEdit[]): { code: string; mappings: string } {
    const steps = [
      ...edits.map((edit) => ({ at: edit.at, edit })),
      ...this.mappings.map((mapping) => ({ at: mapping.generated, mapping })),
    ];
    // At one spot: insertions, then the mapping, then the replacement of what it maps.
    const rank = (step: (typeof steps)[number]): number => {
      if (!('edit' in step)) return 1;
      return step.edit.removes > 0 ? 2 : 0;
    };
    steps.sort((a, b) => a.at.line - b.at.line || a.at.column - b.at.column || rank(a) - rank(b));

    const rows = this.lines.map((text) => ({ text, written: '', readTo: 0, segments: [] as SourceMapSegment[] }));
    for (const step of steps) {
      const row = rows[step.at.line];
      if (!row) continue;
      row.written += row.text.slice(row.readTo, step.at.column);
      row.readTo = Math.max(row.readTo, step.at.column);
      const { original } = 'edit' in step ? step.edit : step.mapping;
      if (original) row.segments.push([row.written.length, 0, original.line, original.column]);
      if ('edit' in step) {
        row.written += step.edit.inserts;
        row.readTo += step.edit.removes;
      }
    }
    const map = new TraceMap({ version: 3, sources: [''], names: [], mappings: rows.map((row) => row.segments) });
    return {
      code: rows.map((row) => row.written + row.text.slice(row.readTo)).join(''),
      mappings: encodedMappings(map),
    };
  }
}
