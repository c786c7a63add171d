"""Each group's scores: from the sums of its samples where that is exact, or else on its own."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._targets._outside import counted_by_name, unknown_given
from sklearn_hier._utils.arrays import (
    as_dense,
    distinct_integers,
    row_numbers,
    row_offsets,
    stable_order,
)
from sklearn_hier.comparison._groups import LabelGroups, Part, SampleGroups, rewarding_blanks
from sklearn_hier.comparison._intervals import Estimate, estimates
from sklearn_hier.comparison._resample import Draws
from sklearn_hier.evaluation import Evaluator, Prepared, Scores, signature, truth_sizes
from sklearn_hier.evaluation.tally import Tally

Bounds = dict[str, tuple[float, float]]  # by measure


class GroupResult(NamedTuple):
    name: Any
    support: int
    scores: Scores
    intervals: Bounds
    estimates: dict[str, Estimate]  # of the scores that it defines, if there are intervals


def scores_by_group(
    groups: SampleGroups | LabelGroups,
    evaluator: Evaluator,
    prepared: Prepared,
    measures: Sequence[str],
    draws: Draws | None,
    facts: dict[str, bool],
) -> Iterator[GroupResult]:
    """The measures must have been computed on the whole, which shows any fault in the input."""
    is_of_samples = isinstance(groups, SampleGroups)
    if isinstance(groups, SampleGroups) and draws is None:
        yield from _of_samples(groups, evaluator, prepared, measures, facts)
        return
    # A group of labels can score otherwise than its labels would with `labels=`.
    facts = facts | {"label-group": not is_of_samples}
    # One group at a time, so that memory does not grow with their number.
    for part in groups.parts(evaluator, prepared):
        samples = part.prepared if is_of_samples else prepared
        values, tallies = measured(part, measures)
        signed = signature(part.evaluator.settings() | facts)
        n_empty_truth = int((truth_sizes(samples) == 0).sum())
        scores = Scores.signed(values, signed, n_empty_truth, samples.outside().counts)
        with_interval = [name for name in measures if evaluator.requests[name].is_score]
        chance = _with_chance(with_interval, tallies, part.prepared, draws) if draws else ({}, {})
        yield GroupResult(part.name, part.support, scores, *chance)


def _with_chance(
    measures: Sequence[str], tallies: dict[str, Tally], prepared: Prepared, draws: Draws
) -> tuple[Bounds, dict[str, Estimate]]:
    bounds: Bounds = dict.fromkeys(measures, (np.nan, np.nan))
    defined, kept = [name for name in measures if name in tallies], {}
    found = estimates([[[tallies[name]]] for name in defined], draws.over(prepared))
    for name, estimate in zip(defined, found):
        low, high = estimate.bounds(draws.confidence)
        bounds[name] = low, high
        # The resamples have served, and would add up over many groups.
        kept[name] = estimate._replace(samples=estimate.samples._replace(values=np.empty(0)))
    return bounds, kept


def measured(
    part: Part, measures: Sequence[str], place: int = 0
) -> tuple[dict[str, float], dict[str, Tally]]:
    """One system's scores on a group, and the tallies of those that the group defines."""
    values, tallies = dict.fromkeys(measures, np.nan), {}
    for name in measures:
        try:
            tally = part.evaluator.requests[name].run(part.prepared.systems[place])
            values[name], tallies[name] = tally.value(part.prepared.weights), tally
        except ValueError:  # The whole had a score, so this group lacks what the measure needs.
            continue
    return values, tallies


def _of_samples(
    groups: SampleGroups,
    evaluator: Evaluator,
    prepared: Prepared,
    measures: Sequence[str],
    facts: dict[str, bool],
) -> Iterator[GroupResult]:
    units, count = groups.units, len(groups.names)
    columns = _from_sums(units, evaluator, prepared, measures)
    signed, blank = [signature(evaluator.settings() | facts)] * count, groups.blank(prepared)
    if blank.any():
        rewarding = rewarding_blanks(evaluator)
        for name, column in _from_sums(units, rewarding, prepared, measures).items():
            columns[name] = np.where(blank, column, columns[name]).tolist()
        signed = np.where(blank, signature(rewarding.settings() | facts), signed).tolist()
    others = [name for name in measures if name not in columns]
    if others:
        rows = [measured(part, others)[0] for part in groups.parts(evaluator, prepared)]
        columns |= {name: [row[name] for row in rows] for name in others}

    support = np.bincount(units).tolist()
    n_empty_truth = np.bincount(units[truth_sizes(prepared) == 0], minlength=count).tolist()
    output = prepared.main_output()
    unknown = unknown_given(output)
    owners = units[row_numbers(unknown.indptr)]
    codes = np.split(unknown.indices[stable_order(owners)], row_offsets(owners, count)[1:-1])
    for unit, group in enumerate(groups.names):
        values = {name: columns[name][unit] for name in measures}
        counts = counted_by_name(codes[unit], output)
        scores = Scores.signed(values, signed[unit], n_empty_truth[unit], counts)
        yield GroupResult(group, support[unit], scores, {}, {})


def _from_sums(
    units: np.ndarray, evaluator: Evaluator, prepared: Prepared, measures: Sequence[str]
) -> dict[str, list[float]]:
    """Each group's score, for the measures in which a sample does not depend on the others."""
    weights = np.ones(len(units)) if prepared.weights is None else prepared.weights
    # By the id of the statistics, which tallies share. Each is kept, or another could get its id.
    sums_of: dict[int, tuple[Any, Any]] = {}
    columns = {}
    for name in measures:
        request = evaluator.requests[name]
        if not request.call(request.measure.summable):
            continue
        tally = request.run(prepared.systems[0])
        statistics = tally.statistics
        if statistics.classes is not None and not tally.ignores_absent:
            continue  # Which classes there are may depend on the samples.
        if id(statistics) not in sums_of:
            table = statistics.by_unit(units, weights)
            sums_of[id(statistics)] = _rows(table, statistics.classes), statistics
        columns[name] = _scores(tally, sums_of[id(statistics)][0])
    return columns


def _rows(table: Any, classes: Sequence[Any] | None) -> np.ndarray | list[np.ndarray]:
    """Each group's sums. Of many classes a group has few, and the others are left out."""
    if classes is None:
        return as_dense(table)
    n_classes, rows = len(classes), []
    parts, columns = np.divmod(table.indices, n_classes)
    for start, stop in itertools.pairwise(table.indptr.tolist()):
        own, places = distinct_integers(columns[start:stop], n_classes)
        sums = np.zeros((table.shape[1] // n_classes, len(own)))
        sums[parts[start:stop], places] = table.data[start:stop]
        rows.append(sums.ravel())
    return rows


def _scores(tally: Tally, rows: np.ndarray | list[np.ndarray]) -> list[float]:
    """The score of each row of sums; NaN where the tally's check refuses them."""
    scores = tally.finish(rows) if isinstance(rows, np.ndarray) else map(tally.finish, rows)
    return [float(x) if _is_defined(tally, sums) else np.nan for x, sums in zip(scores, rows)]


def _is_defined(tally: Tally, sums: np.ndarray) -> bool:
    try:
        if tally.check is not None:
            tally.check(sums)
    except ValueError:
        return False
    return True
