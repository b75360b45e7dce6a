from dataclasses import replace

import numpy as np
import pytest

import uvula
from uvula.data.textgrid import Interval, Tier
from uvula.palate.closest import closest


@pytest.fixture(scope="module")
def mesh(palate):
    return uvula.fit_palate(palate.mesh, landmarks=palate.landmarks).mesh


@pytest.fixture(scope="module")
def sensors(palate):
    return palate.sensors()


def moved(sensors, move):
    return replace(sensors, positions_mm={k: move(p) for k, p in sensors.positions_mm.items()})


def test_distances_are_those_to_the_true_surface_in_any_frame(palate, mesh, sensors, elsewhere):
    turned = replace(mesh, vertices=elsewhere(mesh.vertices), faces=mesh.faces)
    table = uvula.palate_distances(moved(sensors, elsewhere), turned)
    points = np.concatenate(list(sensors.positions_mm.values()))
    assert np.abs(table.distance_mm - closest(palate.mesh, points).distance).max() < 0.15
    places = elsewhere.inverse()(table[["palate_x_mm", "palate_y_mm", "palate_z_mm"]].to_numpy())
    assert np.abs(palate.distance(places)).max() < 0.15
    assert np.abs(table.behind_teeth_mm - (palate.length_mm - places[:, 1])).max() < 1.5
    assert table.sd_mm.between(0, 0.2).all()
    assert table.time_s.tolist() == 2 * sensors.time_s["TT"].tolist()


def test_the_tissue_is_negative_and_a_probe_adds_its_thickness(mesh, sensors):
    pressed = moved(sensors, lambda points: points + np.array([0, 0, 1]))
    bare, beyond = (
        uvula.palate_distances(pressed, mesh, names=["tb"], probe_mm=mm).distance_mm.min()
        for mm in (0, 1.5)
    )
    assert (bare, beyond) == pytest.approx((-1, 0.5), abs=0.1)


def test_lost_samples_and_lips_are_flagged(mesh, sensors):
    tip = sensors.positions_mm["TT"].copy()
    tip[3] = np.nan
    positions = {"TT": tip, "UL": np.tile([0.0, 48, 3], (400, 1))}
    both = uvula.Sensors(positions, dict.fromkeys(positions, sensors.time_s["TT"]))
    tip, lip = (rows for _, rows in uvula.palate_distances(both, mesh).groupby("sensor"))
    assert (tip.flag[3], np.isnan(tip.distance_mm[3]), tip.distance_mm.count()) == (
        "lost",
        True,
        399,
    )
    assert (
        (lip.flag == "past_edge").all() and (lip.distance_mm > 10).all() and (lip.sd_mm > 5).all()
    )


@pytest.mark.parametrize(
    "move",
    [
        lambda points: points + np.array([0, 0, 8]),
        lambda points: points + np.array([0, -90, 0]),
        lambda points: points[:, [2, 1, 0]],
        lambda points: points[:, [1, 0, 2]],
        lambda points: points * [1, 1, -1] + [0, 0, 20],
    ],
    ids=["raised", "far", "x up", "x forwards", "z down"],
)
def test_sensors_in_another_frame_are_refused(mesh, sensors, move):
    with pytest.raises(uvula.UvulaError, match="another frame"):
        uvula.palate_distances(moved(sensors, move), mesh)


def test_no_phone_is_dropped(mesh, sensors):
    spans = (0.4, 0.6, "t"), (0.6, 0.701, ""), (0.701, 0.703, "ʔ"), (0.703, 3, ""), (3, 4, "a")
    textgrid = uvula.TextGrid((Tier("phones", tuple(Interval(*span) for span in spans)),), 0, 4)
    samples = uvula.palate_distances(sensors, mesh, names=["TT"])
    with pytest.warns(uvula.UvulaWarning, match="outside"):
        table = uvula.phone_distances(samples, textgrid)
    assert table.flag.tolist() == ["ok", "between_samples", "outside"]
    assert table.n_samples.tolist() == [40, 0, 0]
    assert table.mid_distance_mm[0] == pytest.approx(samples.distance_mm[100])
    assert table.mean_distance_mm[0] == pytest.approx(samples.distance_mm[80:120].mean())


def test_options_are_checked(mesh, sensors):
    for options, message in (({"names": ["TX"]}, "TT, TB"), ({"probe_mm": -1}, "--probe-mm")):
        with pytest.raises(uvula.UvulaError, match=message):
            uvula.palate_distances(sensors, mesh, **options)
