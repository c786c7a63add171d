"""Every accepted form of relevance judgements and rankings."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import listed, plain


class Query(NamedTuple):
    relevant: Collection[Any]
    ranked: Collection[Any]  # distinct
    ranks: list[int]  # of the relevant items that are ranked; rising, from 1


def read_queries(relevant: Any, ranked: Any) -> Iterator[Query]:
    """Find each query's relevant items in its ranking."""
    if isinstance(relevant, Mapping) != isinstance(ranked, Mapping):
        raise ValueError("Pass relevant and ranked both as lists, or both as dicts by query.")
    if isinstance(relevant, Mapping):
        if ranked and relevant.keys().isdisjoint(ranked):
            raise ValueError(
                f"relevant and ranked share no query: {listed(relevant, 3)} against "
                f"{listed(ranked, 3)}. Check that they belong together."
            )
        names, wanted, answers = (
            list(relevant),
            list(relevant.values()),
            list(map(ranked.get, relevant)),
        )
    else:
        wanted, answers = _as_list(relevant, "relevant"), _as_list(ranked, "ranked")
        names = list(range(len(wanted)))
    if len(wanted) != len(answers) or not wanted:
        raise ValueError(
            f"relevant has {len(wanted):,} queries and ranked has {len(answers):,}. Pass one entry "
            "for each query, and [] where there is no answer."
        )
    for name, judged, answer in zip(names, wanted, answers):
        try:
            yield _locate(_relevant_items(judged), answer)
        except (ValueError, TypeError) as error:
            raise ValueError(f"Query {name!r}: {error}") from None


def _as_list(queries: Any, what: str) -> list[Any]:
    if (
        hasattr(queries, "toarray")
        or isinstance(queries, str | set)
        or not isinstance(queries, Iterable)
    ):
        raise ValueError(
            f"{what} must have an entry for each query. For matrices, see label_map_score."
        )
    return np.asarray(queries).tolist() if hasattr(queries, "__array__") else list(queries)


def _distinct(items: Any) -> dict[Any, None]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        items = [items]
    distinct = dict.fromkeys(items.tolist() if hasattr(items, "tolist") else items)
    # Padding ends a list, and scores fill it: either way the last item shows it.
    last = next(reversed(distinct), "x")
    if type(last) not in (str, int, tuple):
        distinct = dict.fromkeys(map(plain, distinct))
    distinct.pop(None, None)
    distinct.pop("", None)
    return distinct


def _relevant_items(judged: Any) -> Collection[Any]:
    if isinstance(judged, Mapping):
        return {item for item, grade in judged.items() if grade >= 1}
    if isinstance(judged, set) and None not in judged and "" not in judged:
        return judged
    items = _distinct(judged)
    if (
        items.keys() <= {0, 1}
        and isinstance(judged, list | np.ndarray)
        and len(judged) > 2
        and items
    ):
        raise ValueError("the relevant items are a row of 0s and 1s. List the items themselves.")
    return items


def _locate(wanted: Collection[Any], answer: Any) -> Query:
    if isinstance(answer, Mapping):
        if math.isnan(sum(answer.values())):
            for item in (item for item, score in answer.items() if math.isnan(score)):
                raise ValueError(f"the score of {item!r} is NaN.")
        # Unless a relevant item is in a tie, the order of the others does not matter.
        values, scores = sorted(answer.values()), [answer[x] for x in wanted if x in answer]
        ranks = [len(values) - bisect_left(values, score) for score in scores]
        if all(rank == 1 or values[1 - rank] > score for rank, score in zip(ranks, scores)):
            return Query(wanted, answer, sorted(ranks))
        answer = sorted(answer, key=lambda item: (answer[item], item), reverse=True)
    elif isinstance(answer, set | frozenset) and len(answer) > 1:
        raise ValueError("the ranked items are a set, which has no order. Pass a list, best first.")
    items = _distinct(answer)
    return Query(wanted, items, list(compress(count(1), map(wanted.__contains__, items))))
