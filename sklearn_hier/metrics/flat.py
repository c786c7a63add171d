"""Measures that compare labels as given, without their ancestors.

They need no hierarchy, and every label counts whether or not it is a class. A hierarchy that is
given still merges the spellings of a class, and is needed for `depth` and `coarse_truth`.

Precision, recall and F come first, then exact match and the share with any right label.
"""

from __future__ import annotations

import numpy as np

from sklearn_hier._parameters import PARAMETERS
from sklearn_hier._targets import LabelSets
from sklearn_hier._targets._prepared import mark_chosen, samples_that_count
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.evaluation import CHOSEN_LABELS, LABELS, function, measure
from sklearn_hier.evaluation.tally import Tally, mean_tally
from sklearn_hier.metrics._reduce import BETA_OR_1, Averages, NodeSets, counted_mean


def given_sets(data: LabelSets) -> NodeSets:
    return NodeSets.over(data, lambda: [(data.true, data.pred)])


FLAT = LABELS.then(mark_chosen).then(given_sets).then(Averages)


@function(FLAT, beta=BETA_OR_1)
def flat_precision_recall_fscore(sets: Averages, *, beta: float) -> tuple[Tally, ...]:
    """Precision, recall and F as in scikit-learn, for every form of ``y``.

    Paths are compared whole. Two unnamed indicator matrices are matched by position.

    Returns
    -------
    precision : float or ndarray
        The share of what is predicted that is true; an array if `average` is None.
    recall : float or ndarray
        The share of what is true that is predicted; an array if `average` is None.
    fscore : float or ndarray
        Their weighted harmonic mean; an array if `average` is None.

    See Also
    --------
    hierarchical_precision_recall_fscore : With credit for ancestors.

    Examples
    --------
    >>> from sklearn_hier import flat_precision_recall_fscore
    >>> flat_precision_recall_fscore([{"cat", "oak"}], [{"cat"}])
    (1.0, 0.5, 0.666...)
    """
    return sets.all_three(beta)


@measure("flat_precision", FLAT)
def flat_precision_score(sets: Averages) -> Tally:
    """The share of predicted labels that are true.

    Returns
    -------
    float or ndarray
        From 0 to 1; an array if `average` is None.

    See Also
    --------
    flat_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import flat_precision_score
    >>> flat_precision_score([{"cat", "oak"}], [{"cat"}])
    1.0
    """
    return sets.fscore(0)


@measure("flat_recall", FLAT)
def flat_recall_score(sets: Averages) -> Tally:
    """The share of true labels that are predicted.

    Returns
    -------
    float or ndarray
        From 0 to 1; an array if `average` is None.

    See Also
    --------
    flat_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import flat_recall_score
    >>> flat_recall_score([{"cat", "oak"}], [{"cat"}])
    0.5
    """
    return sets.fscore(np.inf)


@measure("flat_f1", FLAT)
def flat_f1_score(sets: Averages) -> Tally:
    """The harmonic mean of flat precision and recall.

    Returns
    -------
    float or ndarray
        From 0 to 1; an array if `average` is None.

    See Also
    --------
    flat_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import flat_f1_score
    >>> flat_f1_score([{"cat", "oak"}], [{"cat"}])
    0.666...
    """
    return sets.fscore(1)


# --------------------------------------------------------------------------------------------------
# Whole label sets, which are right or wrong.
# --------------------------------------------------------------------------------------------------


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


# --------------------------------------------------------------------------------------------------
# One true label against several candidates, any of which may match.
# --------------------------------------------------------------------------------------------------


@measure("any_correct", CHOSEN_LABELS)
def any_correct_score(data: LabelSets) -> Tally:
    """The share of samples for which some candidate is a true label.

    Returns
    -------
    float
        From 0 to 1. Longer lists of candidates score higher, so report their mean length too.

    See Also
    --------
    flat_f1_score : Also counts the wrong candidates.

    Examples
    --------
    >>> from sklearn_hier import any_correct_score
    >>> any_correct_score(["cat", "oak"], [["dog", "cat"], ["rose"]])
    0.5
    """
    is_right = row_lengths(data.true.multiply(data.pred)) > 0
    return mean_tally(samples_that_count(data, is_right))
