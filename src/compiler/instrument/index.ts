// A unit's code for a worker. It is a generator: it yields the function, and is then sent the values of its outer
// variables, and its class. So functions that refer to each other can all be made first, and their variables are still
// constants.
import type { Node } from '../syntax.js';
import type { Unit } from '../unit.js';
import { brandVariables, declarationOfPrivates, newInstanceCheck } from './classes.js';
import { Emitter, type Instrumentation, type Strictness } from './emitter.js';
import { withHandOver } from './hand-over.js';
import { HOOKS, READ, WRITE } from './names.js';
import { applyRules, declaredNameOf } from './rules.js';

export type { Emitter, Instrumentation, Strictness };

/**
 * The body of a function that takes `FACTORY_PARAMETERS` and returns the generator function. A method is yielded
 * inside an object of its own, as `m`: that object's prototype is where `super` looks.
 */
export function instrument(unit: Unit, variables: readonly string[], options: Instrumentation): string {
  const names = variables.map(declaredNameOf);
  const emitter = new Emitter(unit, options, options.tapped ? withHandOver(applyRules, options.tapped) : applyRules, [
    ...names,
    READ,
    WRITE,
  ]);
  const value = emitUnit(emitter);
  const keys: string[] = [];
  const brands: string[] = [];
  for (const name of emitter.privateNames) {
    const key = emitter.privateKey(name);
    const { brandKey, ownBrand } = brandVariables(name);
    keys.push(`const ${key}=${HOOKS}.privateKey(${JSON.stringify(`#${name}`)}),${brandKey}=${HOOKS}.brandKey(${key});`);
    brands.push(`const ${ownBrand}=__pfClass?.[${brandKey}];`);
  }
  for (const [key, variable] of emitter.propertyNames) keys.push(`var ${variable}=${HOOKS}.nameOf(${key});`);
  const link = `const[${[...names, '__pfClass']}]=yield ${value};${brands.join('')}`;
  return `${options.strict ? '"use strict";' : ''}${keys.join('')}return function*(){${link}}`;
}

function emitUnit(emitter: Emitter): string {
  const { node, parts, isMethod } = emitter.unit;
  if (node.type === 'ClassExpression') {
    const members = parts.map((part: Node) => emitter.emit(part)).join('\n');
    const checks = newInstanceCheck(emitter, node) + declarationOfPrivates(emitter, node);
    return `class ${node.id?.name ?? ''}${node.superClass ? ` extends ${HOOKS}.Base` : ''}{${checks}${members}}`;
  }
  const code = emitter.emit(node);
  return isMethod ? `{${node.async ? 'async ' : ''}${node.generator ? '*' : ''}m${code}}` : code;
}
