"""Scorers for scikit-learn's model selection."""

from sklearn_hier.scorers._scorers import (
    get_multimetric_scorer,
    get_scorer,
    get_scorer_names,
    get_scorers,
)
