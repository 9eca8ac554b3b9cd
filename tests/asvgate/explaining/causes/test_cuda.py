"""The usual culprits in words, on scripted traces."""

from dataclasses import replace

import pytest

from asvgate.explaining.traces import Cost, GpuEvent, KernelCode
from asvgate.model.explanation import DriverCallChange, short_kernel_name
from asvgate.model.verdicts import Verdict
from asvgate.output.explanations import details
from tests.support.traces import US, call, explanation_of, trace_of

STACK = (("torch.mul", 70), ("ops.scale", 3), ("b.time_it", 9))
MIB = 1 << 20


def driver(name, calls):
    return {GpuEvent("driver", name, "", STACK): Cost(calls)}


def kernel(name="scale", calls=100, microseconds=200, shape="<<<8, 128>>>", code=None):
    return {GpuEvent("kernel", name, shape, STACK, code): Cost(calls, microseconds * US)}


def compiled(digests, microseconds, name="tail", registers=32, spills=0, local=0, shared=0):
    """Each letter of `digests` stands for a loaded kernel that fits the launch."""
    code = KernelCode(tuple(digests), registers, spills, local, shared)
    return kernel(name, 1, microseconds, code=code)


def memset(calls, size, microseconds):
    return {GpuEvent("memset", "memset", "", STACK): Cost(calls, microseconds * US, size)}


def copy(name, calls, size, microseconds=1):
    return {GpuEvent("copy", name, "", STACK): Cost(calls, microseconds * US, size)}


USUAL = driver("cuLaunchKernel", 100) | driver("cuCtxSynchronize", 1) | kernel()


def traced(work, *callees):
    scale = call("ops.scale", 100, 400, call("torch.mul", 100, 100), *callees)
    return trace_of(scale, gpu=(work,) * 3)


def test_a_hidden_item_is_a_wait_with_its_line():
    added = driver("cuCtxGetDevice", 500) | driver("cuMemcpyDtoHAsync", 100)
    added |= driver("cuStreamSynchronize", 100) | copy("device to pinned host", 100, 400)
    after = traced(USUAL | added, call("Tensor.item", 100, 480))
    found = explanation_of(traced(USUAL), after, (501, 981))
    assert found.summary.startswith(
        "Each call now waits for the GPU 100 more times, from ops.scale (ops.py:3). "
        "It makes 100 more calls of Tensor.item (+4"
    )
    assert found.cuda[0] == DriverCallChange("cuStreamSynchronize", 0, 100, "ops.py", 3)
    assert [each.name for each in found.cuda[1:]] == ["cuMemcpyDtoHAsync", "cuCtxGetDevice"]
    assert (found.kernels, found.file, found.line) == ((), "ops.py", 3)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({}, driver("cuMemAllocAsync", 2), "allocates GPU memory 2 more times"),
        ({}, driver("cuMemAllocHost", 1), "allocates pinned host memory 1 more time,"),
        ({}, driver("cuModuleLoadDataEx", 1), "compiles or loads GPU code 1 more time"),
        ({}, driver("cuStreamIsCapturing", 1), "makes 1 more driver call (cuStreamIsCapturing)"),
        ({}, kernel("fill", 50, 20), "launches 50 more kernels (fill; +20 µs on the GPU)"),
        ({}, kernel(microseconds=600), "spends 400 µs more on the GPU in the kernel scale, from"),
        (
            kernel("tail", 1, 10),
            kernel("tail", 1, 410, "<<<1, 128>>>"),
            "in the kernel tail, launched as <<<1, 128>>> in place of <<<8, 128>>>",
        ),
        (kernel("fast", 1, 10), kernel("slow", 1, 410), "runs the kernel slow in place of fast"),
        ({}, memset(2, MIB, 400), "makes 2 more memsets (+1 MiB)"),
        (memset(1, MIB, 200), memset(1, 3 * MIB, 600), "sets 2 MiB more with memset"),
        ({}, copy("device to device", 4, MIB), "4 more copies from device to device (+1 MiB)"),
        (
            copy("pinned host to device", 1, MIB),
            copy("pinned host to device", 1, 3 * MIB),
            "copies 2 MiB more from pinned host to device",
        ),
        (
            copy("pinned host to device", 1, MIB),
            copy("pageable host to device", 1, MIB),
            "copies 1 MiB from pageable host to device, where it used pinned memory",
        ),
        (
            {},
            driver("cuMemcpyDtoH", 1) | copy("device to pageable host", 1, MIB),
            "waits for the GPU 1 more time and makes 1 more copy from device to pageable host",
        ),
    ],
)
def test_each_culprit_has_its_words(before, after, words):
    found = explanation_of(traced(USUAL | before), traced(USUAL | after), (501, 901))
    assert words in found.summary
    assert found.summary.endswith("from ops.scale (ops.py:3).")


