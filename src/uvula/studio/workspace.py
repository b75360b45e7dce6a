"""The studio for recordings: what the page can ask, of one video or of a corpus."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import xarray as xr
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

import uvula
from uvula.corpus.folder import few
from uvula.corpus.results import Entry
from uvula.corpus.run import rerun
from uvula.data.recording import Progress
from uvula.data.tracks import layout_of
from uvula.errors import UvulaError
from uvula.studio import views
from uvula.studio.adapting import adapt_and_retrack, restore_model
from uvula.studio.corrections import Edit, stamp_of
from uvula.studio.exporting import write_export
from uvula.studio.jobs import Job
from uvula.studio.review import review_queue
from uvula.studio.session import Session
from uvula.studio.wire import action, finite_array

OPEN_AT_ONCE = 3


class Workspace:
    """The page names a recording only by its place in `entries`, never by a path."""

    page = "recording.html"

    def __init__(self, entries: Sequence[Entry], folder: Path | None = None) -> None:
        """`folder` holds the results that the entries come from, if they are a corpus's."""
        self.entries, self.folder = entries, folder
        self._ranking, self._rerunning = Job(), Job()
        # A session also lives on while it has work under way.
        self._sessions: WeakValueDictionary[int, Session] = WeakValueDictionary()
        self._recent: deque[Session] = deque(maxlen=OPEN_AT_ONCE)
        self._lock = Lock()
        self._wav = lru_cache(1)(lambda index: views.sound(self.session(index)))

    def routes(self) -> list[Route]:
        def of_session(function: Callable[..., Any]) -> Callable[..., Any]:
            return lambda index, **fields: function(self.session(index), **fields)

        shown = (views.status, views.outline, views.chunk, views.corrections)
        actions = {
            **{f.__name__: of_session(f) for f in (*shown, views.variables, views.spectrum)},
            **{f.__name__: f for f in (self.correct, self.adapt, self.restore, self.export)},
        }
        return [
            action("/recordings", self.recordings),
            action("/review", self.review),
            action("/rerun", self.rerun),
            action("/review/state", lambda: self._ranking.state),
            action("/rerun/state", lambda: self._rerunning.state),
            Route("/{index:int}/sound.wav", self.sound),
            *(action(f"/{{index:int}}/{name}", function) for name, function in actions.items()),
        ]

    def session(self, index: int) -> Session:
        with self._lock:
            session = self._sessions.get(index) or Session(self.entries[index])
            self._sessions[index] = session
            if session in self._recent:
                self._recent.remove(session)
            self._recent.append(session)
        return session

    def close(self) -> None:
        for session in list(self._sessions.values()):
            session.close()

    def recordings(self) -> dict[str, Any]:
        """Asked for when the page loads, which also tries again whatever could not be opened."""
        with self._lock:
            for index, session in list(self._sessions.items()):
                if not session.version and "error" in session.job.state:
                    del self._sessions[index]
        listed = [{"name": e.name, "failed": e.tracks is None} for e in self.entries]
        return {"recordings": listed, "isCorpus": self.folder is not None}

    def correct(self, index: int, frame: int, edit: Any, seen: str) -> dict[str, str]:
        """`edit` is a shape, "unusable", or None to go back to the prediction."""
        session = self.session(index)
        layout, recording = layout_of(session.predicted), session.recording
        if type(frame) is not int or frame not in range(recording.n_frames):
            raise UvulaError(f"{recording.name} has no frame {frame}.")
        parsed: Edit = edit
        if edit not in (None, "unusable"):
            shape = finite_array(edit, (2 * len(layout),), "A shape").reshape(-1, 2)
            parsed = layout.split(shape.clip(-0.5, [s - 0.5 for s in recording.image_shape[::-1]]))
        return {"tag": session.correct(frame, parsed, seen=seen)}

    def adapt(self, index: int) -> None:
        session = self.session(index)
        siblings = [entry for entry in self.entries if entry.speaker == session.entry.speaker]
        # A run adapts for itself, and owns the models in its folder.
        work = partial(adapt_and_retrack, session, siblings, keep_model=self.folder is None)
        session.job.start("Adapting", work)

    def restore(self, index: int) -> None:
        if self.folder:
            raise UvulaError("A corpus's recordings are always adapted to their speaker's labels.")
        session = self.session(index)
        session.job.start("Retracking", partial(restore_model, session))

    def review(self, only: int | None, informative: bool, phones: str) -> None:
        entries = {k: e for k, e in enumerate(self.entries) if e.tracks and only in (None, k)}
        wanted = re.findall(r"[^\s,]+", phones)
        tracks_of = partial(self._tracks, with_points=informative)
        work = partial(review_queue, entries, tracks_of, informative, wanted)
        self._ranking.start("Ranking frames", work)

    def rerun(self) -> None:
        """Bring a corpus's tracks, tables and report up to date with the corrections."""
        if (folder := self.folder) is None:
            raise UvulaError("Only a results folder has tables to update.")

        def work(progress: Progress) -> str:
            def report(stage: str, done: int, total: int) -> None:
                self._rerunning.state["title"] = stage
                progress(done, total)

            results = rerun(folder, progress=report)
            fresh = {entry.name: entry for entry in results.recordings}
            self.entries = [fresh.get(entry.name, entry) for entry in self.entries]
            with self._lock:
                self._sessions.clear()
                self._recent.clear()
            if failed := [entry.name for entry in results.failures]:
                raise UvulaError(f"Updated {folder.name}, but the run failed on {few(failed)}.")
            return f"The tables and the report in {folder.name} are up to date."

        self._rerunning.start("Updating the results", work)

    def export(self, index: int, kind: str) -> Response:
        """A CSV file of `tracks`, or a table of `frames` or `phones`."""
        with ExitStack() as scratch:
            path = Path(scratch.enter_context(TemporaryDirectory())) / "export.csv"
            write_export(self.session(index), kind, path)
            once_sent = BackgroundTask(scratch.pop_all().close)
        return FileResponse(path, media_type="text/csv", background=once_sent)

    def sound(self, request: Request) -> Response:
        """A browser can seek only in sound that it may fetch in ranges."""
        try:
            wav = self._wav(request.path_params["index"])
        except (UvulaError, IndexError):
            return Response(status_code=404)
        asked = re.fullmatch(r"bytes=(\d{1,15})-(\d{0,15})", request.headers.get("range", ""))
        if asked is None or int(asked[1]) >= len(wav):
            return Response(wav, media_type="audio/wav")
        part = range(len(wav))[int(asked[1]) : int(asked[2] or len(wav)) + 1][: 2**21]
        span = {"Content-Range": f"bytes {part.start}-{part.stop - 1}/{len(wav)}"}
        return Response(wav[part.start : part.stop], 206, span, "audio/wav")

    def _tracks(self, index: int, *, with_points: bool) -> xr.Dataset:
        entry = self.entries[index]
        assert entry.tracks is not None
        if self.folder is None:
            return self.session(index).corrected()
        if with_points:
            return uvula.read_tracks(entry.tracks)
        return _ratings(entry.tracks, stamp_of(entry.tracks), stamp_of(entry.corrections))


@lru_cache(maxsize=2**14)
def _ratings(tracks: Path, *_stamps: str) -> xr.Dataset:
    """Quality, flags and times are small enough to keep, so that a corpus is read only once."""
    return uvula.read_tracks(tracks).drop_dims("point")
