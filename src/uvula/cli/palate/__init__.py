"""`uvula palate`: the verbs of the 3D palate model."""

from collections.abc import Callable

from cyclopts import App

from uvula.cli.palate.distance import distance
from uvula.cli.palate.fitting import extract, fit
from uvula.cli.palate.measuring import compare, measure
from uvula.cli.palate.modelling import sample, train

palate = App(
    name="palate", help="Fit, measure, compare and train 3D palates, and set EMA against them."
)
VERBS: list[Callable[..., None]] = [fit, distance, measure, compare, extract, train, sample]
for order, verb in enumerate(VERBS):
    palate.command(verb, sort_key=order)
