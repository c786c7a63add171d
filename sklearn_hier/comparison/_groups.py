"""The groups of a breakdown, and each group's scores.

Conventions:

- A group of *samples* scores what `evaluate` would give if no other sample had been given. A
  missing value makes a group of its own, None.
- A group of *labels* is scored on all samples, with only its own labels counted.
- The data is read and encoded once, for all groups.
- A score that a group leaves undefined is NaN, and no error, since the whole has one.
- Where a measure is summable, all groups of samples come from one table of sums. Otherwise, and for
  intervals, each group is an evaluation of its own: a `GroupPart`.
"""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import (
    ROW_TYPES,
    Label,
    factorize,
    is_missing,
    listed,
    name_order,
    sorted_order,
)
from sklearn_hier._parameters import checked
from sklearn_hier._targets import Paired, Vocabulary, tidied
from sklearn_hier._targets._prepared import LabelGroup, counted_by_name, unknown_given
from sklearn_hier._targets._vocabulary import ColumnNames
from sklearn_hier._utils.arrays import (
    Coded,
    as_dense,
    distinct_integers,
    integer_codes,
    row_lengths,
    row_numbers,
    row_offsets,
    stable_order,
    unwrap,
)
from sklearn_hier.comparison._resample import Draws, Estimate, estimates
from sklearn_hier.evaluation import Evaluator, Prepared, Scores, signature, truth_sizes
from sklearn_hier.evaluation.tally import Tally

#: The most training samples that an unseen label has, and that a rare one has.
USUAL_BINS = (0, 50)


class GroupPart(NamedTuple):
    """One group, as an evaluation of its own."""

    name: Any
    support: int
    evaluator: Evaluator
    prepared: Prepared


class SampleGroups(NamedTuple):
    names: list[Any]  # in sorted order; None, for the missing values, is last
    units: np.ndarray  # the group of each sample that counts

    @classmethod
    def of(cls, groups: Any, prepared: Prepared) -> SampleGroups:
        values, codes = _coded(groups, prepared.n_given)
        # Every library's null is the one missing value, though no NaN equals another.
        values, merged = factorize(None if is_missing(value) else value for value in values)
        names = [*_in_order([value for value in values if value is not None]), None]
        rank_of = {name: rank for rank, name in enumerate(names)}
        ranks = np.array([rank_of[value] for value in values])[merged]
        used, units = distinct_integers(ranks[codes[prepared.positions]], len(names))
        return cls([names[rank] for rank in used.tolist()], units)

    def parts(self, evaluator: Evaluator, prepared: Prepared) -> Iterator[GroupPart]:
        """Each group as if no other sample had been given. Nothing is read again."""
        batch, reader = prepared.main_output().truth.batch, evaluator.reader
        members = np.split(stable_order(self.units), row_offsets(self.units)[1:-1])
        for name, rows, is_blank in zip(self.names, members, self.blank(prepared)):
            own = Prepared.of_batch(reader.of_samples(batch, rows), reader.hierarchy)
            yield GroupPart(
                name, len(rows), rewarding_blanks(evaluator) if is_blank else evaluator, own
            )

    def blank(self, prepared: Prepared) -> np.ndarray:
        """Marks the groups in which no label is true, and so rightly none is predicted.

        In a comparison it is enough that one system predicts none.
        """
        if "y_pred" not in prepared.systems[0]:
            return np.zeros(len(self.names), dtype=bool)
        outputs = [system["y_pred"] for system in prepared.systems]
        sizes = [row_lengths(x.truth.matrix) + row_lengths(x.matrix) for x in outputs]
        return np.any([np.bincount(self.units, each) == 0 for each in sizes], axis=0)


def rewarding_blanks(evaluator: Evaluator) -> Evaluator:
    """The same measures, with 1 for an empty denominator unless the user has said otherwise."""
    return evaluator.with_zero_division(1)


def _in_order(names: Sequence[Any]) -> list[Any]:
    keys = [name_order(name) if isinstance(name, str) else name for name in names]
    return [names[place] for place in sorted_order(keys)]


