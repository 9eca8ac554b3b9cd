// Moves pageable memory through a ring of pinned slots. Chunk i uses slot i % slots.
//
// Helper threads copy between the pageable memory and the slots. The calling thread alone talks
// to the driver: it queues the chunks' transfers in order, and watches for them to complete.
//
// The link idles for microseconds between two transfers, so neighbouring chunks that are ready go
// as one. Keeping few transfers in flight is what lets ready chunks gather.

#include <Python.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define MAX_SLOTS 256
#define MAX_HELPERS 16
#define IN_FLIGHT 2    // one that runs, and one behind it so that the link never waits for us
#define NOT_READY 600  // CUDA_ERROR_NOT_READY
// Waking a thread takes as long as a short transfer, so helpers stay up this long for the next.
#define LINGER_NS 200000
#define CALLED 3  // helpers that each thread wakes

enum { LINE = 64, PAGE = 4096, BAND = 4 * PAGE };  // bytes

typedef struct {
    int (*memcpy_async)(void *target, const void *source, size_t nbytes, void *stream);
    int (*event_record)(void *event, void *stream);
    int (*event_query)(void *event);
    char *ring, *host, *device;
    void *events[IN_FLIGHT], *stream;
    long slots, slot_bytes, gathered, nbytes, chunks;
    int helpers, upload, streaming, assist;
    _Alignas(64) atomic_long claimed;    // chunks that threads have taken
    _Alignas(64) atomic_long completed;  // chunks whose transfer has finished
    atomic_bool abandoned;
    _Alignas(64) atomic_long copied[MAX_SLOTS];  // one more than the last chunk copied
    long queued;                                 // chunks handed to the driver
    long sent, ended, ends[IN_FLIGHT];           // transfers, and one more than their last chunks
} Job;

typedef struct Pool Pool;

typedef struct {
    _Alignas(64) sem_t calls;
    Pool *pool;
    int index;
} Helper;

// Threads that live as long as the process, and the one job that they may be working on.
struct Pool {
    Job job;
    _Alignas(64) atomic_int inside;  // helpers that may be reading the job
    atomic_bool open;
    int started;
    Helper helpers[MAX_HELPERS];
};

static char *slot_of(const Job *job, long chunk) {
    return job->ring + chunk % job->slots * job->slot_bytes;
}

static size_t size_of(const Job *job, long chunk) {
    return Py_MIN(job->slot_bytes, job->nbytes - chunk * job->slot_bytes);
}

#ifdef __SSE2__
static inline void stream_line(__m128i *to, const __m128i *from) {
    __builtin_prefetch((const char *)from + 4 * LINE);
    __m128i a = _mm_loadu_si128(from), b = _mm_loadu_si128(from + 1);
    __m128i c = _mm_loadu_si128(from + 2), d = _mm_loadu_si128(from + 3);
    _mm_stream_si128(to, a), _mm_stream_si128(to + 1, b);
    _mm_stream_si128(to + 2, c), _mm_stream_si128(to + 3, d);
}
#endif

// Only the GPU reads a filled slot. Streaming stores spare the core from fetching each line first.
// One core's reads are bound by latency, and its prefetcher stops at a page's end, so it works
// through several pages at once.
static void stream_to_slot(char *slot, const char *host, size_t nbytes) {
    size_t done = 0;
#ifdef __SSE2__
    for (; (uintptr_t)slot % 16 == 0 && done + BAND <= nbytes; done += BAND)
        for (size_t column = done; column < done + PAGE; column += 2 * LINE)
            for (size_t at = column; at < done + BAND; at += PAGE) {
                stream_line((__m128i *)(slot + at), (const __m128i *)(host + at));
                stream_line((__m128i *)(slot + at + LINE), (const __m128i *)(host + at + LINE));
            }
    _mm_sfence();
#endif
    memcpy(slot + done, host + done, nbytes - done);
}

// Copies the next chunk, if it is ready. An upload needs the slot's previous chunk to have left,
// a download its own to have arrived.
static bool copy_next(Job *job) {
    long chunk = job->claimed;
    do {
        if (chunk >= job->chunks || job->completed <= (job->upload ? chunk - job->slots : chunk))
            return false;
    } while (!atomic_compare_exchange_weak(&job->claimed, &chunk, chunk + 1));
    char *slot = slot_of(job, chunk), *host = job->host + chunk * job->slot_bytes;
    if (!job->upload) memcpy(host, slot, size_of(job, chunk));
    else if (job->streaming) stream_to_slot(slot, host, size_of(job, chunk));
    else memcpy(slot, host, size_of(job, chunk));
    job->copied[chunk % job->slots] = chunk + 1;
    return true;
}

static void copy_rest(Job *job) {
    while (job->claimed < job->chunks && !job->abandoned)
        if (!copy_next(job)) sched_yield();
}

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void await_call(Helper *helper) {
    for (long long end = nanoseconds() + LINGER_NS; nanoseconds() < end; sched_yield())
        if (!sem_trywait(&helper->calls)) return;
    while (sem_wait(&helper->calls)) continue;  // interrupted by a signal
}

