"""Systems side by side: each one's interval, and its paired test against the first.

Conventions:

- All systems are prepared together, so they have the same samples and the same numbering of labels.
  Each is scored once, and only the statistics of its tallies are resampled.
- The first system is the *baseline*, and a difference is a system's score less the baseline's.
- A system may have several *runs*. Single runs get a permutation test. With
  several, swapping samples would miss the luck of training, so Student's t is used.
- All the tests of a call are one family for Holm's correction, across systems and measures.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._output import Table, Tabular
from sklearn_hier._parameters import check_groups
from sklearn_hier._utils.arrays import check_aligned, unwrap
from sklearn_hier.comparison._resample import Draws, Quantity, Resampling, estimates, holm
from sklearn_hier.evaluation import (
    Evaluator,
    Prepared,
    chosen,
    default_measures,
    main_measures,
    measures_or_metrics,
)
from sklearn_hier.evaluation.tally import Tally

SUITE_OUTPUT = {"htc": "y_pred", "bioasq": "y_pred"}  # what a bare system is, if not scores
_OF_SOME_RANKINGS = ("denominator", "smoothing")  # no error if none of the measures takes them
_FEW_DIFFERENCES = 10  # samples on which systems differ: too few to show how large a gap can be
RETRIEVAL_DEFAULTS = ("precision", "recall", "f1", "map", "gmap")


def compared_by_default(outputs: Collection[str], params: Mapping[str, Any]) -> list[str]:
    """The main ones of the default measures: of labels if there are any, or else of scores."""
    output = "y_pred" if "y_pred" in outputs else "y_score"
    return main_measures(default_measures([output], params))


@documented
@measures_or_metrics()
def compare(
    y_true: Any,
    systems: Mapping[str, Any] | Sequence[Any],
    *,
    hierarchy: Any = None,
    measures: Sequence[str] | str | None = None,
    suite: str | None = None,
    retrieval: bool = False,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    random_state: Any = 0,
    sample_weight: Any = None,
    groups: Any = None,
    known: Any = None,
    filter_pairs: Any = None,
    **params: Any,
) -> Comparison:
    """Score systems on the same samples, with intervals and paired tests against the first.

    Intervals come from the percentile bootstrap, and those of means over classes from the
    jackknife. Tests are two-sided paired permutation tests, with Holm's correction over the
    systems and measures. Each system is scored once; only its statistics are resampled, by whole
    `groups`.

    A system of several runs scores their mean. Its intervals and tests use Student's t, and add
    the variance over runs to that over samples.

    Parameters
    ----------
    systems : dict or list
        From each system's name to its predicted labels, or to its scores if `measures` or `suite`
        take scores. For both kinds, give ``{"y_pred": ..., "y_score": ...}``. For several runs,
        such as one for each seed, give ``{"runs": [...]}``. One system alone just gets its
        intervals.
    measures : list of str, optional
        Names as `get_scorer` takes them; by default flat F1, with hierarchical and LCA F1 if there
        is a hierarchy. For retrieval: precision, recall, f1, map, gmap, mrr, precision_at_k,
        ndcg and r_precision. ``metrics=`` is another word for it.
    retrieval : bool, default=False
        The truth is relevant items and the systems ranked lists, as in `mean_average_precision`.
    n_resamples : int, default=1000
        How often the samples are drawn or swapped. Many tests get more swaps, if a small p-value
        needs them to outlast its correction.
    confidence : float, default=0.95
        The level of the intervals.
    random_state : int or numpy.random.Generator, default=0
        Seeds the resampling.
    **params
        Each goes to the measures that take it, such as ``average``, ``classes`` or ``id2label``;
        for retrieval, ``k``, ``denominator`` and ``smoothing``.

    Returns
    -------
    Comparison
        Print it, read ``results[system][measure]``, or call ``to_dict()`` or ``to_frame()``.

    See Also
    --------
    plot.ComparisonDisplay : Draws the result.

    Examples
    --------
    >>> from sklearn_hier import compare
    >>> truth = ["cat", "dog"] * 8
    >>> result = compare(truth, {"old": ["cat"] * 16, "new": truth})
    >>> cell = result.results["new"]["flat_f1"]
    >>> cell["score"], cell["low"], cell["difference"], cell["p_value"]
    (1.0, 0.806..., 0.5, 0.0078125)
    """
    runs, draws = named_runs(systems), Draws.checked(n_resamples, confidence, random_state)
    evaluator = _evaluator_for(runs[0][1], hierarchy, measures, suite, retrieval, params)
    if retrieval and filter_pairs is not None:
        raise ValueError("filter_pairs removes the scores of labels, so it is not for retrieval.")
    beside = {"known": known, "filter_pairs": filter_pairs}
    by_run = [_outputs_of(run, evaluator) | beside for _, run in runs]
    kinds = dict.fromkeys(kind for given in by_run for kind in given)
    outputs = {kind: [given.get(kind) for given in by_run] for kind in kinds}
    prepared = evaluator.prepare(y_true, outputs, sample_weight)
    units = None if groups is None else _resampling_units(groups, y_true, prepared)
    measured = [(name, evaluator.comparable(run)) for (name, _), run in zip(runs, prepared.systems)]
    return compare_tallies(measured, draws.over(prepared, units), confidence, evaluator.losses)


def named_runs(systems: Mapping[str, Any] | Sequence[Any]) -> list[tuple[str, Any]]:
    """Each run, with the name of its system."""
    if not isinstance(systems, Mapping):
        systems = {f"system {number}": given for number, given in enumerate(systems, 1)}
    if not systems:
        raise ValueError("Give at least one system, as {name: predictions}.")
    return [(name, run) for name, system in systems.items() for run in _runs_of(name, system)]


def _runs_of(name: str, system: Any) -> Sequence[Any]:
    if not isinstance(system, Mapping) or system.keys() != {"runs"}:
        return [system]
    runs = system["runs"]
    if not isinstance(runs, list | tuple | np.ndarray) or not len(runs):
        raise ValueError(f'The "runs" of {name} must be a list with the predictions of each run.')
    return list(runs)


def _evaluator_for(
    first_run: Any,
    hierarchy: Any,
    measures: Any,
    suite: str | None,
    retrieval: bool,
    params: dict[str, Any],
) -> Evaluator:
    """The measures that the arguments of `compare` ask for."""
    if suite is not None:
        is_bare = not isinstance(first_run, Mapping)
        given = [SUITE_OUTPUT.get(suite, "y_score")] if is_bare else first_run
        params = params | {"hierarchy": hierarchy}
        if retrieval:  # no suite takes it, and the evaluator's error says so
            params["retrieval"] = True
        return Evaluator(chosen(measures, suite, given, params), params)
    if retrieval:
        offered = {key: value for key, value in params.items() if key in _OF_SOME_RANKINGS}
        params = {key: value for key, value in params.items() if key not in offered}
        names = RETRIEVAL_DEFAULTS if measures is None else measures
        return Evaluator(names, params, offered, ranked=True)
    params = params | {"hierarchy": hierarchy}
    if measures is None:
        measures = compared_by_default(["y_pred"], params)
    return Evaluator(measures, params)


def _resampling_units(groups: Any, y_true: Any, prepared: Prepared) -> np.ndarray:
    """The group of each sample that counts, numbered from 0 without gaps."""
    check_aligned({"y_true": unwrap(y_true).index, "groups": unwrap(groups).index})
    numbered = check_groups(groups, prepared.n_given)[prepared.positions]
    units = np.unique(numbered, return_inverse=True)[1]
    if not units.any():
        raise ValueError("There is only one group, so nothing can be resampled.")
    return units


def _outputs_of(system: Any, evaluator: Evaluator) -> dict[str, Any]:
    if isinstance(system, Mapping) and evaluator.outputs != ["ranked"]:
        y_pred = system.get("y_pred")
        return {"y_pred": y_pred, "y_score": system.get("y_score"), "answers": y_pred}
    if len(evaluator.outputs) > 1:
        raise ValueError(
            "Some of these measures take labels and some take scores. Give each system as "
            '{"y_pred": labels, "y_score": scores}.'
        )
    return {evaluator.outputs[0]: system}


def compare_tallies(
    measured: Sequence[tuple[str, Mapping[str, Tally]]],
    resampling: Resampling,
    confidence: float = 0.95,
    losses: Collection[str] = (),
    n_shares: int = 1,
) -> Comparison:
    """Compare runs that were prepared together: each has its system's name, and its tallies.

    One of many comparisons in a report gets one of `n_shares` of the chance of a false alarm.
    """
    tallies: dict[tuple[str, str], list[Tally]] = {}  # the runs of each system and measure
    for system, by_measure in measured:
        for measure, tally in by_measure.items():
            tallies.setdefault((system, measure), []).append(tally)
    results: dict[str, dict[str, dict[str, float]]] = {system: {} for system, _ in tallies}
    of_scores = estimates([[runs] for runs in tallies.values()], resampling)
    for ((system, measure), runs), estimate in zip(tallies.items(), of_scores):
        scores = [run.value(resampling.weights) for run in runs]
        cell = results[system][measure] = {"score": float(np.mean(scores))}
        if len(runs) > 1:
            cell["sd"] = float(np.std(scores, ddof=1))
        cell["low"], cell["high"] = estimate.bounds(confidence)

    baseline = measured[0][0]
    tested = [(system, measure) for system, measure in tallies if system != baseline]
    differences = [[tallies[baseline, measure], tallies[x, measure]] for x, measure in tested]
    entries = _tested_differences(differences, resampling, confidence, n_shares)
    for (system, measure), entry in zip(tested, entries):
        cell = results[system][measure]
        cell |= {"difference": cell["score"] - results[baseline][measure]["score"], **entry}
    return Comparison(results, confidence, losses)


def _tested_differences(
    differences: Sequence[Quantity], resampling: Resampling, confidence: float, n_shares: int
) -> list[dict[str, float]]:
    """Each difference's interval, its p-value, and that corrected for all the tests."""
    found = estimates(differences, resampling)
    single = [each for each, estimate in zip(differences, found) if not estimate.has_runs]
    # The correction multiplies a p-value by the number of tests, so it must be able to get small.
    n_tests = len(differences) * n_shares
    most_swaps = round(2 * n_tests / SIGNIFICANT) if n_tests > 1 else 0
    permuted = iter(resampling.permutation_tests(single, most_swaps))
    entries = []
    for (baseline, system), estimate in zip(differences, found):
        if estimate.has_runs:
            n_differing = resampling.n_differing([*baseline, *system])
            # Runs that agree have no variance, but a few samples still cannot prove much.
            p_value = float(np.maximum(estimate.t_test(), least_p_value(n_differing)))
        else:
            p_value, n_differing = next(permuted)
        shows_little = n_differing < _FEW_DIFFERENCES or estimate.error()[0] == 0
        low, high = estimate.bounds(confidence, with_unseen=shows_little)
        entries.append({"difference_low": low, "difference_high": high, "p_value": p_value})
    corrected = holm(n_shares * np.array([entry["p_value"] for entry in entries]))
    return [entry | {"p_holm": p} for entry, p in zip(entries, corrected.tolist())]


