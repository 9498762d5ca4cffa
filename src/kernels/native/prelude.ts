// The C that every kernel starts with. It uses the vector extensions of GCC and Clang, and no header: parsing the
// header of the x86 intrinsics would take longer than compiling the kernel. Each function has a portable form, and
// some name an x86 instruction too, where GCC would make several of that form.
import { CALL } from './abi.js';

/** For vectors of `lanes` doubles. */
export function preludeFor(lanes: number): string {
  const each = (value: (lane: number) => string): string => Array.from({ length: lanes }, (_, at) => value(at)).join();
  return `
#if __FLT_EVAL_METHOD__ != 0 || defined(__FAST_MATH__) || __SIZEOF_POINTER__ != 8
#error This compiler would not compute the same bits as JavaScript.
#endif
#define LANES ${lanes}
#define AVX2 (LANES == 4 && __AVX2__)
#define AVX512 (LANES == 8 && __AVX512F__)
#define INLINE static inline __attribute__((always_inline, unused))
#define RARELY(test) __builtin_expect(!!(test), 0)
typedef double f64;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
#define VECTOR(name, type) \\
  typedef type name __attribute__((vector_size(LANES * sizeof(type)))); \\
  typedef type unaligned_##name __attribute__((vector_size(LANES * sizeof(type)), aligned(1)));
VECTOR(f64s, f64) VECTOR(f32s, float) VECTOR(bools, i64) VECTOR(i32s, i32) VECTOR(u32s, u32)
VECTOR(i16s, short) VECTOR(u16s, unsigned short) VECTOR(i8s, signed char) VECTOR(u8s, unsigned char)
${CALL}

/* The address of count elements. A test can have every access checked, by defining CHECK_BOUNDS. */
#ifdef CHECK_BOUNDS
#define AT(array, position, count) \\
  ({ i64 at = position; if (at < 0 || at + count > (array##_length ?: 1)) __builtin_trap(); array + at; })
#else
#define AT(array, position, count) (array + (position))
#endif

/* As AT, where lanes that are masked out may lie outside the array. The others are then copied to spare. */
#define NEAR(array, first, count) \\
  (RARELY((i64)(u32)(first) + count > array##_length) \\
    ? (__typeof__(&*array))copy_within(spare, array, sizeof *array, array##_length, first, count) \\
    : array + (first))
static __attribute__((noinline, unused))
void *copy_within(void *spare, const void *array, i64 size, i64 length, i64 first, i64 count) {
  i64 from = first < 0 ? 0 : first, to = first + count > length ? length : first + count;
  if (from < to) __builtin_memcpy((char *)spare + (from - first) * size, (const char *)array + from * size, (to - from) * size);
  return spare;
}

#if AVX2 || AVX512
#define UNARY(name, Result, Operand, instruction, portable) \\
  INLINE Result name(Operand a) { Result r; __asm__(instruction " %1, %0" : "=x"(r) : "x"(a)); return r; }
#define BINARY(name, Type, instruction, portable) \\
  INLINE Type name(Type a, Type b) { Type r; __asm__(instruction " %2, %1, %0" : "=x"(r) : "x"(a), "x"(b)); return r; }
#define LOAD(Type, instruction) INLINE i32s load_##Type(const void *from) { \\
  i32s r; __asm__(instruction " %1, %0" : "=x"(r) : "m"(*(const unaligned_##Type *)from)); return r; }
#else
#define UNARY(name, Result, Operand, instruction, portable) INLINE Result name(Operand a) { return portable; }
#define BINARY(name, Type, instruction, portable) INLINE Type name(Type a, Type b) { return portable; }
#define LOAD(Type, instruction) INLINE i32s load_##Type(const void *from) { \\
  return __builtin_convertvector(*(const unaligned_##Type *)from, i32s); }
#endif
#if AVX512
#define ROUND(mode) "vrndscalepd $" #mode ","
#else
#define ROUND(mode) "vroundpd $" #mode ","
#endif
#define EACH(function) ((f64s){${each((lane) => `function(a[${lane}])`)}})
#define SPLAT(Type, a) ((Type){${each(() => 'a')}})
#define SELECT(Type, Mask, mask, a, b) ((Type)(((Mask)(a) & (Mask)(mask)) | ((Mask)(b) & ~(Mask)(mask))))

LOAD(i8s, "vpmovsxbd") LOAD(u8s, "vpmovzxbd") LOAD(i16s, "vpmovsxwd") LOAD(u16s, "vpmovzxwd")
UNARY(widened, bools, i32s, "vpmovsxdq", __builtin_convertvector(a, bools))
UNARY(from_i32s, f64s, i32s, "vcvtdq2pd", __builtin_convertvector(a, f64s))
UNARY(from_floats, f64s, f32s, "vcvtps2pd", __builtin_convertvector(a, f64s))
UNARY(to_floats, f32s, f64s, "vcvtpd2ps", __builtin_convertvector(a, f32s))
UNARY(sqrt_each, f64s, f64s, "vsqrtpd", EACH(__builtin_sqrt))
UNARY(rint_each, f64s, f64s, ROUND(8), EACH(__builtin_rint))
UNARY(floor_each, f64s, f64s, ROUND(9), EACH(__builtin_floor))
UNARY(ceil_each, f64s, f64s, ROUND(10), EACH(__builtin_ceil))
UNARY(trunc_each, f64s, f64s, ROUND(11), EACH(__builtin_trunc))
BINARY(min_i32s, i32s, "vpminsd", SELECT(i32s, i32s, a < b, a, b))
BINARY(max_i32s, i32s, "vpmaxsd", SELECT(i32s, i32s, a > b, a, b))
BINARY(lesser, f64s, "vminpd", SELECT(f64s, bools, a < b, a, b))
BINARY(greater, f64s, "vmaxpd", SELECT(f64s, bools, a > b, a, b))

INLINE f64s splat_f64(f64 a) { return SPLAT(f64s, a); }
INLINE i32s splat_i32(i32 a) { return SPLAT(i32s, a); }
INLINE bools splat_bool(i32 a) { return SPLAT(bools, -(i64)a); }
INLINE i32s narrowed(bools a) { return __builtin_convertvector(a, i32s); }
INLINE bools select_bool(bools mask, bools a, bools b) { return SELECT(bools, bools, mask, a, b); }
INLINE i32s select_i32(bools mask, i32s a, i32s b) { return SELECT(i32s, i32s, narrowed(mask), a, b); }
#if AVX2
INLINE f64s select_f64(bools mask, f64s a, f64s b) { return __builtin_ia32_blendvpd256(b, a, (f64s)mask); }
INLINE i32 any_lane(bools mask) { return __builtin_ia32_movmskpd256((f64s)mask) != 0; }
#else
INLINE f64s select_f64(bools mask, f64s a, f64s b) { return SELECT(f64s, bools, mask, a, b); }
INLINE i32 any_lane(bools mask) {
#if AVX512
  return __builtin_ia32_movmskps256((f32s)narrowed(mask)) != 0;
#else
  return (${each((lane) => `mask[${lane}]`).replaceAll(',', ' | ')}) != 0;
#endif
}
#endif

/* The two orders of the operands differ only for zeros and NaN, and merging their bits gives JavaScript's result. */
INLINE f64s min_each(f64s a, f64s b) { return (f64s)((bools)lesser(a, b) | (bools)lesser(b, a)); }
INLINE f64s max_each(f64s a, f64s b) {
  f64s one = greater(a, b), other = greater(b, a);
  return (f64s)((bools)one | (bools)other) - (f64s)((bools)one ^ (bools)other);
}
#if __x86_64__
typedef f64 f64_pair __attribute__((vector_size(16)));
typedef i64 bool_pair __attribute__((vector_size(16)));
INLINE f64 min_of(f64 a, f64 b) {
  f64_pair x = {a, a}, y = {b, b};
  return ((f64_pair)((bool_pair)__builtin_ia32_minpd(x, y) | (bool_pair)__builtin_ia32_minpd(y, x)))[0];
}
INLINE f64 max_of(f64 a, f64 b) {
  f64_pair x = {a, a}, y = {b, b}, one = __builtin_ia32_maxpd(x, y), other = __builtin_ia32_maxpd(y, x);
  return ((f64_pair)((bool_pair)one | (bool_pair)other) - (f64_pair)((bool_pair)one ^ (bool_pair)other))[0];
}
#else
INLINE f64 min_of(f64 a, f64 b) { return min_each(splat_f64(a), splat_f64(b))[0]; }
INLINE f64 max_of(f64 a, f64 b) { return max_each(splat_f64(a), splat_f64(b))[0]; }
#endif

/* C leaves the conversion of any other number undefined. */
INLINE i64 to_i64(f64 a) { return RARELY(!(__builtin_fabs(a) < 0x1p63)) ? 0 : (i64)a; }
INLINE f64 whole_remainder(f64 a, f64 b) {
  i64 divisor = to_i64(b);
  return __builtin_copysign((f64)(to_i64(a) % (divisor > 0 ? divisor : 1)), a);
}
/* Integers are common, and fmod is slow. It is exact, so every library agrees on it. */
static __attribute__((unused)) f64 remainder_of(f64 a, f64 b) {
  i64 x = to_i64(a), y = to_i64(b);
  return x == a && y == b && y ? __builtin_copysign((f64)(x % y), a) : __builtin_fmod(a, b);
}
`;
}
