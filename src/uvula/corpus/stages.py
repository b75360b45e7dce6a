"""Which jobs a corpus needs, and what each depends on. That decides what a rerun does again."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from uvula.corpus.check import Digests
from uvula.corpus.jobs import Job, Outcome, digest
from uvula.corpus.measuring import join_tables, measure_recording, pool_speaker
from uvula.corpus.results import FRAMES, MODELS, TOKENS, TRACKS, Entry, relative
from uvula.corpus.settings import Sampling, Tracking
from uvula.corpus.tracking import adapt_speaker, track_recording
from uvula.corpus.workspace import Workspace

BYTES_PER_FRAME = 4000
"""Of tracks and of the frames' table, with the working copy of each."""


@dataclass(frozen=True)
class Stages:
    space: Workspace
    entries: dict[str, Entry]
    """By name. Each stage adds what it learns."""
    digests: dict[str, Digests]
    """Of the recordings that have not failed."""
    tracking: Tracking
    sampling: Sampling
    measured: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What `measure_recording` returned."""

    def adapt(self) -> None:
        """A speaker's labels tune each model that the speaker's recordings use."""
        groups = self._grouped(lambda entry: (entry.speaker, entry.model))
        jobs = {}
        for (speaker, model), names in groups.items():
            labelled = [name for name in names if self.digests[name].contours]
            # The snake learns only from whole training sets, so labels just correct its frames.
            if not labelled or self.digests[names[0]].model.startswith("snake"):
                continue
            needs = speaker, [(self._video(n), self.digests[n].contours) for n in labelled]
            key = digest(needs, self.digests[names[0]].model)
            file_name = re.sub(r"[^\w-]+", "_", speaker)[:40]
            jobs[speaker, model] = self.space.job(
                adapt_speaker,
                {
                    "entries": [self.entries[name] for name in labelled],
                    "model": model,
                },
                needs=key,
                writes=(f"{MODELS}/{file_name}-{key[:8]}.h5",),
            )
        for group, outcome in self.space.do("Adapting to speakers", jobs).items():
            job = jobs[group]
            for name in groups[group]:
                if not self._succeeded(name, outcome):
                    continue
                if len(outcome.value) < len(job.arguments["entries"]):
                    self._update(name, adapted_model=job.outputs[0])
                    self.digests[name] = self.digests[name]._replace(model=f"tracker {job.key}")
                # Labels that miss the tract belong elsewhere, but corrections were drawn on it.
                if name in outcome.value and self.entries[name].labels:
                    self._succeeded(name, Outcome(error=outcome.value[name]))
                elif name in outcome.value:
                    note = f"Its corrections hold, but tuned no model. {outcome.value[name]}"
                    self._succeeded(name, Outcome(notes=[note]))

    def track(self) -> dict[str, Job]:
        jobs = {}
        for name, digests in self.digests.items():
            entry = self.entries[name]
            jobs[name] = self.space.job(
                track_recording,
                {
                    "entry": entry,
                    "model": entry.adapted_model or entry.model,
                    "model_key": digests.model,
                    "tracking": self.tracking,
                },
                needs=(self._video(name), digests.model, self.tracking),
                writes=(".npz",),
                size=entry.n_frames,
            )
        outcomes = self.space.do("Tracking frames", jobs, bytes_per_size=BYTES_PER_FRAME)
        return {name: job for name, job in jobs.items() if self._succeeded(name, outcomes[name])}

    def pool(self, tracked: dict[str, Job]) -> dict[str, Job]:
        """By speaker, the job that made the reference shape."""
        groups = self._grouped(lambda entry: entry.speaker)
        jobs = {
            speaker: self.space.job(
                pool_speaker,
                {"raws": [tracked[name].outputs[0] for name in names]},
                needs=[tracked[name].key for name in names],
                writes=(".npy",),
            )
            for speaker, names in groups.items()
        }
        for speaker, outcome in self.space.do("Pooling speakers", jobs).items():
            for place, name in enumerate(groups[speaker]):
                if self._succeeded(name, outcome):
                    self._update(name, summary=outcome.value[place])
        return jobs

    def measure(self, tracked: dict[str, Job], pooled: dict[str, Job]) -> dict[str, Job]:
        jobs = {}
        for name, digests in self.digests.items():
            entry = self.entries[name]
            raw, speaker = tracked[name], pooled[entry.speaker]
            labels = digests.labels, relative(entry.corrections, self.space.folder)
            tokens = digests.textgrid and (digests.textgrid, self.sampling, entry.offset_s)
            jobs[name] = self.space.job(
                measure_recording,
                {
                    "entry": entry,
                    "raw": raw.outputs[0],
                    "reference": speaker.outputs[0],
                    "shared": len(speaker.arguments["raws"]) > 1,
                    "sampling": self.sampling,
                },
                needs=(raw.key, speaker.key, labels, tokens, entry.speaker, entry.columns),
                writes=(f"{TRACKS}/{name}.nc", ".frames.csv", ".tokens.csv")[: 3 if tokens else 2],
                size=entry.n_frames,
            )
        for name, outcome in self.space.do("Measuring frames", jobs).items():
            if self._succeeded(name, outcome):
                entry, self.measured[name] = self.entries[name], outcome.value
                self._update(
                    name,
                    tracks=jobs[name].outputs[0],
                    n_frames=outcome.value["n_frames"],
                    summary=outcome.value["summary"] | entry.summary,
                    error=entry.error or outcome.value["error"],
                )
        return {name: jobs[name] for name in self.measured}

    def join(self, measured: dict[str, Job]) -> None:
        with_tokens = [name for name in measured if self.entries[name].summary.get("tokens")]
        parts = {
            FRAMES: [job.outputs[1] for job in measured.values()],
            TOKENS: [measured[name].outputs[2] for name in with_tokens],
        }
        jobs = [
            self.space.job(
                join_tables, {"parts": paths}, needs=[path.name for path in paths], writes=(table,)
            )
            for table, paths in parts.items()
            if paths
        ]
        self.space.finish("Joining tables", jobs)

    def _video(self, name: str) -> object:
        """All that the frames of a recording, and their names in results, depend on."""
        entry = self.entries[name]
        return name, entry.video.name, self.digests[name].video, sorted(entry.reading.items())

    def _grouped(self, key: Callable[[Entry], Hashable]) -> dict[Any, list[str]]:
        """Names are sorted, so that the order of a manifest's rows changes no number."""
        groups = defaultdict(list)
        for name in sorted(self.digests):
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
            del self.digests[name]
        return not outcome.error

    def _update(self, name: str, **changes: Any) -> None:
        self.entries[name] = replace(self.entries[name], **changes)
