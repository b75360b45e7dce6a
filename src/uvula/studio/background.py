"""Work that takes long enough for a progress bar."""

from collections.abc import Callable
from contextvars import copy_context
from threading import Lock, Thread
from typing import Any

from uvula.data.recording import Progress
from uvula.errors import UvulaError
from uvula.studio.endpoints import explain


class BackgroundJob:
    """Runs one piece of work at a time, in the background. The page polls `state`."""

    def __init__(self) -> None:
        self.state: dict[str, Any] = {"busy": False}
        self._running = Lock()

    def start(self, title: str, work: Callable[[Progress], object]) -> None:
        if not self._running.acquire(blocking=False):
            raise UvulaError(f"{self.state.get('title')} is still under way. Wait for it to end.")
        self.state = {"busy": True, "title": title, "done": 0, "total": 0}
        Thread(target=copy_context().run, args=[self._run, work], daemon=True).start()

    def report(self, title: str, done: int, total: int) -> None:
        """For work in several stages."""
        self.state.update(title=title, done=done, total=total)

    def _run(self, work: Callable[[Progress], object]) -> None:
        try:
            result = work(lambda done, total: self.state.update(done=done, total=total))
            outcome = {"result": result}
        except Exception as error:
            outcome = {"error": explain(error)}
        self.state = {"busy": False, **outcome}
        self._running.release()