def _coded(groups: Any, n_samples: int) -> Coded:
    values = unwrap(groups, coded=True).values
    wanted = f"groups must hold one value for each of the {n_samples:,} samples"
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iu":
        values = Coded(*integer_codes(values))
    if not isinstance(values, Coded):
        is_sequence = isinstance(values, Sequence | np.ndarray) and not isinstance(values, str)
        if not is_sequence or getattr(values, "ndim", 1) != 1:
            raise ValueError(f"{wanted}, as a list or a column; got {groups!r:.60}.")
        try:
            values = Coded(*factorize(values.tolist() if hasattr(values, "tolist") else values))
        except TypeError:
            raise ValueError(f"{wanted}. For several values at once, use tuples.") from None
    if len(values.codes) != n_samples:
        raise ValueError(f"{wanted}, but it has {len(values.codes):,}.")
    return values


class LabelGroups(NamedTuple):
    members: Mapping[Any, Sequence[Label]]
    are_branches: bool = False  # each is then named after its top class
    titles: Mapping[Any, str] = MappingProxyType({})  # of those classes

    @property
    def names(self) -> list[Any]:
        return list(self.members)

    @classmethod
    def of(
        cls,
        label_groups: Any,
        evaluator: Evaluator,
        prepared: Prepared,
        train_counts: Any = None,
        bins: Sequence[float] = USUAL_BINS,
    ) -> LabelGroups:
        if isinstance(label_groups, Mapping):
            members = {name: _as_list(name, labels) for name, labels in label_groups.items()}
        elif not isinstance(label_groups, str) or label_groups not in ("branch", "frequency"):
            raise ValueError(
                'label_groups must be a dict from each name to its labels, "branch" or '
                f'"frequency"; got {label_groups!r:.60}.'
            )
        elif label_groups == "branch":
            return _branches(prepared)
        else:
            members = _by_frequency(evaluator, prepared, train_counts, bins)
        if not members:
            raise ValueError("label_groups has no group.")
        return cls(members)

    def parts(self, evaluator: Evaluator, prepared: Prepared) -> Iterator[GroupPart]:
        """Each group on the same encoded samples. Its support is its number of true labels."""
        truth = prepared.main_output().truth
        times_true = np.bincount(tidied(truth.matrix).indices, minlength=truth.vocabulary.size)
        for name, labels in self.members.items():
            if not isinstance(labels, ColumnNames):
                labels = evaluator.reader.labels(labels, "labels")
            # A suite keeps its field's rule for what a mean is over.
            own = evaluator.with_labels((ColumnNames if evaluator.suite else LabelGroup)(labels))
            codes = truth.vocabulary.find(labels)
            yield GroupPart(name, int(times_true[codes[codes >= 0]].sum()), own, _afresh(prepared))


def _afresh(prepared: Prepared) -> Prepared:
    """The same encoded samples, on which what one group derives is freed along with that group."""
    truths = {
        output: paired.truth.of_rows(paired.truth.rows, paired.truth.positions)
        for output, paired in prepared.systems[0].items()
    }
    places = range(len(prepared.systems))
    systems = [{output: Paired(truth, x) for output, truth in truths.items()} for x in places]
    return prepared._replace(systems=systems)


def _as_list(name: Any, labels: Any) -> Any:
    # A set's order changes from run to run.
    if isinstance(labels, set | frozenset):
        labels = _in_order(list(labels))
    is_collection = isinstance(labels, ROW_TYPES) or hasattr(labels, "__array__")
    if not is_collection or not len(labels):
        raise ValueError(
            f"label_groups must go from each group's name to a list of its labels, but {name!r} "
            f"has {labels!r:.60}."
        )
    return labels


def _branches(prepared: Prepared) -> LabelGroups:
    """Each top class with its descendants, if the truth or a system names any of those."""
    hierarchy = prepared.main_output().truth.vocabulary.hierarchy
    if hierarchy is None:
        raise ValueError("Scores by branch need a hierarchy.")
    nodes_in_use = set(hierarchy.nodes(_labels_in_use(prepared)).tolist())
    branches: dict[Label, Sequence[Label]] = {}
    for top in _in_order(hierarchy.children(hierarchy.root)):
        nodes = hierarchy.graph.at_or_below(hierarchy.node(top))
        if not nodes.isdisjoint(nodes_in_use):
            branches[top] = ColumnNames(hierarchy.named(sorted(nodes)))
    return LabelGroups(branches, are_branches=True, titles=hierarchy.titles(branches))


