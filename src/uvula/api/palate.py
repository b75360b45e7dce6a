"""Palates: fit, extract, train, sample, measure and compare."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.errors import UvulaError
from uvula.io.own.model import shipped_model
from uvula.palate import checks, compare, fit, templates, train
from uvula.palate.anatomy import DIRECTIONS, swap_sides
from uvula.palate.landmarks import Marks, match, respell
from uvula.palate.measures import measure
from uvula.palate.model import PalateModel
from uvula.palate.result import PalateFit
from uvula.palate.voxels import Threshold, to_world
from uvula.shape.arrays import Array
from uvula.shape.procrustes import align as align_points

if TYPE_CHECKING:
    import xarray as xr

PalateData: TypeAlias = "Volume | Mesh | Points | xr.Dataset"

MOST_SAMPLES = 10_000


def fit_palate(
    data: "PalateData | None" = None,
    *,
    landmarks: Landmarks | None = None,
    model: PalateModel | None = None,
    method: Literal["posterior", "bounded"] = "posterior",
    landmark_sd_mm: float = 1.0,
    threshold: Threshold = None,
    limit_sd: float = 1.0,
    facing: str | None = None,
) -> PalateFit:
    """The most probable palate, in the data's frame.

    `data` is an MRI volume, a scan, a point cloud, a probe trace, a 2D midline or tracks; without
    it, the landmarks alone are fitted. Any three landmarks will do, and only a volume needs them.
    A `threshold` reads a volume as the paper does, in place of the search for edges.
    `method="bounded"` is the paper's fit, with each coefficient within `limit_sd`.
    `facing`, such as "-x", is the way to the front teeth along a midline that has no landmarks.
    """
    model = model or shipped_model("palate")
    _require_positive({"--landmark-sd-mm": landmark_sd_mm, "--limit-sd": limit_sd})
    if method not in ("posterior", "bounded"):
        raise UvulaError(f"The method must be posterior or bounded, not {method!r}.")
    if threshold is not None and not isinstance(data, Volume):
        raise UvulaError("--threshold applies only to a volume.")
    if isinstance(data, Mesh | Points):
        checks.check_points(data.vertices if isinstance(data, Mesh) else data.points)
    if facing not in (None, *DIRECTIONS):
        raise UvulaError(f"--facing must be one of {', '.join(DIRECTIONS)}, not {facing!r}.")
    if facing and (landmarks or not isinstance(data, Points)):
        raise UvulaError("--facing applies only to a midline without landmarks.")
    if landmarks is None:
        if data is None or isinstance(data, Volume) or method == "bounded":
            needy = "A volume" if isinstance(data, Volume) else "This fit"
            raise UvulaError(f"{needy} needs --landmarks. `uvula studio` can place them.")
        if isinstance(data, Mesh | Points):
            return fit.fit_unmarked(model, data, DIRECTIONS[facing] if facing else None)
        return fit.fit_tracks(model, data)
    if not isinstance(data, Volume | Mesh | Points | None) or _is_2d(data):
        raise UvulaError("A 2D midline has a frame of its own. Leave out --landmarks.")
    marks = _marks(model, landmarks, data, landmark_sd_mm)
    if method == "bounded":
        return fit.fit_as_paper(data, marks, threshold, limit_sd)
    return fit.fit_landmarks(marks) if data is None else fit.fit_marked(data, marks, threshold)


def extract_palate(
    data: Volume | Mesh | Points,
    *,
    landmarks: Landmarks | None = None,
    template: Mesh | None = None,
    template_landmarks: Landmarks | None = None,
    landmark_sd_mm: float = 1.0,
    threshold: Threshold = None,
) -> PalateFit:
    """A template bent on to the data, free of any model's statistics: a mesh to train on.

    Without `landmarks`, the shipped model finds them on a scan or a cloud.
    """
    shipped: PalateModel = shipped_model("palate")
    template = template or shipped.mean
    vertices = templates.landmark_vertices(template, template_landmarks, shipped)
    if landmarks is None:
        landmarks = fit_palate(data).landmarks
    elif templates.both_mirrored(template_landmarks, landmarks):
        landmarks = Landmarks(swap_sides(respell(landmarks.positions, vertices)))
    return fit_palate(
        data,
        landmarks=landmarks,
        model=train.from_template(template, vertices),
        landmark_sd_mm=landmark_sd_mm,
        threshold=threshold,
    )


def train_palate_model(
    meshes: Sequence[Mesh] | Mapping[str, Mesh],
    *,
    template_landmarks: Landmarks | None = None,
    modes: int | None = None,
    mirror: bool = False,
) -> PalateModel:
    """A model of meshes that share one template, one for each person.

    `template_landmarks` are needed unless the template is the shipped one, which also lets each
    palate's `mirror` image count. `modes` defaults to half the number of people, so that the model
    reproduces nobody.
    """
    named = _named(meshes)
    shapes = templates.stack(named)
    shipped, first = shipped_model("palate"), next(iter(named.values()))
    vertices = templates.landmark_vertices(first, template_landmarks, shipped, by_place=False)
    if mirror and not shipped.describes(first):
        raise UvulaError("--mirror needs meshes of the shipped template, which is symmetric.")
    modes = len(shapes) // 2 if modes is None else modes
    _require_positive({"--modes": modes})
    opposite = templates.opposite_vertices(shipped.mean) if mirror else None
    return train.train(shapes, first.faces, vertices, modes=modes, opposite=opposite)


def sample_palates(
    count: int = 1,
    *,
    coefficients: ArrayLike | None = None,
    model: PalateModel | None = None,
    seed: int = 0,
) -> list[Mesh]:
    """Random palates, or those with these coefficients in SD; missing ones are 0 (equation 1)."""
    model = model or shipped_model("palate")
    modes = len(model.shape.sd)
    if not 0 < count <= MOST_SAMPLES or seed < 0:
        raise UvulaError(f"--count must be from 1 to {MOST_SAMPLES:,}, and --seed not negative.")
    if coefficients is None:
        given = np.random.default_rng(seed).standard_normal((count, modes))
    else:
        given = np.atleast_2d(np.asarray(coefficients, float))
    if given.shape[1] > modes or not np.isfinite(given).all():
        raise UvulaError(f"The model has {modes} modes. Give at most that many numbers.")
    shapes = model.shape.truncate(given.shape[1]).generate(given)
    return [Mesh(shape, model.faces) for shape in shapes]


def palate_coefficients(mesh: Mesh, model: PalateModel | None = None) -> tuple[Array, float]:
    """A mesh's coefficients in SD, whatever its place and size, and their log density."""
    model = model or shipped_model("palate")
    model.landmarks_on(mesh)
    coefficients = model.coefficients(mesh.vertices)
    return coefficients, float(model.shape.log_probability(coefficients))


