// The kernels of one marked loop. Each is specialised on the shapes and sizes of an entry, and serves the later entries
// that stay within them. They are kept on disk too, so that a second run does not even load the compiler.
import { deserialize, serialize } from 'node:v8';
import { cacheKey, readCache, writeCache } from '../../cache/index.js';
import { decline, Declined } from '../../kernels/declined.js';
import type { Facts, NativeKernel, WasmKernel } from '../../kernels/kernel.js';
import type { Machine } from '../../kernels/machine.js';
import { NativeBuild, startThreadsBuild } from '../../kernels/native/index.js';
import type { Environment, Operand, Program } from '../../kernels/program.js';
import { ANY, covers, widen, type ValueRange } from '../../kernels/range.js';
import type { Signature } from '../../kernels/signature.js';
import { factsOf, type KernelEntry } from './entry.js';
import type { KernelRequest } from './request.js';
import { Survey } from './survey.js';

/** For one loop. Data that keeps changing its shape would otherwise cost more in compiling than kernels save. */
const MAX_SIGNATURES = 8;
const MAX_VARIANTS = 24;
/** After this many kernels, sizes that multiply an index are no longer constants. */
const MAX_EXACT_VARIANTS = 6;

/** The kernels for entries whose data is within some facts. Each tier's is compiled when it is first wanted. */
export class Variant {
  /** What its entries so far would take in JavaScript. */
  serialMs = 0;
  /** A string says why there is none. */
  private wasm: WasmKernel | string | undefined;
  private native: NativeBuild | string | undefined;
  private hasLookedForNative = false;

  constructor(
    readonly key: string,
    readonly signature: Signature,
    readonly facts: Facts,
  ) {}

  /** `lowered` is called only if the compiler is needed, and may decline. */
  wasmKernel(lowered: () => Program): WasmKernel {
    this.wasm ??=
      stored(this.key) ?? compiled(this.key, lowered(), (program) => compiler().compileToWasm(program, this.facts));
    return typeof this.wasm === 'string' ? decline(this.wasm) : this.wasm;
  }

  /** Without `lowered` it only looks in the cache. With it, it starts the C compiler where that is needed. */
  nativeBuild(machine: Machine, lowered: (() => Program) | undefined): NativeBuild | string | undefined {
    if (!this.native && (lowered || !this.hasLookedForNative)) {
      if (lowered) startThreadsBuild();
      const key = cacheKey(this.key, `native ${machine.doubles}`);
      const compile = (program: Program): NativeKernel => compiler().compileToC(program, this.facts, machine);
      const kernel = stored<NativeKernel | string>(key) ?? (lowered && compiled(key, lowered(), compile));
      this.native = typeof kernel === 'object' ? new NativeBuild(kernel) : kernel;
      this.hasLookedForNative = true;
    }
    if (lowered && typeof this.native === 'object') this.native.start();
    return this.native;
  }
}

/** Lowering declined a loop after it had seen these shapes, and so would do so again. */
interface Rejection {
  readonly places: readonly Operand[];
  readonly reason: string;
  readonly always: boolean;
  /** The reason names a line, so it holds only while the loop is at this place. */
  readonly name: string;
}

export class Library {
  private readonly key: string;
  private readonly lowerings: (Signature | Rejection)[];
  private readonly variants: Variant[] = [];

  constructor({ source, yields = 'values', counters }: KernelRequest) {
    this.key = cacheKey('signatures', source, yields, ...counters.map(({ name }) => name));
    this.lowerings = stored(this.key) ?? [];
  }

