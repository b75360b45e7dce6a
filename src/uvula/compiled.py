"""The one way that inner loops are compiled."""

import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import cast

import numba
from numba.core import event
from numba.extending import is_jitted

# Everything in LLVM's fast-math except the assumption that no value is NaN or infinite.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz", "afn"}


def kernel[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Compile on first call, cache on disk, and release the GIL.

    A kernel may call those of its own file, and those that the file imports by name at its top.
    """
    # numba's cache misses an edit to a callee in another file. It names its files after the
    # function, so a name that changes with those callees makes it compile again.
    function.__qualname__ += _digest_of_imported_kernels(function)
    jit = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    _announce_compilation()
    return cast(Callable[Parameters, Result], jit(function))


def _digest_of_imported_kernels(function: Callable[..., object]) -> str:
    """Empty if the function's file imports none."""
    imported = [
        found.py_func
        for found in function.__globals__.values()
        if is_jitted(found) and found.py_func.__module__ != function.__module__
    ]
    digest = hashlib.sha256()
    for callee in imported:
        # The callee's name holds the digest of the kernels that it imports in turn.
        digest.update(callee.__qualname__.encode() + Path(inspect.getfile(callee)).read_bytes())
    return f"_{digest.hexdigest()[:8]}" if imported else ""


class _CompilationNotice(event.Listener):
    """Tells the user, once, why there is a pause. Loading from the cache raises no event."""

    was_given = False

    def on_start(self, event: event.Event) -> None:
        if not self.was_given and event.data["dispatcher"].py_func.__module__.startswith("uvula."):
            self.was_given = True
            logging.getLogger("uvula").warning(
                "uvula: compiling for this computer, just this once."
            )

    def on_end(self, event: event.Event) -> None:
        pass


@cache
def _announce_compilation() -> None:
    event.register("numba:compile", _CompilationNotice())
