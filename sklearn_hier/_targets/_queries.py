"""Every accepted form of relevance judgements and rankings.

The conventions are trec_eval's: ranks count from 1, a grade of 1 or more is relevant, and a dict of
scores breaks its ties by falling item. A query that has no answer scores 0, and an answer to no
query is ignored. Of a ranking, measures need only its length and the ranks of the relevant items.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from itertools import count
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import PADDING_ID, listed, plain
from sklearn_hier._targets._scores import is_pair
from sklearn_hier._utils.arrays import (
    as_list,
    check_aligned,
    offsets,
    row_numbers,
    stable_order,
    unwrap,
)

_PADDING = frozenset((None, "", PADDING_ID))


class Judged(set[Any]):
    """A query's relevant items, which keep their grades for nDCG."""

    grades: Mapping[Any, float]

    def __repr__(self) -> str:
        return repr(set(self))


class Grades(NamedTuple):
    """The items with a grade of 1 or more, whether or not that makes them relevant."""

    queries: np.ndarray  # for each that is ranked, as are the next two
    ranks: np.ndarray
    gains: np.ndarray
    indptr: np.ndarray  # of each query's `all_gains`
    all_gains: np.ndarray


class Rankings:
    """Where each query's relevant items stand in its ranking; measures keep more in `derived`."""

    def __init__(
        self,
        n_relevant: np.ndarray,
        n_ranked: np.ndarray,
        queries: np.ndarray,
        ranks: np.ndarray,
        grades: Callable[[], Grades],
        counted: np.ndarray | None = None,
    ) -> None:
        """`queries` and `ranks` have an entry for each hit, by query and then by rising rank.

        By default a query is `counted` if it has a relevant item.
        """
        self.n_relevant, self.n_ranked = n_relevant, n_ranked
        self.queries, self.ranks, self.grades = queries, ranks, grades
        self.counted = n_relevant > 0 if counted is None else counted
        self.derived: dict[Hashable, Any] = {}
        if not self.counted.any():
            raise ValueError("No query has a relevant item, so there is nothing to score.")


def read_rankings(relevant: Any, ranked: Any) -> Rankings:
    """Read the judgements and one system's answers."""
    # All are flat, since a list for each query would keep the garbage collector busy.
    sizes: list[int] = []
    found: list[Any] = []
    ranks: list[int] = []
    example: tuple[Collection[Any], Collection[Any]] = ((), ())
    names, judgements, answers = _lined_up(relevant, ranked)
    for name, judged, answer in zip(names, judgements, answers):
        try:
            wanted = _relevant_items(judged)
            items, hits, own_ranks = _locate(wanted, answer)
        except (ValueError, TypeError) as error:
            raise ValueError(f"Query {name!r}: {error}") from None
        sizes += len(hits), len(wanted), len(items)
        found += hits
        ranks += own_ranks
        if wanted and items:
            example = wanted, items
    # Not one hit in all the queries may mean ids such as 7 on one side and "7" on the other.
    if not ranks:
        _check_comparable(*example)
    n_hits, n_relevant, n_ranked = np.reshape(sizes, (-1, 3)).T
    queries, places = row_numbers(offsets(n_hits)), np.array(ranks, dtype=int)
    order = stable_order(queries * (n_ranked.max() + 1) + places)

    def grades() -> Grades:
        given = list(map(_grades_of, judgements))
        gains = np.array([given[i].get(item, 1) for i, item in zip(queries.tolist(), found)], float)
        each_query = zip(given, map(_relevant_items, judgements))
        all_gains = np.array([own.get(x, 1) for own, wanted in each_query for x in wanted], float)
        return Grades(queries, places[order], gains[order], offsets(n_relevant), all_gains)

    return Rankings(n_relevant, n_ranked, queries, places[order], grades)


def _grades_of(judged: Any) -> Mapping[Any, float]:
    """Those that a query's judgements give. Any other relevant item has the grade 1."""
    return judged if isinstance(judged, Mapping) else getattr(judged, "grades", {})


def as_lists(relevant: Any, ranked: Any) -> tuple[list[set[Any]], list[list[Any]]]:
    """Each query's relevant items, and its ranked ones."""
    _, judgements, answers = _lined_up(relevant, ranked)
    wanted = [set(_relevant_items(judged)) for judged in judgements]
    return wanted, [list(_in_order(*pair)) for pair in zip(wanted, answers)]


def _check_comparable(wanted: Collection[Any], items: Collection[Any]) -> None:
    firsts = [next(iter(side), None) for side in (wanted, items)]
    if len({(isinstance(item, str), isinstance(item, tuple)) for item in firsts}) > 1:
        raise ValueError(
            f"The relevant items ({listed(wanted, 3)}) and the ranked ones ({listed(items, 3)}) "
            "are of different types, so they can never match. Convert one side."
        )


