"""The recordings that the studio offers, as they are on disk now."""

import time
from pathlib import Path
from threading import RLock

import uvula
from uvula.api.inputs import stamp_of
from uvula.api.pairing import COMPANIONS, pair_alone
from uvula.api.tables import Sampling
from uvula.corpus.results import INDEX, LISTING, WORK, Entry
from uvula.corpus.run import is_behind, rerun
from uvula.corpus.workspace import Progress
from uvula.errors import UvulaError

REST = 20
"""After looking through a corpus for changes, wait this many times as long as that took."""


class Lone:
    """One recording, with the files that lie beside it."""

    def __init__(self, entry: Entry, *, use_labels: bool) -> None:
        self._given, self._use_labels, self._changed = entry, use_labels, 0
        self.sampling = Sampling(tier=entry.tier)
        self._entries = self.entries()

    def entries(self) -> dict[int, Entry]:
        # A folder's time has coarse ticks, so a change within the last one may be yet to come.
        changed = self._given.video.parent.stat().st_mtime_ns
        if changed != self._changed or time.time_ns() - changed < 2e9:
            self._entries = {0: pair_alone(self._given, COMPANIONS, use_labels=self._use_labels)}
            self._changed = changed
        return self._entries


class Corpus:
    """A results folder. A recording keeps its number while others come and go."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers: dict[str, int] = {}
        self._stamp: object = None
        self._behind, self._next_look = False, 0.0
        self._lock, self._updates = RLock(), 0
        self.entries()

    @property
    def version(self) -> str:
        """Changes with every run."""
        return str([stamp_of(self.folder / name) for name in (INDEX, f"{WORK}/{LISTING}")])

    @property
    def sampling(self) -> Sampling:
        given = self.results.settings
        return Sampling(**{k: given[k] for k in ("tier", "word_tier", "steps") if k in given})

    def entries(self) -> dict[int, Entry]:
        with self._lock:
            if (stamp := self.version) != self._stamp:
                self.results, self._stamp = uvula.read_results(self.folder), stamp
                self._entries = {
                    self._numbers.setdefault(entry.name, len(self._numbers)): entry
                    for entry in self.results.recordings
                }
                self.look_again()
            return self._entries

    def is_behind(self) -> bool:
        """Whether the tables lack a change to the corpus or its corrections."""
        self.entries()
        # An update in this process would take the warnings of a look for its own.
        if (started := time.monotonic()) >= self._next_look and not self._updates:
            self._next_look = float("inf")
            self._behind = is_behind(self.results)
            if self._next_look:  # Unless something changed meanwhile.
                self._next_look = started + (time.monotonic() - started) * REST
        return self._behind or bool(self._updates)

    def update(self, progress: Progress) -> dict[str, object]:
        """Run the corpus again. Returns the recordings that fail, as `new` and `known` ones."""
        known = {entry.name for entry in self.entries().values() if entry.error}
        self._updates += 1
        try:
            failed = {entry.name for entry in rerun(self.folder, progress=progress).failures}
        finally:
            self._updates -= 1
        return {
            "behind": self.is_behind(),
            "new": sorted(failed - known),
            "known": sorted(failed & known),
        }

    def look_again(self) -> None:
        self._next_look = 0.0


def entry_of(catalogue: Lone | Corpus, index: int) -> Entry:
    if (entry := catalogue.entries().get(index)) is None:
        raise UvulaError("This recording is no longer in the corpus.")
    return entry
