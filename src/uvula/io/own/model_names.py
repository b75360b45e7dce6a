"""The names under which a model file holds each part of a model.

Each class has a table from the name of a field (left) to its name in the file (right). Files that
users hold use the right-hand names, so those never change. When a class or a field is renamed,
change only the left-hand side. A new field needs a new line here, and a default for older files.

Classes are given as text, so that opening one kind of model does not import the others.
"""

MODEL_CLASSES = {
    "tracker": "uvula.tracking.tracker:Tracker",
    "snake": "uvula.tracking.snake.tracker:SnakeTracker",
    "palate": "uvula.palate.model:PalateModel",
}
"""The class of each `kind` that a file may declare."""

_SHARED = {
    "uvula.data.layout:Layout": {
        "contours": "contours",
        "articulators": "articulators",
    },
    "uvula.shape.model:ShapeModel": {
        "mean": "mean",
        "modes": "modes",
        "sd": "sd",
    },
}

_TRACKER = {
    "uvula.tracking.tracker:Tracker": {
        "layout": "layout",
        "finder": "finder",
        "tracer": "tracer",
        "calibration": "calibration",
        "tunings": "tunings",
        "provenance": "provenance",
    },
    "uvula.tracking.network:StripNetwork": {
        "trunk": "trunk",
        "context_layer": "context_layer",
        "passes": "passes",
        "standard_mm": "standard_mm",
        "window": "window",
        "finest_mm": "finest_mm",
        "neighbours": "neighbours",
        "anchors": "anchors",
    },
    "uvula.tracking.layers:Layer": {
        "taps": "taps",
        "weights": "weights",
        "scales": "scales",
        "biases": "biases",
    },
    "uvula.tracking.network:Pass": {
        "pattern": "pattern",
        "layers": "layers",
    },
    "uvula.tracking.onnx_network:OnnxNetwork": {
        "onnx": "onnx",
        "size": "size",
        "standard": "standard",
    },
    "uvula.tracking.quality:Calibration": {
        "sd_per_error": "sd_per_error",
        "unmodelled_sd": "unmodelled_sd",
        "doubtful_errors": "doubtful_errors",
        "doubtful_mean_error": "doubtful_mean_error",
    },
    "uvula.tracking.tuning:Tuning": {
        "layout": "layout",
        "context": "context",
        "start": "start",
        "stages": "stages",
        "error_ratios": "error_ratios",
    },
    "uvula.tracking.ridge:Ridge": {
        "gains": "gains",
        "offsets": "offsets",
    },
    "uvula.tracking.tuning:Stage": {
        "step": "step",
        "ridge": "ridge",
    },
}

_SNAKE = {
    "uvula.tracking.snake.tracker:SnakeTracker": {
        "layout": "layout",
        "articulation": "articulation",
        "anatomy": "anatomy",
        "appearance": "appearance",
        "usual_mismatch": "usual_mismatch",
        "settings": "settings",
        "n_frames": "n_frames",
        "n_recordings": "n_recordings",
    },
    "uvula.tracking.snake.appearance:Appearance": {
        "mean": "mean",
        "whitening": "whitening",
    },
    "uvula.tracking.snake.settings:SnakeSettings": {
        "profile_samples": "profile_samples",
        "sample_step": "sample_step",
        "contrast_floor": "contrast_floor",
        "covariance_floor": "covariance_floor",
        "variance": "variance",
        "search_samples": "search_samples",
        "continuity": "continuity",
        "edge": "edge",
        "motion": "motion",
        "inertia": "inertia",
        "limit_sd": "limit_sd",
        "edge_sd": "edge_sd",
        "head_sd": "head_sd",
        "head_memory": "head_memory",
        "start_shape": "start_shape",
        "start_appearance": "start_appearance",
        "flow_window": "flow_window",
        "flow_gate": "flow_gate",
        "max_iterations": "max_iterations",
        "tolerance": "tolerance",
    },
}

_PALATE = {
    "uvula.palate.model:PalateModel": {
        "shape": "shape",
        "faces": "faces",
        "landmarks": "landmarks",
        "size_sd": "size_sd",
        "relief_mm": "relief_mm",
        "people": "people",
        "rear": "rear",
        "learned_midlines": "learned_midlines",
        "surroundings": "surroundings",
    },
    "uvula.palate.rear:Rear": {
        "edge": "edge",
        "offsets_mm": "offsets_mm",
        "sd_mm": "sd_mm",
        "hard_rows": "hard_rows",
    },
    "uvula.palate.model:Surroundings": {
        "atlas": "head",
        "tongue": "tongue",
    },
    "uvula.palate.warp:AtlasPicture": {
        "contrast": "contrast",
        "landmarks": "landmarks",
        "usual_correlation": "usual",
        "slide_mm": "slide_mm",
    },
}

STORED_NAMES = _SHARED | _TRACKER | _SNAKE | _PALATE
