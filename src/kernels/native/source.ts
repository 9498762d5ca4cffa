// Writes represented code as a C file. Its one function runs a range of iterations on arrays at any addresses.
import { bodyText } from '../emit/statements.js';
import type { NativeKernel } from '../kernel.js';
import type { MemoryLayout } from '../layout.js';
import { widthsOf, type Machine } from '../machine.js';
import type { KernelCode } from '../program.js';
import { dataArraysOf } from '../signature.js';
import { storedIn } from '../walk.js';
import { preludeFor } from './prelude.js';
import { CVectors } from './vectors.js';
import { C_TYPES, CWriter } from './writer.js';

export function sourceOf(
  code: KernelCode,
  layout: MemoryLayout,
  machine: Machine,
): Pick<NativeKernel, 'source' | 'mathFunctions' | 'mayBail' | 'readsVectors'> {
  const out = new CWriter(code, layout, machine);
  const body = bodyText(out, (lanes, width) => new CVectors(out, lanes, width));
  const [given, stored] = [dataArraysOf(code), storedIn(code.body)];
  const arrays = code.arrays.map(({ element, source }, array) => {
    const type = `${source && !stored.has(array) ? 'const ' : ''}${C_TYPES[element]} *`;
    const at = given.indexOf(array);
    return {
      // No other name reaches an array that is written: that is checked at entry.
      parameter: `, ${type}restrict a${array}`,
      argument: `, (${type})${source ? `call->arrays[${at}]` : `(call->workspace + ${layout.offsets[array]})`}`,
      length: `const i64 a${array}_length = ${source ? `call->lengths[${at}]` : layout.lengths[array]};`,
    };
  });
  const isUnwanted = '__atomic_load_n(wanted_end, __ATOMIC_RELAXED) <= start';
  const source = `${preludeFor(machine.doubles)}
#define STOP_IF_UNWANTED ${out.mayBail ? `if (RARELY(${isUnwanted})) goto bail;` : ''}

static __attribute__((noinline))
int run(Call *restrict call, i32 start, i32 end${arrays.map(({ parameter }) => parameter).join('')}) {
${arrays.map(({ length }) => length).join('\n')}
const int *wanted_end = call->wanted_end;
f64 *log = call->log, spare[${widthsOf(machine)[0]}] = {0};
${out.declarations}
${body}
call->log = log;
return 0;
bail: return 1;
}

int parfor_kernel(Call *call, int start, int end) {
  return run(call, start, end${arrays.map(({ argument }) => argument).join('')});
}
`;
  const readsVectors = given.map((array) => out.readAsVectors.has(array));
  return { source, readsVectors, mathFunctions: out.mathFunctions, mayBail: out.mayBail };
}