def least_p_value(n_units: int) -> float:
    """The chance that so many differences all point the same way, either way."""
    return min(1.0, 2.0 ** (1 - n_units))


# --------------------------------------------------------------------------------------------------
# The result of a comparison, and its tables.
# --------------------------------------------------------------------------------------------------


SIGNIFICANT = 0.05  # the greatest corrected p that chance is not taken to explain


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """The result of `compare`.

    Attributes
    ----------
    results : dict
        ``results[system][measure]`` has the ``score`` and its interval, ``low`` to ``high``. Every
        system but the first also has its ``difference`` from the first, with its interval,
        ``difference_low`` to ``difference_high``, its ``p_value``, and ``p_holm``, which is
        corrected over all systems and measures. For a system of several runs the score is their
        mean, and ``sd`` their sample standard deviation.
    confidence : float
    losses : list of str
        The measures of which less is better. Only a suite has any.
    """

    results: dict[str, dict[str, dict[str, float]]]
    confidence: float
    losses: Collection[str] = ()

    @property
    def measures(self) -> list[str]:
        return list(next(iter(self.results.values())))

    def to_dict(self) -> dict[str, dict[str, dict[str, float]]]:
        return self.results

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each measure and system."""
        return self.tables()[0].to_frame()

    def tables(self) -> list[Table]:
        records = [
            {"measure": measure, "system": system, **cells[measure]}
            for measure in self.measures
            for system, cells in self.results.items()
        ]
        return [Table.of_records(f"Scores with {100 * self.confidence:g}% intervals", records)]

    def summary(self) -> Table:
        """Systems by measures: each cell has the interval and the corrected p."""

        def cell(result: dict[str, float]) -> str:
            text = f"{_mean_and_sd(result)} [{result['low']:.4f}, {result['high']:.4f}]"
            return f"{text} p={result['p_holm']:.3g}" if "p_holm" in result else text

        rows = [[system, *map(cell, cells.values())] for system, cells in self.results.items()]
        title = (
            f"Scores, {100 * self.confidence:g}% intervals, and Holm-corrected p against the first"
        )
        return Table(title, ["system", *self.measures], rows)

    def differences(self) -> Table:
        """A row for each measure of each system but the first, with its difference from that."""
        baseline, *others = self.results
        keys = ["difference", "difference_low", "difference_high"]
        rows = [
            [measure, system, *map(self.results[system][measure].get, keys)]
            for measure in self.measures
            for system in others
        ]
        title = f"Differences from {baseline}, with {100 * self.confidence:g}% intervals"
        return Table(title, ["measure", "system", *keys], rows)

    def paper_table(self) -> Table:
        """Systems by measures, with the best in bold and a mark for a significant difference."""
        rows: list[list[str]] = [[system] for system in self.results]
        bold = set()
        for column, measure in enumerate(self.measures, 1):
            cells = [by_measure[measure] for by_measure in self.results.values()]
            # Scores that print alike are bold alike.
            merits = [self._merit(measure, round(cell["score"], 4)) for cell in cells]
            best = np.fmax.reduce(merits)
            for row, cell in enumerate(cells):
                is_significant = cell.get("p_holm", 1) <= SIGNIFICANT
                rows[row].append(_mean_and_sd(cell) + ("†" if is_significant else ""))
                if merits[row] == best and len(cells) > 1:
                    bold.add((row, column))
        title = "Scores"
        if any("sd" in cells[self.measures[0]] for cells in self.results.values()):
            title += ", as the mean ± the standard deviation over runs"
        if len(rows) > 1:
            title += (
                f". The best is in bold, and † marks a difference from {rows[0][0]} with a "
                f"Holm-corrected p of {SIGNIFICANT} or less"
            )
        return Table(title, ["system", *self.measures], rows, bold=bold)

    def worse(self) -> list[tuple[str, str]]:
        """Each (system, measure) in which a system is significantly worse than the first."""
        return [
            (system, measure)
            for system, cells in list(self.results.items())[1:]
            for measure, cell in cells.items()
            if cell["p_holm"] <= SIGNIFICANT and self._merit(measure, cell["difference"]) < 0
        ]

    def _merit(self, measure: str, value: float) -> float:
        return -value if measure in self.losses else value


def _mean_and_sd(result: Mapping[str, float]) -> str:
    spread = f" ± {result['sd']:.4f}" if "sd" in result else ""
    return f"{result['score']:.4f}{spread}"
