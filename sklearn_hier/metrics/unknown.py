"""How many of the predicted labels are no classes at all."""

from __future__ import annotations

from sklearn_hier._parameters import PARAMETERS, REQUIRED
from sklearn_hier._targets import Paired, tidied
from sklearn_hier._targets._prepared import unknown_given
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.evaluation import Takes, measure
from sklearn_hier.evaluation.tally import Tally, ratio_tally

_HIERARCHY = PARAMETERS["hierarchy"]._replace(default=REQUIRED)
_POLICY = PARAMETERS["handle_unknown"]._replace(
    default="penalize", text='The rate is the same under every policy but "error", which refuses.'
)


@measure("neg_unknown_rate", Takes("y_pred"), hierarchy=_HIERARCHY, handle_unknown=_POLICY)
def unknown_rate(system: Paired, *, handle_unknown: str) -> Tally:
    """The share of the predicted labels that are not in the hierarchy, such as invented codes.

    Returns
    -------
    float
        From 0 to 1; lower is better. The scorer is ``neg_unknown_rate``.

    See Also
    --------
    Hierarchy.with_spellings : Accepts titles and other ways to write the classes.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, unknown_rate
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> unknown_rate(["cat", "oak"], ["cat", "unicorn"], hierarchy=taxa)
    0.5
    """
    system.truth.placed(handle_unknown)  # This refuses what the policy does not allow.
    n_unknown, n_predicted = row_lengths(unknown_given(system)), row_lengths(tidied(system.matrix))
    return ratio_tally(n_unknown, n_predicted, fill=0.0)
