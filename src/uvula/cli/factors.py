"""`uvula factors`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import uvula
from uvula.cli.measuring import Annotation, Calibration
from uvula.cli.options import Output
from uvula.errors import UvulaError

if TYPE_CHECKING:
    from uvula.api.tables import Tables


def factors(
    *sources: Path,
    output: Output,
    annotation: Annotation | None = None,
    steps: Annotated[int | None, Parameter(group="Phones")] = None,
    calibration: Calibration | None = None,
) -> None:
    """Find a speaker's factors of jaw, tongue, lips, velum and larynx.

    Parameters
    ----------
    sources
        A results folder of `uvula run`, or the tracks of one speaker.
    output
        The folder for the scores, the variance explained, and a figure of each speaker's modes.
    steps
        Time points per interval, from its start to its end. By default one, at the midpoint.
    """
    from uvula.api.tables import Sampling, Tables
    from uvula.corpus.factors import write_factors
    from uvula.corpus.results import Entry

    if not sources:
        raise UvulaError("Give a results folder, or the tracks of one speaker.")
    if any(source.is_dir() for source in sources):
        if len(sources) > 1 or annotation or steps or calibration:
            raise UvulaError("A results folder goes alone. It has the options of its run.")
        found = uvula.corpus_factors(sources[0], output)
    else:
        phones, reading = annotation or Annotation(), calibration or Calibration()
        textgrid = phones.read(needed_for="--steps" if steps else None)
        if textgrid and len(sources) > 1:
            raise UvulaError("--textgrid goes with one file of tracks. For more, use `uvula run`.")
        sampling = Sampling(tier=phones.tier, steps=1 if steps is None else steps)

        def read(path: Path) -> "Tables":
            return Tables(reading.read(path), textgrid, sampling, phones.audio_offset)

        speaker = sources[0].stem
        own = [(Entry(name=p.stem, speaker=speaker, video=p), partial(read, p)) for p in sources]
        found = write_factors({speaker: own}, output)
    for speaker, each in found.items():
        shares = each.explained.groupby("articulator", sort=False)["share"].sum()
        print(f"{speaker}: explained {', '.join(f'{v:.0%} of {k}' for k, v in shares.items())}.")
    print(f"Wrote {output}.")
