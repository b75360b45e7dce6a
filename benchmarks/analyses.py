"""The analyses, against phonetics, sound and simulated truth.

python -m benchmarks.analyses [PART...], where a part is one of the functions in PARTS.
"""

import tempfile
import time
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import solve_toeplitz
from scipy.signal import resample_poly

import uvula
from benchmarks.common import DATA, MP4, best_times
from benchmarks.pages import run_parts, show
from benchmarks.tracking_simulated import speech
from training.anatomy import left_out_heads, real_heads
from training.data import ALL, example, speaker
from uvula.data.layout import AIRWAY, VOCAL_TRACT
from uvula.measure.anatomy import head_axes
from uvula.measure.variables import RESONANCES
from uvula.simulate.anatomy import split_curves
from uvula.simulate.articulation import Posture, articulate
from uvula.simulate.truth import true_shape

TEXTGRID = DATA / "rtmri" / "phones" / "vcv.TextGrid"
PLACES = {"lip_aperture": "pb", "tongue_tip_degree": "td", "tongue_body_degree": "kg"}
CLIPS_PER_SPEAKER = 3
LPC_RATE_HZ, LPC_ORDER, WIDEST_FORMANT_HZ = 10_000, 12, 400


@cache
def vcv():
    recording = uvula.read_recording(MP4, corpus="usc-75")
    tracks = uvula.track(recording)
    return recording, tracks, uvula.tract_variables(tracks), uvula.read_textgrid(TEXTGRID)


def frame():
    """The SD of its tilt over 41 real heads, in the frame in which their source aligned them."""
    shapes = [true_shape(articulate(split_curves(head), Posture())) for head in real_heads()]
    lines = {
        "The anatomical frame": [head_axes(shape, VOCAL_TRACT)[1][0] for shape in shapes],
        "The palate's chord": [
            np.subtract(*s[VOCAL_TRACT.indices("hard_palate")[[0, -1]]]) for s in shapes
        ],
    }
    for name, own in lines.items():
        print(f"{name}: {np.angle(np.dot(own, [-1, 1j]), deg=True).std():.1f}°")


def study():
    *_, variables, textgrid = vcv()
    tokens = uvula.measure_intervals(variables, textgrid)
    vowels = tokens.groupby("label")[["jaw_opening_mm", "lip_protrusion_mm"]].mean().loc[[*"aiu"]]
    velars = tokens[tokens.label.isin([*"kg"])].groupby("previous").tongue_body_location_mm.mean()
    show(vowels.assign(velar_location_mm=velars).T, 1)
    stops = pd.concat(
        uvula.gestures(variables, textgrid, variable=k, labels=[*own]) for k, own in PLACES.items()
    )
    lags_ms = 1000 * (stops.target_s - stops.start_s)
    print(f"{lags_ms.count()} targets, {lags_ms.min():.0f} to {lags_ms.max():.0f} ms after closure")
    for name, own in variables.filter(like="_location_mm").items():
        print(
            f"{name}: {(own // 0.2).value_counts(normalize=True).max():.1%} in the fullest 0.2 mm"
        )


def formants_hz(samples):
    """The first three, by linear prediction."""
    windowed = (samples[1:] - 0.97 * samples[:-1]) * np.hamming(len(samples) - 1)
    lags = np.correlate(windowed, windowed, "full")[len(windowed) - 1 :][: LPC_ORDER + 1]
    poles = np.log(np.roots([1, *-solve_toeplitz(lags[:-1], lags[1:])]) + 0j) * LPC_RATE_HZ / np.pi
    hz = np.sort(poles.imag[(poles.imag > 400) & (-poles.real < WIDEST_FORMANT_HZ)]) / 2
    return np.append(hz, [np.nan] * 3)[:3]


def formants():
    """At each vowel's midpoint. The sound is noisy and denoised, so medians are shown."""
    *_, variables, textgrid = vcv()
    tokens = uvula.measure_intervals(variables, textgrid).query("label in ['a', 'i', 'u']")
    audio = uvula.read_audio(MP4)
    samples = resample_poly(audio.samples, LPC_RATE_HZ, audio.rate_hz)
    middles = (tokens.time_s * LPC_RATE_HZ).astype(int)
    heard = pd.DataFrame([formants_hz(samples[k - 400 : k + 400]) for k in middles], tokens.index)
    heard, ours = (t.groupby(tokens.label).median() for t in (heard, tokens[list(RESONANCES)]))
    cells = {
        f"F{k + 1}": ours.iloc[:, k].map("{:.0f} / ".format) + heard[k].map("{:.0f}".format)
        for k in range(3)
    }
    show(pd.DataFrame(cells).rename_axis("Estimated / heard, Hz"))
    print("RMS relative error:", np.sqrt(((heard.values / ours.values - 1) ** 2).mean(0)).round(2))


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
    show(pd.DataFrame(rows, ["As measured, mm", "Normalised, mm", "Variance removed"]).T)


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
        rows.append(
            {"Jaw score": scores.jaw_score.corr(true.jaw_opening_mm)}
            | {k: greys[f"{k}_intensity"].corr(true[f"{gap}_mm"]) for k, gap in gaps.items()}
        )
    show(pd.DataFrame(rows).agg(["min", "median", "max"]), 3)


def speed():
    recording, tracks, *_ = vcv()
    factors = uvula.guided_factor_analysis(tracks)
    jobs = {
        "Tracking": lambda: uvula.track(recording),
        "Tract variables": lambda: uvula.tract_variables(tracks),
        "Profile": lambda: uvula.tract_profile(tracks),
        "Contours": lambda: uvula.tract_contours(tracks),
        "Factor scores": lambda: uvula.factor_scores(factors, tracks),
        "Intensities, decoding again": lambda: uvula.region_intensity(recording, tracks),
    }
    cpu = pd.Series(best_times(jobs, repeats=3, clock=time.process_time))
    cpu["All five"] = cpu.iloc[1:].sum()
    show((cpu / cpu["Tracking"]).to_frame("CPU time, as a share of tracking's"))


def memory():
    """The peak of a run with its analyses, figure and factors, as the corpus grows."""
    options = {"contours": True, "profile": True, "intensity": True, "pictures": False}
    for count in (2, 4, 8):
        with tempfile.TemporaryDirectory() as folder:
            corpus, results = Path(folder, "corpus"), Path(folder, "results")
            corpus.mkdir()
            for number in range(count):
                (corpus / f"{number}.mp4").symlink_to(MP4)
                (corpus / f"{number}.TextGrid").symlink_to(TEXTGRID)
            tracemalloc.start()
            uvula.run_corpus(corpus, results, corpus="usc-75", speakers="one", workers=1, **options)
            uvula.plot_results(results)
            uvula.corpus_factors(results, Path(folder, "factors"))
            print(f"{count} recordings: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
            tracemalloc.stop()


PARTS = (frame, study, formants, speakers, simulated, speed, memory)

if __name__ == "__main__":
    run_parts(PARTS)
