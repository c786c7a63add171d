"""One true label against several candidates, any of which may match."""

from __future__ import annotations

from sklearn_hier._targets import LabelSets
from sklearn_hier._targets._chosen import samples_that_count
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.evaluation import CHOSEN_LABELS, measure
from sklearn_hier.evaluation.tally import Tally, mean_tally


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
