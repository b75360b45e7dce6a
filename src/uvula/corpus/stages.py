"""Which jobs a corpus needs, and what each depends on. That decides what a rerun does again."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from uvula.api.pairing import few
from uvula.api.road import Tracking, rejection_note
from uvula.api.tables import Sampling
from uvula.corpus.check import Checked
from uvula.corpus.extras import Extras
from uvula.corpus.jobs import Job, Outcome, digest
from uvula.corpus.measuring import join_tables, measure_recording, part_name, pool_speaker
from uvula.corpus.results import MODELS, TRACKS, Entry
from uvula.corpus.tracking import adapt_speaker, track_recording
from uvula.corpus.workspace import Workspace
from uvula.errors import UvulaError
from uvula.io.tables.series import rows_of

BYTES_PER_FRAME = 4000
"""Of tracks and of the frames' table, with the working copy of each."""


@dataclass(frozen=True)
class Stages:
    space: Workspace
    entries: dict[str, Entry]
    """By name. Each stage adds what it learns."""
    checked: dict[str, Checked]
    """Of the recordings that have not failed."""
    tracking: Tracking
    sampling: Sampling
    extras: Extras
    own_columns: pd.DataFrame | None
    """The user's measures of all recordings."""
    measured: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What `measure_recording` returned."""

    def adapt(self) -> None:
        """A speaker's labels tune each model that the speaker's recordings use."""
        groups = self._grouped(lambda entry: (entry.speaker, entry.model))
        jobs = {}
        for (speaker, model), names in groups.items():
            labelled = {n: self.checked[n] for n in names if self.checked[n].contours}
            if not labelled or not self.checked[names[0]].can_adapt:
                continue
            taught = [(self._video(name), found.contours) for name, found in labelled.items()]
            key = digest(speaker, taught, self.checked[names[0]].model)
            file_name = re.sub(r"[^\w-]+", "_", speaker)[:40]
            jobs[speaker, model] = self.space.job(
                adapt_speaker,
                {
                    "labelled": {n: (self.entries[n], labelled[n].snapshot) for n in labelled},
                    "model": model,
                },
                needs=key,
                writes=(f"{MODELS}/{file_name}-{key[:8]}.h5",),
                reads=[model, *(self.entries[name].video for name in labelled)],
            )
        for group, outcome in self.space.do("Adapting to speakers", jobs).items():
            for name in groups[group]:
                if self._succeeded(name, outcome):
                    self._take_adaptation(name, jobs[group], **outcome.value)

    def track(self) -> dict[str, Job]:
        jobs = {}
        for name, found in self.checked.items():
            entry = self.entries[name]
            jobs[name] = self.space.job(
                track_recording,
                {
                    "inputs": entry,
                    "model": entry.adapted_model or entry.model,
                    "identity": found.model,
                    "tracking": self.tracking,
                },
                needs=(self._video(name), found.model, found.adaptation, self.tracking),
                writes=(".npz",),
                size=entry.n_frames,
                reads=[entry.video, None if entry.adapted_model else entry.model],
            )
        outcomes = self.space.do("Tracking frames", jobs, bytes_per_size=BYTES_PER_FRAME)
        return {name: job for name, job in jobs.items() if self._succeeded(name, outcomes[name])}

    def pool(self, tracked: dict[str, Job]) -> dict[str, tuple[Path, int]]:
        """For each recording that shares a reference shape: its file, and its place there."""
        speakers = self._grouped(lambda entry: entry.speaker)
        jobs = {
            speaker: self.space.job(
                pool_speaker,
                {"raws": [tracked[name].outputs[0] for name in names]},
                needs=[tracked[name].key for name in names],
                writes=(".npy",),
            )
            for speaker, names in speakers.items()
        }
        references = {}
        for speaker, outcome in self.space.do("Pooling speakers", jobs).items():
            groups = defaultdict(list)
            for place, name in enumerate(speakers[speaker]):
                if self._succeeded(name, outcome):
                    self._update(name, summary=outcome.value[place])
                    groups[outcome.value[place]["palate_group"] - 1].append(name)
            for place, names in groups.items():
                note = (
                    f"Its palate does not match that of {few(groups[0], 3)}, so they are not "
                    f"pooled and their locations do not compare. Is {speaker} one person?"
                )
                for name in names:
                    self._succeeded(name, Outcome(notes=[note] if place else []))
                    if len(names) > 1:
                        references[name] = jobs[speaker].outputs[0], place
        return references

    def measure(
        self, tracked: dict[str, Job], references: dict[str, tuple[Path, int]]
    ) -> dict[str, Job]:
        jobs = {}
        for name, found in self.checked.items():
            entry, raw, reference = self.entries[name], tracked[name], references.get(name)
            # No absolute way, so that results are the same wherever they were made.
            tracks = self.space.folder / TRACKS / f"{name}.nc"
            links = entry.links(tracks, corrected=found.has_corrections, absolute=False)
            shared = reference and (reference[0].name, reference[1])
            tokens = found.textgrid and (found.textgrid, self.sampling, entry.offset_s)
            own = None if self.own_columns is None else rows_of(self.own_columns, name)
            more = self.extras, own is not None and (digest(own.to_csv()), entry.offset_s)
            tables = self.extras.tables(has_textgrid=bool(tokens))
            parts = [f".{table}" for table in tables] + [".tongues.npz"] * bool(tokens)
            jobs[name] = self.space.job(
                measure_recording,
                {
                    "entry": entry,
                    "raw": raw.outputs[0],
                    "reference": reference,
                    "snapshot": found.snapshot,
                    "links": links,
                    "sampling": self.sampling,
                    "extras": self.extras,
                    "own_columns": own,
                },
                needs=(
                    raw.key,
                    shared,
                    found.labels,
                    links,
                    tokens,
                    entry.speaker,
                    entry.columns,
                    more,
                ),
                writes=(f"{TRACKS}/{name}.nc", *parts),
                reads=[entry.video if self.extras.intensity else None],
                size=entry.n_frames,
            )
        for name, outcome in self.space.do("Measuring frames", jobs).items():
            if self._succeeded(name, outcome):
                entry, self.measured[name] = self.entries[name], outcome.value
                error = outcome.value["error"] and f"{entry.textgrid}: {outcome.value['error']}"
                self._update(
                    name,
                    tracks=jobs[name].outputs[0],
                    n_frames=outcome.value["n_frames"],
                    summary=outcome.value["summary"] | entry.summary,
                    error=entry.error or error,
                )
        return {name: jobs[name] for name in self.measured}

    def join(self, measured: dict[str, Job], *, parquet: bool) -> None:
        parts = defaultdict(list)
        for name, job in measured.items():
            for path in job.outputs[1:]:
                if (table := part_name(path)) in self.measured[name]["tables"]:
                    parts[table].append(path)
        jobs = [
            self.space.job(
                join_tables,
                {"parts": paths},
                needs=([path.name for path in paths], parquet),
                writes=(table, table.replace(".csv", ".parquet")) if parquet else (table,),
            )
            for table, paths in parts.items()
        ]
        self.space.finish("Joining tables", jobs)

    def _take_adaptation(self, name: str, job: Job, frames: int, rejected: dict[str, str]) -> None:
        if frames:
            model = replace(self.checked[name].model, adapted_to_frames=frames)
            self.checked[name] = self.checked[name]._replace(model=model, adaptation=job.key)
            self._update(name, adapted_model=job.outputs[0])
        if name in rejected:
            is_given = bool(self.entries[name].given_labels)
            try:
                outcome = Outcome(notes=[rejection_note(rejected[name], has_given_labels=is_given)])
            except UvulaError as error:
                outcome = Outcome(error=str(error))
            self._succeeded(name, outcome)

    def _video(self, name: str) -> object:
        """All that the frames of a recording, and their names in results, depend on."""
        entry = self.entries[name]
        return name, entry.video.name, self.checked[name].video, sorted(entry.reading.items())

    def _grouped(self, key: Callable[[Entry], Hashable]) -> dict[Any, list[str]]:
        """Names are sorted, so that the order of a manifest's rows changes no number."""
        groups = defaultdict(list)
        for name in sorted(self.checked):
            groups[key(self.entries[name])].append(name)
        return groups

    def _succeeded(self, name: str, outcome: Outcome) -> bool:
        """File an outcome's notes with a recording. An error takes it out of the later stages."""
        if outcome.notes:
            self._update(
                name, notes=tuple(dict.fromkeys([*self.entries[name].notes, *outcome.notes]))
            )
        if outcome.error:
            self._update(name, error=outcome.error)
            del self.checked[name]
        return not outcome.error

    def _update(self, name: str, **changes: Any) -> None:
        self.entries[name] = replace(self.entries[name], **changes)
