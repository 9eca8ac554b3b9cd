"""A stand-in for libcuda.so.1, whose one device only counts how long it is waited for."""

import subprocess

_SOURCE = """
static long queued, waited;
static int is_capturing;
static void *current;
long queued_us(void) { return queued; }
long waited_us(void) { return waited; }
void launch(int us) { queued += us; }
void capture(void) { is_capturing = 1; }
int is_broken(void) { return is_capturing == 2; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDevicePrimaryCtxGetState(int device, int *flags, int *active) { *active = 1; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &queued; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxSynchronize(void) {
    if (is_capturing) is_capturing = 2;
    if (current) waited += queued, queued = 0;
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
