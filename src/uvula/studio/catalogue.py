"""The recordings that the studio offers, as they are on disk now."""

import time
from pathlib import Path
from threading import RLock

import uvula
from uvula.api.inputs import stamp_of
from uvula.api.pairing import COMPANIONS, pair_alone
from uvula.api.tables import Sampling
from uvula.corpus.results import INDEX, LISTING, WORK, Entry
from uvula.corpus.run import is_out_of_date, rerun
from uvula.corpus.runner import StageProgress
from uvula.errors import UvulaError

CHECK_INTERVAL_FACTOR = 20
"""A corpus is checked for changes again after this many times as long as a check took.
So checking takes 5% of a core, however large the corpus."""
COARSEST_FILE_TIME_NS = 2 * 10**9
"""FAT disks keep a file's time in steps of two seconds."""


class SingleCatalogue:
    """One recording, with the files that lie beside it."""

    def __init__(self, entry: Entry, *, use_labels: bool) -> None:
        self._given, self._use_labels = entry, use_labels
        self._changed = 0
        self.sampling = Sampling(tier=entry.tier)
        self._entries = self.entries()

    def entries(self) -> dict[int, Entry]:
        # A folder that has just changed can change again and keep the same time.
        changed = self._given.video.parent.stat().st_mtime_ns
        if changed != self._changed or time.time_ns() - changed < COARSEST_FILE_TIME_NS:
            self._entries = {0: pair_alone(self._given, COMPANIONS, use_labels=self._use_labels)}
            self._changed = changed
        return self._entries


class CorpusCatalogue:
    """A results folder. A recording keeps its number while others come and go."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers: dict[str, int] = {}
        self._stamp: object = None
        self._is_out_of_date, self._next_check = False, 0.0
        self._lock = RLock()
        self._updates = 0  # How many are under way.
        self.entries()

    @property
    def version(self) -> str:
        """Changes with every run."""
        return str([stamp_of(self.folder / name) for name in (INDEX, f"{WORK}/{LISTING}")])

    @property
    def sampling(self) -> Sampling:
        given = self.results.settings
        return Sampling(
            tier=given.get("tier"), word_tier=given.get("word_tier"), steps=given.get("steps", 1)
        )

    def entries(self) -> dict[int, Entry]:
        with self._lock:
            if (stamp := self.version) != self._stamp:
                self.results, self._stamp = uvula.read_results(self.folder), stamp
                self._entries = {
                    self._numbers.setdefault(entry.name, len(self._numbers)): entry
                    for entry in self.results.recordings
                }
                self.check_again_soon()
            return self._entries

    def is_out_of_date(self) -> bool:
        """Whether the tables lack a change to the corpus or its corrections."""
        self.entries()
        # During an update, a check's warnings would be taken for those of the run.
        if (started := time.monotonic()) >= self._next_check and not self._updates:
            self._next_check = float("inf")
            self._is_out_of_date = is_out_of_date(self.results)
            if self._next_check != 0:  # 0 if `check_again_soon` was called meanwhile.
                self._next_check = started + (time.monotonic() - started) * CHECK_INTERVAL_FACTOR
        return self._is_out_of_date or bool(self._updates)

    def update(self, progress: StageProgress) -> dict[str, object]:
        """Run the corpus again. Returns the recordings that fail, as `new` and `known` ones."""
        known = {entry.name for entry in self.entries().values() if entry.error}
        self._updates += 1
        try:
            failed = {entry.name for entry in rerun(self.folder, progress=progress).failures}
        finally:
            self._updates -= 1
        return {
            "outOfDate": self.is_out_of_date(),
            "new": sorted(failed - known),
            "known": sorted(failed & known),
        }

    def check_again_soon(self) -> None:
        self._next_check = 0.0


def entry_of(catalogue: SingleCatalogue | CorpusCatalogue, index: int) -> Entry:
    if (entry := catalogue.entries().get(index)) is None:
        raise UvulaError("This recording is no longer in the corpus.")
    return entry
