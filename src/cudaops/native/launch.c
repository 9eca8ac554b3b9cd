// Kernel.launch for numbers, tensors and cuda.core buffers that share one stream.
//
// It launches only where kernel.py would do just the same. Otherwise it has done nothing.

#include "tensor.h"

#include <math.h>

#define MAX_PARAMETERS 512

typedef int (*LaunchKernel)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                            unsigned block_x, unsigned block_y, unsigned block_z,
                            unsigned shared_bytes, void *stream, void **parameters, void **extra);

// The fields of the tuple that describes a kernel.
enum { LAUNCH_KERNEL, FUNCTION, DEVICE_TYPE, DEVICE, SIZES, BUFFER_TYPE, SCALAR_TYPE };

typedef union {
    long long integer;  // little-endian, so it is every narrower integer too
    float f32;
    double f64;
    void *pointer;
} Parameter;

typedef struct {
    PyObject *const *kernel;
    long device_type, device;
    void *stream;
    bool has_stream;
} Launch;

static bool read_extent(PyObject *object, long long sizes[3]) {
    sizes[1] = sizes[2] = 1;
    if (!PyTuple_Check(object)) return read_integer(object, 1, UINT32_MAX, sizes);
    Py_ssize_t count = PyTuple_GET_SIZE(object);
    if (count < 1 || count > 3) return false;
    for (Py_ssize_t axis = 0; axis < count; ++axis)
        if (!read_integer(PyTuple_GET_ITEM(object, axis), 1, UINT32_MAX, sizes + axis))
            return false;
    return true;
}

static bool read_scalar(PyObject *object, long long size, Parameter *parameter) {
    Py_buffer bytes;
    if (PyObject_GetBuffer(object, &bytes, PyBUF_SIMPLE)) return decline();
    bool fits = bytes.len == size;
    if (fits) memcpy(parameter, bytes.buf, size);
    PyBuffer_Release(&bytes);
    return fits;
}

static PyObject *handle_name, *device_id_name;

static bool read_argument(Launch *launch, PyObject *object, long long size, Parameter *parameter) {
    if (PyLong_Check(object)) {
        long long most = size < 8 ? (1LL << 8 * size) - 1 : INT64_MAX;  // if unsigned
        long long least = size < 8 ? -most / 2 - 1 : INT64_MIN;         // if signed
        return read_integer(object, least, most, &parameter->integer);
    }
    if (PyFloat_CheckExact(object)) {
        double value = parameter->f64 = PyFloat_AS_DOUBLE(object);
        if (size != 4) return size == 8;
        parameter->f32 = (float)value;
        return !isinf(parameter->f32) || isinf(value);
    }
    if (PyObject_TypeCheck(object, (PyTypeObject *)launch->kernel[SCALAR_TYPE]))
        return read_scalar(object, size, parameter);
    if (size != sizeof(void *)) return false;
    if (object == Py_None) {
        parameter->pointer = NULL;
        return true;
    }
    if (Py_IS_TYPE(object, (PyTypeObject *)launch->kernel[BUFFER_TYPE])) {
        long long device;
        return read_attribute(object, device_id_name, &device) && device == launch->device &&
               read_attribute(object, handle_name, &parameter->integer);
    }
    Tensor tensor;
    void *stream;
    if (!view_tensor(object, &tensor, &stream) || tensor.device_type != launch->device_type ||
        tensor.device != launch->device || (launch->has_stream && stream != launch->stream))
        return false;
    parameter->pointer = tensor.data;
    launch->stream = stream;
    launch->has_stream = true;
    return true;
}

// try_launch(kernel, grid, block, arguments, stream or None, shared_bytes) -> whether it did
static PyObject *try_launch(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    if (count != 6 || !PyTuple_Check(given[0]) || !PyTuple_Check(given[3]))
        return PyErr_Format(PyExc_TypeError, "see launch.c for the arguments of try_launch");
    PyObject *const *kernel = PySequence_Fast_ITEMS(given[0]);
    PyObject *arguments = given[3];
    count = PyTuple_GET_SIZE(arguments);

    long long grid[3], block[3], shared_bytes, stream = 0;
    if (count > MAX_PARAMETERS || count != PyTuple_GET_SIZE(kernel[SIZES]) ||
        !read_extent(given[1], grid) || !read_extent(given[2], block) ||
        (given[4] != Py_None && !read_integer(given[4], 0, INT64_MAX, &stream)) ||
        !read_integer(given[5], 0, UINT32_MAX, &shared_bytes))
        Py_RETURN_FALSE;

    Launch launch = {kernel, PyLong_AsLong(kernel[DEVICE_TYPE]), PyLong_AsLong(kernel[DEVICE]),
                     (void *)stream, given[4] != Py_None};
    Parameter parameters[MAX_PARAMETERS];
    void *addresses[MAX_PARAMETERS];
    for (Py_ssize_t i = 0; i < count; ++i) {
        long long size;
        addresses[i] = parameters + i;
        if (!read_integer(PyTuple_GET_ITEM(kernel[SIZES], i), 1, sizeof(Parameter), &size) ||
            !read_argument(&launch, PyTuple_GET_ITEM(arguments, i), size, parameters + i))
            Py_RETURN_FALSE;
    }

    LaunchKernel launch_kernel = (LaunchKernel)PyLong_AsVoidPtr(kernel[LAUNCH_KERNEL]);
    void *function = PyLong_AsVoidPtr(kernel[FUNCTION]);
    int status;
    Py_BEGIN_ALLOW_THREADS  // the driver blocks when its queue is full
    status = launch_kernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                           shared_bytes, launch.stream, count ? addresses : NULL, NULL);
    Py_END_ALLOW_THREADS
    return PyBool_FromLong(status == 0);
}

PyMODINIT_FUNC PyInit_launch(void) {
    static PyMethodDef methods[] = {{"try_launch", (PyCFunction)try_launch, METH_FASTCALL}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "launch", NULL, -1, methods};
    handle_name = PyUnicode_InternFromString("handle");
    device_id_name = PyUnicode_InternFromString("device_id");
    return handle_name && device_id_name ? PyModule_Create(&module) : NULL;
}
