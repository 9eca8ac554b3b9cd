"""Asks the compiler for the types of a kernel's parameters, since the driver knows only sizes.

`TEMPLATES` is compiled after the kernel's source. `expression` names an instance of them whose
template arguments are the parameters' kinds, and those can be read from its mangled name.
"""

import re

from .scalars import Kind

# The letters are the values of `Kind`. Each name has a prefix, so that no macro of the user's
# replaces it. `cudaops_show` adds an empty kernel to the module, which is never launched.
TEMPLATES = """

template <class cudaops_T, bool = __is_enum(cudaops_T),
          bool = __is_class(cudaops_T) || __is_union(cudaops_T), class = void>
struct cudaops_kind { static const char cudaops_code = 's'; };

template <class cudaops_T>
struct cudaops_kind<cudaops_T, false, false, decltype(void(cudaops_T() * 2))> {
    static const char cudaops_code = cudaops_T(2) == cudaops_T(1) ? '?'
                                   : cudaops_T(1) / 2 > 0         ? 'f'
                                   : cudaops_T(-1) < cudaops_T(1) ? 'i' : 'u';
};
template <class cudaops_T>
struct cudaops_kind<cudaops_T, true, false> : cudaops_kind<__underlying_type(cudaops_T)> {};
template <class cudaops_T>
struct cudaops_kind<cudaops_T*, false, false> { static const char cudaops_code = 'p'; };
template <class cudaops_T>
struct cudaops_kind<const cudaops_T*, false, false> { static const char cudaops_code = 'c'; };
template <class cudaops_T>
struct cudaops_kind<cudaops_T&, false, false> : cudaops_kind<cudaops_T*> {};
#ifdef __CUDA_FP16_TYPES_EXIST__
template <> struct cudaops_kind<__half> { static const char cudaops_code = 'f'; };
#endif
#ifdef __CUDA_BF16_TYPES_EXIST__
template <> struct cudaops_kind<__nv_bfloat16> { static const char cudaops_code = 'b'; };
#endif

template <char...> struct cudaops_codes;
template <class... cudaops_T>
__device__ cudaops_codes<cudaops_kind<cudaops_T>::cudaops_code...>*
cudaops_codes_of(void (*)(cudaops_T...));
template <class> __global__ void cudaops_show() {}
"""


def expression(name: str) -> str:
    """The name expression that shows the parameters of the kernel `name`."""
    return f"cudaops_show<decltype(cudaops_codes_of({name}))>"


def kinds_in(mangled: bytes) -> tuple[Kind, ...]:
    """Read the kinds from the expression's mangled name, where 'f' appears as `Lc102E`."""
    return tuple(Kind(chr(int(code))) for code in re.findall(rb"Lc(\d+)E", mangled))
