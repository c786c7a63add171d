"""Measures of rankings: lists against sets of relevant items, and then labels ranked by score.

Ranks count from 1, and `k` cuts each list before anything is counted. Every score is a mean over
queries or samples. One that does not count has NaN, which the mean leaves out.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._parameters import PARAMETERS, REQUIRED
from sklearn_hier._targets import Rankings
from sklearn_hier._utils.arrays import (
    count_reaching,
    offsets,
    row_numbers,
    row_offsets,
    sorted_rows,
)
from sklearn_hier.evaluation import RANKINGS, function, measure
from sklearn_hier.evaluation.tally import Tally, divide, mean_tally
from sklearn_hier.metrics._hits import STANDING, Hits, Standing
from sklearn_hier.metrics._reduce import Counts, scores_of

_NOTHING = "No query with a weight above 0 has a relevant item, so there is nothing to score."


class QueryScores(NamedTuple):
    """One value for each query; NaN for a query that has no relevant item."""

    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    average_precision: np.ndarray
    reciprocal_rank: np.ndarray
    precision_at_k: np.ndarray


def _per_query(
    data: Rankings, *, k: int | None, denominator: str, denominator_k: int | None
) -> QueryScores:
    n_queries, cut = len(data.counted), k or np.inf
    kept = data.ranks <= cut
    queries, ranks = data.queries[kept], data.ranks[kept]
    n_hits = np.bincount(queries, minlength=n_queries)
    counts = Counts(n_hits, data.n_relevant, np.minimum(data.n_ranked, cut))
    # Hits are sorted by query and then by rank, so a hit's place within its query counts them.
    hits_so_far = np.arange(1, len(ranks) + 1) - offsets(n_hits)[queries]
    precision_sums = np.bincount(queries, hits_so_far / ranks, n_queries)
    average_precision = divide(
        precision_sums, divisor(counts.n_true, denominator, denominator_k or k), 0
    )
    is_first_hit = hits_so_far == 1
    reciprocal_rank = np.zeros(n_queries)
    reciprocal_rank[queries[is_first_hit]] = 1 / ranks[is_first_hit]
    # As in trec_eval, a list that is shorter than k is still divided by k.
    precision_in_cut = divide(n_hits, k or counts.n_pred, 0)
    columns = [*scores_of(counts).values(), average_precision, reciprocal_rank, precision_in_cut]
    return QueryScores(*(np.where(data.counted, column, np.nan) for column in columns))


def _without_denominator(data: Rankings, *, k: int | None) -> QueryScores:
    """The same for measures other than average precision, which so take no `denominator`."""
    return _per_query(data, k=k, denominator="relevant", denominator_k=None)


def divisor(n_relevant: np.ndarray, denominator: str, k: int | None) -> Any:
    """What average precision is divided by."""
    if denominator == "relevant":
        return n_relevant
    if denominator == "k":
        return k
    return np.minimum(n_relevant, k or 0)


def _check_denominator(*, k: int | None, denominator: str, denominator_k: int | None) -> None:
    if (denominator_k or k) is None and denominator != "relevant":
        raise ValueError(f"k must be a positive integer with denominator={denominator!r}.")


def geometric_tally(values: np.ndarray, epsilon: float, smoothing: str, if_none: str) -> Tally:
    """The geometric mean of the values that are not NaN, kept off zero by `epsilon`."""
    smoothed = values + epsilon if smoothing == "add" else np.maximum(values, epsilon)
    return mean_tally(np.log(smoothed), if_none).mapped(np.exp)


QUERIES = RANKINGS.then(_per_query, _check_denominator)
CUT_LISTS = RANKINGS.then(_without_denominator)


@function(QUERIES, weighted=False)
def retrieval_per_query(scores: QueryScores) -> QueryScores:
    """Each query's values, in the order of `relevant`.

    Returns
    -------
    QueryScores
        A named tuple of arrays: ``precision``, ``recall``, ``f1``, ``average_precision``,
        ``reciprocal_rank`` and ``precision_at_k``, which without `k` is that of the whole list.
        All are NaN for a query with no relevant item.

    See Also
    --------
    mean_average_precision : The mean over queries.

    Examples
    --------
    >>> from sklearn_hier import retrieval_per_query
    >>> retrieval_per_query([{"a"}, {"b"}], [["x", "a"], []]).average_precision.round(2)
    array([0.5, 0. ])
    """
    return scores


@measure("map", QUERIES)
def mean_average_precision(scores: QueryScores) -> Tally:
    """The mean, over queries, of the precision summed at each relevant item's rank.

    A repeated item counts at its first place only. A query with no answer scores 0, and one
    with no relevant item is left out.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    label_map_score : For a matrix of scores.

    Examples
    --------
    >>> from sklearn_hier import mean_average_precision
    >>> mean_average_precision([{"a", "b", "c", "d"}], [["a", "b", "x"]], k=2)
    0.5
    """
    return mean_tally(scores.average_precision, _NOTHING)


@measure("gmap", QUERIES)
def geometric_mean_average_precision(
    scores: QueryScores, *, epsilon: float, smoothing: str
) -> Tally:
    """The geometric mean of average precision, which stresses the worst queries.

    A repeated item counts at its first place only. A query with no answer scores 0, and one
    with no relevant item is left out.

    Returns
    -------
    float
        From 0 to 1, or `epsilon` more.

    See Also
    --------
    mean_average_precision : The arithmetic mean.

    Examples
    --------
    >>> from sklearn_hier import geometric_mean_average_precision
    >>> geometric_mean_average_precision([{"a"}, {"b"}], [["a"], []])
    0.00316...
    """
    return geometric_tally(scores.average_precision, epsilon, smoothing, _NOTHING)


@function(CUT_LISTS)
def retrieval_precision_recall_fscore(scores: QueryScores) -> tuple[Tally, ...]:
    """The means over queries of each list's precision, recall and F1 as a set.

    A repeated item counts at its first place only. A query with no answer scores 0, and one
    with no relevant item is left out.

    Returns
    -------
    precision : float
        The share of what is predicted that is true.
    recall : float
        The share of what is true that is predicted.
    f1 : float
        Their harmonic mean.

    See Also
    --------
    precision_at_k : Also counts the empty places.

    Examples
    --------
    >>> from sklearn_hier import retrieval_precision_recall_fscore
    >>> retrieval_precision_recall_fscore([{"a", "b"}], [["a", "x"]])
    (0.5, 0.5, 0.5)
    """
    return tuple(mean_tally(values, _NOTHING) for values in scores[:3])


measure("precision", CUT_LISTS)(lambda scores: mean_tally(scores.precision, _NOTHING))
measure("recall", CUT_LISTS)(lambda scores: mean_tally(scores.recall, _NOTHING))
measure("f1", CUT_LISTS)(lambda scores: mean_tally(scores.f1, _NOTHING))


@measure("precision_at_k", CUT_LISTS, k=PARAMETERS["k"]._replace(default=REQUIRED))
def precision_at_k(scores: QueryScores) -> Tally:
    """The mean share of relevant items in the first `k` places, empty places included.

    A repeated item counts at its first place only. A query with no answer scores 0, and one
    with no relevant item is left out.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    retrieval_precision_recall_fscore : Over the places that are filled.

    Examples
    --------
    >>> from sklearn_hier import precision_at_k
    >>> precision_at_k([{"a", "b"}], [["a"]], k=4)
    0.25
    """
    return mean_tally(scores.precision_at_k, _NOTHING)


@measure("mrr", CUT_LISTS)
def mean_reciprocal_rank(scores: QueryScores) -> Tally:
    """The mean of one over the rank of the first relevant item; 0 where there is none.

    A repeated item counts at its first place only. A query with no answer scores 0, and one
    with no relevant item is left out.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    mean_average_precision : Over all the relevant items.

    Examples
    --------
    >>> from sklearn_hier import mean_reciprocal_rank
    >>> mean_reciprocal_rank([{"a", "b"}], [["x", "b", "a"]])
    0.5
    """
    return mean_tally(scores.reciprocal_rank, _NOTHING)


def _graded_hits(data: Rankings) -> tuple[Hits, np.ndarray]:
    return Hits.of_grades(data), data.counted


def _ndcg_of_each(graded: tuple[Hits, np.ndarray], *, k: int | None) -> np.ndarray:
    hits, counted = graded
    return np.where(counted, hits.ndcg(k), np.nan)


NDCG = RANKINGS.then(_graded_hits).then(_ndcg_of_each)


@measure("ndcg", NDCG)
def mean_ndcg(values: np.ndarray) -> Tally:
    """The mean of the grades, each discounted by log2(1 + its rank), over the most they could be.

    As in trec_eval, an item's gain is its grade; it is 1 where there are no grades. A query with
    no answer scores 0, and one with no relevant item is left out.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    label_ndcg_score : For a matrix of scores.

    Examples
    --------
    >>> from sklearn_hier import mean_ndcg
    >>> mean_ndcg([{"a": 2, "b": 1}], [["b", "a"]])
    0.859...
    """
    return mean_tally(values, _NOTHING)


@measure("r_precision", RANKINGS)
def _r_precision(data: Rankings) -> Tally:
    return mean_tally(np.where(data.counted, Hits.of_lists(data).r_precision(), np.nan), _NOTHING)


# --------------------------------------------------------------------------------------------------
# MAP and GMAP of each sample's labels, ranked by their scores.
# --------------------------------------------------------------------------------------------------


_NO_TRUE_LABEL = "No sample has a true label, so there is nothing to rank."


def _average_precisions(standing: Standing) -> np.ndarray:
    """Ties enter together."""
    n_true = np.diff(standing.data.true.indptr)
    is_ranked = standing.tied > 0
    rows = row_numbers(standing.data.true.indptr)[is_ranked]
    scores = standing.scores[is_ranked]
    indptr = row_offsets(rows, len(n_true))
    # For each true label, the true labels of its sample that score at least as much.
    found = count_reaching(sorted_rows(scores, indptr), indptr, rows, scores, np.greater_equal)
    precisions = found / (standing.above + standing.tied)[is_ranked]
    # A true label without a score adds nothing, but still counts in the divisor.
    return divide(np.bincount(rows, precisions, len(n_true)), n_true, np.nan)


PRECISIONS = STANDING.then(_average_precisions)


@measure("map", PRECISIONS)
def label_map_score(precisions: np.ndarray) -> Tally:
    """Mean average precision of each sample's labels, ranked by score.

    Tied scores enter together, as in scikit-learn. A true label that its row does not list is
    never retrieved. A sample without a true label is left out. Ranked lists will do for scores.

    Returns
    -------
    float
        From 0 to 1. The scorer is ``map``.

    See Also
    --------
    mean_average_precision : For ranked lists.
    hierarchical_average_precision_score : With credit for ancestors.

    Examples
    --------
    >>> from sklearn_hier import label_map_score
    >>> label_map_score(["oak", "cat"], [[0.7, 0.3], [0.7, 0.3]], classes=["dog", "oak"])
    0.25
    """
    return mean_tally(precisions, _NO_TRUE_LABEL)


@measure("gmap", PRECISIONS)
def label_gmap_score(precisions: np.ndarray, *, epsilon: float, smoothing: str) -> Tally:
    """The geometric mean of each sample's average precision, which stresses the worst samples.

    Returns
    -------
    float
        From 0 to 1, or `epsilon` more. The scorer is ``gmap``.

    See Also
    --------
    label_map_score : The arithmetic mean, and how a sample is scored.

    Examples
    --------
    >>> from sklearn_hier import label_gmap_score
    >>> label_gmap_score(["oak", "dog"], [[0.7, 0.3], [0.7, 0.3]], classes=["dog", "oak"])
    0.707...
    """
    return geometric_tally(precisions, epsilon, smoothing, _NO_TRUE_LABEL)
