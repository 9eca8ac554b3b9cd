// Kernel.launch for numbers, for arrays that share one stream, and for tensors on any.
//
// It launches only where kernel.py would do just the same, and hands it every other call.

#include "arrays.h"

#include <math.h>

#define MAX_PARAMETERS 512

// The arguments of launcher().
enum { KERNEL, FALLBACK, HANDLE_OF, LEND_BUFFERS, REGULARS, FOLLOW_TORCH, LEND_TENSORS, FIELDS };

// scalars.py's Kind. The pointers are not named, since here they are just unsigned integers.
enum { BOOL = '?', SIGNED = 'i', FLOAT = 'f', BFLOAT16 = 'b', STRUCT = 's' };

typedef struct {
    uint8_t kind, size;
} Type;

typedef struct {
    LaunchKernel launch;
    void *function;
    long long device, most_shared_bytes, count;
    Type types[];
} Kernel;

typedef union {
    long long integer;  // little-endian, so it is every narrower integer too
    float f32;
    double f64;
} Parameter;

typedef struct {
    long long grid[3], block[3], shared_bytes, stream;
    int owners;
    PyObject *named;  // the caller's stream
    bool aside;       // whether that is not the tensors' own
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

static bool read_float(double value, Type type, Parameter *parameter) {
    if (type.kind != FLOAT) return false;
    parameter->f64 = value;
    if (type.size != 4) return type.size == 8;
    parameter->f32 = (float)value;
    return !isinf(parameter->f32) || isinf(value);
}

static bool read_int(PyObject *object, Type type, Parameter *parameter) {
    if (type.kind == BFLOAT16 || type.kind == STRUCT) return false;
    if (type.kind == FLOAT)
        return read_integer(object, INT64_MIN, INT64_MAX, &parameter->integer) &&
               read_float((double)parameter->integer, type, parameter);
    bool is_signed = type.kind == SIGNED;
    int bits = type.kind == BOOL ? 1 : 8 * type.size - is_signed;
    long long most = bits < 63 ? (1LL << bits) - 1 : INT64_MAX;
    return read_integer(object, is_signed ? -most - 1 : 0, most, &parameter->integer);
}

// A NumPy scalar. Its buffer's format is a code of the struct module.
static bool read_scalar(PyObject *object, Type type, Parameter *parameter) {
    Py_buffer bytes;
    if (PyObject_GetBuffer(object, &bytes, PyBUF_FORMAT)) return decline();
    const char *formats = type.kind == FLOAT ? "efd" : "bBhHiIlLqQ";
    bool fits = bytes.len == type.size && type.kind != BFLOAT16 &&
                (type.kind == STRUCT || (bytes.format && strchr(formats, *bytes.format)));
    if (fits) memcpy(parameter, bytes.buf, type.size);
    PyBuffer_Release(&bytes);
    return fits;
}

static bool read_argument(const Kernel *kernel, PyObject *object, Type type, Parameter *parameter,
                          int *owners) {
    if (type.size > sizeof(Parameter)) return false;
    if (PyLong_Check(object)) return read_int(object, type, parameter);
    if (PyFloat_CheckExact(object)) return read_float(PyFloat_AS_DOUBLE(object), type, parameter);
    Array array = {0};
    if (type.size == sizeof(void *) && type.kind != FLOAT &&
        (object == Py_None || read_device_array(object, false, &array))) {
        parameter->integer = array.address;
        *owners |= array.library;
        return object == Py_None || array.device == kernel->device;
    }
    return PyObject_TypeCheck(object, (PyTypeObject *)libraries.scalar_type) &&
           read_scalar(object, type, parameter);
}

static bool read_keywords(PyObject *const *fields, PyObject *const *values, PyObject *keywords,
                          Launch *launch) {
    const Kernel *kernel = (Kernel *)PyBytes_AS_STRING(fields[KERNEL]);
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
        PyObject *name = PyTuple_GET_ITEM(keywords, i);
        if (!PyUnicode_CompareWithASCIIString(name, "stream")) {
            launch->named = values[i];
            if (!read_stream(values[i], fields[HANDLE_OF], &launch->stream)) return false;
        } else if (PyUnicode_CompareWithASCIIString(name, "shared_bytes") ||
                   !read_integer(values[i], 0, kernel->most_shared_bytes, &launch->shared_bytes)) {
            return false;
        }
    }
    return true;
}

