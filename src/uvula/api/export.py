"""Writing what uvula reads in the forms that other programs need."""

from pathlib import Path
from typing import Any

from uvula.api.describe import read_as
from uvula.errors import UvulaError
from uvula.io.files import PathLike, check_output, existing, replacing
from uvula.io.formats import FORMATS
from uvula.io.kinds import kind_of
from uvula.io.protect import check_not_labels


def export(source: PathLike, output: PathLike, *, to: str | None = None, **options: Any) -> None:
    """Convert a file to another format, as `uvula export` does.

    Parameters
    ----------
    source
        Tracks, labels, a result table, a volume, a mesh, a trace, landmarks, intervals or sound.
        Of a recording, only the sound is exported, to `.wav`. Tracks come with their corrections.
    output
        The file to write. Its suffix picks the format; docs/formats.md lists them.
    to
        The format's name, where two share a suffix: "span" for SPAN's layout of a `.mat`.
    **options
        Those of the source's reader, such as `label_scale` or `unit`.

    Examples
    --------
    >>> uvula.export("demo/tracks.nc", "rois.zip")
    >>> uvula.export("demo/speech.mp4", "speech.wav")
    """
    source, output = existing(source), Path(output)
    check_output(output, source)
    kind = kind_of(source, options.get("series"))
    if kind == "recording" and output.suffix.lower() == ".wav":
        kind = "sound"
    writable = [each for each in FORMATS[kind] if each.write]
    if not writable:
        raise UvulaError(f"{source} holds a {kind}, which uvula does not export.")
    suffix = Path(output.name.lower().replace(".nii.gz", ".nii")).suffix
    named = [each for each in writable if not to or each.name == to.lower()]
    fitting = [each.write for each in named if each.write and suffix in each.written]
    if not fitting:
        choices = ", ".join(f"{each.name} ({' '.join(each.written)})" for each in writable)
        raise UvulaError(
            f"{source} cannot be exported as {output.name}. Give --to and -o: {choices}."
        )
    if kind != "labels":
        check_not_labels(output)
    content = read_as(kind, source, **options)
    if content is None:
        raise UvulaError(f"{source} has no sound.")
    with replacing(output) as partial:
        fitting[0](content, partial)
