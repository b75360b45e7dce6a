"""`uvula palate`: the verbs of the 3D palate model."""

from cyclopts import App

from uvula.cli.palate.fitting import extract, fit
from uvula.cli.palate.measuring import compare, measure
from uvula.cli.palate.modelling import sample, train

palate = App(name="palate", help="Fit, extract, train and compare 3D palates.")
for order, verb in enumerate((fit, measure, compare, extract, train, sample)):
    palate.command(verb, sort_key=order)
