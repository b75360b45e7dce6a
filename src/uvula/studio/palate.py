"""The studio for a palate: landmarks, the fit that follows them, and the model's modes."""

import math
import warnings
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from starlette.routing import Route

import uvula
from uvula.api.inputs import stamp_of
from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.files import stem_of
from uvula.io.overwrite import overwrite_rule
from uvula.io.own.model import shipped_model
from uvula.palate.landmarks import respell
from uvula.palate.model import PalateModel
from uvula.palate.result import PalateFit
from uvula.palate.trace import in_space
from uvula.palate.voxels import to_world
from uvula.plot.style import grey_range
from uvula.studio.views import HEADROOM, as_bytes
from uvula.studio.wire import Conflict, action, finite_array

MAX_VOXELS = 2**25
"""Shown at most. A larger volume is thinned for the page, and still fitted whole."""
FEWEST_LANDMARKS = 3

Positions = dict[str, list[float]]


class PalateWorkspace:
    page = "palate.html"

    def __init__(
        self,
        path: Path,
        data: Volume | Mesh | Points,
        model: PalateModel | None = None,
        start: Path | None = None,
    ) -> None:
        """`start` holds landmarks to begin with. It is only ever read."""
        self.name, self.data = path.name, data
        self.model: PalateModel = model or shipped_model("palate")
        self.landmarks_path = path.with_name(f"{stem_of(path)}.landmarks.json")
        self.mesh_path = path.with_name(f"{stem_of(path)}.palate.ply")
        self._saving, self._fitting = Lock(), Lock()
        if start and self.landmarks_path.exists() and not self.landmarks_path.samefile(start):
            raise UvulaError(
                f"{self.landmarks_path} already holds the landmarks of {self.name}. "
                "Leave out --landmarks, or move that file away."
            )
        self._start = self._read(start) if start else {}

    def routes(self) -> list[Route]:
        actions = (self.outline, self.landmarks, self.place, self.fit, self.save)
        return [action(f"/{function.__name__}", function) for function in actions]

    def outline(self) -> dict[str, Any]:
        model = self.model
        return {
            "name": self.name,
            "landmarksName": self.landmarks_path.name,
            "data": _shown(self.data),
            "model": {
                "mean": model.shape.mean.astype(np.float32),
                "basis": model.shape.basis.astype(np.float32),
                "sd": model.shape.sd.tolist(),
                "faces": model.faces.astype(np.uint32),
                "landmarks": {name: int(vertex) for name, vertex in model.landmarks.items()},
            },
        }

    def landmarks(self) -> dict[str, Any]:
        stamp = str(stamp_of(self.landmarks_path) or "")
        positions = self._read(self.landmarks_path) if stamp else self._start
        return {"stamp": stamp, "positions": positions}

    def place(self, positions: Positions, seen: str) -> dict[str, str]:
        """Save the landmarks, if `seen` is the stamp of the file that they replace."""
        landmarks = _parsed(positions)
        with self._saving:
            if seen != str(stamp_of(self.landmarks_path) or ""):
                raise Conflict(
                    "The landmarks were changed in another tab, so this edit was not saved. "
                    "The other version is now shown."
                )
            if positions:
                uvula.write_landmarks(landmarks, self.landmarks_path)
            else:
                self.landmarks_path.unlink(missing_ok=True)
            self._start = {}
            return {"stamp": str(stamp_of(self.landmarks_path) or "")}

    def fit(self, positions: Positions) -> dict[str, Any]:
        """Where the data refuses the landmarks, their own fit is shown, with the reason."""
        # Fits take turns, since catching warnings is not safe across threads.
        with self._fitting, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UvulaWarning)
            refusal = None
            try:
                fit = self._fit(positions)
            except UvulaError as error:
                if len(positions) < FEWEST_LANDMARKS:
                    raise
                fit = uvula.fit_palate(landmarks=_parsed(positions), model=self.model)
                refusal = str(error)
        return {
            "vertices": fit.mesh.vertices.astype(np.float32),
            "sd": fit.sd_mm.astype(np.float32),
            "coefficients": fit.coefficients.tolist(),
            "summary": fit.summary(),
            "refusal": refusal,
            "doubts": sorted({str(w.message) for w in caught if w.category is UvulaWarning}),
        }

    def save(self, positions: Positions) -> dict[str, str]:
        """Only a fit that the data supports is ever saved."""
        with self._fitting, overwrite_rule():
            uvula.write_mesh(self._fit(positions).mesh, self.mesh_path)
        return {"name": self.mesh_path.name}

    def _read(self, path: Path) -> Positions:
        saved = uvula.read_landmarks(path)
        places = respell(saved.positions, self.model.landmarks)
        if saved.in_voxels:
            if not isinstance(self.data, Volume):
                raise UvulaError(f"{path} is in voxels, and {self.name} is not a volume.")
            places = {name: to_world(self.data, place) for name, place in places.items()}
        return {name: place.tolist() for name, place in places.items()}

    def _fit(self, positions: Positions) -> PalateFit:
        landmarks = _parsed(positions) if positions else None
        return uvula.fit_palate(self.data, landmarks=landmarks, model=self.model)


def _parsed(positions: Positions) -> Landmarks:
    return Landmarks({k: finite_array(place, (3,), "A landmark") for k, place in positions.items()})


def _shown(data: Volume | Mesh | Points) -> dict[str, Any]:
    if isinstance(data, Volume):
        step = math.ceil((data.voxels.size / MAX_VOXELS) ** (1 / 3))
        voxels, affine = data.voxels[::step, ::step, ::step], data.affine * [step, step, step, 1]
        black, white = grey_range(voxels[::3, ::3, ::3])
        return {
            "voxels": as_bytes((voxels - np.float32(black)) / (HEADROOM * (white - black))),
            "size": voxels.shape,
            "headroom": HEADROOM,
            "toWorld": affine[:3].tolist(),
            "toVoxels": np.linalg.inv(affine)[:3].tolist(),
        }
    if isinstance(data, Mesh):
        return {"vertices": data.vertices.astype(np.float32), "faces": data.faces.astype(np.uint32)}
    points = in_space(data.points).astype(np.float32)
    return {"vertices": points, "flat": data.points.shape[1] == 2}
