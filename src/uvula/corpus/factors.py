"""Factor analyses of one speaker or of a whole run, written as a folder of tables and figures."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import uvula
from uvula.api.tables import Tables
from uvula.corpus.analyses import tables_of
from uvula.corpus.measuring import join_tables, with_identity
from uvula.corpus.results import Entry, Results, read_results, speaker_in_file_name
from uvula.data.names import folded
from uvula.errors import UvulaError
from uvula.io.files import PathLike, check_output
from uvula.io.tables.results import write_csv
from uvula.measure.factors import FACTORS, Factors

SCORES = "scores.csv"
TOKENS = "token-scores.csv"
VARIANCE = "variance.csv"
type Source = tuple[Entry, Callable[[], Tables]]
"""Whose recording it is, and how to read it."""


def corpus_factors(results: Results | PathLike, output: PathLike) -> dict[str, Factors]:
    """Analyse each speaker of a run into factors, and write them as `uvula factors` does.

    Parameters
    ----------
    results
        From `run_corpus` or `read_results`, or the results folder.
    output
        The folder for `scores.csv` (a row per frame), `token-scores.csv` (a row per token),
        `variance.csv` and a figure for each speaker.

    Returns
    -------
    dict
        Each speaker's `Factors`, as from `guided_factor_analysis`.
    """
    results = results if isinstance(results, Results) else read_results(results)
    speakers = defaultdict(list)
    for entry in (entry for entry in results.recordings if entry.tracks):
        group = entry.summary.get("palate_group", 1)
        name = entry.speaker if group == 1 else f"{entry.speaker} (palate {group})"
        speakers[name].append((entry, partial(tables_of, results, entry)))
    return _write_factors(speakers, Path(output))


def speaker_factors(tracks: Sequence[PathLike], output: PathLike, **options: Any) -> Factors:
    """Analyse one speaker's files of tracks into factors, and write them as `uvula factors` does.

    Parameters
    ----------
    tracks
        The files. The first one names the speaker.
    output
        The folder for the tables and the figure, as in `corpus_factors`.
    **options
        Those of `measure_tracks`. A `textgrid` goes with one file of tracks only.

    Returns
    -------
    Factors
        As from `guided_factor_analysis`.
    """
    paths = [Path(path) for path in tracks]
    if not paths:
        raise UvulaError("Give a results folder, or the tracks of one speaker.")
    if options.get("textgrid") and len(paths) > 1:
        raise UvulaError("--textgrid goes with one file of tracks. For more, use `uvula run`.")
    speaker = paths[0].stem
    sources = [
        (
            Entry(name=path.stem, speaker=speaker, video=path),
            partial(uvula.measure_tracks, path, **options),
        )
        for path in paths
    ]
    return _write_factors({speaker: sources}, Path(output))[speaker]


def _write_factors(speakers: Mapping[str, Sequence[Source]], folder: Path) -> dict[str, Factors]:
    """Nothing is written unless every speaker can be analysed."""
    if folder.is_file():
        raise UvulaError(f"{folder} is a file. Give -o the name of a folder.")
    figures = dict(zip(speakers, _figure_names(list(speakers)), strict=True))
    for name in (SCORES, TOKENS, VARIANCE, *figures.values()):
        check_output(folder / name)
    found = {}
    for speaker, sources in speakers.items():
        try:
            found[speaker] = uvula.guided_factor_analysis(read().tracks for _, read in sources)
        except UvulaError as error:
            raise UvulaError(f"{speaker}: {error}") from error
    with TemporaryDirectory() as scratch:
        parts: dict[str, list[Path]] = defaultdict(list)
        for speaker, sources in speakers.items():
            for name, table in _score_tables(found[speaker], sources):
                parts[name].append(Path(scratch, f"{len(parts[name])}-{name}"))
                write_csv(table, parts[name][-1])
        for name, paths in parts.items():
            join_tables(folder / name, parts=paths)
    if TOKENS not in parts:
        (folder / TOKENS).unlink(missing_ok=True)  # An earlier call's would not go with these.
    by_speaker = {speaker: factors.explained for speaker, factors in found.items()}
    explained = pd.concat(by_speaker, names=["speaker", None])
    uvula.write_table(explained.reset_index(level=0), folder / VARIANCE)
    for speaker, factors in found.items():
        uvula.save_figure(uvula.plot_factors(factors), folder / figures[speaker])
    return found


def _score_tables(
    factors: Factors, sources: Sequence[Source]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """With a column for every factor, so that all speakers' rows fit one table."""
    columns = ["frame", "time_s", *(f"{name}_score" for name in FACTORS), "quality", "flag"]
    for entry, read in sources:
        tables = read()
        scores = uvula.factor_scores(factors, tables.tracks).reindex(columns=columns)
        yield SCORES, with_identity(scores, entry)
        if tables.textgrid:
            yield TOKENS, with_identity(tables.tokens(scores), entry)


def _figure_names(speakers: Sequence[str]) -> list[str]:
    """Each speaker's file name. All are numbered if two would otherwise be the same."""
    names = [speaker_in_file_name(speaker) for speaker in speakers]
    if len({folded(name) for name in names}) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    return [f"modes-{name}.png" for name in names]
