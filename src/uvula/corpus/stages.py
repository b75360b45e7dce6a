"""Which jobs a corpus needs, and what each depends on. That decides what a rerun does again."""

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
from uvula.corpus.jobs import CachedJob, Outcome, digest
from uvula.corpus.measuring import TONGUES, join_tables, measure_recording, part_name, pool_speaker
from uvula.corpus.results import MODELS, TRACKS, Entry, speaker_in_file_name
from uvula.corpus.runner import JobRunner
from uvula.corpus.tracking import adapt_speaker, track_recording
from uvula.errors import UvulaError
from uvula.io.tables.series import rows_of

BYTES_PER_FRAME = 6500
"""The tracks and the table of frames, with a working copy of each. From `benchmarks/corpus.py`."""


@dataclass(frozen=True)
class Stages:
    """The steps of a run after the check, in order: adapt, track, pool, measure and join."""

    runner: JobRunner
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
            labelled = {
                name: self.checked[name] for name in names if self.checked[name].contours_digest
            }
            if not labelled or not self.checked[names[0]].can_adapt:
                continue
            examples = [
                (self._video_key(name), found.contours_digest) for name, found in labelled.items()
            ]
            key = digest(speaker, examples, self.checked[names[0]].model)
            file_name = speaker_in_file_name(speaker)
            jobs[speaker, model] = self.runner.job(
                adapt_speaker,
                {
                    "labelled": {
                        name: (self.entries[name], found.snapshot)
                        for name, found in labelled.items()
                    },
                    "model": model,
                },
                depends_on=key,
                writes=(f"{MODELS}/{file_name}-{key[:8]}.h5",),
                reads=[model, *(self.entries[name].video for name in labelled)],
            )
        for group, outcome in self.runner.run("Adapting to speakers", jobs).items():
            for name in groups[group]:
                if self._succeeded(name, outcome):
                    frames, rejected = outcome.value["frames"], outcome.value["rejected"]
                    self._take_adaptation(name, jobs[group], frames, rejected)

    def track(self) -> dict[str, CachedJob]:
        """The job of each recording that could be tracked."""
        jobs = {}
        for name, found in self.checked.items():
            entry = self.entries[name]
            jobs[name] = self.runner.job(
                track_recording,
                {
                    "inputs": entry,
                    "model": entry.adapted_model or entry.model,
                    "identity": found.model,
                    "tracking": self.tracking,
                },
                depends_on=(
                    self._video_key(name),
                    found.model,
                    found.adaptation_key,
                    self.tracking,
                ),
                writes=(".npz",),
                size=entry.n_frames,
                reads=[entry.video, None if entry.adapted_model else entry.model],
            )
        outcomes = self.runner.run("Tracking frames", jobs, bytes_per_size=BYTES_PER_FRAME)
        return {name: job for name, job in jobs.items() if self._succeeded(name, outcomes[name])}

    def pool(self, tracked: dict[str, CachedJob]) -> dict[str, tuple[Path, int]]:
        """For each recording that shares a reference shape: its file, and its place there."""
        speakers = self._grouped(lambda entry: entry.speaker)
        jobs = {
            speaker: self.runner.job(
                pool_speaker,
                {"unpooled": [tracked[name].outputs[0] for name in names]},
                depends_on=[tracked[name].key for name in names],
                writes=(".npy",),
            )
            for speaker, names in speakers.items()
        }
        references = {}
        for speaker, outcome in self.runner.run("Pooling speakers", jobs).items():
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
                    if place > 0:
                        self._add_notes(name, [note])
                    if len(names) > 1:
                        references[name] = jobs[speaker].outputs[0], place
        return references

    def measure(
        self, tracked: dict[str, CachedJob], references: dict[str, tuple[Path, int]]
    ) -> dict[str, CachedJob]:
        """The job of each recording that could be measured."""
        jobs = {
            name: self._measuring_job(name, tracked[name], references.get(name))
            for name in self.checked
        }
        for name, outcome in self.runner.run("Measuring frames", jobs).items():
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

    def join(self, measured: dict[str, CachedJob], *, parquet: bool) -> None:
        """Join the recordings' rows into the tables of the whole corpus."""
        parts = defaultdict(list)
        for name, job in measured.items():
            for path in job.outputs[1:]:
                if (table := part_name(path)) in self.measured[name]["tables"]:
                    parts[table].append(path)
        jobs = [
            self.runner.job(
                join_tables,
                {"parts": paths},
                depends_on=([path.name for path in paths], parquet),
                writes=(table, table.replace(".csv", ".parquet")) if parquet else (table,),
            )
            for table, paths in parts.items()
        ]
        self.runner.run_or_stop("Joining tables", jobs)

    def _measuring_job(
        self, name: str, tracked: CachedJob, reference: tuple[Path, int] | None
    ) -> CachedJob:
        entry, found = self.entries[name], self.checked[name]
        tracks = f"{TRACKS}/{name}.nc"
        # Links are relative, so that results are the same wherever they were made.
        links = entry.links(
            self.runner.folder / tracks, corrected=found.has_corrections, absolute=False
        )
        depends_on: list[object] = [tracked.key, found.labels_digest, links, self.extras]
        depends_on += [entry.speaker, entry.columns]
        tables = self.extras.tables(has_textgrid=bool(found.textgrid_digest))
        writes = [tracks, *(f".{table}" for table in tables)]
        if reference:
            depends_on += [reference[0].name, reference[1]]
        if found.textgrid_digest:
            depends_on += [found.textgrid_digest, self.sampling, entry.offset_s]
            writes.append(f".{TONGUES}")
        own_columns = None
        if self.own_columns is not None:
            own_columns = rows_of(self.own_columns, name)
            depends_on += [digest(own_columns.to_csv()), entry.offset_s]
        return self.runner.job(
            measure_recording,
            {
                "entry": entry,
                "unpooled": tracked.outputs[0],
                "reference": reference,
                "snapshot": found.snapshot,
                "links": links,
                "sampling": self.sampling,
                "extras": self.extras,
                "own_columns": own_columns,
            },
            depends_on=depends_on,
            writes=tuple(writes),
            reads=[entry.video if self.extras.intensity else None],
            size=entry.n_frames,
        )

    def _take_adaptation(
        self, name: str, job: CachedJob, frames: int, rejected: dict[str, str]
    ) -> None:
        if frames:
            model = replace(self.checked[name].model, adapted_to_frames=frames)
            self.checked[name] = self.checked[name]._replace(model=model, adaptation_key=job.key)
            self._update(name, adapted_model=job.outputs[0])
        if name in rejected:
            is_given = bool(self.entries[name].given_labels)
            try:
                outcome = Outcome(notes=[rejection_note(rejected[name], has_given_labels=is_given)])
            except UvulaError as error:
                outcome = Outcome(error=str(error))
            self._succeeded(name, outcome)

    def _video_key(self, name: str) -> object:
        """All that the frames of a recording, and their names in results, depend on."""
        entry = self.entries[name]
        return (
            name,
            entry.video.name,
            self.checked[name].video_digest,
            sorted(entry.reading.items()),
        )

    def _grouped(self, key: Callable[[Entry], Hashable]) -> dict[Any, list[str]]:
        """Names are sorted, so that the order of a manifest's rows changes no number."""
        groups = defaultdict(list)
        for name in sorted(self.checked):
            groups[key(self.entries[name])].append(name)
        return groups

    def _succeeded(self, name: str, outcome: Outcome) -> bool:
        """Keep an outcome's notes with its recording. An error takes it out of the later stages."""
        self._add_notes(name, outcome.notes)
        if outcome.error:
            self._update(name, error=outcome.error)
            del self.checked[name]
        return not outcome.error

    def _add_notes(self, name: str, notes: list[str]) -> None:
        if notes:
            self._update(name, notes=tuple(dict.fromkeys([*self.entries[name].notes, *notes])))

    def _update(self, name: str, **changes: Any) -> None:
        self.entries[name] = replace(self.entries[name], **changes)
