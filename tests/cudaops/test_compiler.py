import pytest

import cudaops

pytest.importorskip("cuda.core")

FILL = "template <typename T> __global__ void fill(T* out) { *out = VALUE; }"
SEVEN = {"define_macro": ("VALUE", "7")}


def test_a_template_compiles_with_no_gpu():
    code = cudaops.compile_cubin(FILL, "fill<short>", "sm_80", **SEVEN)
    assert code.code.startswith(b"\x7fELF")
    assert code.symbol_mapping["fill<short>"] in code.code


@pytest.mark.parametrize(
    ("name", "options", "culprit"), [("fill<int>", {}, "VALUE"), ("flil<int>", SEVEN, "flil")]
)
def test_the_compilers_message_is_passed_on(name, options, culprit):
    with pytest.raises(Exception, match=f'identifier "{culprit}" is undefined'):
        cudaops.compile_cubin(FILL, name, "sm_80", **options)


@pytest.mark.gpu
def test_kernels_are_cached_by_source_name_and_options():
    seven = cudaops.compile_kernel(FILL, "fill<int>", **SEVEN)
    eight = cudaops.compile_kernel(FILL, "fill<int>", define_macro=("VALUE", "8"))
    assert cudaops.compile_kernel(FILL, "fill<int>", **SEVEN) is seven
    assert cudaops.compile_kernel(FILL, "fill<float>", **SEVEN) is not seven
    assert seven.source_key != eight.source_key
    assert seven.module_key != eight.module_key
