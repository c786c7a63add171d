"""The ten flat measures of BioASQ's Task A."""

from __future__ import annotations

from functools import partial

import numpy as np

from sklearn_hier._targets import LabelSets
from sklearn_hier.evaluation import CHOSEN_LABELS, function
from sklearn_hier.evaluation.tally import Tally, divide, mean_tally
from sklearn_hier.metrics._reduce import PARTS, Averages, scores_of, split_counts
from sklearn_hier.metrics.flat import given_sets

FIGURES = ("accuracy", "EbP", "EbR", "EbF", "MaP", "MaR", "MaF", "MiP", "MiR", "MiF")


def _macro(part: str, sums: np.ndarray) -> np.ndarray:
    counts = split_counts(sums)
    counted = (counts.n_pred if part == "precision" else counts.n_true) > 0
    return divide((scores_of(counts)[part] * counted).sum(axis=-1), counted.sum(axis=-1), 0)


@function(CHOSEN_LABELS)
def bioasq_flat_scores(data: LabelSets) -> dict[str, Tally]:
    """Jaccard accuracy, and example-based (Eb), macro (Ma) and micro (Mi) P, R and F.

    As in BioASQ's evaluator, MaP is a mean over the labels that were predicted, and MaR and MaF
    over those in the truth.

    Returns
    -------
    dict
        With the keys "accuracy", and "EbP" to "MiF".

    See Also
    --------
    hemkit_scores : The other six figures of Task A.

    Examples
    --------
    >>> from sklearn_hier import bioasq_flat_scores
    >>> bioasq_flat_scores([{"a", "b"}], [{"a"}])
    {'accuracy': 0.5, 'EbP': 1.0, 'EbR': 0.5, 'EbF': 0.666..., 'MaP': 1.0, 'MaR': 0.5, ...}
    """
    # The other labels are gone already. Those chosen need no order, and count only if they occur.
    sets = given_sets(data._replace(chosen=None))
    overlap, n_true, n_pred = sets.counts
    jaccard = mean_tally(divide(overlap, n_true + n_pred - overlap, 0))
    example_based = Averages(sets, average="samples", zero_division=0).all_three()
    macro = [Tally(sets.by_class, partial(_macro, part), ignores_absent=True) for part in PARTS]
    micro = Averages(sets, average="micro", zero_division=0).all_three()
    return dict(zip(FIGURES, [jaccard, *example_based, *macro, *micro], strict=True))
