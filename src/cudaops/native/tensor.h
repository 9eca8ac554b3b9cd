// Reads a tensor through DLPack's C exchange API, which torch has, without calling into Python.

#include "objects.h"

#include <stdint.h>

// The parts of the DLPack 1.x ABI that are used here.
typedef struct {
    char *data;
    int32_t device_type, device, ndim;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} Tensor;

typedef struct {
    uint32_t major, minor;
    void *unused[4];
    int (*view)(PyObject *object, Tensor *tensor);
    int (*current_stream)(int device_type, int32_t device, void **stream);
} Exchange;

static bool is_contiguous(const Tensor *tensor) {
    int64_t step = 1;
    for (int axis = tensor->ndim - 1; axis >= 0 && tensor->strides; --axis) {
        if (tensor->shape[axis] != 1 && tensor->strides[axis] != step) return false;
        step *= tensor->shape[axis];
    }
    return true;
}

// Describes a contiguous tensor, and gives the stream on which its library now queues work.
static bool view_tensor(PyObject *object, Tensor *tensor, void **stream) {
    static PyObject *name;
    if (!name && !(name = PyUnicode_InternFromString("__dlpack_c_exchange_api__")))
        return decline();
    PyObject *capsule = PyObject_GetAttr((PyObject *)Py_TYPE(object), name);
    if (!capsule) return decline();
    const Exchange *api = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    Py_DECREF(capsule);  // the table lives as long as the process
    if (!api || api->major != 1 || !api->view || api->view(object, tensor) ||
        api->current_stream(tensor->device_type, tensor->device, stream))
        return decline();
    tensor->data += tensor->byte_offset;
    return is_contiguous(tensor);
}
