"""Finds where a run ranks the relevant items, without making a list of any query's items."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from sklearn_hier._targets._queries import Grades, Rankings
from sklearn_hier._utils.arrays import first_of_runs, row_blocks, row_offsets, sorted_rows
from sklearn_hier.io._records import Records
from sklearn_hier.io.fields._bioasq import PUBMED

_SIGN = np.uint64(1 << 63)


def with_pubmed_ids(records: Records) -> Records:
    """The records, with the bare PMID for each spelling of a PubMed address."""
    if not records.items.str.contains_any(["pubmed", "pmid"], ascii_case_insensitive=True).any():
        return records
    return replace(records, items=records.items.str.replace(f"(?i)^{PUBMED}$", "${1}"))


def as_entries(records: Records) -> Records:
    """The records, with an entry for each score of a matrix."""
    if records.matrix is None or records.has_labels:
        return records
    floor = -np.inf if np.nanmin(records.matrix) < 0 else 0
    owners, columns = np.nonzero(records.matrix > floor)
    items, values = pl.Series(records.classes).gather(columns), records.matrix[owners, columns]
    return replace(records, owners=owners, items=items, values=values, matrix=None)


def _bits_for(largest: int) -> np.uint64:
    return np.uint64(max(int(largest).bit_length(), 1))


def _falling(scores: np.ndarray) -> np.ndarray:
    """Integers that rise as the scores fall. Adding 0.0 makes -0.0 equal to 0.0."""
    bits = (scores.astype(float) + 0.0).view(np.uint64)
    return np.where(bits < _SIGN, ~bits ^ _SIGN, bits)


def _by_score(run: Records, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entries by query and by falling score, but for near ties; and a mask of where ties start.

    Most runs are in that order already. Otherwise one integer sort goes by the scores' first bits.
    """
    starts_query = first_of_runs(run.owners)
    if (starts_query[1:] | (scores[1:] <= scores[:-1])).all():
        return np.arange(len(scores)), starts_query | first_of_runs(scores)
    starts = row_offsets(run.owners)[run.owners]
    places = (np.arange(len(starts)) - starts).view(np.uint64)
    place_bits, query_bits = _bits_for(places.max()), _bits_for(run.owners[-1])
    # From its highest bit, a key holds the query, the start of the score, and the entry's place.
    keys = _falling(scores) >> (query_bits + place_bits)
    keys <<= place_bits
    keys |= places
    keys |= run.owners.astype(np.uint64) << (np.uint64(64) - query_bits)
    keys.sort()
    place_mask = (np.uint64(1) << place_bits) - np.uint64(1)
    return starts + (keys & place_mask).view(np.int64), first_of_runs(keys >> place_bits)


def _by_rank(run: Records, matters: np.ndarray | None) -> np.ndarray:
    """The entries by query, by falling score, and then by falling item, as in trec_eval.

    With a mask of the entries whose rank `matters`, ties among the others stay in any order.
    """
    if run.values is None or not len(run.owners):
        return np.arange(len(run.owners))
    order, leads = _by_score(run, run.values)
    tied = np.flatnonzero(~(leads & np.append(leads[1:], True)))
    ties = np.cumsum(leads[tied])
    if matters is not None:
        is_kept = np.isin(ties, ties[matters[order[tied]]], kind="table")
        tied, ties = tied[is_kept], ties[is_kept]
    entries = order[tied]
    keys = pl.DataFrame(
        {"tie": ties, "score": run.values[entries], "item": run.items.gather(entries)}
    )
    within_ties = keys.select(pl.arg_sort_by(keys.columns, descending=[False, True, True]))
    order[tied] = entries[within_ties.to_series()]
    return order


