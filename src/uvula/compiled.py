"""The one way that inner loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import event

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Everything in LLVM's fast-math except the assumption that no value is NaN or infinite.
_REORDER = {"contract", "reassoc", "arcp", "nsz", "afn"}


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile on first call, cache on disk, and release the GIL.

    The cache misses edits to a callee in another file, so kernels that call each other share one.
    """
    jit = numba.njit(cache=True, nogil=True, fastmath=_REORDER, error_model="numpy")
    _listen()
    return cast(Callable[Parameters, Result], jit(function))


class _Announcer(event.Listener):
    """Explains the pause, once. Loading from the cache raises no event."""

    said = False

    def on_start(self, event: event.Event) -> None:
        if not self.said and event.data["dispatcher"].py_func.__module__.startswith("uvula."):
            self.said = True
            logging.getLogger("uvula").warning(
                "uvula: compiling for this computer, just this once."
            )

    def on_end(self, event: event.Event) -> None:
        pass


@cache
def _listen() -> None:
    event.register("numba:compile", _Announcer())
