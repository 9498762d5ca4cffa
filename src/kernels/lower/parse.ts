// Parses the text of a marked loop, as a counted loop.
import { parse, type AnyNode, type ForStatement, type Node } from 'acorn';
import { Declined } from '../declined.js';
import { itemsForm, type KernelYields } from '../forms.js';
import { PARSE_OPTIONS } from './helpers.js';

export interface ParsedLoop {
  readonly text: string;
  readonly node: ForStatement;
  readonly labels: string[];
}

export function parseLoop(source: string, yields: KernelYields = 'values'): ParsedLoop {
  // A jump to a label outside the loop would not parse without that label.
  const targets = new Set(Array.from(source.matchAll(/\b(?:break|continue)[ \t]+([\w$]+)/g), (match) => match[1]!));
  const outside = [...targets].filter((name) => !source.split(/[^\w$:]+|(?<=:)/).includes(`${name}:`));
  const opening = `${outside.map((name) => `${name}: `).join('')}for (;;) `;
  const text = opening + source;
  let node: AnyNode | undefined;
  try {
    [node] = parse(text, { ...PARSE_OPTIONS, allowReturnOutsideFunction: true }).body;
  } catch {
    throw new Declined('it uses syntax from around it, such as `await`', true);
  }
  while (node?.type === 'LabeledStatement') node = node.body;
  node = (node as ForStatement).body;
  const labels: string[] = [];
  for (; node.type === 'LabeledStatement'; node = node.body) labels.push(node.label.name);
  if (node.type === 'ForStatement') return { text, node, labels };
  if (node.type !== 'ForOfStatement') throw new Declined('it neither counts nor goes through an array', true);
  const textOf = ({ start, end }: Node): string => text.slice(start, end);
  return parseLoop(text.slice(opening.length, node.start) + itemsForm(textOf(node.left), textOf(node.body), yields));
}
