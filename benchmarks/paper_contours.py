"""The contour paper's Tables 1 and 3 and Figures 2 and 3, on the seen protocol.

The figures show research data, so they go to build/, which git ignores.
"""

from collections import defaultdict

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.ndimage import convolve1d

from benchmarks.clips import PROTOCOLS
from benchmarks.kim import TUNED, grid_truth, kim_boundaries
from benchmarks.pages import run_parts, show
from training.data import BUILD, example
from uvula.data.layout import AIRWAY
from uvula.data.tracks import shapes_of
from uvula.measure.accuracy import grid_rmse
from uvula.measure.grid import REGIONS
from uvula.shape.model import principal_components
from uvula.shape.procrustes import generalised_procrustes
from uvula.tracking.correspondence import shapes_from
from uvula.tracking.snake.train import train_snake

PROFILES = {"upper": ("upper", "wall"), "lower": ("lower",)}
"""The paper's two boundaries, as our contours."""


def profile_models(clips):
    """One shape model per boundary, aligned frame by frame as in the paper, and its contours."""
    shapes = np.concatenate([shapes_from(example(clip)[0], AIRWAY)[1] for clip in clips])
    contours = np.array(AIRWAY.contours)
    models = {}
    for name, members in PROFILES.items():
        own = np.isin(contours, members)
        models[name] = principal_components(generalised_procrustes(shapes[:, own])), contours[own]
    return models


def table_1(models):
    shares = (0.92, 0.96, 0.98, 0.99)
    counts = {name: [model.modes_for(s) for s in shares] for name, (model, _) in models.items()}
    return pd.DataFrame(counts, index=[f"{share:.0%}" for share in shares]).T


def figure_2(models):
    figure = Figure((12, 6), layout="constrained")
    for row, (name, (model, contours)) in zip(figure.subplots(2, 4), models.items(), strict=True):
        for mode, axes in enumerate(row):
            for sd, colour in ((-3, "tab:blue"), (0, "black"), (3, "tab:red")):
                shape = model.mean + sd * model.basis[mode]
                for contour in PROFILES[name]:
                    axes.plot(*shape[contours == contour].T, color=colour)
            axes.set(title=f"{name}, mode {mode + 1}, ±3 SD", aspect="equal")
            axes.invert_yaxis()
            axes.set_axis_off()
    return figure


def boundaries(train, test):
    """Each method's and the labels' (frames, 2, lines), without the frames that they were given."""
    tracker = train_snake([example(clip) for clip in train])
    found = defaultdict(list)
    for clip in test:
        labels, recording = example(clip)
        grid, frames, truth = grid_truth(clip)
        shapes = shapes_of(tracker.track(recording, labels))[list(labels.frames)]
        found["labels"].append(truth)
        found["Snake"].append(np.stack(grid.boundaries(shapes, AIRWAY), axis=1))
        for name, settings in TUNED.items():
            found[name].append(kim_boundaries(frames, grid, truth[0], settings))
        found["First label, frozen"].append(np.broadcast_to(truth[0], truth.shape))
        # The labels' own jitter: no tracker can come much closer than their neighbours in time do.
        found["Neighbouring labels"].append(convolve1d(truth, [0.5, 0, 0.5], axis=0, mode="mirror"))
    joined = {name: np.concatenate([clip[1:] for clip in clips]) for name, clips in found.items()}
    # Every method is scored on the same crossings.
    shared = np.isfinite(sum(joined.values()))
    return {name: np.where(shared, values, np.nan) for name, values in joined.items()}


def table_3(found, truth):
    tables = {name: grid_rmse(values, truth) for name, values in found.items()}
    table = pd.DataFrame({k: t.set_index(["part", "contour"]).error_px for k, t in tables.items()})
    table.loc[("total", "both"), :] = [rmse(values - truth) for values in found.values()]
    table.index = [f"{part.capitalize()}, {side}" for part, side in table.index]
    return table.rename_axis("RMSE, px")


def figure_3(found, truth):
    figure = Figure((9, 6), layout="constrained")
    for side, axes in enumerate(figure.subplots(2, sharex=True)):
        for name, values in found.items():
            errors = rmse((values - truth)[:, side], axis=0)
            axes.plot(np.arange(len(errors)) + 1, errors, label=name)
        for region, lines in REGIONS.items():
            axes.axvline(lines.start + 0.5, color="0.8")
            axes.text(lines.start + 1.5, 0.93, region, transform=axes.get_xaxis_transform())
        axes.set(ylabel=f"RMSE, {('lower', 'upper')[side]} boundary (px)", ylim=0)
    axes.set_xlabel("grid line")
    axes.legend()
    return figure


def rmse(errors, axis=None):
    return np.sqrt(np.nanmean(errors**2, axis=axis))


def modes():
    models = profile_models(PROTOCOLS["seen"][0])
    show(table_1(models).rename_axis("Modes for this share of the variance"))
    BUILD.mkdir(exist_ok=True)
    figure_2(models).savefig(BUILD / "figure-2.png")


def beside_kim():
    found = boundaries(*PROTOCOLS["seen"])
    truth = found.pop("labels")
    show(table_3(found, truth))
    BUILD.mkdir(exist_ok=True)
    figure_3(found, truth).savefig(BUILD / "figure-3.png")


if __name__ == "__main__":
    run_parts([modes, beside_kim], needs=["rtmri/contours"])
