// The C that runs one chunk of a native kernel on one thread. Kernels write in place, so a chunk that might be dropped
// first saves its slices of the arrays, and can put any of them back.
import { ARRAY_FIELDS, CALL, JOB_FIELDS } from './abi.js';

export const CHUNK_SOURCE = `
#include <stdlib.h>
#include <string.h>
${CALL}
typedef long long i64;
typedef struct { double ${ARRAY_FIELDS.join()}; } Array;
typedef struct { double ${JOB_FIELDS.join()}; Array arrays[]; } Job;
#define POINTER(Type, number) ((Type)(size_t)(number))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PEEK(shared) __atomic_load_n(&(shared), __ATOMIC_RELAXED)
#define POKE(shared, value) __atomic_store_n(&(shared), value, __ATOMIC_RELAXED)

/* In values: a chunk ends early once it has logged the first, and a call that would log more than the second bails out. */
#define CHUNK_LOG (1 << 22)
#define CALL_LOG (1 << 25)
/* A larger buffer is freed after use. */
#define KEPT_BYTES (8 << 20)
#define PAGE_BYTES 4096

typedef struct { char *bytes; size_t size; } Buffer;
typedef struct Chunk {
  struct Chunk *next;
  /* The iterations from start up to done have run. Once it has finished, suspects of those after them are at fault. */
  int start, end, done, suspects, is_finished, thread;
  size_t log_length;
  Buffer saved, log;
} Chunk;
typedef struct {
  Call call;
  Chunk *chunk;
  Buffer workspace;
  /* What is left of its own part of the range, where the chunks need no order. */
  int own_start, own_end;
  int has_committed;
} __attribute__((aligned(64))) Thread;

/* Keeps the content. Returns 0 if there is no memory. */
static int reserve(Buffer *buffer, size_t size) {
  if (size <= buffer->size) return 1;
  size = MAX(size, 2 * buffer->size);
  char *bytes = realloc(buffer->bytes, size);
  if (bytes) *buffer = (Buffer){bytes, size};
  return bytes != 0;
}

static void trim(Buffer *buffer) {
  if (buffer->size <= KEPT_BYTES) return;
  free(buffer->bytes);
  *buffer = (Buffer){0, 0};
}

static void aim_log(Thread *thread, size_t length) {
  Buffer *log = &thread->chunk->log;
  thread->call.log = (double *)log->bytes + length;
  thread->call.log_end = (double *)log->bytes + log->size / 8;
}

static int grow_log(Call *call, int more) {
  Thread *thread = (Thread *)call;
  size_t length = call->log - (double *)thread->chunk->log.bytes;
  if (length > CALL_LOG || !reserve(&thread->chunk->log, 8 * MAX(length + more, 1024))) return 0;
  aim_log(thread, length);
  return 1;
}

/* In bytes: what the iterations from start up to end may write of an array. */
typedef struct { i64 from, to; } Span;
static Span span_of(const Array *array, int start, int end) {
  double first = array->stride * start, last = array->stride * (end - 1);
  double from = MAX(0, MIN(MIN(first, last) + array->low, array->length));
  double to = MAX(from, MIN(MAX(first, last) + array->high + 1, array->length));
  return (Span){(i64)from * (i64)array->savedBytes, (i64)to * (i64)array->savedBytes};
}

static int save(const Job *job, Chunk *chunk) {
  size_t used = 0;
  for (const Array *array = job->arrays; array < job->arrays + (int)job->arrayCount; array++) {
    Span span = span_of(array, chunk->start, chunk->end);
    if (span.from == span.to) continue;
    if (!reserve(&chunk->saved, used + span.to - span.from)) return 0;
    char *bytes = POINTER(char *, array->address);
    if (2 * (array->high - array->low + 1) >= MAX(array->stride, -array->stride))
      for (i64 at = span.from; at < span.to; at += PAGE_BYTES) touch(bytes + at);
    memcpy(chunk->saved.bytes + used, bytes + span.from, span.to - span.from);
    used += span.to - span.from;
  }
  return 1;
}

static void restore(const Job *job, const Chunk *chunk, int start, int end) {
  size_t used = 0;
  for (const Array *array = job->arrays; start < end && array < job->arrays + (int)job->arrayCount; array++) {
    Span saved = span_of(array, chunk->start, chunk->end), span = span_of(array, start, end);
    if (span.from < span.to) {
      const char *old = chunk->saved.bytes + used + (span.from - saved.from);
      memcpy(POINTER(char *, array->address) + span.from, old, span.to - span.from);
    }
    used += saved.to - saved.from;
  }
}

/* Runs calls of at most size iterations. After a bail-out they are halved, down to the one iteration at fault. */
static void run_chunk(const Job *job, Thread *thread, Chunk *chunk, int size) {
  if (!save(job, chunk)) {
    chunk->suspects = chunk->end - chunk->start;
    return;
  }
  thread->chunk = chunk;
  while (chunk->done < chunk->end && chunk->done < PEEK(*thread->call.wanted_end) && chunk->log_length < CHUNK_LOG) {
    int end = chunk->done + MIN(size, chunk->end - chunk->done);
    aim_log(thread, chunk->log_length);
    if (!POINTER(int (*)(Call *, int, int), job->kernel)(&thread->call, chunk->done, end)) {
      chunk->log_length = thread->call.log - (double *)chunk->log.bytes;
      chunk->done = end;
      continue;
    }
    restore(job, chunk, chunk->done, end);
    size = (end - chunk->done) / 2;
    if (size > 0) continue;
    chunk->suspects = 1;
    return;
  }
}
`;
