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
  Ints merged = {0};
  int at = 0, low = 0, high = 0;
  for (; at + 16 <= length; at += 16) {
    const Ints *next = (const Ints *)(numbers + at);
    merged |= (next[0] | next[1]) | (next[2] | next[3]);
  }
  high = merged[0] | merged[1] | merged[2] | merged[3];
  /* Negative indexes are rare, and need a closer look at each number. */
  if (high < 0) at = high = 0;
  for (; at < length; at++) {
    int sign = numbers[at] >> 31;
    low |= sign & (~numbers[at] | 1);
    high |= numbers[at] & ~sign;
  }
  low_and_high[0] = low;
  low_and_high[1] = high;
}

/* From Node 24, V8's power is the C library's, apart from these cases. */
double parfor_pow(double base, double exponent) {
  if (isnan(exponent) || (isinf(exponent) && fabs(base) == 1)) return NAN;
  if (exponent == 2) return base * base;
  if (exponent == 0.5) return isinf(base) ? INFINITY : sqrt(base + 0);
  return pow(base, exponent);
}
`;