@pytest.mark.parametrize(
    ("before", "after", "changed", "remark"),
    [
        (compiled("a", 10), compiled("a", 410), False, "'s machine code is the same."),
        (compiled("a", 10), compiled("b", 410), True, "'s machine code changed."),
        (compiled("ab", 10), compiled("cd", 410), True, "'s machine code changed."),
        (compiled("ab", 10), compiled("ab", 410), None, ""),
        (compiled("", 10), compiled("", 410), None, ""),
        (
            compiled("", 10, spills=None, local=None),
            compiled("", 410, registers=40, spills=None, local=None),
            True,
            "'s machine code changed: 32 -> 40 registers.",
        ),
        (
            compiled("a", 10),
            compiled("a", 410, shared=2048),
            False,
            "'s machine code is the same: 0 B -> 2 KiB of shared memory.",
        ),
        (
            compiled("a", 10),
            compiled("b", 410, local=32),
            True,
            "'s machine code changed: 0 B -> 32 B of local memory.",
        ),
        (
            compiled("a", 500) | compiled("b", 10, spills=2, local=8),
            compiled("a", 500) | compiled("c", 410, spills=40, local=8),
            True,
            "'s machine code changed, and it spills more: 2 -> 40 spill instructions.",
        ),
        (
            compiled("a", 10, "old"),
            compiled("a", 410, "new"),
            False,
            "'s machine code is the same.",
        ),
        (
            compiled("a", 10, "step_0123abcd_cuda_kernel_forward"),
            compiled("b", 410, "step_89ef4567_cuda_kernel_forward"),
            True,
            "'s machine code changed.",
        ),
    ],
)
def test_a_slower_kernels_machine_code_is_compared(before, after, changed, remark):
    found = explanation_of(traced(USUAL | before), traced(USUAL | after), (501, 901))
    (slower,) = found.kernels
    assert slower.code_changed is changed
    assert found.summary == (
        f"Each call now spends 400 µs more on the GPU in the kernel {slower.name}, "
        f"from ops.scale (ops.py:3).{remark and ' The kernel'}{remark}"
    )


def test_the_details_give_the_resources_that_did_not_change_too():
    before, after = compiled("a", 10, shared=2048), compiled("b", 410, registers=40, shared=2048)
    found = explanation_of(traced(USUAL | before), traced(USUAL | after), (501, 901))
    assert (
        "machine code of tail changed "
        "0 spill instructions, 32 -> 40 registers, 0 B of local memory, 2 KiB of shared memory"
    ) in " ".join(details(found).split())


def test_new_machine_code_is_told_even_without_a_verdict_and_a_new_name_is_not():
    def explained(after):
        before = traced(USUAL | compiled("a", 10))
        return explanation_of(before, traced(USUAL | after), (501, 502), Verdict.SAME)

    assert "runs other machine code in the kernel tail" in explained(compiled("b", 10)).summary
    assert explained(compiled("a", 10, "renamed")).summary.startswith("No difference")


def test_a_kernel_that_fills_the_time_comes_before_one_more_wait():
    after = traced(USUAL | kernel(microseconds=600) | driver("cuEventSynchronize", 1))
    summary = explanation_of(traced(USUAL), after, (501, 901)).summary
    assert summary.index("in the kernel scale") < summary.index("waits")


def test_device_time_alone_is_no_difference_without_a_verdict_or_within_its_noise():
    for microseconds, verdict in ((600, Verdict.SAME), (206, Verdict.SLOWER)):
        after = traced(USUAL | kernel(microseconds=microseconds))
        assert explanation_of(traced(USUAL), after, (501, 511), verdict).kernels == ()


def test_a_side_that_was_not_traced_is_not_taken_for_one_that_makes_no_calls():
    untraced = replace(traced({}), gpu=(), missing=("CUDA was not traced.",))
    found = explanation_of(untraced, traced(USUAL), (501, 901))
    assert (found.cuda, found.kernels, found.missing) == ((), (), ("CUDA was not traced.",))


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("saxpy(float*, int)", "saxpy"),
        (
            "void at::(anonymous namespace)::k<4, at::Mul<float> >(int, at::Mul<float>)",
            "k<4, Mul<float> >",
        ),
        ("void k<f(Iterator&)::{lambda()#1}>(int)", "k<f(Iterator&)::{lambda()#1}>"),
        ("x" * 500, "x" * 87 + "..."),
    ],
)
def test_a_kernels_name_is_shortened_for_people(name, short):
    assert short_kernel_name(name) == short