def palate_measures(
    mesh: Mesh, *, model: PalateModel | None = None, template_landmarks: Landmarks | None = None
) -> dict[str, float]:
    """Height, width, length, area, volume, doming, asymmetry and the midline profile."""
    model = model or shipped_model("palate")
    vertices = templates.landmark_vertices(mesh, template_landmarks, model, by_place=False)
    return measure(mesh, vertices)


def compare_palates(
    mesh: Mesh,
    reference: Mesh,
    *,
    align: bool = False,
    landmarks: Landmarks | None = None,
    model: PalateModel | None = None,
) -> compare.Comparison:
    """The distance from each vertex of `mesh` to `reference`.

    `align` first moves the mesh rigidly, without scale. It starts from the `landmarks` of the
    reference, or from those that the model finds on it.
    """
    for each in (mesh, reference):
        checks.check_points(each.vertices)
    if align:
        model = model or shipped_model("palate")
        ours = _find_landmarks(mesh, model).positions
        theirs = match(model, (landmarks or _find_landmarks(reference, model)).positions, 1.0)
        sources = np.array([ours[name] for name in theirs.positions])
        start = align_points(sources, theirs.points, scale=False)
        mesh = compare.settle(Mesh(start(mesh.vertices), mesh.faces), reference)
    elif landmarks is not None:
        raise UvulaError("--landmarks only start the alignment. Give --align too.")
    return compare.compare(mesh, reference)


def _find_landmarks(mesh: Mesh, model: PalateModel) -> Landmarks:
    known = model.describes(mesh)
    return model.landmarks_on(mesh) if known else fit_palate(mesh, model=model).landmarks


def _marks(
    model: PalateModel, landmarks: Landmarks, data: Volume | Mesh | Points | None, sd_mm: float
) -> Marks:
    positions = landmarks.positions
    if landmarks.in_voxels:
        if not isinstance(data, Volume):
            raise UvulaError("The landmarks are in voxels, so they need the volume that they mark.")
        positions = {name: to_world(data, np.asarray(index)) for name, index in positions.items()}
    marks = match(model, positions, sd_mm)
    if isinstance(data, Volume):
        checks.check_volume(data, marks)
    return marks


def _named(meshes: Sequence[Mesh] | Mapping[str, Mesh]) -> Mapping[str, Mesh]:
    if isinstance(meshes, Mapping):
        return meshes
    return {f"mesh {number}": mesh for number, mesh in enumerate(meshes, 1)}


def _is_2d(data: object) -> bool:
    return isinstance(data, Points) and data.points.shape[1] == 2


def _require_positive(options: Mapping[str, float]) -> None:
    for option, value in options.items():
        if not 0 < value < math.inf:
            raise UvulaError(f"{option} must be a positive number, not {value}.")
