"""The snake's parameters as options, for the verbs that train and run it."""

from typing import Annotated

from cyclopts import Group, Parameter

from uvula.tracking.snake.settings import SnakeSettings

SnakeOptions = Annotated[
    SnakeSettings | None, Parameter(name="*", group=Group("With --method snake", sort_key=10))
]
