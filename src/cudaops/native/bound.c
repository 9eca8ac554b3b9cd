// A bound launch whose arrays are where they were, and share one stream or are all tensors.
//
// It launches only where bound.py would do just the same, and hands it every other call.

#include "arrays.h"

// The fields of a bound launch, and of its plan.
enum { PLAN, FALLBACK };
enum { RECORD, BUFFERS, AFTER, FOLLOW_TORCH, AFTER_ASIDE };

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
} Shape;

// CUlaunchConfig.
typedef struct {
    Shape shape;
    long long stream;
    void *attributes;
    unsigned attribute_count;
} Config;

// cuLaunchKernelEx, given the parameters as one block, is the driver's shortest way in.
typedef struct {
    int (*launch)(const Config *config, void *function, void **parameters, void **extra);
    void *function, **extra;
    long long stream, home;
    Shape shape;
    unsigned device, owners, watches;
    struct {
        const uint64_t *word;
        uint64_t value;
    } watched[];
} Record;

static bool is_unmoved(const Record *record, PyObject *buffers) {
    for (unsigned i = 0; i < record->watches; ++i)
        if (*record->watched[i].word != record->watched[i].value) return false;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(buffers); ++i) {
        long long address;
        if (!read_attribute(PyTuple_GET_ITEM(buffers, i), names.handle, &address) || !address)
            return false;
    }
    return true;
}

// Gives what is to be called next, which may be None, or NULL if nothing was launched.
static PyObject *try_launch(PyObject *plan) {
    const Record *record = (Record *)PyBytes_AS_STRING(PyTuple_GET_ITEM(plan, RECORD));
    long long stream = record->stream;
    PyObject *after = PyTuple_GET_ITEM(plan, AFTER);
    if (!know_libraries() || !is_unmoved(record, PyTuple_GET_ITEM(plan, BUFFERS))) return NULL;
    if (!find_only_stream(record->owners, record->device, &stream)) {
        if (record->owners != TORCH || record->stream == NO_STREAM ||
            !follow_torch(PyTuple_GET_ITEM(plan, FOLLOW_TORCH), stream, record->device))
            return NULL;
        after = PyTuple_GET_ITEM(plan, AFTER_ASIDE);
    }
    if (record->home != NO_STREAM && record->home != stream) return NULL;
    Config config = {record->shape, stream};
    int status;
    Py_BEGIN_ALLOW_THREADS  // the driver blocks when its queue is full
    status = record->launch(&config, record->function, NULL, record->extra);
    Py_END_ALLOW_THREADS
    return status ? NULL : after;
}

// The fallback launches, and returns a new plan if the arrays have moved.
static PyObject *fall_back(PyObject *self) {
    PyObject *plan = PyObject_CallNoArgs(PyList_GET_ITEM(self, FALLBACK));
    if (!plan || plan == Py_None) return plan;
    PyList_SetItem(self, PLAN, plan);
    Py_RETURN_NONE;
}

static PyObject *bound(PyObject *self, PyObject *const *given, Py_ssize_t count) {
    if (count) return PyErr_Format(PyExc_TypeError, "a bound launch takes no arguments");
    PyObject *plan = Py_NewRef(PyList_GET_ITEM(self, PLAN));  // another thread may replace it
    PyObject *after = try_launch(plan), *result;
    if (!after) result = fall_back(self);
    else result = after == Py_None ? Py_NewRef(Py_None) : PyObject_CallNoArgs(after);
    Py_DECREF(plan);
    return result;
}

// bind(plan, fallback) -> a function of no arguments
static PyObject *bind(PyObject *module, PyObject *arguments) {
    static PyMethodDef method = {"bound", (PyCFunction)bound, METH_FASTCALL,
                                 "bound($self, /)\n--\n\nQueue the launch."};
    PyObject *plan, *fallback;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &plan, &fallback)) return NULL;
    PyObject *self = PySequence_List(arguments);
    PyObject *function = self ? PyCFunction_New(&method, self) : NULL;
    Py_XDECREF(self);
    return function;
}

PyMODINIT_FUNC PyInit_bound(void) {
    static PyMethodDef methods[] = {
        {"introduce", introduce, METH_O}, {"bind", bind, METH_VARARGS}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "bound", NULL, -1, methods};
    return PyModule_Create(&module);
}
