"""Palates: fit, extract, train, sample, measure and compare."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.errors import UvulaError
from uvula.io.own.model import shipped_model
from uvula.palate import checks, compare, fit, mri, spread, templates, train
from uvula.palate.anatomy import DIRECTIONS, swap_sides
from uvula.palate.landmarks import FIXING_POSE, Marks, match, respell
from uvula.palate.measures import measure, sd_name
from uvula.palate.model import PalateModel, Surroundings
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

    Parameters
    ----------
    data
        An MRI volume, a scan, a point cloud, a probe trace, a 2D midline or tracks. Without it, the
        landmarks alone are fitted.
    landmarks
        Any of the seven. Without data, three or more.
    model
        In place of the shipped one.
    method, limit_sd
        "bounded" is the paper's fit, with each coefficient within `limit_sd`. It needs landmarks.
    landmark_sd_mm
        How far a landmark may be off, along each axis.
    threshold
        Reads a volume as the paper does, in place of the search for edges.
    facing
        Such as "-x": the way to the front teeth along a midline with fewer than three landmarks.

    Returns
    -------
    The fit. Its mesh reaches the end of the hard palate, or as far behind that as a trace does.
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
    has_pose = landmarks is not None and len(landmarks.positions) >= FIXING_POSE
    if facing and (has_pose or not isinstance(data, Points)):
        raise UvulaError("--facing applies only to a midline without landmarks.")
    if isinstance(data, Volume):
        checks.check_volume(data)
    around = model.surroundings or shipped_model("palate").surroundings
    needs_pose = data is None or method == "bounded"
    if landmarks is None:
        if needs_pose:
            raise UvulaError("This fit needs --landmarks. `uvula studio` can place them.")
        found = _fit_unmarked(model, data, around, facing)
        if threshold is None:
            return found
        landmarks = found.landmarks
    if not isinstance(data, Volume | Mesh | Points | None) or _is_2d(data):
        raise UvulaError("A 2D midline has a frame of its own. Leave out --landmarks.")
    marks = _marks(model, landmarks, data, landmark_sd_mm, FIXING_POSE if needs_pose else 1)
    if len(marks.positions) < FIXING_POSE:
        found = _fit_unmarked(model, data, around, facing)
        marks = replace(marks, found_pose=model.pose_of(found.mesh.vertices))
    if method == "bounded":
        return fit.fit_as_paper(data, marks, around, threshold, limit_sd)
    if data is None:
        return fit.fit_landmarks(marks)
    return fit.fit_marked(data, marks, around, threshold)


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

    Without `landmarks`, the shipped model finds them. The mesh has the template's vertices alone.
    """
    shipped: PalateModel = shipped_model("palate")
    if template is None or shipped.describes(template):
        template = shipped.template_part(template or shipped.mean)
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
    shipped = shipped_model("palate")
    named = templates.template_parts(_named(meshes), shipped)
    shapes, first = templates.stack(named), next(iter(named.values()))
    vertices = templates.landmark_vertices(first, template_landmarks, shipped, by_place=False)
    if mirror and not shipped.describes(first):
        raise UvulaError("--mirror needs meshes of the shipped template, which is symmetric.")
    modes = len(shapes) // 2 if modes is None else modes
    _require_positive({"--modes": modes})
    opposite = templates.opposite_vertices(shipped.mean) if mirror else None
    model = train.train(shapes, first.faces, vertices, modes=modes, opposite=opposite)
    return replace(model, rear=shipped.rear) if shipped.describes(first) else model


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
    """Height, width, length, area, volume, doming, asymmetry and the midline profile.

    Each has an SD, under a name such as `height_sd_mm`. A measure that the data did not inform is
    NaN, as is its SD. A mesh that was not fitted has no SDs, so they are NaN.
    """
    model = model or shipped_model("palate")
    vertices = templates.landmark_vertices(mesh, template_landmarks, model, by_place=False)
    values, sd = measure(mesh, vertices), mesh.measure_sd
    if (
        not sd
        and mesh.sd_mm is not None
        and np.isfinite(mesh.sd_mm).all()
        and model.describes(mesh)
    ):
        # Other programs keep each vertex's SD when they save a mesh, but drop its header.
        own, usual = model.gauge.sd_from_band(mesh.vertices, mesh.sd_mm), model.prior_measure_sd
        sd = spread.with_sliding(own, usual, math.inf) | spread.uninformed(own, usual)
    found = {}
    for name, value in values.items():
        is_informed = sd.get(name) != math.inf
        found[name] = value if is_informed else math.nan
        found[sd_name(name)] = sd.get(name, math.nan) if is_informed else math.nan
    return found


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
        fit.fit_landmarks(theirs)  # It refuses exchanged sides.
        sources = np.array([ours[name] for name in theirs.positions])
        start = align_points(sources, theirs.points, scale=False)
        mesh = compare.settle(Mesh(start(mesh.vertices), mesh.faces), reference)
    elif landmarks is not None:
        raise UvulaError("--landmarks only start the alignment. Give --align too.")
    return compare.compare(mesh, reference)


def _fit_unmarked(
    model: PalateModel, data: "PalateData | None", around: Surroundings, facing: str | None
) -> PalateFit:
    if isinstance(data, Mesh | Points):
        return fit.fit_unmarked(model, data, around, DIRECTIONS[facing] if facing else None)
    if isinstance(data, Volume):
        return mri.fit_volume(model, data, around.head)
    assert data is not None
    return fit.fit_tracks(model, data)


def _find_landmarks(mesh: Mesh, model: PalateModel) -> Landmarks:
    known = model.describes(mesh)
    return model.landmarks_on(mesh) if known else fit_palate(mesh, model=model).landmarks


def _marks(
    model: PalateModel,
    landmarks: Landmarks,
    data: Volume | Mesh | Points | None,
    sd_mm: float,
    fewest: int,
) -> Marks:
    positions = landmarks.positions
    if landmarks.in_voxels:
        if not isinstance(data, Volume):
            raise UvulaError("The landmarks are in voxels, so they need the volume that they mark.")
        positions = {name: to_world(data, np.asarray(index)) for name, index in positions.items()}
    marks = match(model, positions, sd_mm, fewest)
    if isinstance(data, Volume):
        checks.check_within(data, marks)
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
