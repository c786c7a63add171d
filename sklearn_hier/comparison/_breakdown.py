"""Scores by group, which show where a model fails."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import as_text, captioned
from sklearn_hier._stored import findings_without_tests, with_old_defaults
from sklearn_hier._tables import Table, Tabular
from sklearn_hier._utils.frames import check_aligned, unwrap
from sklearn_hier.comparison._findings import (
    Shortfall,
    of_label_groups,
    of_sample_groups,
    significant,
)
from sklearn_hier.comparison._group_scores import Bounds, GroupResult, scores_by_group
from sklearn_hier.comparison._groups import USUAL_BINS, LabelGroups, SampleGroups, rewarding_blanks
from sklearn_hier.comparison._resample import Draws
from sklearn_hier.evaluation import (
    Evaluator,
    Prepared,
    Scores,
    chosen,
    data_settings,
    given_outputs,
    main_measures,
    measures_or_metrics,
    overall_scores,
)


@with_old_defaults
class Breakdown(Tabular, dict[Any, Scores]):
    """The result of `evaluate_by`: a dict from each group to what `evaluate` gives for it.

    Attributes
    ----------
    overall : dict
        The scores of all samples and labels together.
    support : dict
        Each group's number of samples; for a group of labels, how often they are true.
    intervals : dict
        With ``ci=True``, ``intervals[group][measure]`` is ``(low, high)``. Otherwise it is empty.
    confidence : float
        The level of the intervals.
    measure : str
        The main measure, which `findings` and the plot are about.
    titles : dict
        The titles of the groups that are classes.
    """

    overall: Mapping[str, float]
    support: dict[Any, int]
    intervals: dict[Any, Bounds]
    confidence: float
    measure: str
    titles: Mapping[Any, str]
    # The expected score and corrected p of each group that has a finding.
    _shortfalls: Mapping[Any, tuple[float, float]] | None

    @classmethod
    def of(
        cls,
        groups: SampleGroups | LabelGroups,
        evaluator: Evaluator,
        prepared: Prepared,
        overall: Mapping[str, float],
        draws: Draws | None,
        facts: dict[str, bool],
    ) -> Breakdown:
        """Break down the `overall` scores. `draws` asks for intervals, and `facts` are signed."""
        results = list(scores_by_group(groups, evaluator, prepared, list(overall), draws, facts))
        breakdown = cls({result.name: result.scores for result in results})
        breakdown.overall = overall
        breakdown.titles = dict(groups.titles) if isinstance(groups, LabelGroups) else {}
        breakdown.support = {result.name: result.support for result in results}
        breakdown.intervals = {x.name: x.intervals for x in results if draws is not None}
        breakdown.confidence = draws.confidence if draws else 0.95
        # A suite starts with its field's main figure.
        breakdown.measure = next(iter(overall)) if evaluator.suite else main_measures(overall)[-1]
        tested = {}
        if draws is not None:
            tested = breakdown._tested(groups, results, evaluator, prepared, draws)
        breakdown._shortfalls = significant(tested)
        return breakdown

    def _tested(
        self,
        groups: SampleGroups | LabelGroups,
        results: Sequence[GroupResult],
        evaluator: Evaluator,
        prepared: Prepared,
        draws: Draws,
    ) -> dict[Any, Shortfall]:
        """How far each group's main score is from what chance would give."""
        measure = self.measure
        if evaluator.requests[measure].params.get("average") == "samples":
            evaluator = rewarding_blanks(evaluator)  # or right answers would count against a group
        tally = evaluator.requests[measure].run(prepared.systems[0])
        if np.isinf(tally.span[1]):  # As with ICM, even perfect groups then differ in their scores.
            return {}
        if isinstance(groups, LabelGroups):
            defined = [x for x in results if not np.isnan(x.scores[measure])]
            estimates = {result.name: result.estimates[measure] for result in defined}
            return of_label_groups(estimates, self.support, self.overall[measure])
        by_number = of_sample_groups(tally, groups.units, draws.over(prepared))
        return {groups.names[number]: each for number, each in by_number.items()}

    def caption(self, group: Any) -> str:
        """A group's name for display, with its title if it has one."""
        return captioned(group_name(group), self.titles.get(group))

    @property
    def findings(self) -> list[str]:
        """A sentence for each group that scores lower than chance explains, worst first."""
        return self._findings(self.measure)

    def _findings(self, measure_in_words: str) -> list[str]:
        if self._shortfalls is None:
            return findings_without_tests(self)
        measure, shortfalls = self.measure, self._shortfalls
        return [
            f"The group {self.caption(group)} scores {self[group][measure]:.3f} in "
            f"{measure_in_words}, where one like the others would score "
            f"{shortfalls[group][0]:.3f}. That is more than chance explains "
            f"(corrected p = {shortfalls[group][1]:.2g})."
            for group in sorted(shortfalls, key=lambda x: (self[x][measure], group_name(x)))
        ]

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Each group's ``scores``, ``support`` and any ``intervals``, by its name as text."""
        groups = {}
        for group, scores in self.items():
            entry: dict[str, Any] = {"scores": dict(scores), "support": self.support[group]}
            if self.intervals:
                entry["intervals"] = {x: list(ends) for x, ends in self.intervals[group].items()}
            groups[group_name(group)] = entry
        return groups

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each group, and a column for each score and bound."""
        records = [self._record(group, self.overall) | {"group": group} for group in self]
        return Table.of_records("", records).to_frame()

    def tables(self) -> list[Table]:
        return [self.table(self.overall)]

    def table(self, measures: Iterable[str]) -> Table:
        """A row for each group, with some of the measures."""
        title = "Scores by group"
        if self.intervals:
            title += f", with {100 * self.confidence:g}% intervals"
        table = Table.of_records(title, [self._record(group, measures) for group in self])
        return table.titled({group_name(x): text for x, text in self.titles.items()}, "group")

    def _record(self, group: Any, measures: Iterable[str]) -> dict[str, Any]:
        record: dict[str, Any] = {"group": group_name(group), "support": self.support[group]}
        for name in measures:
            record[name] = self[group][name]
            if name in self.intervals.get(group, ()):
                record[f"{name}_low"], record[f"{name}_high"] = self.intervals[group][name]
        return record


def group_name(group: Any) -> str:
    return "(missing)" if group is None else as_text(group)


@documented
@measures_or_metrics()
def evaluate_by(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    groups: Any = None,
    label_groups: Any = None,
    bins: Sequence[int] | None = None,
    ci: bool = False,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    random_state: Any = 0,
    measures: Iterable[str] | str | None = None,
    suite: str | None = None,
    hierarchy: Any = None,
    classes: Any = None,
    id2label: Any = None,
    sample_weight: Any = None,
    known: Any = None,
    filter_pairs: Any = None,
    **params: Any,
) -> Breakdown:
    """What `evaluate` gives for each group of samples, or for each group of labels.

    The data is read once. A score that a group leaves undefined, such as MAP without any true
    label, is NaN.

    Parameters
    ----------
    groups : array-like of shape (n_samples,), optional
        A value for each sample, such as its site. The missing values are a group, named None.
    label_groups : dict, "frequency" or "branch", optional
        From each group's name to its labels. "frequency" sorts the labels in use by
        ``train_counts=``. "branch" takes each top class with its descendants. A group is scored on
        its classes that occur, and on the samples that have one. Give either this or `groups`.
    bins : list of int, optional
        For "frequency", the greatest training count of each group but the last. The default,
        ``(0, 50)``, gives "unseen", "rare" and "frequent".
    ci : bool, default=False
        Add intervals, as `compare` finds them, and findings.
    n_resamples : int, default=1000
        How often the samples are drawn for the intervals.
    confidence : float, default=0.95
        The level of the intervals.
    random_state : int or numpy.random.Generator, default=0
        Seeds the resampling.
    measures : list of str, optional
        As for `evaluate`. With `label_groups`, all must take ``labels=``.
    **params
        Each goes to the measures that take it, as in `evaluate`.

    Returns
    -------
    Breakdown
        A dict from each group to its scores, with ``overall``, ``support``, ``intervals``,
        ``findings`` and ``to_frame()``.

    See Also
    --------
    plot.BreakdownDisplay : Draws the result.

    Examples
    --------
    >>> from sklearn_hier import evaluate_by
    >>> true, pred = ["cat", "dog", "oak", "oak"], ["cat", "dog", "oak", "cat"]
    >>> by_site = evaluate_by(true, pred, groups=["n", "n", "s", "s"], measures=["flat_f1"])
    >>> by_site["s"], by_site.support
    ({'flat_f1': 0.5}, {'n': 2, 's': 2})
    """
    is_by_frequency = isinstance(label_groups, str) and label_groups == "frequency"
    if (groups is None) == (label_groups is None):
        raise ValueError("Give either groups, for samples, or label_groups, for labels.")
    if label_groups is not None and params.get("labels") is not None:
        raise ValueError("label_groups says which labels each group has, so leave labels out.")
    if bins is not None and not is_by_frequency:
        raise ValueError('bins only affects label_groups="frequency".')
    draws = Draws.checked(n_resamples, confidence, random_state) if ci else None
    train_counts = params.get("train_counts")
    if is_by_frequency and "n_train" not in params:  # Then no measure has a use for the counts.
        params.pop("train_counts", None)

    params |= {"hierarchy": hierarchy, "classes": classes, "id2label": id2label}
    outputs = given_outputs(y_pred, y_score, known, filter_pairs)
    to_suit = params if label_groups is None else params | {"labels": label_groups}
    evaluator = Evaluator(chosen(measures, suite, outputs, to_suit), params)
    prepared = evaluator.prepare(y_true, outputs, sample_weight)
    grouping: SampleGroups | LabelGroups
    if groups is not None:
        check_aligned({"y_true": unwrap(y_true).index, "groups": unwrap(groups).index})
        grouping = SampleGroups.of(groups, prepared)
    else:
        bins = USUAL_BINS if bins is None else bins
        grouping = LabelGroups.of(label_groups, evaluator, prepared, train_counts, bins)
    facts = data_settings(sample_weight is not None, known is not None, filter_pairs is not None)
    overall = overall_scores(evaluator, prepared, measures is None, facts)
    return Breakdown.of(grouping, evaluator, prepared, overall, draws, facts)