def _hashes(owners: np.ndarray, items: pl.Series) -> np.ndarray:
    return items.hash().to_numpy() + owners.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def distinct_by_rank(
    run: Records, hashes: np.ndarray | None = None, matters: np.ndarray | None = None
) -> np.ndarray:
    """The entries in order of rank, each item at its best place only."""
    order = _by_rank(run, matters)
    if hashes is None:
        hashes = _hashes(run.owners, run.items)
    # An item can only repeat within its query, and many short sorts are quicker than a long one.
    bounds = np.append(np.flatnonzero(first_of_runs(run.owners)), len(hashes))
    if first_of_runs(sorted_rows(hashes, bounds)).all():
        return order
    pairs = pl.DataFrame({"owner": run.owners[order], "item": run.items.gather(order)})
    return order[pairs.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()]


def in_rank_order(records: Records) -> Records:
    """A run's distinct items by rank, without their scores; or a gold standard's relevant ones."""
    kept = distinct_by_rank(records)
    if records.grades is not None:
        kept = np.flatnonzero(records.grades >= records.source.relevance_level)
    items = records.items.gather(kept)
    return replace(records, owners=records.owners[kept], items=items, values=None, grades=None)


def _parts(run: Records) -> Iterator[tuple[slice, Records]]:
    """Some queries at a time, each with the run as if it had only their entries."""
    bounds = np.searchsorted(run.owners, np.arange(len(run) + 1))
    for queries in row_blocks(np.diff(bounds)):
        entries = slice(bounds[queries.start], bounds[queries.stop])
        values = None if run.values is None else run.values[entries]
        yield (
            queries,
            replace(run, owners=run.owners[entries], items=run.items[entries], values=values),
        )


def _likely_hits(
    run: Records, owners: np.ndarray, items: pl.Series
) -> tuple[pl.DataFrame, np.ndarray]:
    """The ranks of the entries that hash like these, and each query's number of distinct items."""
    frames, n_ranked = [], np.zeros(len(run), dtype=np.int64)
    wanted = _hashes(owners, items)
    for queries, part in _parts(run):
        hashes = _hashes(part.owners, part.items)
        wanted_here = pl.Series(wanted[(queries.start <= owners) & (owners < queries.stop)])
        is_wanted = pl.Series(hashes).is_in(wanted_here.implode()).to_numpy()
        order = distinct_by_rank(part, hashes, is_wanted)
        ranked = part.owners[order]
        bounds = np.searchsorted(ranked, np.arange(queries.start, queries.stop + 1))
        n_ranked[queries] = np.diff(bounds)
        found = np.flatnonzero(is_wanted[order])
        columns = {
            "owner": ranked[found],
            "item": part.items.gather(order[found]),
            "rank": found - bounds[ranked[found] - queries.start] + 1,
        }
        frames.append(pl.DataFrame(columns))
    return pl.concat(frames), n_ranked


def rankings(gold: Records, queries: np.ndarray, run: Records, places: np.ndarray) -> Rankings:
    """For the gold's `queries`, which are at `places` in the run, or -1."""
    numbers = np.full(len(gold), -1)
    numbers[queries] = np.arange(len(queries))
    grades = np.ones(len(gold.owners)) if gold.grades is None else gold.grades
    relevant = pl.DataFrame({"query": numbers[gold.owners], "item": gold.items, "grade": grades})
    relevant = relevant.filter(pl.col("query") >= 0).group_by("query", "item").max().sort("query")
    asked = relevant["query"].to_numpy()
    relevant = relevant.with_columns(owner=places[asked])

    likely, n_ranked = _likely_hits(run, places[asked], relevant["item"])
    hits = likely.join(relevant, on=["owner", "item"]).sort("query", "rank")
    asking, ranks, gains = (hits[name].to_numpy() for name in ("query", "rank", "grade"))
    all_gains, level = relevant["grade"].to_numpy(), gold.source.relevance_level
    return Rankings(
        np.bincount(asked[all_gains >= level], minlength=len(queries)),
        np.where(places < 0, 0, n_ranked[places]),
        asking[gains >= level],
        ranks[gains >= level],
        partial(Grades, asking, ranks, gains, row_offsets(asked, len(queries)), all_gains),
        np.ones(len(queries), dtype=bool),
    )
