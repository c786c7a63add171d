"""Measures of ranked lists against sets of relevant items."""

from __future__ import annotations

import numbers
from bisect import bisect_right
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._arrays import offsets, row_numbers
from sklearn_hier._labels import check_choice, listed
from sklearn_hier._targets._queries import read_queries
from sklearn_hier.metrics._reduce import Counts, Tally, divide, mean_tally, scores_of


class QueryScores(NamedTuple):
    """One value for each query; NaN for a query that has no relevant item."""

    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    average_precision: np.ndarray
    reciprocal_rank: np.ndarray
    precision_at_k: np.ndarray


def retrieval_per_query(
    relevant: Any, ranked: Any, *, k: int | None = None, denominator: str = "relevant"
) -> QueryScores:
    """The per-query values behind the retrieval measures, in the order of `relevant`.

    Parameters are as in `mean_average_precision`. Without `k`, ``precision_at_k`` is the
    precision of the whole list.

    Examples
    --------
    >>> from sklearn_hier import retrieval_per_query
    >>> retrieval_per_query([{"a"}, {"b"}], [["x", "a"], []]).average_precision
    array([0.5, 0. ])
    """
    check_choice("denominator", denominator, ("relevant", "k", "min"))
    if (k is not None or denominator != "relevant") and not (
        isinstance(k, numbers.Integral) and k > 0
    ):
        raise ValueError(
            f"k must be a positive integer with denominator={denominator!r}; got {k!r}."
        )
    sizes, ranks = [], []
    example: tuple[Collection[Any], Collection[Any]] = ((), ())
    for wanted, items, hits in read_queries(relevant, ranked):
        length = min(len(items), k or len(items))
        hits = hits[: bisect_right(hits, length)]
        ranks += hits
        sizes.append((len(hits), len(wanted), length))
        example = (wanted, items) if wanted and items else example
    counts = Counts(*np.array(sizes).T)
    if not counts.n_true.any():
        raise ValueError("No query has a relevant item, so there is nothing to score.")
    if not ranks:
        _check_comparable(*example)

    starts = offsets(counts.overlap)
    query, rank = row_numbers(starts), np.array(ranks, dtype=float)
    found = np.arange(1, len(rank) + 1) - starts[query]
    total = np.bincount(query, found / rank, minlength=len(sizes))
    first = np.bincount(query, (found == 1) / rank, minlength=len(sizes))
    divisor = {"relevant": counts.n_true, "k": k, "min": np.minimum(counts.n_true, k or 0)}
    columns = [
        *scores_of(counts).values(),
        divide(total, divisor[denominator], 0),
        first,
        divide(counts.overlap, k or counts.n_pred, 0),
    ]
    return QueryScores(*(np.where(counts.n_true > 0, column, np.nan) for column in columns))


def _check_comparable(wanted: Collection[Any], items: Collection[Any]) -> None:
    if wanted and isinstance(next(iter(wanted)), str) != isinstance(next(iter(items)), str):
        raise ValueError(
            f"The relevant items ({listed(wanted, 3)}) and the ranked ones ({listed(items, 3)}) "
            "are of different types, so they can never match. Convert one side."
        )


def check_epsilon(epsilon: Any) -> None:
    if not isinstance(epsilon, numbers.Real) or not 0 < float(epsilon) < 1:
        raise ValueError(f"epsilon must be a small positive number; got {epsilon!r}.")


def geometric_tally(values: np.ndarray, epsilon: float = 1e-5, smoothing: str = "add") -> Tally:
    """The geometric mean of the values that are not NaN, kept off zero by `epsilon`."""
    check_choice("smoothing", smoothing, ("add", "floor"))
    check_epsilon(epsilon)
    logs = mean_tally(
        np.log(values + epsilon if smoothing == "add" else np.maximum(values, epsilon))
    )
    return Tally(logs.columns, lambda sums: np.exp(logs.finish(sums)))


def retrieval_tallies(scores: QueryScores, smoothing: str = "add") -> dict[str, Tally]:
    """The per-query statistics of each retrieval measure, by name."""
    return {
        "precision": mean_tally(scores.precision),
        "recall": mean_tally(scores.recall),
        "f1": mean_tally(scores.f1),
        "map": mean_tally(scores.average_precision),
        "gmap": geometric_tally(scores.average_precision, smoothing=smoothing),
        "mrr": mean_tally(scores.reciprocal_rank),
        "precision_at_k": mean_tally(scores.precision_at_k),
    }