def _labels_in_use(prepared: Prepared) -> list[Label]:
    """The labels that are true or predicted of some sample, or that have scores."""
    labels: list[Label] = []
    for system in prepared.systems:
        for output, paired in system.items():
            vocabulary = paired.truth.vocabulary
            given = vocabulary.codes[paired.place + 1]
            if output == "y_pred":
                given = paired.matrix.indices
            codes = np.bincount(np.append(paired.truth.matrix.indices, given))
            labels += [vocabulary.names[code] for code in np.flatnonzero(codes).tolist()]
    return list(dict.fromkeys(labels))


def _by_frequency(
    evaluator: Evaluator, prepared: Prepared, train_counts: Any, bins: Sequence[float]
) -> dict[str, Sequence[Label]]:
    names, labels = _bin_names(bins), _labels_in_use(prepared)
    if train_counts is None:
        raise ValueError('label_groups="frequency" needs train_counts, from label to count.')
    counts = evaluator.reader.by_label(checked("train_counts", train_counts), "train_counts")
    hierarchy = prepared.main_output().truth.vocabulary.hierarchy
    if hierarchy is not None:
        labels = [label for label in labels if label != hierarchy.root]
        if evaluator.shared.get("handle_unknown") in ("penalize", "ignore"):
            labels = [label for label in labels if label in hierarchy]
    # One vocabulary joins the spellings of a class.
    vocabulary = Vocabulary(hierarchy, [("", labels), ("train_counts", list(counts))])
    in_use, counted = vocabulary.codes
    if not np.isin(in_use, counted).any():
        raise ValueError(
            f"train_counts has none of the labels in use: {listed(counts, 3)} against "
            f"{listed(labels, 3)}. Check that they are written alike."
        )
    times_seen = np.bincount(counted, list(counts.values()), vocabulary.size)[in_use]
    places = np.searchsorted(bins, times_seen)
    return {
        names[place]: ColumnNames(itertools.compress(labels, places == place))
        for place in np.unique(places).tolist()
    }


def _bin_names(bins: Any) -> list[str]:
    tops = list(bins) if isinstance(bins, ROW_TYPES) else []
    are_counts = all(isinstance(top, numbers.Integral) and int(top) >= 0 for top in tops)
    if not tops or not are_counts or tops != sorted(set(tops)):
        raise ValueError(
            "bins must list the greatest training count of each group but the last, in rising "
            f"order, as in (0, 50); got {bins!r:.60}."
        )
    if len(tops) == 2 and tops[0] == 0:
        return ["unseen", "rare", "frequent"]
    bottoms = [0, *(top + 1 for top in tops)]
    ranges = [str(top) if low == top else f"{low}-{top}" for low, top in zip(bottoms, tops)]
    return [*ranges, f"{bottoms[-1]}+"]


# --------------------------------------------------------------------------------------------------
# Each group's scores: from the sums of its samples where that is exact, or else on its own.
# --------------------------------------------------------------------------------------------------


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
    resampled: Sequence[str],
    facts: dict[str, bool],
) -> Iterator[GroupResult]:
    """The measures must have been computed on the whole, which shows any fault in the input.

    With `draws`, those of them that are `resampled` get intervals.
    """
    is_of_samples = isinstance(groups, SampleGroups)
    if isinstance(groups, SampleGroups) and draws is None:
        yield from _of_samples_without_intervals(groups, evaluator, prepared, measures, facts)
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
        with_interval = [name for name in resampled if evaluator.requests[name].is_score]
        chance = (
            _with_intervals(with_interval, tallies, part.prepared, draws) if draws else ({}, {})
        )
        yield GroupResult(part.name, part.support, scores, *chance)


def _with_intervals(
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
    part: GroupPart, measures: Sequence[str], place: int = 0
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


def _of_samples_without_intervals(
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
            sums_of[id(statistics)] = _sums_by_group(table, statistics.classes), statistics
        columns[name] = _scores_of_sums(tally, sums_of[id(statistics)][0])
    return columns


def _sums_by_group(table: Any, classes: Sequence[Any] | None) -> np.ndarray | list[np.ndarray]:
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


def _scores_of_sums(tally: Tally, rows: np.ndarray | list[np.ndarray]) -> list[float]:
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
