// upload and download for small arrays, tensors and cuda.core buffers.
//
// It copies only where transfer.py would do just the same. Otherwise it has done nothing.

#include "tensor.h"

enum { CPU = 1, COMPLEX = 5 };  // DLPack's codes for a device and for a type

// The fields of the tuple of constants, and of the one that DRIVER_OF gives for a device.
enum { ARRAY_TYPE, BUFFER_TYPE, DEVICE_TYPE, SIZE_LIMIT, DRIVER_OF };
enum { CONTEXT, GET_CONTEXT, DOWNLOAD, UPLOAD, SYNCHRONIZE, DRIVER_FIELDS };

typedef int (*GetContext)(void **context);
typedef int (*Memcpy)(long long target, long long source, size_t nbytes, void *stream);
typedef int (*Synchronize)(void *stream);

typedef struct {
    long long address, nbytes, device;
    void *stream;
    bool has_stream;
} Memory;

static PyObject *handle_name, *size_name, *device_id_name, *is_neg_name;

static bool read_tensor(PyObject *object, long device_type, Memory *memory) {
    Tensor tensor;
    if (!view_tensor(object, &tensor, &memory->stream) || tensor.device_type != device_type ||
        tensor.type_code == COMPLEX)  // it may be lazily conjugated, which DLPack does not show
        return false;
    memory->address = (intptr_t)tensor.data;
    memory->nbytes = tensor.bits * tensor.lanes / 8;
    for (int axis = 0; axis < tensor.ndim; ++axis) memory->nbytes *= tensor.shape[axis];
    memory->device = tensor.device;
    return memory->has_stream = true;
}

static bool read_host(PyObject *const *constants, PyObject *object, bool upload, Memory *memory) {
    if (!Py_IS_TYPE(object, (PyTypeObject *)constants[ARRAY_TYPE])) {
        if (!read_tensor(object, CPU, memory)) return false;
        PyObject *negated = PyObject_CallMethodNoArgs(object, is_neg_name);
        bool plain = negated == Py_False;
        Py_XDECREF(negated);
        return plain || decline();
    }
    Py_buffer bytes;
    int flags = PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (upload ? 0 : PyBUF_WRITABLE);
    if (PyObject_GetBuffer(object, &bytes, flags)) return decline();
    bool has_objects = strchr(bytes.format, 'O');
    memory->address = (intptr_t)bytes.buf;
    memory->nbytes = bytes.len;
    PyBuffer_Release(&bytes);  // the caller's reference keeps the array's memory in place
    return !has_objects;
}

static bool read_device(PyObject *const *constants, PyObject *object, Memory *memory) {
    if (!Py_IS_TYPE(object, (PyTypeObject *)constants[BUFFER_TYPE]))
        return read_tensor(object, PyLong_AsLong(constants[DEVICE_TYPE]), memory);
    return read_attribute(object, device_id_name, &memory->device) &&
           read_attribute(object, handle_name, &memory->address) &&
           read_attribute(object, size_name, &memory->nbytes);
}

static bool read_driver(PyObject *driver_of, long long device, void *driver[DRIVER_FIELDS]) {
    PyObject *fields = PyObject_CallFunction(driver_of, "L", device);
    if (!fields) return decline();
    for (int i = 0; i < DRIVER_FIELDS; ++i)
        driver[i] = PyLong_AsVoidPtr(PyTuple_GET_ITEM(fields, i));
    Py_DECREF(fields);
    void *current;
    return !((GetContext)driver[GET_CONTEXT])(&current) && current == driver[CONTEXT];
}

// try_transfer(constants, host, device, stream or None, upload, blocking)
//     -> the driver's status, or None
static PyObject *try_transfer(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    if (count != 6 || !PyTuple_Check(given[0]))
        return PyErr_Format(PyExc_TypeError, "see transfer.c for the arguments of try_transfer");
    PyObject *const *constants = PySequence_Fast_ITEMS(given[0]);
    bool upload = given[4] == Py_True, blocking = given[5] == Py_True;
    Memory near = {0}, far = {0};
    if (!PyBool_Check(given[5]) || !read_host(constants, given[1], upload, &near) ||
        !read_device(constants, given[2], &far) || near.nbytes != far.nbytes || !near.address ||
        !far.address || !far.nbytes || far.nbytes >= PyLong_AsLongLong(constants[SIZE_LIMIT]))
        Py_RETURN_NONE;

    long long stream = (intptr_t)far.stream;
    void *driver[DRIVER_FIELDS];
    if ((given[3] != Py_None && !read_integer(given[3], 0, INT64_MAX, &stream)) ||
        (far.has_stream && (void *)stream != far.stream) ||
        !read_driver(constants[DRIVER_OF], far.device, driver))
        Py_RETURN_NONE;

    const Memory *source = upload ? &near : &far, *target = upload ? &far : &near;
    Memcpy copy = (Memcpy)driver[upload ? UPLOAD : DOWNLOAD];
    int status;
    Py_BEGIN_ALLOW_THREADS
    status = copy(target->address, source->address, far.nbytes, (void *)stream);
    if (!status && blocking) status = ((Synchronize)driver[SYNCHRONIZE])((void *)stream);
    Py_END_ALLOW_THREADS
    return PyLong_FromLong(status);
}

PyMODINIT_FUNC PyInit_transfer(void) {
    static PyMethodDef methods[] = {{"try_transfer", (PyCFunction)try_transfer, METH_FASTCALL}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "transfer", NULL, -1, methods};
    handle_name = PyUnicode_InternFromString("handle");
    size_name = PyUnicode_InternFromString("size");
    device_id_name = PyUnicode_InternFromString("device_id");
    is_neg_name = PyUnicode_InternFromString("is_neg");
    return PyErr_Occurred() ? NULL : PyModule_Create(&module);
}
