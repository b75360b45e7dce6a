"""A folder of simulated data to try every command on."""

from pathlib import Path

import pandas as pd

import uvula
from uvula.api.inputs import Inputs
from uvula.api.road import Tracking, track_inputs
from uvula.errors import UvulaError
from uvula.io.files import PathLike, replacing
from uvula.io.overwrite import overwrite_rule
from uvula.io.recordings.video_writer import write_video
from uvula.simulate.palate import simulate_palate
from uvula.simulate.speech import SimulatedSpeech, simulate_speech

N_FRAMES = 120
NOTE = "SIMULATED.txt"
CONTENTS = """\
Everything here is synthetic: uvula drew it, and no person was scanned.

  speech.mp4       real-time MRI with sound; its pixels are 2.94 mm
  speech.TextGrid  its words and phones
  speech.csv       its true contours on ten frames, as labels
  tracks.nc        the contours that the shipped model found, with no clicks
  overlay.png      those contours over the frames
  corpus/          three more speakers
  palate/          an MRI, an optical scan, landmarks, a probe trace and EMA speech of one palate
"""


def make_demo(folder: PathLike) -> pd.DataFrame:
    """Fill a folder with simulated data to try every function on, as `uvula demo` does.

    Parameters
    ----------
    folder
        It must be new, empty, or an earlier demo. Its file `SIMULATED.txt` lists what it holds.

    Returns
    -------
    pandas.DataFrame
        How far the tracks of the simulated recording lie from its truth, as from `evaluate`.
    """
    folder = Path(folder)
    is_taken = folder.exists() and (folder.is_file() or any(folder.iterdir()))
    if is_taken and not (folder / NOTE).exists():
        raise UvulaError(f"{folder} is in use, and is not an earlier demo. Give -o a new folder.")
    with replacing(folder / NOTE) as partial:
        partial.write_text(CONTENTS, "utf-8")

    speech, video = simulate_speech(N_FRAMES), folder / "speech.mp4"
    _write_speech(speech, video)
    uvula.write_labels(speech.labels(range(0, N_FRAMES, N_FRAMES // 10)), folder / "speech.csv")
    for seed in (1, 2, 3):
        path = folder / "corpus" / f"s{seed}" / f"s{seed}_01.mp4"
        _write_speech(simulate_speech(N_FRAMES, seed=seed), path)
    _write_palate(folder / "palate")

    inputs = Inputs(video=video, reading={"pixel_mm": speech.recording.pixel_mm})
    tracks = track_inputs(inputs, folder / "tracks.nc", Tracking()).prediction
    sheet = uvula.contact_sheet(inputs.read(), tracks)
    sheet.suptitle("Simulated speaker")
    with overwrite_rule(overwrite=True):  # A result, where the other files stand for raw data.
        uvula.save_figure(sheet, folder / "overlay.png", dpi=150)
    return uvula.evaluate(tracks, speech.labels(range(N_FRAMES)))


def _write_speech(speech: SimulatedSpeech, video: Path) -> None:
    frames = zip(speech.recording.take(range(N_FRAMES)), speech.tracks.time_s.values, strict=True)
    write_video(frames, video, fps=speech.tracks.attrs["fps"], audio=speech.audio, crf=10)
    uvula.write_textgrid(speech.textgrid, video.with_suffix(".TextGrid"))


def _write_palate(folder: Path) -> None:
    palate = simulate_palate()
    uvula.write_volume(palate.volume(), folder / "mri.nii.gz")
    uvula.write_mesh(palate.mesh, folder / "scan.ply")
    uvula.write_landmarks(palate.landmarks, folder / "landmarks.json")
    trace = pd.DataFrame(palate.trace().points.round(3), columns=["x", "y", "z"])
    uvula.write_table(trace, folder / "trace.csv")
    sensors = palate.sensors()
    coils = [
        pd.DataFrame(points, columns=["x", "y", "z"]).assign(sensor=k, time=sensors.time_s[k])
        for k, points in sensors.positions_mm.items()
    ]
    uvula.write_table(pd.concat(coils).round(3), folder / "sensors.csv")
