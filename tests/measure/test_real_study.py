"""What phonetics says of the real VCV recording."""

import numpy as np
import pandas as pd
import pytest

import uvula

PLACES = {"lip_aperture": "pb", "tongue_tip_degree": "td", "tongue_body_degree": "kg"}


@pytest.fixture(scope="module")
def study(real_data):
    video = real_data / "rtmri/unlabelled/sub001_2drt_01_vcv1_r1_video.mp4"
    tracks = uvula.track(uvula.read_recording(video, corpus="usc-75"))
    return uvula.tract_variables(tracks), uvula.read_textgrid(
        real_data / "rtmri/phones/vcv.TextGrid"
    )


def test_the_jaw_is_lowest_in_a_only_u_is_rounded_and_velars_front(study):
    tokens = uvula.measure_intervals(*study)
    vowels = tokens.groupby("label").mean(numeric_only=True)
    jaw, lips = vowels.jaw_opening_mm, vowels.lip_protrusion_mm
    assert jaw.a > max(jaw.i, jaw.u) + 5
    assert lips.u - max(lips.a, lips.i) > 2 * abs(lips.a - lips.i)
    velars = tokens[tokens.label.isin(["k", "g"])].groupby("previous").tongue_body_location_mm
    assert velars.max().i + 3 < velars.min().a


def test_no_location_piles_up(study):
    for _, locations in study[0].filter(like="_location_mm").items():
        assert locations.round(1).value_counts(normalize=True).max() < 0.05


def test_every_stop_reaches_its_target_as_the_sound_stops(study):
    found = [uvula.gestures(*study, variable=k, labels=list(stops)) for k, stops in PLACES.items()]
    stops = pd.concat(found)
    assert len(stops) == 18
    np.testing.assert_allclose(stops.target_s, stops.start_s, atol=0.08)
