// A marked loop's own code and variables.
import { loopBody, type Body } from '../../compiler/body.js';
import type { ScopeHandle, SiteDescriptor, SiteVariable } from '../../compiler/site.js';
import { orUnreadable, Variable, Variables, type Scope } from '../../heap/variables.js';
import type { Subject } from '../../speculation/subject.js';

/** What the serial loop has handed over at its last pause. */
export interface Frame {
  values: unknown[];
  getter: (slot: number) => unknown;
}

const bodies = new WeakMap<SiteDescriptor, Body>();

function bodyOf(descriptor: SiteDescriptor): Body {
  if (!bodies.has(descriptor)) bodies.set(descriptor, loopBody(descriptor));
  return bodies.get(descriptor)!;
}

export interface LoopCode extends Pick<Subject, 'variables'> {
  readonly code: Extract<Subject['code'], { body: Body }>;
}

/** Its own variables follow the frame from one pause to the next. */
export function codeOfLoop(descriptor: SiteDescriptor, frame: Frame, variables = new Variables()): LoopCode {
  const known = new Map<string, Variable>();
  const scope: Scope = {
    facts: { file: descriptor.file, strict: descriptor.strict, imports: [], exports: [] },
    variable(name) {
      if (!known.has(name))
        known.set(
          name,
          variableOf(
            descriptor.variables.find((each) => each.name === name),
            name,
            frame,
            variables,
          ),
        );
      return known.get(name)!;
    },
  };
  return { variables, code: { body: bodyOf(descriptor), scope, strict: descriptor.strict } };
}

function variableOf(variable: SiteVariable | undefined, name: string, frame: Frame, variables: Variables): Variable {
  if (!variable || variable.by === 'global') return variables.global(name);
  const { by, slot, constant } = variable;
  if (by === 'handle') return variables.throughHandle(frame.getter(slot) as ScopeHandle, name);
  if (by === 'getter') return new Variable(name, () => orUnreadable(() => frame.getter(slot)));
  return new Variable(
    name,
    () => frame.values[slot],
    constant ? undefined : (value) => void (frame.values[slot] = value),
  );
}
