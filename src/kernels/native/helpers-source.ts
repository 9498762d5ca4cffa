// The C of the small functions in the threads' library that have nothing to do with sharing out work.

export const HELPERS_SOURCE = `
#include <math.h>
#include <sys/mman.h>
#include <time.h>

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec * 1e-6;
}

static void relax(void) {
#if __x86_64__
  __builtin_ia32_pause();
#else
  __asm__ volatile("yield");
#endif
}

/* Writes a byte as it is. A new page that is read before it is written faults twice, and interrupts the other cores. */
static void touch(char *byte) {
#if __x86_64__
  __asm__ volatile("orb $0, %0" : "+m"(*byte));
#else
  __atomic_fetch_or(byte, 0, __ATOMIC_RELAXED);
#endif
}

/* Faulting in small pages takes longer than copying numbers to them. */
void parfor_prefer_huge_pages(char *bytes, size_t size) {
#ifdef MADV_HUGEPAGE
  size_t huge = 2 << 20, skipped = -(size_t)bytes % huge;
  if (size > skipped + huge) madvise(bytes + skipped, (size - skipped) / huge * huge, MADV_HUGEPAGE);
#endif
}

/* Merges the bits of the complements of the negative numbers, with the lowest bit set, and those of the others. */
void parfor_merge_bits(const int *numbers, int length, int *low_and_high) {
  typedef int Ints __attribute__((vector_size(16), aligned(4)));
  Ints low = {0}, high = {0};
  Ints last = {0};
  int whole = length & ~3;
  for (int at = whole; at < length; at++) last[at - whole] = numbers[at];
  for (int at = 0; at <= whole; at += 4) {
    Ints four = __builtin_expect(at < whole, 1) ? *(const Ints *)(numbers + at) : last;
    Ints signs = four >> 31;
    low |= signs & (~four | 1);
    high |= four & ~signs;
  }
  low_and_high[0] = low[0] | low[1] | low[2] | low[3];
  low_and_high[1] = high[0] | high[1] | high[2] | high[3];
}

/* From Node 24, V8's power is the C library's, apart from these cases. */
double parfor_pow(double base, double exponent) {
  if (isnan(exponent) || (isinf(exponent) && fabs(base) == 1)) return NAN;
  if (exponent == 2) return base * base;
  if (exponent == 0.5) return isinf(base) ? INFINITY : sqrt(base + 0);
  return pow(base, exponent);
}
`;
