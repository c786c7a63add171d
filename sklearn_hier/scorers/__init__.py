"""Scorers for scikit-learn's model selection, and the table of measures behind them."""

from sklearn_hier.scorers._factory import get_scorer, get_scorer_names, get_scorers
from sklearn_hier.scorers._table import MEASURES, Measure, find_measure, tallies

__all__ = [
    "MEASURES",
    "Measure",
    "find_measure",
    "get_scorer",
    "get_scorer_names",
    "get_scorers",
    "tallies",
]
