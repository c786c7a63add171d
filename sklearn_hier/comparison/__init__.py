"""Confidence intervals, paired tests between systems, and scores by group."""

from sklearn_hier.comparison._breakdown import Breakdown, evaluate_by
from sklearn_hier.comparison._compare import compare, compare_tallies
from sklearn_hier.comparison._intervals import class_intervals, intervals
from sklearn_hier.comparison._resample import Draws, Resampling
from sklearn_hier.comparison._result import Comparison
