"""`uvula train`"""

from pathlib import Path
from typing import Literal

import uvula
from uvula.cli.options import Output
from uvula.cli.reading import LabelOptions, RecordingOptions
from uvula.cli.snake import SnakeOptions


def train(
    labels: list[Path],
    /,
    *,
    output: Output,
    method: Literal["auto", "snake"] = "auto",
    reading: RecordingOptions = RecordingOptions(),
    label_reading: LabelOptions = LabelOptions(),
    snake: SnakeOptions = None,
) -> None:
    """Build a tracker from your own labels, with your own contour names.

    Parameters
    ----------
    labels
        Label files. Each one's recording lies beside it, with the same stem.
    output
        The model to write (.h5).
    method
        auto is uvula's own tracker; snake is an active contour, which needs a frame to start from.
    """
    uvula.check_output(output, *labels, kind="model")
    examples = [label_reading.read_example(path, reading) for path in labels]
    uvula.check_output(output, *(recording.path for _, recording in examples))
    model = uvula.train(examples, method=method, snake=snake)
    uvula.write_model(model, output)
    print(f"{output}: tracks {', '.join(model.layout.slices)}")
