"""`uvula studio`"""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from cyclopts import Group, Parameter

import uvula
from uvula.cli.reading import RecordingOptions, SpatialOptions


@Parameter(name="*", group=Group("Reading files", sort_key=9))
@dataclass(frozen=True, kw_only=True)
class Reading(RecordingOptions, SpatialOptions):  # type: ignore[misc]
    """The path may hold either kind of data."""


def studio(
    path: Path,
    /,
    *,
    tracks: Path | None = None,
    textgrid: Path | None = None,
    tier: str | None = None,
    audio: Path | None = None,
    audio_offset: float | None = None,
    landmarks: Path | None = None,
    model: Path | None = None,
    use_labels: Annotated[bool, Parameter(negative=())] = False,
    port: int | None = None,
    browser: bool = True,
    reading: Reading | None = None,
) -> None:
    """See, correct and retrain in the browser. Nothing leaves this machine.

    Parameters
    ----------
    path
        A recording, a results folder of `uvula run`, or a palate's volume, scan or trace.
    tracks
        The recording's tracks; made if missing. By default NAME.nc beside it.
    textgrid
        The phones and words to show. By default NAME.TextGrid beside the recording.
    tier
        The tier of phones. By default the only one, or the one named "phones".
    audio
        The sound to play. By default NAME.wav beside the recording, or its own sound.
    audio_offset
        Seconds by which the sound starts after the video, beyond what the video file says.
    landmarks
        A palate's landmarks to start from. Edits go to PATH.landmarks.json.
    model
        A tracker or a palate model, in place of the shipped one.
    use_labels
        Also use a label file that has the recording's stem, such as s1.csv.
    port
        The port of the page's address. By default 8745, or the next that is free.
    browser
        Open the page in a browser.
    """
    uvula.run_studio(
        path,
        tracks=tracks,
        textgrid=textgrid,
        tier=tier,
        audio=audio,
        audio_offset=audio_offset,
        landmarks=landmarks,
        model=model,
        use_labels=use_labels,
        port=port,
        browser=browser,
        on_ready=_announce,
        **asdict(reading or Reading()),
    )


def _announce(address: str) -> None:
    print(f"The studio is at {address}")
    if "SSH_CONNECTION" in os.environ:
        port = urlsplit(address).port
        print(f"To reach it from your own machine: ssh -L {port}:127.0.0.1:{port} THIS_HOST")
    print("Edits are saved as you make them. Press Ctrl+C to stop.", flush=True)
