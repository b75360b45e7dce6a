"""Analyses of a finished run, which go through its recordings one at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import pandas as pd

import uvula
from uvula.api.tables import Sampling, Tables
from uvula.corpus.measuring import with_identity
from uvula.corpus.results import FRAMES, Entry, Results, read_results
from uvula.errors import UvulaError
from uvula.io.files import PathLike
from uvula.io.tables.results import read_csv_parts
from uvula.measure.intervals import has_label
from uvula.plot.means import TRAJECTORY_STEPS, USUAL_TRAJECTORIES, Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_results(
    results: Results | PathLike,
    *,
    kind: Kind = "tongue",
    by: str | Sequence[str] = "label",
    panels: str | None = None,
    labels: Sequence[str] = (),
    variables: Sequence[str] = USUAL_TRAJECTORIES,
    normalised: bool = False,
) -> Figure:
    """Draw the mean tongue shapes, area functions or trajectories of a corpus's tokens.

    This is `plot_means` for a whole run. It holds only one recording in memory at a time.

    Parameters
    ----------
    results
        From `run_corpus` or `read_results`, or the results folder.
    kind
        "tongue" or "area", at each token's midpoint; or "trajectories", through each token.
    by
        What gets a line each: "label", "context", "previous", "next", "word", "speaker",
        "recording" or a column of the manifest. Give several to cross them.
    panels
        What gets a panel each. By default the speaker, unless speakers are `normalised` or are
        already told apart `by` speaker.
    labels
        Which phones to draw. By default all.
    variables
        The columns to draw trajectories of.
    normalised
        Bring tongues to a standard size and place, so that speakers compare.

    Returns
    -------
    matplotlib.figure.Figure
        For `save_figure`.
    """
    results = results if isinstance(results, Results) else read_results(results)
    entries = [entry for entry in results.recordings if entry.summary.get("tokens")]
    if not entries:
        raise UvulaError(f"No recording in {results.folder} has tokens. Give them TextGrids.")
    is_mixed = len({entry.speaker for entry in entries}) > 1 and "speaker" not in by
    if panels is None and is_mixed and not normalised:
        panels = "speaker"
    tokens = _tokens(results, entries, kind, labels)
    return uvula.plot_means(
        tokens, kind=kind, by=by, panels=panels, variables=variables, normalised=normalised
    )


def tables_of(results: Results, entry: Entry, *, steps: int | None = None) -> Tables:
    """A recording as the run measured it, with any later corrections."""
    assert entry.tracks
    has_tokens = entry.textgrid and entry.summary.get("tokens")
    textgrid = uvula.read_textgrid(entry.textgrid) if entry.textgrid and has_tokens else None
    word_tier = results.settings.get("word_tier")
    steps = steps or results.settings.get("steps", 1)
    sampling = Sampling(tier=entry.tier, word_tier=word_tier, steps=steps)
    return Tables(uvula.read_tracks(entry.tracks), textgrid, sampling, entry.offset_s)


def _tokens(
    results: Results, entries: Iterable[Entry], kind: Kind, labels: Sequence[str]
) -> Iterator[pd.DataFrame]:
    def chosen(tokens: pd.DataFrame, entry: Entry) -> pd.DataFrame:
        return with_identity(tokens[has_label(tokens, labels)] if labels else tokens, entry)

    if kind != "trajectories":
        for entry in entries:
            tables = tables_of(results, entry, steps=1)
            yield chosen(
                tables.tokens(tables.profile if kind == "area" else tables.contours), entry
            )
        return
    by_name = {entry.name: entry for entry in entries}
    for name, frames in _frames(results):
        if name in by_name:
            tables = tables_of(results, by_name[name], steps=TRAJECTORY_STEPS)
            frames.attrs["audio_start_s"] = tables.tracks.attrs.get("audio_start_s", 0.0)
            yield chosen(tables.tokens(frames), by_name[name])


def _frames(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each recording's rows of the run's table, which also has its intensities and own columns."""
    parts = read_csv_parts(results.folder / FRAMES)
    pieces = (piece for part in parts for piece in part.groupby("recording", sort=False))
    for name, own in groupby(pieces, key=lambda piece: piece[0]):
        yield str(name), pd.concat([rows for _, rows in own], ignore_index=True)
