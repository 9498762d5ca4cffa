// Which script defines a function, and what that script's outline says of it.
import { fileURLToPath } from 'node:url';
import type { FunctionOutline, Outline } from '../compiler/outline.js';
import { HANDLE_PREFIX } from '../compiler/site.js';
import { compiledFiles, packageIn } from './compiled.js';
import { scriptIdOf, urlOfScript } from './inspector.js';
import { intrinsic } from './intrinsics.js';
import { isMadeFromText, LONGEST_SCRIPT, outlineFor } from './outlines.js';
import { editedTextOf } from './wrappers.js';

/** Asking the debugger for a script's name is slow, so Node's own are told by their text. A mistake costs only speed. */
const OF_NODE = /\} = primordials;|\binternalBinding\(|require\('internal\//;
/** The `events` module and the two that it uses are plain JavaScript, and travel as code. */
const OF_EVENTS = /^(function EventEmitter\(|const validateObject = |function spliceOne\()/m;

export class Script {
  /** Whether the load-time rewrite has given it handles. */
  readonly isEdited: boolean;
  /** The variables that some function uses without its being known which of that name it means. */
  readonly doubtfulNames = new Set<string>();
  #outline: Outline | null | undefined;
  #place: { file: string | undefined; package: string | undefined } | undefined;
  #mayHideState: boolean | undefined;
  #isOfNode: boolean | undefined;

  constructor(
    private readonly id: string,
    /** Undefined where the engine does not tell. */
    readonly source: string | undefined,
  ) {
    this.isEdited = source?.includes(HANDLE_PREFIX) ?? true;
  }

  /** Undefined for Node's own code, and for code that was made from text. */
  get file(): string | undefined {
    return this.#located().file;
  }

  get package(): string | undefined {
    return this.#located().package;
  }

  #located(): { file: string | undefined; package: string | undefined } {
    if (this.#place) return this.#place;
    const compiled = compiledFiles.get(this.source ?? '');
    const name =
      compiled?.times === 1
        ? compiled.file
        : !isMadeFromText(this.source ?? '') && !this.isOfNode && urlOfScript(this.id);
    const file = name && name.startsWith('file:') ? fileURLToPath(name) : name || undefined;
    return (this.#place = { file, package: packageIn(file ?? '') });
  }

  /** Node's own code leads to the whole of its insides, and ends in native functions. */
  get isOfNode(): boolean {
    const { source = '' } = this;
    return (this.#isOfNode ??= !compiledFiles.has(source) && OF_NODE.test(source) && !OF_EVENTS.test(source));
  }

  /** Whether its objects may have state outside their properties. */
  get mayHideState(): boolean {
    return (this.#mayHideState ??= /Weak(Map|Set)|\.#\w/.test(this.source ?? 'WeakMap'));
  }

  get isTooLongToParse(): boolean {
    return (this.source?.length ?? 0) > LONGEST_SCRIPT;
  }

  /** Whether its top level has run once, and no more. */
  get ranOnce(): boolean {
    return !!this.outline?.isModule || compiledFiles.get(this.source ?? '')?.times === 1;
  }

  /** Under `withoutWaiting` it may throw CodeNotReady. */
  get outline(): Outline | undefined {
    if (this.#outline === undefined) {
      const { source } = this;
      const canHaveOne = source !== undefined && !this.isOfNode;
      this.#outline = canHaveOne ? outlineFor(source) : null;
    }
    return this.#outline ?? undefined;
  }
}

export interface Definition {
  readonly script: Script;
  readonly outline: FunctionOutline | undefined;
}

/** A script lives for as long as a function that has been asked about. */
const scriptsByFunction = new WeakMap<object, Script>();
const scriptsById = new Map<string, WeakRef<Script>>();
const collected = new FinalizationRegistry<string>((id) => scriptsById.get(id)?.deref() ?? scriptsById.delete(id));
const definitions = new WeakMap<object, Definition>();

export function scriptOf(fn: object): Script {
  let script = scriptsByFunction.get(fn);
  if (script) return script;
  const [number, , source] = locate(fn) ?? [];
  const id = String(number ?? scriptIdOf(fn));
  script = scriptsById.get(id)?.deref();
  if (!script) {
    scriptsById.set(id, new WeakRef((script = new Script(id, source))));
    collected.register(script, id);
  }
  scriptsByFunction.set(fn, script);
  return script;
}

/** Under `withoutWaiting` it may throw CodeNotReady. */
export function definitionOf(fn: object): Definition {
  let definition = definitions.get(fn);
  if (definition) return definition;
  const script = scriptOf(fn);
  const functions = script.outline?.functions;
  let outline: FunctionOutline | undefined;
  if (functions) {
    // The engine's position is that of the parameters, which the text may start before.
    const text = editedTextOf(fn);
    const start = script.source!.lastIndexOf(text, locate(fn)![1]);
    if (functions[start]?.end === start + text.length) outline = functions[start];
  }
  definitions.set(fn, (definition = { script, outline }));
  return definition;
}

type Location = [scriptId: number, position: number, source: string | undefined];

/**
 * The inspector would tell a function's place only along with copies of all its scopes, which takes time in proportion
 * to the file. V8's intrinsics tell it at once. Where they are missing, captures are slower and assign no variable that
 * has no handle.
 */
const locate = intrinsic<Location>(
  '%FunctionGetScriptId(value)<0?[-1]:[%FunctionGetScriptId(value),%FunctionGetScriptSourcePosition(value),%FunctionGetScriptSource(value)]',
);
