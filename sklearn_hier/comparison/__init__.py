"""Confidence intervals, paired tests between systems, and scores by group."""

from sklearn_hier.comparison._breakdown import Breakdown, evaluate_by
from sklearn_hier.comparison._compare import Comparison, compare, compare_tallies
from sklearn_hier.comparison._resample import Draws, Resampling, class_intervals, intervals
