"""Confidence intervals, and paired tests between systems."""

from sklearn_hier.comparison._compare import Comparison, compare, compare_tallies
from sklearn_hier.comparison._resample import bootstrap_intervals, class_intervals

__all__ = ["Comparison", "bootstrap_intervals", "class_intervals", "compare", "compare_tallies"]
