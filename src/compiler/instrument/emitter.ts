// Writes a unit's code again, node by node. What no rule changes is copied from the source.
import { ancestorsOf, childrenOf, isFunction, isLoop, type Node } from '../syntax.js';
import type { Unit } from '../unit.js';
import { HOOKS } from './names.js';

/** Code that is perhaps strict runs as strict. Where sloppy code would differ it throws or stops, and so runs serially. */
export type Strictness = boolean | 'perhaps';

export interface Instrumentation {
  /** The outer variables that are cells, reached as `name.v`. */
  readonly cells: ReadonlySet<string>;
  /** The property names whose reads are guarded. Undefined where nothing is watched, so that no read is. */
  readonly reads: Pick<ReadonlySet<string>, 'has'> | undefined;
  readonly strict: Strictness;
  /** A chunk's writes, and the objects that it makes, are recorded only at its end. */
  readonly flushesOnce: boolean;
  /** The outer variables that hold classes of the program's own, with no built-in among their parents. */
  readonly ownClasses: ReadonlySet<string>;
  /** The outer variables that hold typed arrays which nothing watches. */
  readonly unwatched: ReadonlySet<string>;
  /** Given under `perWorker`: the texts of the calls whose values are compared with the main thread's. */
  readonly tapped?: ReadonlySet<string> | undefined;
  /** A number by which a worker can name this place. */
  siteOf(node: Node): number;
}

export type Rule = (emitter: Emitter, node: Node) => string | undefined;

function newFrame(): { inUse: number; needed: number; locals: Set<string> } {
  return { inUse: 0, needed: 0, locals: new Set() };
}

export class Emitter {
  /** Nodes whose values are in temporaries for the moment. */
  readonly substitutes = new Map<Node, string>();
  /** Members that need no guard for the moment. */
  readonly unguarded = new Set<Node>();
  readonly privateNames = new Set<string>();
  /** By the code of each key that guards are told by name, the variable that holds that name. */
  readonly propertyNames = new Map<string, string>();
  #frame = newFrame();
  #uniqueNames = 0;

  constructor(
    readonly unit: Unit,
    readonly options: Instrumentation,
    private readonly rule: Rule,
    /** The names that the code gets from around it. The language's globals are not among them. */
    private readonly constants: readonly string[] = [],
  ) {}

  emit(node: Node): string {
    return this.substitutes.get(node) ?? this.rule(this, node) ?? this.copy(node);
  }

  /** In brackets, and with no name for an anonymous function to take from a temporary. */
  operand(node: Node): string {
    return /Function|Class/.test(node.type) ? `(0,${this.emit(node)})` : `(${this.emit(node)})`;
  }

  copy(node: Node, emitChild: (child: Node) => string = (child) => this.emit(child)): string {
    const { text } = this.unit.tree;
    let code = '';
    let done = node.start;
    for (const child of childrenOf(node)) {
      code += text.slice(done, child.start) + emitChild(child);
      done = child.end;
    }
    return code + text.slice(done, node.end);
  }

  /** The temporaries are free again once `write` has returned. */
  withTemporaries(write: (first: string, second: string, third: string) => string): string {
    const frame = this.#frame;
    const start = frame.inUse;
    frame.inUse += write.length;
    frame.needed = Math.max(frame.needed, frame.inUse);
    const code = write(`__pf${start}`, `__pf${start + 1}`, `__pf${start + 2}`);
    frame.inUse = start;
    return code;
  }

  /**
   * A name for an outer constant at this node. In a loop it is a local copy, since the engine would otherwise fetch and
   * check the constant again at every turn.
   */
  constantAt(node: Node, name: string): string {
    if (!this.isGiven(name)) return name;
    for (const outer of ancestorsOf(this.unit.tree, node)) {
      if (isFunction(outer) || outer.type === 'ClassBody') break;
      if (!isLoop(outer)) continue;
      this.#frame.locals.add(name);
      return `__pfL_${name}`;
    }
    return name;
  }

  /** False for a global that is the language's own. */
  isGiven(name: string): boolean {
    return this.constants.includes(name);
  }

  /** Writes code that has temporaries of its own, and returns their declarators with it. */
  inFrame(write: () => string): { code: string; temporaries: string[] } {
    const outer = this.#frame;
    this.#frame = newFrame();
    const code = write();
    const temporaries = Array.from({ length: this.#frame.needed }, (_, index) => `__pf${index}`);
    for (const name of this.#frame.locals) temporaries.push(`__pfL_${name}=${name}`);
    this.#frame = outer;
    return { code, temporaries };
  }

  /** For a parameter's default or a field's value, where no variable can be declared. */
  selfContained(node: Node): string {
    const { code, temporaries } = this.inFrame(() => this.emit(node));
    return temporaries.length === 0 ? code : `((${temporaries})=>(${code}))()`;
  }

  uniqueName(): string {
    return `__pfU${this.#uniqueNames++}`;
  }

  privateKey(name: string): string {
    this.privateNames.add(name);
    return `__pfP_${name}`;
  }

  propertyName(key: string): string {
    if (!this.propertyNames.has(key)) this.propertyNames.set(key, `__pfK${this.propertyNames.size}`);
    return this.propertyNames.get(key)!;
  }

  refusal(what: string, node: Node): string {
    return `${HOOKS}.refuse(${JSON.stringify(what)},${this.options.siteOf(node)})`;
  }
}
