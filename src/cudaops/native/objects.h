// Reads Python objects without raising.

#include <Python.h>
#include <stdbool.h>

// What the extensions cannot handle is left to Python, which also words the errors.
static bool decline(void) {
    PyErr_Clear();
    return false;
}

static inline bool read_integer(PyObject *object, long long least, long long most,
                                long long *value) {
    if (!PyLong_Check(object)) return false;
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow && least <= *value && *value <= most;
}

static inline bool read_attribute(PyObject *object, PyObject *name, long long *value) {
    PyObject *attribute = PyObject_GetAttr(object, name);
    bool found = attribute && read_integer(attribute, 0, INT64_MAX, value);
    Py_XDECREF(attribute);
    return found || decline();
}
