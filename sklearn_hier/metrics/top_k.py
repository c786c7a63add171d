"""How many true labels are among each sample's best few, from scores or from ranked lists.

Labels count as given, without their ancestors. A tie across the cut counts as the mean over all its
orders, so the order of the columns never matters. `empty_truth` says whether a sample without a
true label is skipped or scores 0.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from sklearn_hier._labels import Label, listed
from sklearn_hier._parameters import PARAMETERS, REQUIRED
from sklearn_hier.evaluation import measure
from sklearn_hier.evaluation.tally import Sums, Tally, divide, ratio_tally, refuse_if_zero
from sklearn_hier.metrics._hits import STANDING, Hits, Standing, logarithmic
from sklearn_hier.metrics._reduce import NO_TRUTH, counted_mean

ANY_K = PARAMETERS["k"]._replace(text="The number of best labels that count.")
K = ANY_K._replace(default=REQUIRED)


HITS = STANDING.then(Standing.hits)


@measure("precision_at_k", HITS, k=K)
def precision_at_k_score(hits: Hits, *, k: int, empty_truth: str) -> Tally:
    """The mean share of true labels in each sample's `k` best places, empty places included.

    Tied scores count as the mean over their orders. What a list leaves out is not ranked.

    Returns
    -------
    float
        From 0 to 1. The scorers are named like ``precision@8``.

    See Also
    --------
    precision_at_k : For queries and their ranked items.

    Examples
    --------
    >>> from sklearn_hier import precision_at_k_score
    >>> precision_at_k_score([{"a", "c"}], [[0.9, 0.4, 0.4]], classes=["a", "b", "c"], k=2)
    0.75
    """
    return counted_mean(hits.gained(k) / k, hits.n_true, empty_truth)


@measure("recall_at_k", HITS, k=K)
def recall_at_k_score(hits: Hits, *, k: int, empty_truth: str) -> Tally:
    """The mean share of each sample's true labels that are in its `k` best places.

    Returns
    -------
    float
        From 0 to 1. The scorers are named like ``recall@8``.

    See Also
    --------
    precision_at_k_score : The share of the places, and how ties count.

    Examples
    --------
    >>> from sklearn_hier import recall_at_k_score
    >>> recall_at_k_score([{"a", "c"}], [["a", "b", "c"]], k=2)
    0.5
    """
    return counted_mean(divide(hits.gained(k), hits.n_true, 0), hits.n_true, empty_truth)


@measure("f1_at_k", STANDING, k=K)
def f1_at_k_score(standing: Standing, *, k: int, empty_truth: str) -> Tally:
    """The mean F1 of each sample's `k` best labels, or of all that it lists if those are fewer.

    Returns
    -------
    float
        From 0 to 1, as Annif reports it. The scorers are named like ``f1@5``.

    See Also
    --------
    precision_at_k_score : The share of the places, and how ties count.

    Examples
    --------
    >>> from sklearn_hier import f1_at_k_score
    >>> f1_at_k_score([{"a", "b", "c"}], [["a", "x", "b"]], k=2)
    0.4
    """
    hits, n_predicted = standing.hits(), np.minimum(standing.data.table.n_stored, k)
    each = divide(2 * hits.gained(k), hits.n_true + n_predicted, 0)
    return counted_mean(each, hits.n_true, empty_truth)


@measure("r_precision", HITS)
def r_precision_score(hits: Hits, *, empty_truth: str) -> Tally:
    """The mean precision in as many best places as the sample has true labels.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    precision_at_k_score : With one cut for all samples, and how ties count.

    Examples
    --------
    >>> from sklearn_hier import r_precision_score
    >>> r_precision_score([{"a", "c"}], [["a", "b", "c"]])
    0.5
    """
    return counted_mean(hits.r_precision(), hits.n_true, empty_truth)


@measure("ndcg", HITS, k=ANY_K)
def label_ndcg_score(hits: Hits, *, k: int | None, empty_truth: str) -> Tally:
    """The mean of the hits, each discounted by log2(1 + its place), over the most they could be.

    Returns
    -------
    float
        From 0 to 1. The scorers are named ``ndcg``, or like ``ndcg@5``.

    See Also
    --------
    mean_ndcg : For queries, with grades of relevance.
    precision_at_k_score : Without the discount, and how ties count.

    Examples
    --------
    >>> from sklearn_hier import label_ndcg_score
    >>> label_ndcg_score(["b"], [["a", "b", "c"]], k=2)
    0.630...
    """
    return counted_mean(hits.ndcg(k), hits.n_true, empty_truth)


class _WeightedHits(NamedTuple):
    hits: Hits
    mismatch: str | None  # the message, if train_counts has none of these samples' labels

    def tally(self, gained: np.ndarray, ideal: np.ndarray) -> Tally:
        tally = ratio_tally(gained, ideal, if_none=NO_TRUTH)
        if self.mismatch is None:
            return tally
        refuse = partial(_refuse_unmatched, self.mismatch)
        return _UnmatchedTally(tally.statistics, tally.finish, refuse)


def _by_propensity(
    standing: Standing, *, train_counts: Mapping[Label, float], n_train: int, A: float, B: float
) -> _WeightedHits:
    """Hits that weigh more the rarer their label was in training."""
    vocabulary = standing.data.vocabulary
    codes = vocabulary.find(list(train_counts))
    in_use = codes >= 0
    counts = np.array(list(train_counts.values()), dtype=float)
    # Counts under several spellings of one class add up.
    count_of_code = np.bincount(codes[in_use], counts[in_use], vocabulary.size)
    times_seen = count_of_code[standing.data.true.indices]
    # The inverse propensity of Jain, Prabhu and Varma (2016).
    weights = 1 + (np.log(n_train) - 1) * ((B + 1) / (times_seen + B)) ** A
    mismatch = None
    if not in_use.any():
        names = [name for name in vocabulary.names if name is not None]
        mismatch = (
            f"train_counts has none of the labels in use: {listed(train_counts, 3)} against "
            f"{listed(names, 3)}. Check that they are written alike."
        )
    return _WeightedHits(standing.hits(weights), mismatch)


class _UnmatchedSums(Sums):
    """The sums of samples whose labels are all missing from `train_counts`.

    They refuse to give a score, since the labels are probably written differently. But one batch
    may have only labels that training lacked, so merging with any other sums lifts the refusal.
    The mark is a class and not one more sum, because stored accumulators hold exactly two sums.
    """

    def merged(self, other: Sums) -> Sums:
        # Merged sums keep the class and the check of the first of the two.
        if isinstance(other, _UnmatchedSums):
            return super().merged(other)
        return other.merged(self)


class _UnmatchedTally(Tally):
    def sums(self, weights: np.ndarray | None = None) -> Sums:
        return _UnmatchedSums(*super().sums(weights))


def _refuse_unmatched(message: str, sums: np.ndarray) -> None:
    refuse_if_zero(NO_TRUTH, 1, sums)
    raise ValueError(message)


def _check_counts(*, train_counts: Mapping[Label, float], n_train: int) -> None:
    most = max(train_counts.values(), default=0)
    if most > n_train:
        raise ValueError(f"train_counts has {most:g} for one label, but n_train is {n_train}.")


_BY_PROPENSITY = STANDING.then(_by_propensity, _check_counts)


@measure("psp_at_k", _BY_PROPENSITY, k=K)
def psp_at_k_score(weighted: _WeightedHits, *, k: int) -> Tally:
    """Propensity-scored precision: the weight of all hits, over the most that it could be.

    A label that m of n training samples have weighs ``1 + (ln n - 1) * ((B + 1) / (m + B)) ** A``,
    so rare labels count for more.

    Returns
    -------
    float
        From 0 to 1. The scorers are named like ``psp@5``.

    See Also
    --------
    precision_at_k_score : With all labels alike, and how ties count.

    Examples
    --------
    >>> from sklearn_hier import psp_at_k_score
    >>> psp_at_k_score([{"a", "b"}], [["a"]], k=2, train_counts={"a": 90, "b": 2}, n_train=100)
    0.272...
    """
    return weighted.tally(weighted.hits.gained(k), weighted.hits.ideal(k))


@measure("psndcg_at_k", _BY_PROPENSITY, k=K)
def psndcg_at_k_score(weighted: _WeightedHits, *, k: int) -> Tally:
    """Propensity-scored nDCG: each sample's nDCG with weighted hits, over the most it could be.

    Returns
    -------
    float
        From 0 to 1. The scorers are named like ``psndcg@5``.

    See Also
    --------
    psp_at_k_score : Without the discount, and how labels are weighted.

    Examples
    --------
    >>> from sklearn_hier import psndcg_at_k_score
    >>> psndcg_at_k_score([{"a", "b"}], [["a"]], k=2, train_counts={"a": 90, "b": 2}, n_train=100)
    0.303...
    """
    hits = weighted.hits
    unweighted = hits._replace(true_gains=None).ideal(k, logarithmic)
    gained, ideal = hits.gained(k, logarithmic), hits.ideal(k, logarithmic)
    return weighted.tally(divide(gained, unweighted, 0), divide(ideal, unweighted, 0))
