"""A run's further tables hold what one recording's would, and its results can be drawn."""

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.corpus.run import rerun


def test_further_tables_need_no_tracking_and_go_when_unwanted(finished, speech, tmp_path):
    own = pd.DataFrame({"recording": "B/01", "frame": range(16), "flow": np.arange(16.0)})
    own.to_csv(tmp_path / "own.csv", index=False)
    options = {"contours": True, "profile": True, "gestures": {"lip_aperture": ["p", "z"]}}
    options |= {"regions": [uvula.Region("chin", 0, -40, 3)], "columns": tmp_path / "own.csv"}
    assert finished.work(**options)["tracked"] == 0
    contours = uvula.tract_contours(uvula.read_tracks(finished.results / "tracks/A/01.nc"))
    alone = uvula.measure_intervals(contours, speech["A"].textgrid)
    joined = finished.table("contours").query("recording == 'A/01'")
    np.testing.assert_allclose(joined.radius_mm, alone.radius_mm, atol=1e-3)
    assert len(finished.table("profile")) == 92 * len(finished.table("tokens"))
    assert finished.table("gestures").label.tolist() == ["p"] * 3
    frames = finished.table("frames")
    assert frames.chin_intensity.notna().all()
    assert frames.dropna(subset="flow").recording.tolist() == ["B/01"] * 16
    figure = uvula.plot_results(finished.results, kind="trajectories", variables=["flow"])
    assert [axes.get_title() for axes in figure.axes] == ["B"]
    rerun(finished.results, workers=1, per_frame=True)
    assert len(finished.table("profile")) == 92 * len(frames)
    finished.run()
    assert not (finished.results / "contours.csv").exists()


def test_a_wrong_variable_is_named_before_any_tracking(fresh):
    with pytest.raises(
        uvula.UvulaError, match=r"(?s)Nothing was tracked.*No variable is named 'lip'"
    ):
        fresh.run(gestures={"lip": ["p"]})


def test_speakers_get_panels_and_the_report_shows_their_tongues(clean):
    assert [axes.get_title() for axes in uvula.plot_results(clean.results).axes] == ["A", "B"]
    (together,) = uvula.plot_results(clean.results, kind="area", by="speaker", labels=["a"]).axes
    assert len(together.lines) == 2
    assert (clean.results / "report.html").read_text().count('aria-label="Mean tongue shapes"') == 2
