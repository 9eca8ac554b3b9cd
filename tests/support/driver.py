"""A stand-in for libcuda.so.1, whose one device works off a queue of waits."""

import subprocess

_SOURCE = """
#include <stdlib.h>
#include <time.h>
static double busy_until;
static int is_capturing;
static void *current;
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}
int queued_us(void) { return busy_until > now() ? 1 + (busy_until - now()) * 1e6 : 0; }
void launch(int us) { busy_until = (queued_us() ? busy_until : now()) + us * 1e-6; }
void capture(void) { is_capturing = 1; }
int is_broken(void) { return is_capturing == 2; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDevicePrimaryCtxGetState(int device, int *flags, int *active) { *active = 1; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &busy_until; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxSynchronize(void) {
    if (is_capturing) is_capturing = 2;
    while (current && queued_us()) {}
    return 0;
}
"""


def build_driver(folder):
    """Its context is never current by itself, as with a library that launches from a thread."""
    source, driver = folder / "driver.c", folder / "libcuda.so.1"
    source.write_text(_SOURCE)
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", driver, source], check=True
    )
    return driver
