"""Every parameter of the snake. The command line turns each field into an option."""

import math
from dataclasses import dataclass, fields

from uvula.errors import UvulaError

TRAINED = ("profile_samples", "sample_step", "contrast_floor", "covariance_floor", "variance")
"""The settings that training builds into a model. Tracking takes these from the model."""

_RANGES = {
    "profile_samples": (1, 50),
    "sample_step": (0.05, 5),
    "variance": (0.01, 1),
    "search_samples": (1, 50),
    "max_iterations": (1, 100),
    "edge_sd": (0.05, math.inf),
    "start_appearance": (0, 1),
    "start_shape": (0, 1),
    "head_sd": (0, 10),
    "head_memory": (0, 1),
    "flow_window": (2, 31),
}
"""Any other setting may be any number from 0 up."""


@dataclass(frozen=True, kw_only=True)
class SnakeSettings:
    """The parameters of the snake, for `track` and `train`. `uvula track --help` explains each.

    Lengths are in the model's pixels: 1/68 of the training images, or about 3 mm. The defaults
    were chosen by cross-validation on the USC-TIMIT training speakers, and on simulated speech.
    """

    profile_samples: int = 11
    """In training: samples on each side of a point in its profile (the paper's k)."""
    sample_step: float = 0.35
    """In training: pixels between samples, and between a point's candidates."""
    contrast_floor: float = 0.1
    """In training: added to a profile's absolute sum before it is normalised."""
    covariance_floor: float = 1.0
    """In training: added to the profiles' eigenvalues, as a share of their mean."""
    variance: float = 0.995
    """In training: the share of the shapes' variance that the model keeps."""

    search_samples: int = 5
    """Candidates on each side of a point (the paper's n_s)."""
    continuity: float = 0.6
    """Weight of even spacing (the paper's α)."""
    edge: float = 0.8
    """Weight of the image gradient (the paper's γ)."""
    motion: float = 0.2
    """Weight of the optical flow's forward-backward error (the paper's δ)."""
    inertia: float = 2.0
    """Weight of a point's squared step in one iteration. The paper has none."""
    limit_sd: float = 5.0
    """The limit on each shape coefficient, in SDs. The usual 3 cuts off wide-open vowels."""
    edge_sd: float = 0.25
    """Pixels by which a sharp match may miss the boundary. More gives a stiffer contour."""
    head_sd: float = 0.05
    """Pixels that the head is expected to shift or turn in one frame. 0 holds it still."""
    head_memory: float = 0.99
    """The share of the head's movement since the start frame that each frame passes on."""
    start_shape: float = 0.3
    """How far the shape model's mean moves to the start frame's articulation, from 0 to 1."""
    start_appearance: float = 0.3
    """How far the mean profiles move to those of the start frame, from 0 to 1."""
    flow_window: int = 5
    """Width of the Lucas-Kanade window, in pixels."""
    flow_gate: float = 2.0
    """The forward-backward error, in pixels, at which the flow counts half. 0 turns it off."""
    max_iterations: int = 5
    """The most iterations on one frame."""
    tolerance: float = 0.1
    """Iteration stops when the contours move less than this many pixels, on average."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            least, most = _RANGES.get(field.name, (0, math.inf))
            if not (math.isfinite(value) and least <= value <= most):
                allowed = f"from {least} to {most}" if most < math.inf else f"at least {least}"
                raise UvulaError(f"{option(field.name)} must be {allowed}, not {value}.")


def option(name: str) -> str:
    """A setting's name on the command line."""
    return "--" + name.replace("_", "-")
