// The checks of copy() for its common case. Read from Python, they cost as much as the launch.

#include "tensor.h"

enum { FLOAT = 2, BFLOAT = 4 };  // DLPack's type codes

static bool is_supported(const Tensor *x) {
    return (x->type_code == FLOAT && x->bits == 32) ||
           ((x->type_code == FLOAT || x->type_code == BFLOAT) && x->bits == 16);
}

// flat_pair(x, y) -> (source, target, nbytes, device, stream), if the two are contiguous, alike,
// of a supported dtype, not empty and disjoint. Otherwise None.
static PyObject *flat_pair(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "flat_pair takes two tensors");
    Tensor x, y;
    void *stream;
    if (!view_tensor(given[0], &x, &stream) || !view_tensor(given[1], &y, &stream) ||
        x.device_type != y.device_type || x.device != y.device || x.ndim != y.ndim ||
        x.type_code != y.type_code || x.bits != y.bits || !is_supported(&x))
        Py_RETURN_NONE;
    long long nbytes = x.bits / 8, source = (intptr_t)x.data, target = (intptr_t)y.data;
    for (int axis = 0; axis < x.ndim; ++axis) {
        if (x.shape[axis] != y.shape[axis]) Py_RETURN_NONE;
        nbytes *= x.shape[axis];
    }
    if (!nbytes || !source || !target || llabs(source - target) < nbytes) Py_RETURN_NONE;
    return Py_BuildValue("LLLiL", source, target, nbytes, x.device, (long long)stream);
}

PyMODINIT_FUNC PyInit_pair(void) {
    static PyMethodDef methods[] = {{"flat_pair", (PyCFunction)flat_pair, METH_FASTCALL}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "pair", NULL, -1, methods};
    return PyModule_Create(&module);
}
