"""What the simulated speaker says: phones in time, their postures, and their sound."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from uvula.data.audio import Audio
from uvula.data.textgrid import Interval, TextGrid, Tier
from uvula.shape.arrays import Array
from uvula.simulate.articulation import Posture


class Phone(NamedTuple):
    posture: Posture
    duration_s: float
    formants_hz: tuple[int, ...] = ()
    """Empty for silence, and for the closure of a voiceless stop."""


_ORAL = Posture(velum_close=1.1, lips_close=-0.1, tip_up_mm=-2)
_BILABIAL = _ORAL._replace(jaw_open_mm=-2, lips_close=1.15)
_ALVEOLAR = _ORAL._replace(jaw_open_mm=-2, body_up_mm=-1, tip_close=1.1)
_A = _ORAL._replace(jaw_open_mm=8, body_front_mm=-3.5, body_up_mm=-2.5, larynx_up_mm=1)
_I = _ORAL._replace(lips_forward_mm=-1, body_front_mm=4, larynx_up_mm=2)
_U = _ORAL._replace(
    lips_close=0.3, lips_forward_mm=5, body_up_mm=4, tip_forward_mm=-3, larynx_up_mm=-4
)
PHONES = {
    "": Phone(Posture(jaw_open_mm=1, tip_up_mm=-2, velum_close=-0.6), 0.2),
    "a": Phone(_A, 0.2, (750, 1200, 2600)),
    "i": Phone(_I, 0.18, (290, 2250, 3000)),
    "u": Phone(_U, 0.18, (320, 800, 2300)),
    "p": Phone(_BILABIAL, 0.15),
    "t": Phone(_ALVEOLAR, 0.15),
    "k": Phone(
        _ORAL._replace(jaw_open_mm=1, body_up_mm=2, body_close=1.15, body_place_mm=60), 0.15
    ),
    "m": Phone(_BILABIAL._replace(velum_close=-0.8), 0.15, (250,)),
    "n": Phone(_ALVEOLAR._replace(velum_close=-0.8), 0.15, (270,)),
}
WORDS = ("", "pata", "kima", "nuka", "", "mapi", "taku", "nita")
"""Nonsense words, one letter a phone, said over and over. The empty word is a pause."""
TRANSITION_S = 0.12
RATE_HZ = 16_000
BANDWIDTH_HZ = 80
"""Half the width of a formant."""
FADE_S = 0.015
"""At each end of a phone, so that it does not click."""


def plan_utterance(duration_s: float, rng: np.random.Generator) -> TextGrid:
    """Words and phones that fill the duration."""
    words, phones, now = [], [], 0.0
    script = cycle(WORDS)
    while now < duration_s:
        word, word_start = next(script), now
        for letter in word or [""]:
            end = min(round(now + PHONES[letter].duration_s * rng.uniform(0.9, 1.2), 4), duration_s)
            if end > now:
                phones.append(Interval(now, end, letter))
            now = end
        words.append(Interval(word_start, now, word))
    return TextGrid((Tier("words", tuple(words)), Tier("phones", tuple(phones))), 0.0, duration_s)


def postures_at(phones: Tier, time_s: Array) -> list[Posture]:
    """Each phone's target, reached by a smooth step across its boundary."""
    targets = np.array([PHONES[phone.label].posture for phone in phones.intervals], float)
    edges = [(p.start_s + TRANSITION_S / 2, p.end_s - TRANSITION_S / 2) for p in phones.intervals]
    knots = np.maximum.accumulate(np.ravel(edges))
    place = np.interp(time_s, knots, np.repeat(np.arange(len(targets)), 2))
    before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
    eased = (1 - np.cos(np.pi * (place - before)))[:, None] / 2
    return [Posture(*values) for values in (1 - eased) * targets[before] + eased * targets[after]]


def synthesise(phones: Tier, pitch_hz: float) -> Audio:
    """A monotone voice: the pitch's harmonics, weighted by each phone's formants."""
    period = round(RATE_HZ / pitch_hz)
    harmonics_hz = np.fft.rfftfreq(period, 1 / RATE_HZ)
    samples = np.zeros(round(phones.intervals[-1].end_s * RATE_HZ), np.float32)
    for start_s, end_s, label in phones.intervals:
        formants = np.array(PHONES[label].formants_hz)[:, None]
        spectrum = (300 / formants / (1 + ((harmonics_hz - formants) / BANDWIDTH_HZ) ** 2)).sum(0)
        cycle_shape = np.fft.irfft(-1j * spectrum, period) * period / 8
        span = np.arange(round(start_s * RATE_HZ), round(end_s * RATE_HZ))
        to_edge_s = np.minimum(span / RATE_HZ - start_s, end_s - span / RATE_HZ)
        samples[span] = cycle_shape[span % period] * (to_edge_s / FADE_S).clip(0, 1)
    return Audio(samples, RATE_HZ)
