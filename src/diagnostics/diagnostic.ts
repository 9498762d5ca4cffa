/** A span of one source line. Lines count from 1 and columns from 0. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column?: number;
  readonly length?: number;
}

export interface Label extends Place {
  readonly text: string;
}

/** Whose move it is: the user's, nobody's (a limit of parfor), or ours. */
export type Blame = 'mistake' | 'unsupported' | 'bug';

/** What the catalogue says about one code. The manual's page of diagnostics is made from these. */
export interface CatalogueEntry {
  readonly blame: Blame;
  readonly meaning: string;
  readonly advice: string;
}

export interface Diagnostic<Code extends string = string> {
  readonly code: Code;
  readonly message: string;
  readonly place?: Place;
  /** The name or access path at fault, as the source writes it. */
  readonly variable?: string;
  /** The state at fault as `private` would name it. Nothing says that the clause is safe: `parfor tune` tries it. */
  readonly suspect?: string | undefined;
  readonly labels?: readonly Label[];
  /** Replaces the catalogue's general advice. */
  readonly advice?: string;
}