def _lined_up(relevant: Any, ranked: Any) -> tuple[list[Any], list[Any], list[Any]]:
    """Each query's name, its judgements and its answer."""
    if isinstance(relevant, Mapping) != isinstance(ranked, Mapping):
        raise ValueError("Pass relevant and ranked both as lists, or both as dicts by query.")
    if isinstance(relevant, Mapping):
        if ranked and relevant.keys().isdisjoint(ranked):
            raise ValueError(
                f"relevant and ranked share no query: {listed(relevant, 3)} against "
                f"{listed(ranked, 3)}. Check that they belong together."
            )
        names, wanted = list(relevant), list(relevant.values())
        answers = [ranked.get(name) for name in names]
    else:
        check_aligned({"relevant": unwrap(relevant).index, "ranked": unwrap(ranked).index})
        wanted, answers = _as_list(relevant, "relevant"), _as_list(ranked, "ranked")
        names = list(range(len(wanted)))
    if len(wanted) != len(answers) or not wanted:
        raise ValueError(
            f"relevant has {len(wanted):,} queries and ranked has {len(answers):,}. Pass one entry "
            "for each query, and [] where there is no answer."
        )
    return names, wanted, answers


def _as_list(queries: Any, what: str) -> list[Any]:
    if (
        hasattr(queries, "toarray")
        or isinstance(queries, str | set)
        or not isinstance(unwrap(queries).values, Iterable)
    ):
        raise ValueError(
            f"{what} must have an entry for each query. For matrices, see label_map_score."
        )
    return as_list(queries)


def _ranks_of(items: Any) -> dict[Any, int]:
    """The distinct items, without padding, each with its place among them from 1."""
    if type(items) is not list:
        is_one = isinstance(items, str) or not isinstance(items, Iterable)
        items = [items] if is_one or not getattr(items, "ndim", 1) else items
        items = as_list(items) if hasattr(items, "__array__") else list(items)
    ranks = dict(zip(items, count(1)))
    # Padding ends a list, and scores fill it: either way the last item shows it.
    are_plain = type(next(reversed(ranks), "x")) in (str, int, tuple)
    if are_plain and len(ranks) == len(items) and ranks.keys().isdisjoint(_PADDING):
        return ranks
    distinct = ranks if are_plain else dict.fromkeys(map(plain, ranks))
    return dict(zip((item for item in distinct if item not in _PADDING), count(1)))


def _relevant_items(judged: Any) -> Collection[Any]:
    is_plain = isinstance(judged, set) and type(next(iter(judged), "")) in (str, int)
    if is_plain and judged.isdisjoint(_PADDING):
        return judged
    if isinstance(judged, Mapping):
        # trec_eval's default level of relevance.
        return {item for item, grade in judged.items() if grade >= 1}
    items = _ranks_of(judged)
    are_bits = bool(items) and items.keys() <= {0, 1}
    is_row_of_bits = are_bits and isinstance(judged, list | np.ndarray) and len(judged) > 2
    if is_row_of_bits and PADDING_ID not in judged:
        raise ValueError("the relevant items are a row of 0s and 1s. List the items themselves.")
    return items


def _locate(wanted: Collection[Any], answer: Any) -> tuple[Collection[Any], list[Any], list[int]]:
    """An answer's distinct items; and the relevant ones among them, in any order, with ranks."""
    if isinstance(answer, Mapping):
        if math.isnan(sum(answer.values())):  # as it also is with both infinities
            for item, score in answer.items():
                if math.isnan(score):
                    raise ValueError(f"the score of {item!r} is NaN.")
        # Unless a relevant item is in a tie, the order of the others does not matter.
        values, hits = sorted(answer.values()), list(filter(answer.__contains__, wanted))
        scores = list(map(answer.__getitem__, hits))
        ranks = [len(values) - bisect_left(values, score) for score in scores]
        # The scores rise, so the one just ahead of a rank is at index 1 - rank.
        if all(rank == 1 or values[1 - rank] > score for rank, score in zip(ranks, scores)):
            return answer, hits, ranks
    by_item = _in_order(wanted, answer)
    hits = list(filter(by_item.__contains__, wanted))
    return by_item, hits, list(map(by_item.__getitem__, hits))


def _in_order(wanted: Collection[Any], answer: Any) -> dict[Any, int]:
    """The distinct items, best first, with their ranks."""
    if isinstance(answer, Mapping):
        # Ties go by falling item, as in trec_eval.
        answer = map(itemgetter(1), sorted(zip(answer.values(), answer), reverse=True))
    elif _holds_pairs(answer, wanted):
        if any(math.isnan(score) for _, score in answer):
            raise ValueError("a score is NaN.")
        answer = [item for item, _ in sorted(answer, key=lambda pair: pair[1], reverse=True)]
    elif isinstance(answer, set | frozenset) and len(answer) > 1:
        raise ValueError("the ranked items are a set, which has no order. Pass a list, best first.")
    return _ranks_of(answer)


def _holds_pairs(answer: Any, wanted: Collection[Any]) -> bool:
    """Whether these are (item, score) pairs, and not items that are pairs themselves."""
    if not isinstance(answer, list | tuple) or not answer or not all(map(is_pair, answer)):
        return False
    return isinstance(answer[0][0], tuple) or not any(map(is_pair, wanted))
