"""Names for array types. Docstrings give the shapes."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
