"""Confidence intervals, and paired tests between systems."""

from sklearn_hier.comparison._compare import Comparison, compare, compare_tallies
from sklearn_hier.comparison._intervals import class_intervals, intervals
from sklearn_hier.comparison._resample import Resampling
