"""Using several cores: each thread gets its own piece of work, and libraries start no more."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep linear algebra to one thread. On small matrices, more only wait for each other."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


def map_in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Results in order. Unlike an executor's `map`, it takes items only as threads come free."""
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@cache
def _thread_pools() -> Any:
    """Cached, since finding them takes as long as tracking fifty frames."""
    import scipy.linalg  # noqa: F401  numba uses SciPy's BLAS, which must be loaded to be found.

    return ThreadpoolController()
