"""cuda.core by itself, on every CUDA 13 release. Nothing here needs cudaops or torch."""

from functools import partial

from .._harness.case import case

core_case = partial(case, peer="cuda-core,cuda-bindings")
