// From a file's syntax to its model, refusing whatever could not be generated or run.
import { ParforError } from '../../diagnostics/index.js';
import { isPrimitive, PRIMITIVES, shortName } from '../model.js';
import type { Declarations, Dimension, Field, Task } from '../model.js';
import { Faults } from './faults.js';
import type { DeclarationNode, FieldNode, StructNode, TaskNode, Word } from './grammar.js';

const MAX_FIXED_LENGTH = 2 ** 31 - 1;
const MAX_DIMENSIONS = 32;

/** What people bring along from other languages. */
const FOREIGN_TYPES = new Map([
  ['number', 'double'],
  ['boolean', 'bool'],
  ['bigint', 'long'],
  ['byte', 'char'],
  ['short', 'int'],
  ['integer', 'int'],
  ['str', 'string'],
  ['text', 'string'],
]);

interface Context {
  readonly faults: Faults;
  readonly structs: ReadonlyMap<string, StructNode>;
}

export function check(nodes: readonly DeclarationNode[], file: string): Declarations {
  const structNodes = nodes.filter((node) => node.kind === 'struct');
  const taskNodes = nodes.filter((node) => node.kind === 'task');
  const faults = new Faults(file);
  const context = { faults, structs: new Map(structNodes.map((node) => [node.name.text, node])) };
  faults.requireDistinct('struct', structNodes.map(nameOf));
  // Each task has a worker file of its short name, and some file systems ignore letter case.
  faults.requireDistinct('task name', taskNodes.map(nameOf), (name) => shortName(name).toLowerCase());

  const structs = structNodes.map((node) => ({ name: node.name.text, fields: checkStruct(node, context) }));
  refuseEndlessStructs(context);
  const tasks = taskNodes.map((node) => checkTask(node, context));
  if (tasks.length === 0) {
    const advice = 'Add one: `parallel app.task { input { to_split: int x[]; } result (element) { int y; } };`';
    throw new ParforError({ code: 'bad-declaration', message: `${file} declares no task.`, advice });
  }
  return { structs, tasks };
}

function nameOf(node: { readonly name: Word }): Word {
  return node.name;
}

function checkStruct({ name, fields }: StructNode, context: Context): Field[] {
  if (isPrimitive(name.text) || name.text === 'struct') {
    context.faults.at(name, `\`${name.text}\` is a built-in word.`, 'Give the struct another name.');
  }
  if (fields.length === 0) context.faults.at(name, `\`${name.text}\` has no fields.`, 'Give it one, or remove it.');
  return checkFields(fields, context);
}

function checkFields(nodes: readonly FieldNode[], { faults, structs }: Context): Field[] {
  faults.requireDistinct('field', nodes.map(nameOf));
  return nodes.map(({ name, type, dimensions }) => {
    if (!isPrimitive(type.text) && !structs.has(type.text)) {
      faults.unknown('type', type, [...PRIMITIVES, ...structs.keys()], FOREIGN_TYPES.get(type.text.toLowerCase()));
    }
    if (dimensions.length > MAX_DIMENSIONS) {
      faults.at(name, `\`${name.text}\` has over ${MAX_DIMENSIONS} dimensions.`, 'Use fewer.');
    }
    const field = { name: name.text, type: type.text };
    return dimensions.length === 0 ? field : { ...field, dimensions: dimensions.map((word) => lengthOf(word, faults)) };
  });
}

function lengthOf(word: Word | null, faults: Faults): Dimension {
  if (!word) return '*';
  const length = Number(word.text);
  if (length >= 1 && length <= MAX_FIXED_LENGTH) return length;
  return faults.at(word, `a fixed length is from 1 to ${MAX_FIXED_LENGTH}.`, 'Write `[]` for a variable length.');
}

