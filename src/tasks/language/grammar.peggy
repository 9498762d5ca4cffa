// The syntax of a .par file. The build compiles it with Peggy. No rule is recursive, so no input can overflow the stack.

{
  function word() {
    const { line, column } = location().start;
    return { text: text(), line, column };
  }
}

File = _ Version? @(@(Struct / Task) _ (";" _)*)*

// The lookahead keeps this optional line out of the lists of what was expected.
Version = &("version" End) "version" _ number:Length _ ";" _ {
  if (number.text !== '1') options.refuse('laterVersion', number);
}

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
