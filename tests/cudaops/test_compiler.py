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


@pytest.mark.parametrize("header", ["cuda_fp16.h", "cuda_fp8.h", "mma.h", "cuda/std/cstdint"])
def test_the_toolkits_headers_are_found(header):
    source = f"#include <{header}>\n__global__ void k() {{}}"
    assert cudaops.compile_cubin(source, "k", "sm_80").code.startswith(b"\x7fELF")


def test_the_callers_headers_come_before_the_toolkits(tmp_path):
    (tmp_path / "cuda_fp16.h").write_text("#define VALUE 7")
    options = {"include_path": tmp_path, "pre_include": ["cuda_fp16.h"]}
    assert cudaops.compile_cubin(FILL, "fill<int>", "sm_80", **options).code.startswith(b"\x7fELF")


def _kinds(source, name="k", **options):
    from cudaops.compiler import compile_with_kinds

    code, kinds = compile_with_kinds(source, name, {"arch": "sm_80", **options})
    assert code.symbol_mapping[name] in code.code
    return "".join(kind.value for kind in kinds)


def test_pointers_to_const_are_told_from_the_rest():
    source = "template <class T, bool> __global__ void k(const T* __restrict__, T* const, T**) {}"
    assert _kinds(source, "k<int, false>") == "cpp"
    assert _kinds(source, "k<const int, true>") == "ccp"


def test_the_kind_of_each_parameter_is_found():
    expected = {
        "bool": "?",
        "short": "i",
        "size_t": "u",
        "Mode": "u",
        "const float": "f",
        "double": "f",
        "half": "f",
        "nv_bfloat16": "b",
        "float2": "s",
        "void*": "p",
    }
    source = f"""#include <cuda_bf16.h>
        #include <cuda_fp16.h>
        enum class Mode : unsigned char {{}};
        extern "C" __global__ void k({", ".join(expected)}) {{}}"""
    assert _kinds(source) == "".join(expected.values())


@pytest.mark.parametrize("options", [{"std": "c++03"}, {"define_macro": ("U", "1")}])
def test_kinds_are_found_whatever_the_dialect_and_the_macros(options):
    source = (
        "#define T float\n#define value\n__global__ void k(T, int) {} // a comment with no newline"
    )
    assert _kinds(source, **options) == "fi"


def test_an_error_in_the_source_does_not_mention_the_code_that_finds_kinds():
    with pytest.raises(Exception, match='expected a "}"') as caught:
        _kinds("__global__ void k() {")
    assert "cudaops" not in str(caught.value)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "options",
    [
        {"arch": "sm_{}{}"},
        {"arch": "sm_{}{}a"},
        {"arch": "compute_75"},
        {"arch": None},
        {"std": "c++03"},
        {"relocatable_device_code": True},
        {"link_time_optimization": True},
        {"ptxas_options": ["-O2"], "diag_suppress": [177], "max_register_count": 32},
        {"define_macro": ["OTHER", ("VALUE", "7")]},
    ],
    ids=str,
)
def test_the_documented_options_give_a_kernel_that_runs(torch, options):
    capability = torch.cuda.get_device_capability()
    if arch := options.get("arch"):
        if arch.endswith("a") and capability < (9, 0):
            pytest.skip("needs a GPU with features of its own")
        options = {"arch": arch.format(*capability)}
    out = torch.zeros(1, dtype=torch.int32, device="cuda")
    kernel = cudaops.compile_kernel(FILL, "fill<int>", **SEVEN | options)
    kernel.launch(1, 1, out)
    assert out.item() == 7
    assert cudaops.compile_kernel(FILL, "fill<int>", **SEVEN | options) is kernel


@pytest.mark.gpu
def test_kernels_are_cached_by_source_name_and_options():
    seven = cudaops.compile_kernel(FILL, "fill<int>", **SEVEN)
    eight = cudaops.compile_kernel(FILL, "fill<int>", define_macro=("VALUE", "8"))
    assert cudaops.compile_kernel(FILL, "fill<int>", **SEVEN) is seven
    assert cudaops.compile_kernel(FILL, "fill<float>", **SEVEN) is not seven
    assert seven.source_key != eight.source_key
    assert seven.module_key != eight.module_key
