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
#include <stdatomic.h>
#include <stdbool.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define MAX_SLOTS 64
#define MAX_IN_FLIGHT 2  // one that runs, and one behind it so that the link never waits for us
#define NOT_READY 600  // CUDA_ERROR_NOT_READY

typedef struct {
    int (*memcpy_async)(void *target, const void *source, size_t nbytes, void *stream);
    int (*event_record)(void *event, void *stream);
    int (*event_query)(void *event);
    char *ring, *host, *device;
    void **events, *stream;
    long slots, slot_bytes, nbytes, chunks;
    int upload, streaming;
    atomic_long claimed;            // chunks that helpers have taken
    atomic_long completed;          // chunks whose transfer has finished
    atomic_long copied[MAX_SLOTS];  // one more than the last chunk that a helper copied
    atomic_bool abandoned;
    long queued, in_flight;  // chunks handed to the driver, and their unfinished transfers
    long ends[MAX_SLOTS];    // by a transfer's first slot, one more than its last chunk
} Job;

static char *slot_of(const Job *job, long chunk) {
    return job->ring + chunk % job->slots * job->slot_bytes;
}

static size_t size_of(const Job *job, long chunk) {
    return Py_MIN(job->slot_bytes, job->nbytes - chunk * job->slot_bytes);
}

// Only the GPU reads a filled slot. Streaming stores spare the core from fetching each line first.
static void stream_to_slot(char *slot, const char *host, size_t nbytes) {
    size_t done = 0;
#ifdef __SSE2__
    for (; (uintptr_t)slot % 16 == 0 && done + 16 <= nbytes; done += 16)
        _mm_stream_si128((__m128i *)(slot + done), _mm_loadu_si128((const __m128i *)(host + done)));
    _mm_sfence();
#endif
    memcpy(slot + done, host + done, nbytes - done);
}

static void *help(void *argument) {
    Job *job = argument;
    for (long chunk; (chunk = job->claimed++) < job->chunks;) {
        // An upload waits for the slot's previous chunk to leave, a download for its own to arrive.
        while (job->completed <= (job->upload ? chunk - job->slots : chunk)) {
            if (job->abandoned) return NULL;
            sched_yield();
        }
        char *slot = slot_of(job, chunk), *host = job->host + chunk * job->slot_bytes;
        if (!job->upload) memcpy(host, slot, size_of(job, chunk));
        else if (job->streaming) stream_to_slot(slot, host, size_of(job, chunk));
        else memcpy(slot, host, size_of(job, chunk));
        job->copied[chunk % job->slots] = chunk + 1;
    }
    return NULL;
}

static int start_helper(Job *job, pthread_t *helper) {
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, 1 << 20);  // small enough for libc to keep for next time
    int error = pthread_create(helper, &options, help, job);
    pthread_attr_destroy(&options);
    return error;
}

// An upload needs its own chunk copied in, a download the slot's previous chunk copied out.
static bool can_queue(Job *job, long chunk) {
    return chunk < job->chunks &&
           job->copied[chunk % job->slots] > (job->upload ? chunk : chunk - job->slots);
}

// A transfer stops at the ring's end, and leaves most slots to the helpers.
static int queue(Job *job) {
    long first = job->queued, end = first + 1, most = job->slots / 8;
    while (end - first < most && end % job->slots && can_queue(job, end)) ++end;
    job->ends[first % job->slots] = job->queued = end;
    ++job->in_flight;
    char *slot = slot_of(job, first), *device = job->device + first * job->slot_bytes;
    size_t nbytes = (end - 1 - first) * job->slot_bytes + size_of(job, end - 1);
    int status = job->memcpy_async(job->upload ? device : slot, job->upload ? slot : device, nbytes,
                                   job->stream);
    return status ? status : job->event_record(job->events[first % job->slots], job->stream);
}

static int poll_oldest(Job *job) {
    long slot = job->completed % job->slots;
    int status = job->event_query(job->events[slot]);
    if (status) return status == NOT_READY ? 0 : status;
    job->completed = job->ends[slot];
    --job->in_flight;
    return 0;
}

// Returns the driver's status, or minus the error number if no thread could be started.
static int run(Job *job, int wanted) {
    pthread_t helpers[MAX_SLOTS];
    int started = 0, status = 0;
    while (!status && job->completed < job->chunks) {
        if (started && job->in_flight < MAX_IN_FLIGHT && can_queue(job, job->queued)) {
            status = queue(job);
        } else if (started < wanted) {  // one at a time: each takes tens of microseconds
            int error = start_helper(job, helpers + started);
            if (error && !started) return -error;
            if (error) wanted = started;
            else ++started;
        } else if (job->in_flight) {
            status = poll_oldest(job);
        } else {
            sched_yield();
        }
    }
    job->abandoned = status != 0;
    while (started) pthread_join(helpers[--started], NULL);
    return status;
}

// transfer((cuMemcpyAsync, cuEventRecord, cuEventQuery), (ring, events, slots, slot_bytes),
//          upload, host, device, nbytes, stream, helpers, streaming) -> the driver's status
static PyObject *transfer(PyObject *module, PyObject *arguments) {
    Job job = {0};
    int helpers, status;
    if (!PyArg_ParseTuple(arguments, "(KKK)(KKll)pKKlKip", &job.memcpy_async, &job.event_record,
                          &job.event_query, &job.ring, &job.events, &job.slots, &job.slot_bytes,
                          &job.upload, &job.host, &job.device, &job.nbytes, &job.stream, &helpers,
                          &job.streaming))
        return NULL;
    if (helpers < 1 || helpers > job.slots || job.slots > MAX_SLOTS || job.slot_bytes < 1)
        return PyErr_Format(PyExc_ValueError, "need 1 <= helpers <= slots <= %d", MAX_SLOTS);
    job.chunks = (job.nbytes + job.slot_bytes - 1) / job.slot_bytes;
    Py_BEGIN_ALLOW_THREADS
    status = run(&job, helpers);
    Py_END_ALLOW_THREADS
    if (status >= 0) return PyLong_FromLong(status);
    errno = -status;
    return PyErr_SetFromErrno(PyExc_OSError);
}

PyMODINIT_FUNC PyInit_staging(void) {
    static PyMethodDef methods[] = {{"transfer", transfer, METH_VARARGS}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "staging", NULL, -1, methods};
    return PyModule_Create(&module);
}
