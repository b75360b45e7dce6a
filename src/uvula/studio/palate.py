"""The studio for a palate: landmarks, the fit that follows them, and the model's modes."""

import math
import warnings
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from starlette.routing import Route

import uvula
from uvula.api.inputs import stamp_of
from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.files import stem_of
from uvula.io.overwrite import overwrite_rule
from uvula.io.own.model import shipped_model
from uvula.palate.landmarks import FIXING_POSE, respell
from uvula.palate.model import PalateModel
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.result import PalateFit
from uvula.palate.voxels import to_world
from uvula.plot.style import grey_range
from uvula.studio.endpoints import Conflict, action, finite_array
from uvula.studio.views import HEADROOM, as_bytes

MAX_VOXELS = 2**25
"""Shown at most. A larger volume is thinned for the page, and still fitted whole."""
SAME_MESH_MM = 1e-3
"""A saved mesh differs from its fit by rounding alone, which is far under this."""
REMEDIES = {
    Remedy.EXCHANGE: "Press “Exchange Left and Right”.",
    Remedy.FACING: "Under “Front teeth”, choose which way they are.",
    Remedy.FRAME: "Move the landmarks on to the palate, or remove them.",
    Remedy.LANDMARKS: "Place three or more landmarks on the palate.",
    Remedy.LANDMARK_UNIT: "Check each landmark against the guide.",
    Remedy.OTHER_SCAN: "You can place three or more landmarks, and tick “Fit the landmarks alone”.",
    Remedy.PLACES: "Check each landmark against the guide.",
    Remedy.READING: "Check any landmarks, or open the studio again with --unit or --channel.",
}
"""What this page can do about each."""

Positions = dict[str, list[float]]


class FitAttempt(NamedTuple):
    """A fit, or why there is none."""

    fit: PalateFit | None
    refusal: str | None
    cautions: list[str]


