"""How bright each tissue is. The ranges were chosen by eye, from pictures of many scanners."""

from dataclasses import dataclass

from numpy.random import Generator

DARK_MUSCLE_FAT = 2.0
"""Where fat is this many times as bright as muscle, the picture is like a T2 image."""


@dataclass(frozen=True)
class Contrast:
    """The signal of each tissue, beside a muscle's 1. Fat that opposes water is negative."""

    fat: float
    marrow: float
    gland: float
    mucosa: float
    cartilage: float
    vertebra: float
    disc: float
    nerve: float
    fluid: float
    bone: float

    @property
    def has_dark_muscle(self) -> bool:
        return self.fat > DARK_MUSCLE_FAT


USUAL_CONTRAST = Contrast(
    fat=1.3,
    marrow=1.0,
    gland=1.1,
    mucosa=1.05,
    cartilage=0.9,
    vertebra=0.55,
    disc=1.1,
    nerve=1.0,
    fluid=0.6,
    bone=0.12,
)
"""Much as in a gradient-echo sequence with a small flip angle."""


def random_contrast(rng: Generator, *, dark_muscle: bool = False) -> Contrast:
    """Most real-time MRI shows soft tissues much alike; a T2 image has dark muscle."""

    def log_uniform(low: float, high: float) -> float:
        return float(low * (high / low) ** rng.random())

    if dark_muscle:
        fat = log_uniform(2, 9)
        return Contrast(
            fat=fat,
            marrow=fat * log_uniform(0.4, 1.1),
            gland=log_uniform(1.2, 4),
            mucosa=log_uniform(1.2, 3.2),
            cartilage=log_uniform(1, 3),
            vertebra=log_uniform(0.6, 2.5),
            disc=log_uniform(0.4, 2.5),
            nerve=log_uniform(1, 3),
            fluid=log_uniform(0.5, 6),
            bone=log_uniform(0.05, 0.3),
        )
    fat = log_uniform(0.6, 1.9) * (-1 if rng.random() < 0.25 else 1)
    return Contrast(
        fat=fat,
        marrow=fat * log_uniform(0.25, 1.1),
        gland=log_uniform(0.8, 1.5),
        mucosa=log_uniform(0.75, 1.35),
        cartilage=log_uniform(0.55, 1.3),
        vertebra=log_uniform(0.3, 1.1),
        disc=log_uniform(0.6, 1.6),
        nerve=log_uniform(0.7, 1.3),
        fluid=log_uniform(0.3, 1.3),
        bone=log_uniform(0.02, 0.3),
    )
