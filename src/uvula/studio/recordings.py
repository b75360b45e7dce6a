"""The studio for recordings: what the page can ask, of one video or of a corpus."""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import Any

import numpy as np
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

import uvula
from uvula.api.road import Tracking
from uvula.corpus.jobs import digest
from uvula.corpus.results import TABLES
from uvula.data.recording import Progress
from uvula.errors import UvulaError
from uvula.studio import adapting, views
from uvula.studio.background import BackgroundJob
from uvula.studio.catalogue import CorpusCatalogue, SingleCatalogue, entry_of
from uvula.studio.endpoints import DECIMALS, action
from uvula.studio.review import review_queue, tracks_to_rank
from uvula.studio.session import Session, state_of

MAX_OPEN_RECORDINGS = 3
"""The review queue goes back and forth between a few. Each holds its tracks in memory."""
MAX_SOUND_BYTES = 2**21
"""In one reply, so that sound does not hold up the pictures."""


class RecordingStudio:
    """The page names a recording only by its number in the catalogue, never by a path."""

    page = "recording.html"

    def __init__(self, catalogue: SingleCatalogue | CorpusCatalogue) -> None:
        self.catalogue = catalogue
        self.corpus = catalogue if isinstance(catalogue, CorpusCatalogue) else None
        self._ranking, self._rerunning = BackgroundJob(), BackgroundJob()
        self._jobs: dict[int, BackgroundJob] = defaultdict(BackgroundJob)
        self._sessions: OrderedDict[int, Session] = OrderedDict()
        self._lock = RLock()
        self._wav = lru_cache(1)(views.sound)

    def routes(self) -> list[Route]:
        def of_session(function: Callable[..., Any]) -> Callable[..., Any]:
            """Views skip the check for changed files. The page's calls of `status` make it."""
            return lambda index, **fields: function(
                self._sessions.get(index) or self.session(index), **fields
            )

        actions: dict[str, Callable[..., Any]] = {
            "metadata": of_session(views.metadata),
            "chunk": of_session(views.chunk),
            "corrections": of_session(views.corrections),
            "variables": of_session(views.variables),
            "spectrum": of_session(views.spectrum),
            "status": self.status,
            "correct": self.correct,
            "adapt": self.adapt,
            "restore": self.restore,
            "export": self.export,
        }
        return [
            action("/recordings", self.recordings),
            action("/review", self.review),
            action("/rerun", self.rerun),
            action("/review/state", lambda: self._ranking.state),
            action("/rerun/state", lambda: self._rerunning.state),
            Route("/tables/{name}", self.table),
            Route("/{index:int}/sound.wav", self.sound),
            *(action(f"/{{index:int}}/{name}", function) for name, function in actions.items()),
        ]

    def session(self, index: int) -> Session:
        with self._lock:
            entry = entry_of(self.catalogue, index)
            if entry.tracks is None:
                raise UvulaError(f"The run failed on {entry.name}: {entry.error}")
            session = self._sessions.pop(index, None)
            if session is None or session.state != state_of(entry):
                session = Session(entry, entry.tracks, in_corpus=bool(self.corpus))
            self._sessions[index] = session
            if len(self._sessions) > MAX_OPEN_RECORDINGS:
                self._sessions.popitem(last=False)
            return session

    def recordings(self) -> dict[str, Any]:
        """Asked for when the page loads, which also tries again whatever could not be tracked."""
        for index, job in list(self._jobs.items()):
            if "error" in job.state:
                del self._jobs[index]
        corpus = self.corpus
        version = corpus.version if corpus else None
        listed = [
            {
                "index": index,
                "name": entry.name,
                "speaker": entry.speaker if self.corpus else None,
                "failed": entry.tracks is None,
                "key": digest(str(entry.video.resolve())),
            }
            for index, entry in self.catalogue.entries().items()
        ]
        tables = {
            name: rows
            for name, rows in TABLES.items()
            if corpus and (corpus.folder / name).exists()
        }
        return {
            "recordings": listed,
            "isCorpus": bool(self.corpus),
            "version": version,
            "tables": tables,
        }

    def status(self, index: int) -> dict[str, Any]:
        """Enough for the page to tell what it must fetch again."""
        job, corpus = self._jobs[index], self.corpus
        status: dict[str, Any] = {"job": job.state, "tracks": ""}
        if corpus:
            status |= {"results": corpus.version, "outOfDate": corpus.is_out_of_date()}
        try:
            entry = entry_of(self.catalogue, index)
            if corpus or not entry.tracks or entry.tracks.exists():
                return status | views.status(self.session(index))
            with self._lock:
                if not job.state["busy"] and "error" not in job.state:
                    job.start("Tracking", partial(adapting.track, entry, entry.tracks, Tracking()))
            return status | {"job": job.state | {"busy": "error" not in job.state}}
        except (UvulaError, OSError) as error:
            return status | {"job": {"busy": False, "error": str(error)}}

    def correct(
        self, index: int, frame: int, edit: Any, seen: str, unusable: bool = False
    ) -> dict[str, str]:
        """`edit` is x and y of each point, None for those not drawn; or None for no drawing."""
        session = self.session(index)
        recording, points = session.recording, session.predicted.sizes["point"]
        if type(frame) is not int or frame not in range(recording.n_frames):
            raise UvulaError(f"{recording.name} has no frame {frame}.")
        shape = None
        if edit is not None:
            is_numbers = isinstance(edit, list) and {*map(type, edit)} <= {int, float, type(None)}
            if not is_numbers or len(edit) != 2 * points or not any(edit):
                raise UvulaError(f"A shape must be {2 * points} numbers.")
            limits = np.array(recording.image_shape[::-1]) - 0.5
            shape = np.array(edit, float).reshape(-1, 2).round(DECIMALS).clip(-0.5, limits)
        tag = session.correct(frame, shape, unusable=bool(unusable), seen=seen)
        if self.corpus:
            self.corpus.check_again_soon()
        return {"tag": tag}

    def adapt(self, index: int) -> None:
        """Score the adaptation, then make it: in a corpus by a run, which pools the speaker too."""
        session, entries = self.session(index), self.catalogue.entries().values()
        if self.corpus and not self.corpus.results.settings.get("adapt", True):
            raise UvulaError("This corpus was run with --no-adapt. Run it without that to adapt.")
        speaker = [session.entry]
        if self.corpus:
            speaker = [e for e in entries if e.speaker == session.entry.speaker and e.tracks]
        job = self._jobs[index]

        def work(progress: Progress) -> dict[str, Any]:
            scores = adapting.score(session, speaker, progress)
            job.report("Retracking", 0, 0)
            if self.corpus:
                self.corpus.update(job.report)
            else:
                adapting.retrack(session, progress, adapt=True)
            return scores

        job.start("Scoring", work)

    def restore(self, index: int) -> None:
        """Track again with the starting model, and delete the adapted one."""
        if self.corpus:
            raise UvulaError("To track a corpus without adapting, give `uvula run` --no-adapt.")
        session = self.session(index)
        self._jobs[index].start("Retracking", partial(adapting.retrack, session, adapt=False))

    def review(self, only: int | None, informative: bool, phones: str) -> None:
        """Start ranking the frames of all recordings, or of `only` the one with this number."""
        entries = {
            index: entry
            for index, entry in self.catalogue.entries().items()
            if entry.tracks and only in (None, index)
        }

        def tracks_of(index: int) -> Any:
            if self.corpus:
                return tracks_to_rank(entries[index], with_points=informative)
            return self.session(index).corrected()

        wanted = re.findall(r"[^\s,]+", phones)
        self._ranking.start(
            "Ranking frames", partial(review_queue, entries, tracks_of, informative, wanted)
        )

    def rerun(self) -> None:
        """Bring a corpus's tracks, tables and report up to date."""
        if (corpus := self.corpus) is None:
            raise UvulaError("Only a results folder has tables to update.")
        self._rerunning.start("Updating", lambda _: corpus.update(self._rerunning.report))

    def export(self, index: int, kind: str) -> Response:
        """A CSV file of the corrected `tracks`, or a table of `frames` or `phones`."""
        tables = self.session(index).tables(self.catalogue.sampling, with_phones=kind == "phones")
        with ExitStack() as scratch:
            path = Path(scratch.enter_context(TemporaryDirectory())) / "export.csv"
            if kind == "tracks":
                uvula.write_tracks(tables.tracks, path)
            else:
                uvula.write_table(tables.tokens() if kind == "phones" else tables.frames, path)
            once_sent = BackgroundTask(scratch.pop_all().close)
        return FileResponse(path, media_type="text/csv", background=once_sent)

    def table(self, request: Request) -> Response:
        """One of the whole corpus's tables."""
        name = request.path_params["name"]
        if not self.corpus or name not in TABLES or not (self.corpus.folder / name).exists():
            return Response(status_code=404)
        return FileResponse(self.corpus.folder / name, filename=name)

    def sound(self, request: Request) -> Response:
        """A browser can seek only in sound that it may fetch in ranges."""
        try:
            wav = self._wav(self.session(request.path_params["index"]))
        except UvulaError:
            return Response(status_code=404)
        asked = re.fullmatch(r"bytes=(\d{1,15})-(\d{0,15})", request.headers.get("range", ""))
        if asked is None or int(asked[1]) >= len(wav):
            return Response(wav, media_type="audio/wav")
        first, last = int(asked[1]), int(asked[2] or len(wav))
        part = range(len(wav))[first : last + 1][:MAX_SOUND_BYTES]
        span = {"Content-Range": f"bytes {part.start}-{part.stop - 1}/{len(wav)}"}
        return Response(wav[part.start : part.stop], 206, span, "audio/wav")
