"""The snake's parameters as options, for the verbs that train and run it."""

from typing import Annotated

from cyclopts import Group, Parameter

import uvula

SnakeOptions = Annotated[
    uvula.SnakeSettings | None, Parameter(name="*", group=Group("With --method snake", sort_key=10))
]