// Each thread wakes a few, so that twelve are up after two wake-ups. The calling thread is -1.
static void call_helpers(Pool *pool, int caller) {
    for (int next = CALLED * (caller + 1); next < CALLED * (caller + 2); ++next)
        if (next < pool->job.helpers) sem_post(&pool->helpers[next].calls);
}

static void *help(void *argument) {
    Helper *helper = argument;
    for (Pool *pool = helper->pool;; --pool->inside) {
        await_call(helper);
        ++pool->inside;
        if (!pool->open || helper->index >= pool->job.helpers) continue;
        call_helpers(pool, helper->index);
        copy_rest(&pool->job);
    }
    return NULL;
}

static bool start_helper(Pool *pool) {
    Helper *helper = pool->helpers + pool->started;
    helper->pool = pool;
    helper->index = pool->started;
    pthread_t thread;
    if (sem_init(&helper->calls, 0, 0) || pthread_create(&thread, NULL, help, helper)) return false;
    pthread_detach(thread);
    ++pool->started;
    return true;
}

// An upload needs its own chunk copied in, a download the slot's previous chunk copied out.
static bool can_queue(Job *job, long chunk) {
    return chunk < job->chunks &&
           job->copied[chunk % job->slots] > (job->upload ? chunk : chunk - job->slots);
}

// A transfer stops at the ring's end, and leaves most slots to the helpers.
static int queue(Job *job) {
    long first = job->queued, end = first + 1, turn = job->sent++ % IN_FLIGHT;
    while (end - first < job->gathered && end % job->slots && can_queue(job, end)) ++end;
    job->ends[turn] = job->queued = end;
    char *slot = slot_of(job, first), *device = job->device + first * job->slot_bytes;
    size_t nbytes = (end - 1 - first) * job->slot_bytes + size_of(job, end - 1);
    int status = job->memcpy_async(job->upload ? device : slot, job->upload ? slot : device, nbytes,
                                   job->stream);
    return status ? status : job->event_record(job->events[turn], job->stream);
}

static int poll_oldest(Job *job) {
    int status = job->event_query(job->events[job->ended % IN_FLIGHT]);
    if (status) return status == NOT_READY ? 0 : status;
    job->completed = job->ends[job->ended++ % IN_FLIGHT];
    return 0;
}

// Returns the driver's status.
static int run(Pool *pool) {
    Job *job = &pool->job;
    while (pool->started < job->helpers && start_helper(pool)) continue;
    job->helpers = Py_MIN(job->helpers, pool->started);
    pool->open = true;
    call_helpers(pool, -1);
    int status = 0;
    while (!status && job->completed < job->chunks) {
        long in_flight = job->sent - job->ended;
        if (in_flight < IN_FLIGHT && can_queue(job, job->queued)) {
            status = queue(job);
            continue;
        }
        if (in_flight) status = poll_oldest(job);
        // Until a helper is awake, the calling thread copies too.
        bool copied = (job->assist || !pool->inside) && copy_next(job);
        if (!copied && !in_flight) sched_yield();
    }
    job->abandoned = status != 0;
    copy_rest(job);
    pool->open = false;
    while (pool->inside) sched_yield();
    return status;
}

// new_pool() -> its address. It is never freed, and serves one transfer at a time.
static PyObject *new_pool(PyObject *module, PyObject *nothing) {
    Pool *pool = aligned_alloc(_Alignof(Pool), sizeof(Pool));
    return pool ? PyLong_FromVoidPtr(memset(pool, 0, sizeof(Pool))) : PyErr_NoMemory();
}

// transfer((pool, ring, event, event, cuMemcpyAsync, cuEventRecord, cuEventQuery),
//          (slots, slot_bytes, gathered, helpers, streaming, assist),
//          upload, host, device, nbytes, stream) -> the driver's status
static PyObject *transfer(PyObject *module, PyObject *arguments) {
    Pool *pool;
    Job job = {0};
    if (!PyArg_ParseTuple(arguments, "(KKKKKKK)(lllipp)pKKlK", &pool, &job.ring, job.events,
                          job.events + 1, &job.memcpy_async, &job.event_record, &job.event_query,
                          &job.slots, &job.slot_bytes, &job.gathered, &job.helpers, &job.streaming,
                          &job.assist, &job.upload, &job.host, &job.device, &job.nbytes,
                          &job.stream))
        return NULL;
    if (job.slots < 1 || job.slots > MAX_SLOTS || job.slot_bytes < 1 || job.helpers < 0 ||
        job.helpers > MAX_HELPERS)
        return PyErr_Format(PyExc_ValueError, "need 1 to %d slots and at most %d helpers",
                            MAX_SLOTS, MAX_HELPERS);
    job.chunks = (job.nbytes + job.slot_bytes - 1) / job.slot_bytes;
    pool->job = job;
    int status;
    Py_BEGIN_ALLOW_THREADS
    status = run(pool);
    Py_END_ALLOW_THREADS
    return PyLong_FromLong(status);
}

PyMODINIT_FUNC PyInit_staging(void) {
    static PyMethodDef methods[] = {
        {"new_pool", new_pool, METH_NOARGS}, {"transfer", transfer, METH_VARARGS}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "staging", NULL, -1, methods};
    return PyModule_Create(&module);
}
