"""The one way that inner loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Everything in LLVM's fast-math except the assumption that no value is NaN or infinite.
_REORDER = {"contract", "reassoc", "arcp", "nsz", "afn"}


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile on first call, cache on disk, and release the GIL.

    The cache misses edits to a callee in another file, so kernels that call each other share one.
    """
    jit = numba.njit(cache=True, nogil=True, fastmath=_REORDER, error_model="numpy")
    return cast(Callable[Parameters, Result], jit(function))