def mean_average_precision(
    relevant: Any,
    ranked: Any,
    *,
    k: int | None = None,
    denominator: str = "relevant",
    sample_weight: Any = None,
) -> float:
    """The mean, over queries, of the precision summed at each relevant item's rank.

    A repeated item counts at its first place only. A query with no answer scores 0, and one
    with no relevant item is left out.

    Parameters
    ----------
    relevant : list of sets, or dict from query to set
        A query's entry may also be a dict from item to relevance; 1 or more is relevant.
    ranked : list of lists, or dict from query to list
        Best first. A query's entry may also be a dict from item to score, which is ordered as
        in trec_eval: by falling score, then by falling item.
    k : int, optional
        Cut each list after this many distinct items.
    denominator : {"relevant", "k", "min"}, default="relevant"
        What the sum is divided by: the number of relevant items, `k`, or the lesser of the two.
    sample_weight : array-like of shape (n_queries,), optional

    Examples
    --------
    >>> from sklearn_hier import mean_average_precision
    >>> mean_average_precision([{"a", "b", "c", "d"}], [["a", "b", "x"]], k=2)
    0.5
    >>> mean_average_precision([{"a", "b", "c", "d"}], [["a", "b", "x"]], k=2, denominator="min")
    1.0
    """
    scores = retrieval_per_query(relevant, ranked, k=k, denominator=denominator)
    return mean_tally(scores.average_precision).value(sample_weight)


def geometric_mean_average_precision(
    relevant: Any,
    ranked: Any,
    *,
    k: int | None = None,
    denominator: str = "relevant",
    epsilon: float = 1e-5,
    smoothing: str = "add",
    sample_weight: Any = None,
) -> float:
    """The geometric mean of average precision, which stresses the worst queries.

    ``smoothing="add"`` adds `epsilon` to each value, as BioASQ does; ``"floor"`` raises values to
    it, as trec_eval does. Other parameters are as in `mean_average_precision`.

    Examples
    --------
    >>> from sklearn_hier import geometric_mean_average_precision
    >>> round(geometric_mean_average_precision([{"a"}, {"b"}], [["a"], []]), 4)
    0.0032
    """
    scores = retrieval_per_query(relevant, ranked, k=k, denominator=denominator)
    return geometric_tally(scores.average_precision, epsilon, smoothing).value(sample_weight)


def retrieval_precision_recall_fscore(
    relevant: Any, ranked: Any, *, k: int | None = None, sample_weight: Any = None
) -> tuple[float, ...]:
    """The means over queries of each list's precision, recall and F1 as a set.

    Examples
    --------
    >>> from sklearn_hier import retrieval_precision_recall_fscore
    >>> retrieval_precision_recall_fscore([{"a", "b"}], [["a", "x"]])
    (0.5, 0.5, 0.5)
    """
    scores = retrieval_per_query(relevant, ranked, k=k)
    return tuple(mean_tally(values).value(sample_weight) for values in scores[:3])


def precision_at_k(relevant: Any, ranked: Any, *, k: int, sample_weight: Any = None) -> float:
    """The mean share of relevant items in the first `k` places, empty places included.

    Examples
    --------
    >>> from sklearn_hier import precision_at_k
    >>> precision_at_k([{"a", "b"}], [["a"]], k=4)
    0.25
    """
    scores = retrieval_per_query(relevant, ranked, k=k, denominator="k")
    return mean_tally(scores.precision_at_k).value(sample_weight)


def mean_reciprocal_rank(
    relevant: Any, ranked: Any, *, k: int | None = None, sample_weight: Any = None
) -> float:
    """The mean of one over the rank of the first relevant item; 0 where there is none.

    Examples
    --------
    >>> from sklearn_hier import mean_reciprocal_rank
    >>> mean_reciprocal_rank([{"a", "b"}], [["x", "b", "a"]])
    0.5
    """
    scores = retrieval_per_query(relevant, ranked, k=k)
    return mean_tally(scores.reciprocal_rank).value(sample_weight)
