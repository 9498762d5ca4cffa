// The C of the threads that run native kernels. It is compiled once, and serves every kernel of the process.
//
// parfor_run hands out a range in chunks, and returns when no thread is running one. If the kernel may bail out or log,
// chunks go out from the front, and each keeps its saved slices until all earlier ones have finished; if one of those
// stops short, they are put back. So the arrays always hold the serial state at the returned iteration. Otherwise each
// thread starts on its own part, which is still in its cache at the loop's next entry, and then helps the others.
import { CHUNK_SOURCE } from './chunk-source.js';
import { HELPERS_SOURCE } from './helpers-source.js';

export const THREADS_SOURCE = `
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
${HELPERS_SOURCE}
${CHUNK_SOURCE}
/* Waking a thread takes tens of microseconds, so it stays awake this long for the loop's next entry. */
#define SPIN_MS 0.25
/* Chunks grow and shrink to take about this long, which keeps the threads level at no measurable cost. */
#define SHORT_CHUNK_MS 0.25
#define LONG_CHUNK_MS 1
/* No chunk is handed out once the job has logged this many values. */
#define JOB_LOG (1 << 19)
#define STACK_BYTES (4 << 20)
#define MAX_THREADS 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_started = PTHREAD_COND_INITIALIZER, chunk_finished = PTHREAD_COND_INITIALIZER;
/* The lock guards all of these. The main thread is thread 0. */
static Thread threads[MAX_THREADS];
static int thread_count = 1, next_bound, running;
/* The range's start, and the iterations that have been handed out. */
static int next_start;
static Job *job;
static size_t logged_values;
static Buffer addresses, lengths, job_log;
/* The chunks that are not committed, in order, and the spare ones. */
static Chunk *oldest, *newest, *spare;
/* These are also read without the lock. */
static int jobs_started __attribute__((aligned(64))), chunks_finished __attribute__((aligned(64)));
static int wanted_end __attribute__((aligned(64)));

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

static int has_chunks_left(void) {
  return job && next_start < wanted_end && logged_values < JOB_LOG;
}

static int in_grains(double iterations) {
  return (int)((iterations + job->grain - 1) / job->grain) * (int)job->grain;
}

static int chunk_size(int left, int parts) {
  double share = job->threads == 1 ? left : MAX(left / parts, job->lastChunk);
  return MIN(in_grains(MAX(1, MIN(share, job->chunk))), left);
}

/* From the front of its own part, or else from the back of the longest. */
static void take_any(int thread, Chunk *chunk) {
  Thread *own = &threads[thread], *longest = own;
  if (own->own_start < own->own_end) {
    chunk->start = own->own_start;
    chunk->end = own->own_start += chunk_size(own->own_end - own->own_start, 2);
  } else {
    for (Thread *other = threads; other < threads + thread_count; other++)
      if (other->own_end - other->own_start > longest->own_end - longest->own_start) longest = other;
    int left = longest->own_end - longest->own_start, grain = job->grain;
    chunk->end = longest->own_end;
    chunk->start = longest->own_end = longest->own_start + (left - chunk_size(left, 2)) / grain * grain;
  }
  chunk->done = chunk->start;
  next_start += chunk->end - chunk->start;
}

static Chunk *take_next(int thread) {
  Chunk *chunk = spare ? spare : calloc(1, sizeof *chunk);
  if (!chunk) return 0;
  spare = chunk->next;
  int end;
  if (job->boundCount > 0) {
    const int *bounds = POINTER(int *, job->bounds);
    while (bounds[next_bound] <= next_start) next_bound++;
    end = bounds[next_bound];
  } else {
    end = next_start + chunk_size(job->end - next_start, 2 * job->threads);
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

static void count_committed(const Chunk *chunk) {
  job->committedEnd += chunk->done - chunk->start;
  job->chunks++;
  if (chunk->thread == 0) return;
  job->workerIterations += chunk->done - chunk->start;
  job->workers += !threads[chunk->thread].has_committed;
  threads[chunk->thread].has_committed = 1;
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
    job->suspects = oldest->suspects;
    count_committed(oldest);
    drop_oldest();
  }
}

/* With the lock held, runs chunks while there are any. */
static void work(int thread) {
  while (has_chunks_left()) {
    Chunk unordered = {.thread = thread}, *chunk = job->isOrdered ? take_next(thread) : &unordered;
    if (!job->isOrdered) take_any(thread, chunk);
    if (!chunk) {
      POKE(wanted_end, next_start);
      break;
    }
    int most = in_grains(job->chunk), size = chunk->end - chunk->start;
    running++;
    pthread_mutex_unlock(&lock);
    double started_ms = now_ms();
    run_chunk(job, &threads[thread], chunk, most);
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
    if (job->isOrdered) commit_finished();
    else count_committed(chunk);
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

/* Returns 0 if there is no memory for their workspaces. */
static int prepare_threads(const Job *given, int first, int count) {
  int grains = (given->end - given->start + given->grain - 1) / given->grain;
  for (int at = 0; at < thread_count; at++) {
    Thread *thread = &threads[at];
    thread->own_start = thread->own_end = thread->has_committed = 0;
    if (at < first || at >= first + count) continue;
    if (!reserve(&thread->workspace, given->workspaceBytes + 64)) return 0;
    thread->own_start = given->start + (i64)grains * (at - first) / count * given->grain;
    thread->own_end = MIN(given->start + (i64)grains * (at - first + 1) / count * given->grain, given->end);
    thread->call = (Call){
      (void **)addresses.bytes, (int *)lengths.bytes, POINTER(double *, given->inputs), POINTER(void **, given->math),
      thread->workspace.bytes + -(size_t)thread->workspace.bytes % 64, 0, 0, grow_log, &wanted_end};
  }
  return 1;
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
  add_threads(MIN(given->threads + !given->isMainWorking, MAX_THREADS));
  if (thread_count == 1) given->isMainWorking = 1;
  int first = !given->isMainWorking;
  given->threads = MIN(given->threads, thread_count - first);
  if (!prepare_threads(given, first, given->threads)) {
    pthread_mutex_unlock(&lock);
    return;
  }
  job = given;
  next_start = job->start;
  next_bound = logged_values = 0;
  POKE(wanted_end, (int)job->end);
  if (first + job->threads > 1) {
    POKE(jobs_started, jobs_started + 1);
    pthread_cond_broadcast(&job_started);
  }
  if (job->isMainWorking) work(0);
  while (running > 0 || has_chunks_left()) await_change(&chunks_finished, &chunk_finished);
  for (; oldest; drop_oldest()) restore(job, oldest, oldest->start, oldest->done);
  job = 0;
  pthread_mutex_unlock(&lock);
}

void parfor_take_log(double *log, int length) {
  memcpy(log, job_log.bytes, 8 * (size_t)length);
  trim(&job_log);
}
`;
