"""Finds where a run ranks the relevant items, without making a list of any query's items."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from sklearn_hier._targets._queries import Grades, Rankings
from sklearn_hier._utils.arrays import first_of_runs, offsets, row_offsets
from sklearn_hier.io._records import Records
from sklearn_hier.io.fields._bioasq import PUBMED
from sklearn_hier.io.tables._table import all_differ

_SIGN = np.uint64(1 << 63)


def with_pubmed_ids(records: Records) -> Records:
    """The records, with the bare PMID for each spelling of a PubMed address."""
    if not records.items.str.join(" ").str.contains("(?i)pubmed|pmid").any():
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


def _by_rank(run: Records) -> np.ndarray:
    """The entries by query, by falling score, and then by falling item, as in trec_eval.

    One integer sort orders them by the leading bits of the score; only near ties need more.
    """
    if run.values is None or not len(run.owners):
        return np.arange(len(run.owners))
    starts = row_offsets(run.owners)[run.owners]
    places = (np.arange(len(starts)) - starts).view(np.uint64)
    place_bits, query_bits = _bits_for(places.max()), _bits_for(run.owners[-1])
    # From its highest bit, a key holds the query, the start of the score, and the entry's place.
    keys = _falling(run.values) >> (query_bits + place_bits)
    keys <<= place_bits
    keys |= places
    keys |= run.owners.astype(np.uint64) << (np.uint64(64) - query_bits)
    keys.sort()
    place_mask = (np.uint64(1) << place_bits) - np.uint64(1)
    order = starts + (keys & place_mask).view(np.int64)
    leads = first_of_runs(keys >> place_bits)
    tied = np.flatnonzero(~(leads & np.append(leads[1:], True)))
    entries = order[tied]
    ties = pl.DataFrame(
        {
            "tie": np.cumsum(leads[tied]),
            "score": run.values[entries],
            "item": run.items.gather(entries),
        }
    )
    within_ties = ties.select(pl.arg_sort_by(ties.columns, descending=[False, True, True]))
    order[tied] = entries[within_ties.to_series()]
    return order


def _hashes(owners: np.ndarray, items: pl.Series) -> np.ndarray:
    return items.hash().to_numpy() + owners.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def distinct_by_rank(run: Records, hashes: np.ndarray | None = None) -> np.ndarray:
    """The entries in order of rank, each item at its best place only."""
    order = _by_rank(run)
    if all_differ(_hashes(run.owners, run.items) if hashes is None else hashes):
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


def rankings(gold: Records, queries: np.ndarray, run: Records, places: np.ndarray) -> Rankings:
    """For the gold's `queries`, which are at `places` in the run, or -1."""
    numbers = np.full(len(gold), -1)
    numbers[queries] = np.arange(len(queries))
    grades = np.ones(len(gold.owners)) if gold.grades is None else gold.grades
    relevant = pl.DataFrame({"query": numbers[gold.owners], "item": gold.items, "grade": grades})
    relevant = relevant.filter(pl.col("query") >= 0).group_by("query", "item").max().sort("query")
    asked = relevant["query"].to_numpy()
    relevant = relevant.with_columns(owner=places[asked])

    hashes = _hashes(run.owners, run.items)
    order = distinct_by_rank(run, hashes)
    n_ranked = np.bincount(run.owners[order], minlength=len(run))
    wanted = pl.Series(_hashes(places[asked], relevant["item"]))
    found = np.flatnonzero(pl.Series(hashes[order]).is_in(wanted.implode()).to_numpy())
    owners = run.owners[order[found]]
    likely = pl.DataFrame(
        {
            "owner": owners,
            "item": run.items.gather(order[found]),
            "rank": found - offsets(n_ranked)[owners] + 1,
        }
    )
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
