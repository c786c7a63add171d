"""Whole label sets, which are right or wrong."""

from __future__ import annotations

from sklearn_hier._parameters import PARAMETERS
from sklearn_hier._targets import LabelSets
from sklearn_hier._targets._chosen import samples_that_count
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.evaluation import CHOSEN_LABELS, measure
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.metrics._reduce import counted_mean

_EMPTY_TRUTH = PARAMETERS["empty_truth"]._replace(default="count")


@measure("exact_match", CHOSEN_LABELS, empty_truth=_EMPTY_TRUTH)
def exact_match_score(data: LabelSets, *, empty_truth: str) -> Tally:
    """The share of samples whose predicted labels are exactly the true ones.

    Returns
    -------
    float
        From 0 to 1. With one label a sample, it is the accuracy.

    See Also
    --------
    flat_f1_score : With credit for sets that are partly right.

    Examples
    --------
    >>> from sklearn_hier import exact_match_score
    >>> exact_match_score([{"cat", "oak"}, {"dog"}], [{"cat"}, {"dog"}])
    0.5
    """
    is_right = samples_that_count(data, row_lengths(data.true != data.pred) == 0)
    return counted_mean(is_right, row_lengths(data.true), empty_truth)
