// The C of the threads that run native kernels. It is compiled once, and serves every kernel of the process.
//
// parfor_run hands out a range in chunks, from the front, and returns when no thread is running one. Kernels write in
// place, so a chunk that might be dropped first saves its slices. It keeps them until all earlier chunks have finished;
// if one of those stops short, they are put back. The arrays then hold the serial state at the returned iteration.
import { ARRAY_FIELDS, CALL, JOB_FIELDS } from './abi.js';
import { HELPERS_SOURCE } from './helpers-source.js';

export const THREADS_SOURCE = `
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
${CALL}
${HELPERS_SOURCE}
typedef long long i64;
typedef struct { double ${ARRAY_FIELDS.join()}; } Array;
typedef struct { double ${JOB_FIELDS.join()}; Array arrays[]; } Job;
#define POINTER(Type, number) ((Type)(size_t)(number))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Waking a thread takes tens of microseconds, so it stays awake this long for the loop's next entry. */
#define SPIN_MS 0.25
/* Chunks grow and shrink to take about this long, which keeps the threads level at no measurable cost. */
#define SHORT_CHUNK_MS 0.25
#define LONG_CHUNK_MS 1
/* In values: no chunk is handed out once the job has logged the first, and a chunk ends early at the second. A call
   that would log more than the third bails out. */
#define JOB_LOG (1 << 19)
#define CHUNK_LOG (1 << 22)
#define CALL_LOG (1 << 25)
#define KEPT_BYTES (8 << 20)
#define STACK_BYTES (4 << 20)
#define PAGE_BYTES 4096
#define MAX_THREADS 1024

typedef struct { char *bytes; size_t size; } Buffer;
typedef struct Chunk {
  struct Chunk *next;
  /* The iterations from start up to done have run. Once it has finished, suspects of those after them are at fault. */
  int start, end, done, suspects, is_finished, thread;
  size_t log_length;
  Buffer saved, log;
} Chunk;
typedef struct { Call call; Chunk *chunk; Buffer workspace; int has_committed; char padding[64]; } Thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_started = PTHREAD_COND_INITIALIZER, chunk_finished = PTHREAD_COND_INITIALIZER;
/* The lock guards all of these. The main thread is thread 0. */
static Thread threads[MAX_THREADS];
static int thread_count = 1, next_start, next_bound, running;
static Job *job;
static size_t logged_values;
static Buffer addresses, lengths, job_log;
/* The chunks that are not committed, in order, and the spare ones. */
static Chunk *oldest, *newest, *spare;
/* These are also read without the lock. */
static int jobs_started __attribute__((aligned(64))), chunks_finished __attribute__((aligned(64)));
static int wanted_end __attribute__((aligned(64)));
#define PEEK(shared) __atomic_load_n(&(shared), __ATOMIC_RELAXED)
#define POKE(shared, value) __atomic_store_n(&(shared), value, __ATOMIC_RELAXED)

/* The lock is held only for a moment, so sleeping for it would cost more than trying again. */
static void acquire(void) {
  for (int tries = 0; tries < 200; tries++, relax()) if (!pthread_mutex_trylock(&lock)) return;
  pthread_mutex_lock(&lock);
}

/* With the lock held, waits for a counter to change. */
static void await_change(int *counter, pthread_cond_t *changed) {
  int seen = *counter;
  pthread_mutex_unlock(&lock);
  for (double until = now_ms() + SPIN_MS; PEEK(*counter) == seen && now_ms() < until;) relax();
  acquire();
  while (*counter == seen) pthread_cond_wait(changed, &lock);
}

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

static int save(Chunk *chunk) {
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

static void restore(const Chunk *chunk, int start, int end) {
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
static void run_chunk(Thread *thread, Chunk *chunk, int size) {
  if (!reserve(&thread->workspace, job->workspaceBytes + 64) || !save(chunk)) {
    chunk->suspects = chunk->end - chunk->start;
    return;
  }
  thread->chunk = chunk;
  thread->call = (Call){
    (void **)addresses.bytes, (int *)lengths.bytes, POINTER(double *, job->inputs), POINTER(void **, job->math),
    thread->workspace.bytes + -(size_t)thread->workspace.bytes % 64, 0, 0, grow_log, &wanted_end};
  while (chunk->done < chunk->end && chunk->done < PEEK(wanted_end) && chunk->log_length < CHUNK_LOG) {
    int end = chunk->done + MIN(size, chunk->end - chunk->done);
    aim_log(thread, chunk->log_length);
    if (!POINTER(int (*)(Call *, int, int), job->kernel)(&thread->call, chunk->done, end)) {
      chunk->log_length = thread->call.log - (double *)chunk->log.bytes;
      chunk->done = end;
      continue;
    }
    restore(chunk, chunk->done, end);
    size = (end - chunk->done) / 2;
    if (size > 0) continue;
    chunk->suspects = 1;
    return;
  }
}

static int has_chunks_left(void) {
  return job && next_start < wanted_end && logged_values < JOB_LOG;
}

static int in_grains(double iterations) {
  return (int)((iterations + job->grain - 1) / job->grain) * (int)job->grain;
}

static Chunk *take_chunk(int thread) {
  Chunk *chunk = spare ? spare : calloc(1, sizeof *chunk);
  if (!chunk) return 0;
  spare = chunk->next;
  int left = job->end - next_start, end;
  if (job->boundCount > 0) {
    const int *bounds = POINTER(int *, job->bounds);
    while (bounds[next_bound] <= next_start) next_bound++;
    end = bounds[next_bound];
  } else {
    double share = job->threads == 1 ? left : MAX(left / (2 * job->threads), job->lastChunk);
    end = next_start + MIN(in_grains(MAX(1, MIN(share, job->chunk))), left);
  }
  *chunk = (Chunk){0, next_start, end, next_start, 0, 0, thread, 0, chunk->saved, chunk->log};
  newest = *(oldest ? &newest->next : &oldest) = chunk;
  next_start = end;
  return chunk;
}

static void drop_oldest(void) {
  Chunk *chunk = oldest;
  oldest = chunk->next;
  trim(&chunk->saved);
  trim(&chunk->log);
  chunk->next = spare;
  spare = chunk;
}

static void commit_finished(void) {
  while (oldest && oldest->is_finished && oldest->start == job->committedEnd && !job->suspects) {
    size_t logged = 8 * (size_t)job->logLength, more = 8 * oldest->log_length;
    if (!reserve(&job_log, logged + more)) {
      job->suspects = oldest->end - oldest->start;
      POKE(wanted_end, oldest->start);
      return;
    }
    if (more) memcpy(job_log.bytes + logged, oldest->log.bytes, more);
    job->logLength += oldest->log_length;
    job->committedEnd = oldest->done;
    job->suspects = oldest->suspects;
    job->chunks++;
    if (oldest->thread) {
      job->workerIterations += oldest->done - oldest->start;
      job->workers += !threads[oldest->thread].has_committed;
      threads[oldest->thread].has_committed = 1;
    }
    drop_oldest();
  }
}

/* With the lock held, runs chunks while there are any. */
static void work(int thread) {
  while (has_chunks_left()) {
    Chunk *chunk = take_chunk(thread);
    if (!chunk) {
      POKE(wanted_end, next_start);
      break;
    }
    int most = in_grains(job->chunk), size = chunk->end - chunk->start;
    running++;
    pthread_mutex_unlock(&lock);
    double started_ms = now_ms();
    run_chunk(&threads[thread], chunk, most);
    double ms = now_ms() - started_ms;
    acquire();
    running--;
    job->busyMs += ms;
    if (size >= most) {
      double call_ms = ms * most / size;
      if (call_ms < SHORT_CHUNK_MS && 2 * most <= MIN(job->largestChunk, 1 << 28)) job->chunk = 2 * most;
      if (call_ms > LONG_CHUNK_MS) job->chunk = MAX(most / 2, job->smallestChunk);
    }
    logged_values += chunk->log_length;
    chunk->is_finished = 1;
    if (chunk->done < chunk->end && chunk->done < wanted_end) POKE(wanted_end, chunk->done);
    commit_finished();
  }
  if (running > 0) return;
  POKE(chunks_finished, chunks_finished + 1);
  pthread_cond_signal(&chunk_finished);
}

static void *serve(void *number) {
  int thread = (size_t)number;
  acquire();
  for (;;) {
    if (job && thread < job->threads + !job->isMainWorking) work(thread);
    await_change(&jobs_started, &job_started);
  }
}

/* Signals stay with Node's own threads. This library is never unloaded, since the threads outlive its user. */
static void add_threads(int count) {
  Dl_info own;
  if (thread_count >= count || !dladdr((void *)serve, &own) || !dlopen(own.dli_fname, RTLD_NOW)) return;
  sigset_t all, old;
  pthread_attr_t attributes;
  pthread_t thread;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old);
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  while (thread_count < count && !pthread_create(&thread, &attributes, serve, (void *)(size_t)thread_count)) thread_count++;
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &old, 0);
}

void parfor_run(Job *given) {
  int count = given->arrayCount;
  given->committedEnd = given->start;
  given->suspects = given->logLength = given->chunks = given->workers = given->workerIterations = given->busyMs = 0;
  if (!reserve(&addresses, count * sizeof(void *)) || !reserve(&lengths, count * sizeof(int))) return;
  for (int at = 0; at < count; at++) {
    ((void **)addresses.bytes)[at] = POINTER(void *, given->arrays[at].address);
    ((int *)lengths.bytes)[at] = given->arrays[at].length;
  }
  acquire();
  int wanted_threads = MIN(given->threads + !given->isMainWorking, MAX_THREADS);
  add_threads(wanted_threads);
  for (int thread = 0; thread < thread_count; thread++) threads[thread].has_committed = 0;
  job = given;
  next_start = job->start;
  next_bound = logged_values = 0;
  POKE(wanted_end, (int)job->end);
  if (wanted_threads > 1) {
    POKE(jobs_started, jobs_started + 1);
    pthread_cond_broadcast(&job_started);
  }
  if (job->isMainWorking || thread_count == 1) work(0);
  while (running > 0 || has_chunks_left()) await_change(&chunks_finished, &chunk_finished);
  for (; oldest; drop_oldest()) restore(oldest, oldest->start, oldest->done);
  job = 0;
  pthread_mutex_unlock(&lock);
}

void parfor_take_log(double *log, int length) {
  memcpy(log, job_log.bytes, 8 * (size_t)length);
  trim(&job_log);
}
`;
