// The syntax of a .par file. The rules that need more than syntax are in check.ts.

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
  openComment: ['this comment is never closed.', 'End it with `*/`.'],
} as const;

/** For Peggy. No rule is recursive, so no input can overflow the stack. */
export const GRAMMAR = String.raw`
{
  function word() {
    const { line, column } = location().start;
    return { text: text(), line, column };
  }
}

File = _ @(@(Struct / Task) _ (";" _)*)*

Struct = "struct" End _ name:Name _ fields:Fields { return { kind: 'struct', name, fields }; }

Task = "parallel" End _ name:TaskName _ "{" _ input:Input _ (";" _)? result:Result _ (";" _)? "}" {
  return { kind: 'task', name, input, result };
}

Input = keyword:InputKeyword _ "{" _ items:(@(Label / FieldLine) _)* "}" { return { keyword, items: items.flat() }; }

Result = keyword:ResultKeyword _ flags:Flags _ fields:Fields { return { keyword, flags, fields }; }

InputKeyword = "input" End { return word(); }

ResultKeyword = "result" End { return word(); }

Label = name:Name _ flags:Flags _ ":" { return { kind: 'label', name, flags }; } / UnfinishedLabel

UnfinishedLabel "a name" = name:SectionName _ Flags _ ![(:] { options.refuse('missingColon', name); }

SectionName = ("to_all" / "to_split") End { return word(); }

Flags = flags:("(" _ @Name|1.., _ "," _| _ ")")? { return flags ?? []; }

Fields = "{" _ lines:(@FieldLine _)* "}" { return lines.flat(); }

FieldLine = Unsigned? StructPrefix? type:Name _ declarators:Declarator|1.., _ "," _| _ ";" {
  return declarators.map((declarator) => ({ kind: 'field', type, ...declarator }));
}

Unsigned "a name" = "unsigned" End { options.refuse('unsigned', word()); }

StructPrefix "a name" = "struct" End _

Declarator = name:Name dimensions:(_ "[" _ @Length? _ "]")* { return { name, dimensions }; }

Length "a length" = [0-9]+ { return word(); }

TaskName "a name" = Name ("." Name)* { return word(); }

Name "a name" = [\p{ID_Start}_] [\p{ID_Continue}]* { return word(); }

End = ![\p{ID_Continue}]

_ "space" = ([\p{White_Space}\uFEFF]+ / "//" [^\n]* / BlockComment)*

BlockComment = CommentStart (!"*/" .)* "*/" / start:CommentStart { options.refuse('openComment', start); }

CommentStart = "/*" { return word(); }
`;
