"""`uvula adapt`"""

from pathlib import Path

import uvula
from uvula.cli.options import Output
from uvula.cli.reading import LabelOptions, RecordingOptions


def adapt(
    labels: list[Path],
    /,
    *,
    output: Output,
    model: Path | None = None,
    reading: RecordingOptions = RecordingOptions(),
    label_reading: LabelOptions = LabelOptions(),
) -> None:
    """Tune a tracker to one speaker from a few labelled frames.

    Parameters
    ----------
    labels
        Label files of one speaker. Each one's recording lies beside it, with the same stem.
    output
        The model to write (.h5), for `uvula track --model`.
    model
        The model to start from. By default, the shipped one.
    """
    uvula.check_output(output, *labels, model, kind="model")
    drawn, recordings = zip(*(label_reading.read_example(p, reading) for p in labels), strict=True)
    uvula.check_output(output, *(recording.path for recording in recordings))
    base = uvula.read_model(model, "tracker") if model else None
    adapted = uvula.adapt(drawn, recordings, model=base)
    uvula.write_model(adapted, output)
    print(f"{output}: adapted to {sum(len(file.frames) for file in drawn)} labelled frames")
