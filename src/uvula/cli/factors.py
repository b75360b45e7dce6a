"""`uvula factors`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import uvula
from uvula.cli.measuring import Annotation, CalibrationOptions, measuring_options
from uvula.cli.options import Output


def factors(
    *sources: Path,
    output: Output,
    annotation: Annotation | None = None,
    steps: Annotated[int | None, Parameter(group="Phones")] = None,
    calibration: CalibrationOptions | None = None,
) -> None:
    """Find a speaker's factors of jaw, tongue, lips, velum and larynx.

    Parameters
    ----------
    sources
        A results folder of `uvula run`, or the tracks of one speaker.
    output
        The folder for the scores, the variance explained, and a figure of each speaker's modes.
    steps
        How many times to measure each interval, evenly from its start to its end. By default once,
        at the midpoint.
    """
    if any(source.is_dir() for source in sources):
        if len(sources) > 1 or annotation or steps or calibration:
            raise uvula.UvulaError("A results folder goes alone. It has the options of its run.")
        found = uvula.corpus_factors(sources[0], output)
    else:
        annotation = annotation or Annotation()
        of_speaker = uvula.speaker_factors(
            sources,
            output,
            textgrid=annotation.read(needed_for="--steps" if steps else None),
            steps=1 if steps is None else steps,
            **measuring_options(annotation, calibration or CalibrationOptions()),
        )
        found = {sources[0].stem: of_speaker}
    for speaker, each in found.items():
        shares = each.explained.groupby("articulator", sort=False)["share"].sum()
        listed = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
        print(f"{speaker}: variance explained: {listed}.")
    print(f"Wrote {output}.")
