"""The analyses, against phonetics, sound and simulated truth."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.linalg import solve_toeplitz
from scipy.signal import resample_poly

import uvula
from benchmarks.common import DATA, MP4
from benchmarks.pages import run_parts, show
from benchmarks.tracking_simulated import speech
from training.anatomy import left_out_heads
from training.data import ALL, example, speaker
from uvula.data.layout import AIRWAY
from uvula.measure.variables import RESONANCES

TEXTGRID = DATA / "rtmri" / "phones" / "vcv.TextGrid"
PLACES = {"lip_aperture": "pb", "tongue_tip_degree": "td", "tongue_body_degree": "kg"}
CLIPS_PER_SPEAKER = 3
# Linear prediction, with the usual settings for five formants.
LPC_RATE_HZ = 10_000
LPC_ORDER = 12
PRE_EMPHASIS = 0.97
HALF_WINDOW = 400
"""Samples, which is 40 ms."""
LOWEST_FORMANT_HZ = 200
WIDEST_FORMANT_HZ = 400


@cache
def vcv():
    recording = uvula.read_recording(MP4, corpus="usc-75")
    tracks = uvula.track(recording)
    return recording, tracks, uvula.tract_variables(tracks), uvula.read_textgrid(TEXTGRID)


def study():
    *_, variables, textgrid = vcv()
    tokens = uvula.measure_intervals(variables, textgrid)
    vowels = tokens.groupby("label")[["jaw_opening_mm", "lip_protrusion_mm"]].mean().loc[[*"aiu"]]
    velars = tokens[tokens.label.isin([*"kg"])].groupby("previous").tongue_body_location_mm.mean()
    vowels.columns = ["Jaw opening", "Lip protrusion"]
    vowels["Location of /k/ and /g/ between these vowels"] = velars
    show(vowels.T.rename_axis("Mean, mm"), 1)
    stops = pd.concat(
        uvula.gestures(variables, textgrid, variable=k, labels=[*own]) for k, own in PLACES.items()
    )
    lags_ms = (1000 * (stops.target_s - stops.start_s)).groupby(stops.variable)
    table = lags_ms.agg(["count", "min", "max"]).rename_axis("Gesture").rename("`{}`".format)
    table.columns = ["Stops with a target", "Earliest target, ms", "Latest target, ms"]
    show(table, 0)


def formants_hz(samples):
    """The first three, by linear prediction."""
    windowed = (samples[1:] - PRE_EMPHASIS * samples[:-1]) * np.hamming(len(samples) - 1)
    lags = np.correlate(windowed, windowed, "full")[len(windowed) - 1 :][: LPC_ORDER + 1]
    poles = np.log(np.roots([1, *-solve_toeplitz(lags[:-1], lags[1:])]) + 0j) * LPC_RATE_HZ
    hz, bandwidths_hz = poles.imag / (2 * np.pi), -poles.real / np.pi
    hz = np.sort(hz[(hz > LOWEST_FORMANT_HZ) & (bandwidths_hz < WIDEST_FORMANT_HZ)])
    return np.append(hz, [np.nan] * 3)[:3]


def formants():
    """At each vowel's midpoint. The sound is noisy and denoised, so medians are shown."""
    *_, variables, textgrid = vcv()
    tokens = uvula.measure_intervals(variables, textgrid).query("label in ['a', 'i', 'u']")
    audio = uvula.read_audio(MP4)
    samples = resample_poly(audio.samples, LPC_RATE_HZ, audio.rate_hz)
    middles = (tokens.time_s * LPC_RATE_HZ).astype(int)
    heard = pd.DataFrame(
        [formants_hz(samples[k - HALF_WINDOW : k + HALF_WINDOW]) for k in middles], tokens.index
    )
    heard, ours = (t.groupby(tokens.label).median() for t in (heard, tokens[list(RESONANCES)]))
    columns = {}
    for k, name in enumerate(RESONANCES):
        columns |= {f"F{k + 1} estimated": ours[name], f"F{k + 1} heard": heard[k]}
    show(pd.DataFrame(columns).rename_axis("Vowel; median, Hz"), 0)


def speakers():
    """The RMS distance of the eight USC-TIMIT speakers' mean contours from the mean of all."""
    means, places = [], []
    for name in sorted({speaker(clip) for clip in ALL}):
        clips = [clip for clip in ALL if speaker(clip) == name][:CLIPS_PER_SPEAKER]
        tracks = [uvula.track(example(clip)[1]) for clip in clips]
        reference = uvula.reference_shape(tracks)
        points = pd.concat(
            uvula.contour_table(uvula.tract_contours(t, reference=reference)) for t in tracks
        )
        means.append(points.groupby(["articulator", "point"]).mean(numeric_only=True))
        frames = pd.concat(uvula.tract_variables(t, reference=reference) for t in tracks)
        places.append(frames.filter(regex="(tip|root)_location_(mm|share)$").median())
    variance, rows = pd.concat(means).groupby(level=[0, 1]).var(), {}
    airway = variance[variance.index.get_level_values("point") < len(AIRWAY)]
    for name, own in {"All soft contours": airway, "Tongue": variance.loc["tongue"]}.items():
        before, after = (own.x_mm + own.y_mm).mean(), (own.x_norm_mm + own.y_norm_mm).mean()
        rows[name] = before**0.5, after**0.5, 1 - after / before
    places = pd.DataFrame(places)
    wall_mm = (places.tongue_root_location_mm / places.tongue_root_location_share).mean()
    for part in ("tip", "root"):
        before, after = places.filter(like=part).var() * [1, wall_mm**2]
        rows[f"Median {part} location"] = before**0.5, after**0.5, 1 - after / before
    titles = ["SD as measured, mm", "SD at the standard size, mm", "Share of variance removed"]
    show(pd.DataFrame(rows, titles).T.rename_axis("Between speakers"))


def simulated():
    """Correlations with the truth, for each speaker who was left out of training."""
    gaps = {"lips": "lip_aperture", "tongue_tip": "tongue_tip_degree"}
    gaps |= {"tongue_body": "palatal_degree", "velum": "velic_opening"}
    rows = []
    for seed, head in enumerate(left_out_heads()):
        said = speech(head, seed, 250)
        tracks, true = uvula.track(said.recording), uvula.tract_variables(said.tracks)
        scores = uvula.factor_scores(uvula.guided_factor_analysis(tracks), tracks)
        greys = uvula.region_intensity(said.recording, tracks)
        row = {"`jaw_score` with `jaw_opening_mm`": scores.jaw_score.corr(true.jaw_opening_mm)}
        for region, gap in gaps.items():
            found, right = f"{region}_intensity", f"{gap}_mm"
            row[f"`{found}` with `{right}`"] = greys[found].corr(true[right])
        rows.append(row)
    table = pd.DataFrame(rows).agg(["min", "median", "max"])
    table.index = ["Lowest", "Median", "Highest"]
    show(table.T.rename_axis("Correlation with the truth"), 3)


PARTS = (study, formants, speakers, simulated)

if __name__ == "__main__":
    run_parts(PARTS, needs=["rtmri/contours", "rtmri/unlabelled", "rtmri/phones"])
