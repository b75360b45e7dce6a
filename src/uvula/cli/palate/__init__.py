"""`uvula palate`: the verbs of the 3D palate model."""

from collections.abc import Callable

from cyclopts import App

from uvula.cli.palate.fitting import extract, fit
from uvula.cli.palate.measuring import compare, measure
from uvula.cli.palate.modelling import sample, train

palate = App(name="palate", help="Fit, extract, train and compare 3D palates.")
VERBS: list[Callable[..., None]] = [fit, measure, compare, extract, train, sample]
for order, verb in enumerate(VERBS):
    palate.command(verb, sort_key=order)