/** A struct may hold itself only through a variable-length array, which can be empty. Chains may be long: no recursion. */
function refuseEndlessStructs({ faults, structs }: Context): void {
  const finite = new Set<StructNode>();
  for (const root of structs.values()) {
    const trail = [{ struct: root, fields: root.fields.values() }];
    const onTrail = new Set([root]);
    for (let step = trail.at(-1); step; step = trail.at(-1)) {
      const field = step.fields.next().value;
      if (!field) {
        finite.add(step.struct);
        trail.pop();
        continue;
      }
      const held = structs.get(field.type.text);
      if (!held || finite.has(held) || field.dimensions.includes(null)) continue;
      if (onTrail.has(held)) {
        const through = held === step.struct ? '' : `, through \`${step.struct.name.text}\``;
        const advice = `Hold it in a variable-length array, which can be empty: \`${field.type.text} ${field.name.text}[];\``;
        faults.at(field.type, `\`${held.name.text}\` contains itself by value${through}.`, advice);
      }
      onTrail.add(held);
      trail.push({ struct: held, fields: held.fields.values() });
    }
  }
}

function checkTask({ name, input, result }: TaskNode, context: Context): Task {
  const { faults } = context;
  const { toAll, toSplit, grouped } = sortInput(input, faults);
  const flags = checkFlags(result.flags, ['element', 'combined', 'incremental'], faults);
  if (flags.has('element') === flags.has('combined')) {
    const advice = 'Write `result (element)` for a result per element, or `result (combined)` for one per chunk.';
    faults.at(result.keyword, 'a result is either `element` or `combined`.', advice);
  }
  return {
    name: name.text,
    toAll: checkFields(toAll, context),
    toSplit: checkFields(toSplit, context),
    grouped,
    resultPer: flags.has('element') ? 'element' : 'chunk',
    incremental: flags.has('incremental'),
    result: checkFields(result.fields, context),
  };
}

interface SortedInput {
  readonly toAll: FieldNode[];
  readonly toSplit: FieldNode[];
  grouped: boolean;
}

function sortInput({ keyword, items }: TaskNode['input'], faults: Faults): SortedInput {
  const input: SortedInput = { toAll: [], toSplit: [], grouped: false };
  let section: FieldNode[] | undefined;
  for (const item of items) {
    if (item.kind === 'field') {
      if (!section) faults.at(item.name, 'this field is in no section.', 'Put `to_all:` or `to_split:` above it.');
      section.push(item);
    } else if (item.name.text === 'to_split') {
      section = input.toSplit;
      if (checkFlags(item.flags, ['grouped'], faults).has('grouped')) input.grouped = true;
    } else if (item.name.text === 'to_all') {
      section = input.toAll;
      if (item.flags[0]) faults.at(item.flags[0], '`to_all` takes no flags.', 'Write `to_all:`.');
    } else {
      faults.unknown('section', item.name, ['to_all', 'to_split']);
    }
  }
  faults.requireDistinct('field', items.filter((item) => item.kind === 'field').map(nameOf));
  if (input.toSplit.length === 0) {
    const advice = 'Add `to_split:` and an array, such as `string lines[];`.';
    faults.at(keyword, 'this input has no `to_split` field, so there is nothing to share out.', advice);
  }
  checkSplittable(input.toSplit, faults);
  return input;
}

function checkSplittable(fields: readonly FieldNode[], faults: Faults): void {
  let fixed: Word | null | undefined;
  for (const { type, name, dimensions } of fields) {
    const [length] = dimensions;
    if (length === undefined) {
      const advice = `Write \`${type.text} ${name.text}[];\`, or move it under \`to_all:\`.`;
      faults.at(name, `\`${name.text}\` is under \`to_split\` but is not an array.`, advice);
    }
    fixed ??= length;
    if (length && Number(length.text) !== Number(fixed?.text)) {
      faults.at(
        length,
        'the arrays under `to_split` must have equal lengths.',
        `Write \`[${fixed?.text}]\` or \`[]\`.`,
      );
    }
  }
}

function checkFlags(flags: readonly Word[], known: readonly string[], faults: Faults): Set<string> {
  for (const flag of flags) if (!known.includes(flag.text)) faults.unknown('flag', flag, known);
  faults.requireDistinct('flag', flags);
  return new Set(flags.map((flag) => flag.text));
}
