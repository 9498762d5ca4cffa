// Writes represented code as a WebAssembly module. Its one function runs a range of iterations in a workspace, and
// returns the bytes that are left in the log's buffer.
import { bodyText } from '../emit/statements.js';
import { BAILED } from '../kernel.js';
import type { MemoryLayout } from '../layout.js';
import { WEB_ASSEMBLY } from '../machine.js';
import type { KernelCode } from '../program.js';
import { WasmVectors } from './vectors.js';
import { LOG_USED, WasmWriter } from './writer.js';

/** Integers are common, and the engine's own remainder is slow. */
const REMAINDER = `(func $remainder (param $a f64) (param $b f64) (result f64) (local $x i64) (local $y i64)
  (local.set $x (i64.trunc_sat_f64_s (local.get $a)))
  (local.set $y (i64.trunc_sat_f64_s (local.get $b)))
  (if (result f64)
    (i32.and
      (i32.and (f64.eq (f64.convert_i64_s (local.get $x)) (local.get $a)) (f64.lt (local.get $a) (f64.const 0x1p63)))
      (i32.and
        (i32.and (f64.eq (f64.convert_i64_s (local.get $y)) (local.get $b)) (f64.lt (local.get $b) (f64.const 0x1p63)))
        (i64.ne (local.get $y) (i64.const 0))))
    (then (f64.copysign (f64.convert_i64_s (i64.rem_s (local.get $x) (local.get $y))) (local.get $a)))
    (else (call $host.remainder.2 (local.get $a) (local.get $b)))))`;

export function moduleText(code: KernelCode, layout: MemoryLayout): string {
  const out = new WasmWriter(code, layout, WEB_ASSEMBLY);
  const body = bodyText(out, (lanes, width) => new WasmVectors(out, lanes, width));
  const functions = `
    (func (export "run") (param $start i32) (param $end i32) (param $workspace i32) (result i32)
      (local $log i32) ${out.declarations}
      (local.set $log (local.get $workspace))
      (block $bail ${body} (return ${LOG_USED}))
      (return (i32.const ${BAILED})))
    ${body.includes('(call $remainder') ? REMAINDER : ''}`;
  const imports = [...new Set(functions.match(/\$host\.\w+\.\d+/g))].map((id) => {
    const [, name, arity] = id.split('.');
    return `(import "host" "${name}" (func ${id} (param${' f64'.repeat(Number(arity))}) (result f64)))`;
  });
  return `(module
    (import "kernel" "memory" (memory 1 65536 shared))
    (import "kernel" "flush" (func $flush (param i32) (result i32)))
    ${imports.join('\n')} ${functions})`;
}
