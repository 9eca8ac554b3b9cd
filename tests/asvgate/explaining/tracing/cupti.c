/* Stands in for libcuda and libcupti. Records are written at the offsets of NVIDIA's headers. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define PUT(record, offset, type, value) (*(type *)((char *)(record) + (offset)) = (value))
enum { RECORD = 216, KERNEL = 10, MEMCPY = 1, MEMSET = 2, MULTIPLE_SUBSCRIBERS = 39 };
enum { DRIVER = 1, RESOURCE = 3, MODULE_LOADED = 6, ALLOC = 243, FREE = 245, OUT_OF_MEMORY = 2 };

int is_held, crashes;
static void (*callback)(void *, uint32_t, uint32_t, const void *);
static void (*request)(uint8_t **, size_t *, size_t *);
static void (*complete)(void *, uint32_t, uint8_t *, size_t, size_t);
static uint8_t *buffer;
static size_t size, used;
static uint32_t correlation;
static char enabled[RESOURCE + 1][256];

static void call(const char *name, uint32_t number, void *parameters, int result) {
    uint64_t data[9] = {0};
    PUT(data, 8, const char *, name);
    PUT(data, 16, void *, parameters);
    PUT(data, 24, int *, &result);
    PUT(data, 64, uint32_t, ++correlation);
    for (uint32_t site = 0; callback && enabled[DRIVER][number] && site < 2; site++) {
        PUT(data, 0, uint32_t, site);
        callback(0, DRIVER, number, data);
    }
}

void driver_call(const char *name) { call(name, 0, 0, 0); }

/* The copy is spoilt afterwards, since what a callback is given lasts no longer than it does. */
void load_module(const char *cubin, int bytes) {
    uint64_t module[] = {1, bytes, (uint64_t)memcpy(malloc(bytes), cubin, bytes)};
    uint64_t data[] = {0, 0, (uint64_t)module};
    if (callback && enabled[RESOURCE][MODULE_LOADED]) callback(0, RESOURCE, MODULE_LOADED, data);
    memset((void *)module[2], 0, bytes);
}

int allocate(int mebibytes) {
    static uint64_t address;
    uint64_t parameters[4] = {(uint64_t)&address, (uint64_t)mebibytes << 20};
    address++;
    call("cuMemAlloc_v2", ALLOC, parameters, mebibytes > 80000 ? OUT_OF_MEMORY : 0);
    return address;
}

void release(int address) { call("cuMemFree_v2", FREE, (uint64_t[4]){address}, 0); }

static uint8_t *record(uint32_t kind, int nanoseconds) {
    static uint8_t lost[RECORD];
    size_t most;
    if (request && !buffer) request(&buffer, &size, &most);
    if (!buffer || used + RECORD > size) return lost;
    uint8_t *at = buffer + used;
    used += RECORD;
    PUT(at, 0, uint32_t, kind);
    PUT(at, 16, uint64_t, 1000);
    PUT(at, 24, uint64_t, 1000 + nanoseconds);
    return at;
}

void launch_kernel(const char *name, int registers, int blocks, int nanoseconds) {
    driver_call("cuLaunchKernel_ptsz");
    uint8_t *at = record(KERNEL, nanoseconds);
    PUT(at, 6, uint16_t, registers);
    memcpy(at + 52, (int32_t[]){blocks, 2, 1, 128, 1, 1, 1000, 24}, 32);
    PUT(at, 92, uint32_t, correlation);
    PUT(at, 104, const char *, name);
}

void launch(int blocks, int nanoseconds) {
    launch_kernel("_ZN3ops5scaleIfEEvPT_", 16, blocks, nanoseconds);
}

void fill(int bytes) {
    driver_call("cuMemsetD8Async");
    uint8_t *at = record(MEMSET, 1);
    PUT(at, 8, uint64_t, bytes);
    PUT(at, 44, uint32_t, correlation);
}

void upload(int memory, int bytes) {
    driver_call("cuMemcpyHtoDAsync_v2");
    uint8_t *at = record(MEMCPY, 1);
    at[5] = memory;
    at[6] = 3;
    PUT(at, 8, uint64_t, bytes);
    PUT(at, 44, uint32_t, correlation);
}

int cuCtxGetCurrent(void) { return 0; }
int cuDeviceGetCount(void) { return 0; }
int cuCtxSynchronize(void) { return driver_call("cuCtxSynchronize"), 0; }
int cuptiEnableDomain(int on, void *_, int domain) { return !memset(enabled[domain], on, 256); }
int cuptiEnableCallback(int on, void *_, int domain, int at) { return enabled[domain][at] = on, 0; }
int cuptiActivityEnable(void) { return 0; }
int cuptiActivityDisable(void) { return 0; }
int cuptiUnsubscribe(void) { return callback = 0, request = 0, 0; }
int cuptiActivityRegisterCallbacks(void *a, void *b) { return request = a, complete = b, 0; }

int cuptiGetCallbackName(int domain, int number, const char **name) {
    *name = number == ALLOC ? "cuMemAlloc_v2" : number == FREE ? "cuMemFree_v2" : 0;
    return !*name;
}

int cuptiSubscribe(void *subscriber, void *function) {
    if (crashes || getenv("TOY_CUPTI_CRASHES")) raise(SIGSEGV);
    if (is_held) return MULTIPLE_SUBSCRIBERS;
    return callback = function, 0;
}

int cuptiActivityFlushAll(void) {
    if (buffer) complete(0, 0, buffer, size, used);
    return buffer = 0, used = 0;
}

int cuptiActivityGetNextRecord(uint8_t *start, size_t valid, uint8_t **at) {
    *at = *at ? *at + RECORD : start;
    return *at >= start + valid;
}
