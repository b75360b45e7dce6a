"""The law: the same input gives the same numbers by command, in a corpus run and in the studio."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.data.tracks import shapes_of
from uvula.io.recordings.video_writer import write_video


def downloaded(client, kind, index=0):
    return pd.read_csv(io.BytesIO(client.post(f"{index}/export", kind=kind).content))


def assert_same(*tables):
    first, *others = (
        table.drop(columns=["recording", "speaker"], errors="ignore").reset_index(drop=True)
        for table in tables
    )
    for other in others:
        pd.testing.assert_frame_equal(first, other, atol=1e-3)


def measured(command, tracks, textgrid=None):
    table = tracks.parents[1] / "table.csv"
    status, _, error = command(
        "measure", tracks, "-o", table, *["--textgrid", textgrid] * bool(textgrid)
    )
    assert status == 0, error
    return pd.read_csv(table)


def assert_lanes_show(client, frames, index=0):
    for name, values in client(f"{index}/variables", page=0).items():
        np.testing.assert_allclose(values, frames[name], atol=1e-3)


@pytest.mark.parametrize("labels", ["none", "unasked", "given", "corrections", "both"])
def test_one_recording(connect, command, video, speech, tmp_path, labels):
    video.with_suffix(".nc").unlink()
    if labels in ("unasked", "given", "both"):
        uvula.write_labels(speech.labels([10, 40, 70]), video.with_suffix(".csv"))
    if labels in ("corrections", "both"):
        corrections = replace(speech.labels([25, 55]), unusable=frozenset([40]))
        uvula.write_labels(corrections, video.with_suffix(".labels.csv"))
    use_labels = labels in ("given", "both")
    options = ["--pixel-mm=2.94", *["--use-labels"] * use_labels]
    tracks, results = tmp_path / "out" / "t.nc", tmp_path / "results"
    assert command("track", video, "-o", tracks, *options)[0] == 0
    assert command("run", video.parent, "-o", results, "--workers=1", *options)[0] == 0
    client = connect(video, pixel_mm=2.94, use_labels=use_labels or None)
    assert "error" not in client.finished()

    frames = measured(command, tracks)
    assert ("corrected" in set(frames.flag)) == (labels not in ("none", "unasked"))
    assert_same(frames, pd.read_csv(results / "frames.csv"), downloaded(client, "frames"))
    assert_lanes_show(client, frames)
    tokens = measured(command, tracks, video.with_suffix(".TextGrid"))  # It has words and phones.
    assert len(tokens) == sum(bool(i.label) for i in speech.textgrid.tier("phones").intervals)
    assert_same(tokens, pd.read_csv(results / "tokens.csv"), downloaded(client, "phones"))


def test_a_speakers_recordings(connect, command, video, speech, tmp_path):
    lower = np.roll(speech.recording.take(range(30, 90)), 2, axis=1)
    write_video(
        zip(lower, np.arange(60) / 23.18, strict=True), video.with_name("s2.mp4"), fps=23.18
    )
    results = tmp_path / "results"
    uvula.run_corpus(video.parent, results, pixel_mm=2.94, speakers="one", steps=3, workers=1)
    paths = video, video.with_name("s2.mp4")
    pooled = uvula.pool_speaker(
        [uvula.track(uvula.read_recording(p, pixel_mm=2.94)) for p in paths]
    )
    client = connect(results)
    for index, path in enumerate(paths):
        frames = pd.read_csv(results / "frames.csv").query("recording == @path.stem")
        tracks = results / "tracks" / f"{path.stem}.nc"
        np.testing.assert_allclose(
            shapes_of(pooled[index]), shapes_of(uvula.read_tracks(tracks)), atol=1e-3
        )
        in_python = uvula.tract_variables(pooled[index]).filter(like="_mm")
        np.testing.assert_allclose(in_python, frames[list(in_python)], atol=1e-3)
        assert_same(frames, measured(command, tracks), downloaded(client, "frames", index))
        assert_lanes_show(client, frames, index)
    assert_same(pd.read_csv(results / "tokens.csv"), downloaded(client, "phones"))
