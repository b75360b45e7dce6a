"""The options of a run that are objects, to and from the JSON that `results.json` holds.

The keys are the file's format, so they stay as they are when a field is renamed.
"""

from typing import Any

import uvula
from uvula.io.own.model_names import STORED_NAMES

_SNAKE_KEYS = STORED_NAMES["uvula.tracking.snake.settings:SnakeSettings"]
"""From each field to its key: the same as in a model file."""


def snake_to_json(settings: uvula.SnakeSettings) -> dict[str, Any]:
    return {key: getattr(settings, field) for field, key in _SNAKE_KEYS.items()}


def snake_from_json(stored: dict[str, Any]) -> uvula.SnakeSettings:
    fields = {field: stored[key] for field, key in _SNAKE_KEYS.items() if key in stored}
    return uvula.SnakeSettings(**fields)


def region_to_json(region: uvula.Region) -> dict[str, Any]:
    return {
        "name": region.name,
        "x": region.x,
        "y": region.y,
        "radius": region.radius,
        "unit": region.unit,
    }


def region_from_json(stored: dict[str, Any]) -> uvula.Region:
    return uvula.Region(stored["name"], stored["x"], stored["y"], stored["radius"], stored["unit"])