  /** `beforeLowering` may decline. */
  signatureFor(request: KernelRequest, beforeLowering: () => void): { signature: Signature; survey: Survey } {
    for (const lowering of this.lowerings) {
      if ('reason' in lowering && lowering.name !== request.name) continue;
      const survey = new Survey(request);
      if (!survey.matches(lowering.places)) continue;
      if ('reason' in lowering) throw new Declined(lowering.reason, lowering.always);
      return { signature: lowering, survey };
    }
    beforeLowering();
    const survey = new Survey(request);
    const places: Operand[] = [];
    let isSurveying = false;
    const shapeOf: Environment['shapeOf'] = (path, name) => {
      isSurveying = true;
      places.push({ path, name, shape: survey.shapeOf(path, name) });
      isSurveying = false;
      return places.at(-1)!.shape;
    };
    try {
      const { signatureOf } = require('../../kernels/signature.js') as typeof import('../../kernels/signature.js');
      const signature = signatureOf(lowered(request, { shapeOf, locate: survey.locate.bind(survey) }));
      this.remember(signature);
      return { signature, survey };
    } catch (error) {
      if (error instanceof Declined && !isSurveying)
        this.remember({ places, reason: error.message, always: error.always, name: request.name });
      throw error;
    }
  }

  private remember(lowering: Signature | Rejection): void {
    this.lowerings.unshift(lowering);
    this.lowerings.splice(MAX_SIGNATURES);
    writeCache(this.key, serialize(this.lowerings));
  }

  variantFor(entry: KernelEntry): Variant {
    const { signature } = entry;
    const seen = factsOf(entry);
    const earlier = this.variants.filter((variant) => variant.signature === signature);
    const known = earlier.find(({ facts }) => allows(facts, seen));
    if (known) return known;
    if (this.variants.length >= MAX_VARIANTS) decline('its data changes its sizes too often');

    const hasSameStrides = ({ facts }: Variant): boolean =>
      signature.inputs.every(({ stride }, at) => !stride || covers(facts.inputs[at]!, seen.inputs[at]!));
    const like = earlier.length >= MAX_EXACT_VARIANTS ? earlier.at(-1) : earlier.findLast(hasSameStrides);
    const facts = like ? widened(like.facts, seen) : seen;
    // In JSON an infinite bound is null, and its position tells its sign.
    const key = cacheKey('kernel', this.key, JSON.stringify([signature.places, facts]));
    this.variants.push(new Variant(key, signature, facts));
    return this.variants.at(-1)!;
  }
}

function stored<Value>(key: string): Value | undefined {
  const bytes = readCache(key);
  try {
    return bytes && (deserialize(bytes) as Value);
  } catch {
    // Another version of Node wrote it.
    return undefined;
  }
}

export function lowered({ source, yields, counters }: KernelRequest, environment: Environment): Program {
  const { parseLoop } = require('../../kernels/lower/parse.js') as typeof import('../../kernels/lower/parse.js');
  const { lower } = require('../../kernels/lower/index.js') as typeof import('../../kernels/lower/index.js');
  return lower(
    parseLoop(source, yields),
    counters.map(({ name }) => name),
    environment,
  );
}

function compiler(): typeof import('../../kernels/compile.js') {
  return require('../../kernels/compile.js') as typeof import('../../kernels/compile.js');
}

/** The kernel, or why there is none. Either goes into the cache. */
function compiled<Result>(key: string, program: Program, compile: (program: Program) => Result): Result | string {
  let result: Result | string;
  try {
    result = compile(program);
  } catch (error) {
    if (!(error instanceof Declined)) throw error;
    result = error.message;
  }
  writeCache(key, serialize(result));
  return result;
}

function allows(facts: Facts, seen: Facts): boolean {
  return (
    covers(facts.iterations, seen.iterations) &&
    facts.inputs.every((range, at) => covers(range, seen.inputs[at]!)) &&
    facts.arrays.every(
      ({ capacity, values }, at) => capacity >= seen.arrays[at]!.capacity && covers(values, seen.arrays[at]!.values),
    )
  );
}

function widened(old: Facts, seen: Facts): Facts {
  const wider = (a: ValueRange, b: ValueRange): ValueRange => (a.integer && b.integer ? widen(a, b) : ANY);
  return {
    iterations: wider(old.iterations, seen.iterations),
    inputs: old.inputs.map((range, at) => wider(range, seen.inputs[at]!)),
    arrays: old.arrays.map(({ capacity, values }, at) => ({
      capacity: capacity >= seen.arrays[at]!.capacity ? capacity : Math.max(2 * capacity, seen.arrays[at]!.capacity),
      values: wider(values, seen.arrays[at]!.values),
    })),
  };
}