class PalateStudio:
    page = "palate.html"

    def __init__(
        self,
        path: Path,
        data: Volume | Mesh | Points,
        model: PalateModel | None = None,
        start: Path | None = None,
        part: str = "",
    ) -> None:
        """`start` holds landmarks to begin with. It is only ever read.

        `part` names the channel, series or variable that was chosen from the file.
        """
        self.name, self.data = f"{path.name} {part}".strip(), data
        self.model: PalateModel = model or shipped_model("palate")
        # The whole name, since an MRI and a scan of one person often differ only in their suffix.
        own = f"{path.name}.{quote(part, safe='')}" if part else path.name
        self.landmarks_path = path.with_name(f"{own}.landmarks.json")
        self.mesh_path = path.with_name(f"{own}.palate.ply")
        self._saving, self._fitting = Lock(), Lock()
        self._fitted = lru_cache(maxsize=4)(self._fit)
        if start and self.landmarks_path.exists() and not self.landmarks_path.samefile(start):
            raise UvulaError(
                f"{self.landmarks_path} already holds the landmarks of {self.name}. "
                "Leave out --landmarks, or move that file away."
            )
        if not (start or part or self.landmarks_path.exists() or self.mesh_path.exists()):
            start = _landmarks_beside(path)
        self._start = self._read(start) if start else {}

    def routes(self) -> list[Route]:
        actions = (self.metadata, self.landmarks, self.place, self.fit, self.save)
        return [action(f"/{function.__name__}", function) for function in actions]

    def metadata(self) -> dict[str, Any]:
        model = self.model
        return {
            "name": self.name,
            "landmarksName": self.landmarks_path.name,
            "meshName": self.mesh_path.name,
            "data": _data_for_page(self.data),
            "model": {
                "mean": model.shape.mean.astype(np.float32),
                "basis": model.shape.basis.astype(np.float32),
                "sd": model.shape.sd.tolist(),
                "faces": model.faces.astype(np.uint32),
                "landmarks": {name: int(vertex) for name, vertex in model.landmarks.items()},
            },
        }

    def landmarks(self) -> dict[str, Any]:
        """With the stamps of the two files, which a later edit must show that it has seen."""
        with self._saving:
            stamp = _stamp(self.landmarks_path)
            positions = self._read(self.landmarks_path) if stamp else self._start
            return {"stamp": stamp, "meshStamp": _stamp(self.mesh_path), "positions": positions}

    def place(self, positions: Positions, seen: str) -> dict[str, str]:
        """Save the landmarks, if `seen` is the stamp of the file that they replace."""
        landmarks = _parsed(positions)
        with self._saving:
            if seen != _stamp(self.landmarks_path):
                raise Conflict(
                    "The landmarks were changed in another tab, so this edit was not saved. "
                    "The other version is now shown."
                )
            if positions:
                uvula.write_landmarks(landmarks, self.landmarks_path)
            else:
                self.landmarks_path.unlink(missing_ok=True)
            self._start = {}
            return {"stamp": _stamp(self.landmarks_path)}

    def fit(self, positions: Positions, facing: str = "", alone: bool = False) -> dict[str, Any]:
        """The fit to the data and the landmarks, or to the landmarks `alone`; or its refusal."""
        fit, refusal, cautions = self._attempt(positions, facing, alone)
        if fit is None:
            return {"refusal": refusal}
        measures = uvula.palate_measures(fit.mesh, model=self.model)
        return {
            "vertices": fit.mesh.vertices.astype(np.float32),
            "faces": fit.mesh.faces.astype(np.uint32),
            "sd": fit.sd_mm.astype(np.float32),
            "coefficients": fit.coefficients.tolist(),
            "summary": fit.summary(),
            "sizes": {
                name: None if math.isnan(measures[name]) else [measures[name], sd]
                for name, sd in fit.size_sd_mm.items()
            },
            "warnings": cautions,
            "onDisk": self._saved_mesh_state(fit.mesh),
        }

    def save(
        self, positions: Positions, seen: str, seen_mesh: str, facing: str = "", alone: bool = False
    ) -> dict[str, str]:
        """Save the fit, if the page has seen the landmarks' file and the mesh that it replaces."""
        fit, refusal, _ = self._attempt(positions, facing, alone)
        if fit is None:
            raise UvulaError(f"The mesh was not saved. {refusal}")
        with self._saving, overwrite_rule():
            if (seen, seen_mesh) != (_stamp(self.landmarks_path), _stamp(self.mesh_path)):
                raise Conflict(
                    "The landmarks or the mesh were changed in another tab, so this mesh was not "
                    "saved. The present landmarks are now shown."
                )
            uvula.write_mesh(fit.mesh, self.mesh_path)
            return {"name": self.mesh_path.name, "meshStamp": _stamp(self.mesh_path)}

    def _saved_mesh_state(self, mesh: Mesh) -> str:
        """Whether the saved mesh is this one: "same", "other" or "none"."""
        if not self.mesh_path.exists():
            return "none"
        try:
            saved = uvula.read_mesh(self.mesh_path)
        except UvulaError:
            return "other"
        if not isinstance(saved, Mesh) or saved.vertices.shape != mesh.vertices.shape:
            return "other"
        return "same" if np.abs(saved.vertices - mesh.vertices).max() < SAME_MESH_MM else "other"

    def _read(self, path: Path) -> Positions:
        saved = uvula.read_landmarks(path)
        places = respell(saved.positions, self.model.landmarks)
        if saved.in_voxels:
            if not isinstance(self.data, Volume):
                raise UvulaError(f"{path} is in voxels, and {self.name} is not a volume.")
            places = {name: to_world(self.data, place) for name, place in places.items()}
        return {name: place.tolist() for name, place in places.items()}

    def _attempt(self, positions: Positions, facing: str, alone: bool) -> FitAttempt:
        # As tuples, so that `lru_cache` can remember the fit.
        places = tuple((name, *place) for name, place in _parsed(positions).positions.items())
        # Fits take turns, since catching warnings is not safe across threads.
        with self._fitting:
            return self._fitted(places, str(facing), bool(alone))

    def _fit(self, places: tuple[tuple[Any, ...], ...], facing: str, alone: bool) -> FitAttempt:
        if alone and len(places) < FIXING_POSE:
            return FitAttempt(None, "Landmarks alone fix no palate until there are three.", [])
        positions = {name: np.array(place) for name, *place in places}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UvulaWarning)
            try:
                fit = uvula.fit_palate(
                    None if alone else self.data,
                    landmarks=Landmarks(positions) if positions else None,
                    model=self.model,
                    facing=facing if facing and len(places) < FIXING_POSE else None,
                )
            except NoFitError as error:
                return FitAttempt(None, f"{error.cause} {REMEDIES[error.remedy]}", [])
            except UvulaError as error:
                return FitAttempt(None, str(error), [])
        cautions = {str(each.message) for each in caught if each.category is UvulaWarning}
        return FitAttempt(fit, None, sorted(cautions))


def _stamp(path: Path) -> str:
    return str(stamp_of(path) or "")


def _landmarks_beside(path: Path) -> Path | None:
    """NAME.landmarks.json, unless another file of that name might own it."""
    stem = stem_of(path)
    found = path.with_name(f"{stem}.landmarks.json")
    is_shared = any(stem_of(other) == stem and other != path for other in path.parent.iterdir())
    return found if found.is_file() and not is_shared else None


def _parsed(positions: Positions) -> Landmarks:
    return Landmarks({k: finite_array(place, (3,), "A landmark") for k, place in positions.items()})


def _data_for_page(data: Volume | Mesh | Points) -> dict[str, Any]:
    if isinstance(data, Volume):
        step = math.ceil((data.voxels.size / MAX_VOXELS) ** (1 / 3))
        voxels, affine = data.voxels[::step, ::step, ::step], data.affine * [step, step, step, 1]
        black, white = grey_range(voxels[::3, ::3, ::3])  # A sample is enough, and quicker.
        return {
            "voxels": as_bytes((voxels - np.float32(black)) / (HEADROOM * (white - black))),
            "size": voxels.shape,
            "headroom": HEADROOM,
            "toWorld": affine[:3].tolist(),
            "toVoxels": np.linalg.inv(affine)[:3].tolist(),
        }
    if isinstance(data, Mesh):
        return {"vertices": data.vertices.astype(np.float32), "faces": data.faces.astype(np.uint32)}
    points = data.in_space()
    return {
        "vertices": points.astype(np.float32),
        "flat": data.points.shape[1] == 2,
        "isTrace": True,
    }
