"""The pixel size and frame rate of the public corpora."""

from typing import NamedTuple

from uvula.data.names import letters_and_digits
from uvula.errors import UvulaError


class Preset(NamedTuple):
    pixels: int
    """Along each side of a frame."""
    pixel_mm: float
    fps: float


PRESETS = {
    "usc-timit": Preset(68, 2.94, 23.18),
    "usc-75": Preset(84, 2.38, 83.28),
    "artspeech": Preset(136, 1.62, 50.0),
    "goettingen": Preset(136, 1.41, 55.0),
}
_OTHER_SPELLINGS = {"usc75speaker": "usc-75", "göttingen": "goettingen", "gottingen": "goettingen"}


def find_preset(corpus: str) -> Preset:
    """By name, whatever its letter case and punctuation."""
    names = {letters_and_digits(name): name for name in PRESETS} | _OTHER_SPELLINGS
    name = names.get(letters_and_digits(corpus))
    if name is None:
        raise UvulaError(f"No corpus is named {corpus!r}. Give --corpus: {', '.join(PRESETS)}.")
    return PRESETS[name]


def preset_pixel_mm(corpus: str, name: str, image_shape: tuple[int, int]) -> float:
    """The corpus's pixel size, which holds only for frames that were not resized."""
    preset = find_preset(corpus)
    rows, columns = image_shape
    if (rows, columns) != (preset.pixels, preset.pixels):
        raise UvulaError(
            f"{name} has {columns}×{rows} pixels, but {corpus} has {preset.pixels}×{preset.pixels}."
            f" Give --pixel-mm {preset.pixel_mm * preset.pixels / columns:.4g} if it was resized,"
            f" or --pixel-mm {preset.pixel_mm} if it was cropped."
        )
    return preset.pixel_mm
