"""Scores by group, which show where a model fails.

`evaluate_by` prepares the data and finds the groups. `Breakdown.of` then has `_groups.py` score
them, and with intervals it also tests them. The tests are in the second part of this file.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import as_text, captioned
from sklearn_hier._output import Table, Tabular, Wording, plain_text
from sklearn_hier._stored import findings_without_tests, with_old_defaults
from sklearn_hier._utils.arrays import as_dense, check_aligned, pattern, unwrap
from sklearn_hier.comparison._compare import SIGNIFICANT
from sklearn_hier.comparison._groups import (
    USUAL_BINS,
    Bounds,
    GroupResult,
    LabelGroups,
    SampleGroups,
    rewarding_blanks,
    scores_by_group,
)
from sklearn_hier.comparison._resample import (
    BATCH_ENTRIES,
    NO_VARIANCE,
    Draws,
    Estimate,
    Resampling,
    finite_span,
    holm,
    value_of,
)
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
from sklearn_hier.evaluation.tally import Tally

_ONE_KIND_OF_GROUPS = "Give either groups, for samples, or label_groups, for labels."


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
    if groups is None and label_groups is None:
        raise ValueError(_ONE_KIND_OF_GROUPS)
    grouping_of = checked_grouping(groups, label_groups, bins, params)
    draws = Draws.checked(n_resamples, confidence, random_state) if ci else None

    params |= {"hierarchy": hierarchy, "classes": classes, "id2label": id2label}
    outputs = given_outputs(y_pred, y_score, known, filter_pairs)
    to_suit = params if label_groups is None else params | {"labels": label_groups}
    evaluator = Evaluator(chosen(measures, suite, outputs, to_suit), params)
    prepared = evaluator.prepare(y_true, outputs, sample_weight)
    grouping = grouping_of(y_true, evaluator, prepared)
    facts = data_settings(sample_weight is not None, known is not None, filter_pairs is not None)
    overall = overall_scores(evaluator, prepared, measures is None, facts)
    return Breakdown.of(grouping, evaluator, prepared, overall, draws, facts)


def checked_grouping(
    groups: Any, label_groups: Any, bins: Any, params: dict[str, Any]
) -> Callable[[Any, Evaluator, Prepared], SampleGroups | LabelGroups]:
    """Check the keywords on groups. The result makes the groups, once the data has been read.

    Training counts that are only for the groups are taken out of `params`.
    """
    is_by_frequency = isinstance(label_groups, str) and label_groups == "frequency"
    if groups is not None and label_groups is not None:
        raise ValueError(_ONE_KIND_OF_GROUPS)
    if label_groups is not None and params.get("labels") is not None:
        raise ValueError("label_groups says which labels each group has, so leave labels out.")
    if bins is not None and not is_by_frequency:
        raise ValueError('bins only affects label_groups="frequency".')
    train_counts = params.get("train_counts")
    if is_by_frequency and "n_train" not in params:  # Then no measure has a use for the counts.
        params.pop("train_counts", None)

    def grouping_of(
        y_true: Any, evaluator: Evaluator, prepared: Prepared
    ) -> SampleGroups | LabelGroups:
        if groups is not None:
            check_aligned({"y_true": unwrap(y_true).index, "groups": unwrap(groups).index})
            return SampleGroups.of(groups, prepared)
        edges = USUAL_BINS if bins is None else bins
        return LabelGroups.of(label_groups, evaluator, prepared, train_counts, edges)

    return grouping_of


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
        only_main: bool = False,
    ) -> Breakdown:
        """Break down the `overall` scores, and sign them with the `facts`.

        `draws` asks for intervals: of every measure, or `only_main` of the main one.
        """
        measures = list(overall)
        # A suite starts with its field's main figure.
        main = measures[0] if evaluator.suite else main_measures(measures)[-1]
        resampled = [main] if only_main else measures
        results = list(
            scores_by_group(groups, evaluator, prepared, measures, draws, resampled, facts)
        )
        breakdown = cls({result.name: result.scores for result in results})
        breakdown.overall, breakdown.measure = overall, main
        breakdown.titles = dict(groups.titles) if isinstance(groups, LabelGroups) else {}
        breakdown.support = {result.name: result.support for result in results}
        breakdown.intervals = {x.name: x.intervals for x in results if draws is not None}
        breakdown.confidence = draws.confidence if draws else 0.95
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
            # A score that rests on no sample, as the precision of no prediction does, says nothing.
            estimates = {
                result.name: result.estimates[measure]
                for result in defined
                if result.estimates[measure].samples.size
            }
            return of_label_groups(estimates, self.support, self.overall[measure])
        by_number = of_sample_groups(tally, groups.units, draws.over(prepared))
        return {groups.names[number]: each for number, each in by_number.items()}

    def caption(self, group: Any) -> str:
        """A group's name for display, with its title if it has one."""
        return captioned(group_name(group), self.titles.get(group))

    @property
    def findings(self) -> list[str]:
        """A sentence for each group that scores lower than chance explains, worst first."""
        if self._shortfalls is None:
            return findings_without_tests(self)
        return list(map(plain_text, self._wordings(self.measure)))

    def _wordings(self, measure_in_words: str) -> list[Wording]:
        """The findings, in which each group stands as a class would."""
        measure, shortfalls = self.measure, self._shortfalls or {}
        return [
            [
                "The group ",
                (self.caption(group), group_name(group)),
                f" scores {self[group][measure]:.3f} in {measure_in_words}, where one like the "
                f"others would score {shortfalls[group][0]:.3f}. That is more than chance explains "
                f"(corrected p = {shortfalls[group][1]:.2g}).",
            ]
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


# --------------------------------------------------------------------------------------------------
# Which groups of a breakdown score lower than chance explains.
#
# Conventions:
#
# - A group is set against what it would score if it were like the others. That is not always the
#   overall score: a mean over classes, for one, depends on the number of samples.
# - The p-values are one-sided, and corrected by Holm's method for the number of groups.
# - Among thousands of groups a p-value must be right far out in its tail, which resampling does not
#   reach and the normal curve gets wrong. So it comes from a law of rare errors; see `_p_value`.
# --------------------------------------------------------------------------------------------------


_FEWEST_SHUFFLES = 400  # for a mean and a variance that can be trusted far into the tail


class Shortfall(NamedTuple):
    expected: float  # the score of a group that is like the others
    p_value: float


def significant(shortfalls: Mapping[Any, Shortfall]) -> dict[Any, tuple[float, float]]:
    """The expected score and the corrected p of each group that chance does not explain."""
    corrected = holm(np.array([each.p_value for each in shortfalls.values()])).tolist()
    pairs = zip(shortfalls.items(), corrected)
    return {group: (each.expected, p) for (group, each), p in pairs if p <= SIGNIFICANT}


def of_sample_groups(
    tally: Tally, groups: np.ndarray, resampling: Resampling
) -> dict[int, Shortfall]:
    """Each group, by its number, against as many samples drawn at random from all the groups."""
    quantity = [[tally]]
    units = resampling.ordered(quantity)
    count = len(units.order)
    if not count:
        return {}
    numbers, bins, sizes = np.unique(groups[units.order], return_inverse=True, return_counts=True)
    ((key, table),) = resampling.summed(units, bins).items()
    step = max(1, BATCH_ENTRIES // table.shape[1])
    blocks = (table[start : start + step] for start in range(0, len(numbers), step))
    scores = np.concatenate([value_of(quantity, {key: block}) for block in blocks])

    # The first samples of one shuffle are a random set of every size, so the sums are cumulative.
    distinct, size_places = np.unique(sizes, return_inverse=True)
    each, bounds = resampling.summed(units, np.arange(count))[key], np.append(0, distinct)
    rng, by_chance = np.random.default_rng(resampling.seed), []
    for _ in range(max(resampling.n_resamples, _FEWEST_SHUFFLES)):
        drawn = rng.choice(count, distinct[-1], replace=False)
        sums = as_dense(pattern(bounds, drawn, count) @ each)
        by_chance.append(value_of(quantity, {key: sums.cumsum(axis=0)}))
    by_size = [column[~np.isnan(column)] for column in np.transpose(by_chance)]

    shortfalls = {}
    for number, score, size, place in zip(numbers.tolist(), scores, sizes, size_places):
        others = by_size[place]
        if len(others) and not np.isnan(score):
            expected, best = float(others.mean()), tally.span[1]
            third_moment = np.mean((expected - others) ** 3)
            p_value = _p_value(score, expected, others.var(), best, size, third_moment)
            # Where the shuffles do reach a score, they are the better witness.
            shortfalls[number] = Shortfall(expected, max(p_value, np.mean(others <= score + 1e-12)))
    return shortfalls


def of_label_groups(
    estimates: Mapping[Any, Estimate], support: Mapping[Any, int], overall: float
) -> dict[Any, Shortfall]:
    """Each group against the overall score, or against the mean of the groups if that is lower.

    Some measures are lower on every group than on the whole. A mean over samples is, since taking
    one group for another then spoils a sample in both.
    """
    scores, weights = [x.value for x in estimates.values()], [support[x] for x in estimates]
    expected = overall
    if np.count_nonzero(weights) > 1:
        expected = min(overall, float(np.average(scores, weights=weights)))
    return {group: _against(expected, estimate) for group, estimate in estimates.items()}


def _against(expected: float, estimate: Estimate) -> Shortfall:
    score, size = estimate.value, estimate.samples.size
    worst, best = finite_span(estimate.span, score)
    if not worst <= score < expected < best:
        return Shortfall(expected, 1.0)
    # The group's variance, as a share of what it would be if each sample were all right or all
    # wrong. Few samples can agree by luck, so two that do vary so much are counted with them.
    utmost = (score - worst) * (best - score) / size
    share = estimate.samples.variance / utmost if utmost > NO_VARIANCE else 1.0
    share = (size * share + 2) / (size + 2)
    variance = share * (expected - worst) * (best - expected) / size
    return Shortfall(expected, _p_value(score, expected, variance, best, size))


def _p_value(
    score: float,
    expected: float,
    variance: float,
    best: float,
    size: float,
    third_moment: float = 0,
) -> float:
    """The chance of so low a score, for `size` samples whose score has this mean and variance.

    What a score lacks from the best is taken as a Poisson number of equal errors. That has the
    long tail of a small group with few errors, and becomes the normal curve for a large one. The
    errors are taken to be larger and fewer if the third moment of that lack says so.
    """
    lacking, usually_lacking = best - score, best - expected
    if lacking <= usually_lacking + 1e-12 or usually_lacking <= 0:
        return 1.0
    variance = max(variance, NO_VARIANCE)
    one_error = max(variance / usually_lacking, third_moment / variance)
    usual_errors, further_errors = variance / one_error**2, (expected - score) / one_error
    poisson = scipy.special.gammainc(usual_errors + further_errors, usual_errors)
    # Errors need not be equal. At worst they all have the size that is seen here, and then this is
    # the chance that the group's other samples are like its first. So one sample proves nothing.
    all_alike = (usually_lacking / lacking) ** (size - 1)
    return float(max(poisson, all_alike))