static bool try_launch(PyObject *const *fields, PyObject *const *given, Launch *launch) {
    const Kernel *kernel = (Kernel *)PyBytes_AS_STRING(fields[KERNEL]);
    if (!read_extent(given[0], launch->grid) || !read_extent(given[1], launch->block)) return false;
    Parameter parameters[MAX_PARAMETERS];
    void *table[MAX_PARAMETERS];
    for (Py_ssize_t i = 0; i < kernel->count; ++i) {
        table[i] = parameters + i;
        if (!read_argument(kernel, given[2 + i], kernel->types[i], parameters + i, &launch->owners))
            return false;
    }
    bool may_go_aside = launch->owners == TORCH && launch->stream != NO_STREAM;
    launch->aside = !find_only_stream(launch->owners, kernel->device, &launch->stream);
    if (launch->aside &&
        !(may_go_aside && follow_torch(fields[FOLLOW_TORCH], launch->stream, kernel->device)))
        return false;
    const long long *grid = launch->grid, *block = launch->block;
    int status;
    Py_BEGIN_ALLOW_THREADS  // the driver blocks when its queue is full
    status = kernel->launch(kernel->function, grid[0], grid[1], grid[2], block[0], block[1],
                            block[2], launch->shared_bytes, launch->stream,
                            kernel->count ? table : NULL, NULL);
    Py_END_ALLOW_THREADS
    return status == 0;
}

static bool lend_buffers(PyObject *const *fields, PyObject *const *arguments, Py_ssize_t count,
                         long long stream) {
    PyObject *buffers[MAX_PARAMETERS];
    Py_ssize_t lent = 0;
    for (Py_ssize_t i = 0; i < count; ++i) {
        if (!is_exactly(arguments[i], libraries.buffer_type)) continue;
        PyObject *id = PyLong_FromVoidPtr(arguments[i]);
        if (!id) return false;
        if (stream || PySet_Contains(fields[REGULARS], id) != 1) buffers[lent++] = arguments[i];
        Py_DECREF(id);
    }
    return !lent || hold(fields[LEND_BUFFERS], stream, buffers, lent);
}

static PyObject *lend_tensors(PyObject *function, PyObject *const *arguments, Py_ssize_t count,
                              const Launch *launch, long long device) {
    PyObject *tensors = PyList_New(0);
    for (Py_ssize_t i = 0; tensors && i < count; ++i)
        if (is_tensor(arguments[i]) && PyList_Append(tensors, arguments[i])) Py_CLEAR(tensors);
    if (!tensors) return NULL;
    return PyObject_CallFunction(function, "NLOL", tensors, launch->stream, launch->named, device);
}

static PyObject *launch(PyObject *self, PyObject *const *given, Py_ssize_t count,
                        PyObject *keywords) {
    PyObject *const *fields = PySequence_Fast_ITEMS(self);
    const Kernel *kernel = (Kernel *)PyBytes_AS_STRING(fields[KERNEL]);
    Launch found = {.stream = NO_STREAM};
    if (count != kernel->count + 2 || kernel->count > MAX_PARAMETERS || !know_libraries() ||
        !read_keywords(fields, given + count, keywords, &found) ||
        !try_launch(fields, given, &found))
        return PyObject_Vectorcall(fields[FALLBACK], given, count, keywords);
    if (found.aside)
        return lend_tensors(fields[LEND_TENSORS], given + 2, count - 2, &found, kernel->device);
    if (found.owners & CORE && !lend_buffers(fields, given + 2, count - 2, found.stream))
        return NULL;
    Py_RETURN_NONE;
}

// launcher(the fields, in the enum's order) -> a function like Kernel.launch
static PyObject *launcher(PyObject *module, PyObject *fields) {
    static PyMethodDef method = {
        "launch", (PyCFunction)launch, METH_FASTCALL | METH_KEYWORDS,
        "launch($self, /, grid, block, *arguments, stream=None, shared_bytes=0)\n--\n\n"
        "Queue the kernel. See cudaops.Kernel.launch."};
    if (PyTuple_GET_SIZE(fields) != FIELDS || !PyBytes_Check(PyTuple_GET_ITEM(fields, KERNEL)))
        return PyErr_Format(PyExc_TypeError, "see launch.c for the arguments of launcher");
    return PyCFunction_New(&method, fields);
}

PyMODINIT_FUNC PyInit_launch(void) {
    static PyMethodDef methods[] = {
        {"introduce", introduce, METH_O}, {"launcher", launcher, METH_VARARGS}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "launch", NULL, -1, methods};
    return PyModule_Create(&module);
}
