// What grammar.peggy makes of a .par file. The rules that need more than syntax are in check.ts.

/** Lines and columns count from 1. */
export interface Word {
  readonly text: string;
  readonly line: number;
  readonly column: number;
}

export interface FieldNode {
  readonly kind: 'field';
  readonly type: Word;
  readonly name: Word;
  /** Null for `[]`. */
  readonly dimensions: readonly (Word | null)[];
}

export interface LabelNode {
  readonly kind: 'label';
  readonly name: Word;
  readonly flags: readonly Word[];
}

export interface StructNode {
  readonly kind: 'struct';
  readonly name: Word;
  readonly fields: readonly FieldNode[];
}

export interface TaskNode {
  readonly kind: 'task';
  readonly name: Word;
  readonly input: { readonly keyword: Word; readonly items: readonly (LabelNode | FieldNode)[] };
  readonly result: { readonly keyword: Word; readonly flags: readonly Word[]; readonly fields: readonly FieldNode[] };
}

export type DeclarationNode = StructNode | TaskNode;

/** Common slips that the grammar spots itself, since "expected this, found that" would point past them. */
export const SLIPS = {
  missingColon: ['a section needs a colon after its name.', 'Write `to_all:`, `to_split:` or `to_split (grouped):`.'],
  unsigned: ['there are no unsigned types.', 'A `char` holds 0 to 255. For more than an `int` holds, use `long`.'],
  laterVersion: ['this release of parfor reads version 1 only.', 'Install a newer release.'],
  openComment: ['this comment is never closed.', 'End it with `*/`.'],
} as const;
