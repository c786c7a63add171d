"""Systems side by side."""

from __future__ import annotations

import numbers
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._parameters import check_groups
from sklearn_hier._tables import Table, Tabular
from sklearn_hier._utils.frames import check_aligned, unwrap
from sklearn_hier.comparison._intervals import intervals
from sklearn_hier.comparison._resample import Resampling, holm
from sklearn_hier.evaluation import COUNTING, Evaluator, Prepared, chosen, default_measures
from sklearn_hier.evaluation.tally import Tally

_SUITE_OUTPUT = {"htc": "y_pred", "bioasq": "y_pred"}  # what a bare system is, if not scores
_OF_SOME_RANKINGS = ("denominator", "smoothing")  # no error if none of the measures takes them
RETRIEVAL_DEFAULTS = ("precision", "recall", "f1", "map", "gmap")


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """The result of `compare`.

    Attributes
    ----------
    results : dict
        ``results[system][measure]`` has the ``score`` and its interval, ``low`` to ``high``. Every
        system but the first also has its ``difference`` from the first, the ``p_value`` of that
        difference, and ``p_holm``, corrected over the systems for that measure.
    confidence : float
    """

    results: dict[str, dict[str, dict[str, float]]]
    confidence: float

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
        """Systems by measures, as for a paper: each cell has the interval and the corrected p."""

        def cell(result: dict[str, float]) -> str:
            text = "{score:.4f} [{low:.4f}, {high:.4f}]".format(**result)
            return f"{text} p={result['p_holm']:.3g}" if "p_holm" in result else text

        rows = [[system, *map(cell, cells.values())] for system, cells in self.results.items()]
        title = (
            f"Scores, {100 * self.confidence:g}% intervals, and Holm-corrected p against the first"
        )
        return Table(title, ["system", *self.measures], rows)


def compared_by_default(
    outputs: Container[str], has_hierarchy: bool, average: Any, **counting: Any
) -> list[str]:
    """The main ones of the default measures: of labels if there are any, or else of scores."""
    output = "y_pred" if "y_pred" in outputs else "y_score"
    params = {"hierarchy": has_hierarchy or None, "average": average}
    names = default_measures([output], params | counting)
    return [name for name in names if name.endswith("_f1") or name in ("map", "fmax")]


@documented
def compare(
    y_true: Any,
    systems: Mapping[str, Any] | Sequence[Any],
    *,
    hierarchy: Any = None,
    metrics: Sequence[str] | str | None = None,
    suite: str | None = None,
    retrieval: bool = False,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    random_state: Any = 0,
    sample_weight: Any = None,
    groups: Any = None,
    known: Any = None,
    **params: Any,
) -> Comparison:
    """Score systems on the same samples, with intervals and paired tests against the first.

    Intervals come from the percentile bootstrap, and those of means over classes from the
    jackknife. Tests are two-sided paired permutation tests, with Holm's correction over the
    systems. Each system is scored once; only its statistics are resampled, by whole `groups`.

    Parameters
    ----------
    systems : dict or list
        From each system's name to its predicted labels, or to its scores if `metrics` or `suite`
        take scores. For both kinds, give ``{"y_pred": ..., "y_score": ...}``. One system alone just
        gets its intervals.
    metrics : list of str, optional
        Names as `get_scorer` takes them; by default flat F1, with hierarchical and LCA F1 if there
        is a hierarchy. For retrieval: precision, recall, f1, map, gmap, mrr, precision_at_k,
        ndcg and r_precision.
    retrieval : bool, default=False
        The truth is relevant items and the systems ranked lists, as in `mean_average_precision`.
    n_resamples : int, default=1000
        No p-value can be below ``1 / (n_resamples + 1)``.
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
    >>> result.results["new"]["flat_f1"]
    {'score': 1.0, 'low': 1.0, 'high': 1.0, 'difference': 0.5, 'p_value': 0.0078125, ...}
    """
    if not isinstance(systems, Mapping):
        systems = {f"system {number}": given for number, given in enumerate(systems, 1)}
    if not systems:
        raise ValueError("Give at least one system, as {name: predictions}.")
    if not isinstance(n_resamples, numbers.Integral) or n_resamples < 1 or not 0 < confidence < 1:
        raise ValueError("n_resamples must be a positive integer, and confidence between 0 and 1.")
    if not isinstance(random_state, numbers.Integral):
        random_state = np.random.default_rng(random_state).integers(2**32)
    evaluator = _evaluator(systems, hierarchy, metrics, suite, retrieval, params)
    by_system = [_outputs(system, evaluator) | {"known": known} for system in systems.values()]
    kinds = dict.fromkeys(kind for given in by_system for kind in given)
    outputs = {kind: [given.get(kind) for given in by_system] for kind in kinds}
    prepared = evaluator.prepare(y_true, outputs, sample_weight)
    units = None if groups is None else _units(groups, y_true, prepared)
    count = len(prepared.positions)
    resampling = Resampling(count, n_resamples, random_state, prepared.weights, units)
    measured = dict(zip(systems, map(evaluator.comparable, prepared.systems)))
    return compare_tallies(measured, resampling, confidence)


def _evaluator(
    systems: Mapping[str, Any],
    hierarchy: Any,
    metrics: Any,
    suite: str | None,
    retrieval: bool,
    params: dict[str, Any],
) -> Evaluator:
    """The measures that the arguments of `compare` ask for."""
    if suite is not None:
        first = next(iter(systems.values()))
        given = first if isinstance(first, Mapping) else [_SUITE_OUTPUT.get(suite, "y_score")]
        params = params | {"hierarchy": hierarchy}
        if retrieval:  # no suite takes it, and the evaluator's error says so
            params["retrieval"] = True
        return Evaluator(chosen(metrics, suite, given, params), params)
    if retrieval:
        offered = {key: value for key, value in params.items() if key in _OF_SOME_RANKINGS}
        params = {key: value for key, value in params.items() if key not in offered}
        names = RETRIEVAL_DEFAULTS if metrics is None else metrics
        return Evaluator(names, params, offered, ranked=True)
    if metrics is None:
        counting = {key: params.get(key) for key in COUNTING}
        has_hierarchy = hierarchy is not None
        metrics = compared_by_default(["y_pred"], has_hierarchy, params.get("average"), **counting)
    return Evaluator(metrics, params | {"hierarchy": hierarchy})


def _units(groups: Any, y_true: Any, prepared: Prepared) -> np.ndarray:
    """The group of each sample that counts, numbered from 0 without gaps."""
    check_aligned({"y_true": unwrap(y_true).index, "groups": unwrap(groups).index})
    numbered = check_groups(groups, prepared.n_given)[prepared.positions]
    units = np.unique(numbered, return_inverse=True)[1]
    if not units.any():
        raise ValueError("There is only one group, so nothing can be resampled.")
    return units


def _outputs(system: Any, evaluator: Evaluator) -> dict[str, Any]:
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
    measured: Mapping[str, Mapping[str, Tally]], resampling: Resampling, confidence: float = 0.95
) -> Comparison:
    """Compare systems that were prepared together, by ``measured[system][measure]``."""
    tallies = {system: list(by_measure.values()) for system, by_measure in measured.items()}
    every_tally = [tally for row in tallies.values() for tally in row]
    bounds = iter(intervals(every_tally, resampling, confidence))
    results: dict[str, dict[str, dict[str, float]]] = {system: {} for system in measured}
    for system, by_measure in measured.items():
        for measure, tally in by_measure.items():
            low, high = next(bounds)
            score = tally.value(resampling.weights)
            results[system][measure] = {"score": score, "low": low, "high": high}

    baseline, *others = measured
    p_values = np.array(
        [resampling.p_values(tallies[baseline], tallies[other]) for other in others]
    )
    for measure, by_system in zip(measured[baseline], p_values.T):
        for system, raw, corrected in zip(others, by_system.tolist(), holm(by_system).tolist()):
            cell = results[system][measure]
            difference = cell["score"] - results[baseline][measure]["score"]
            cell |= {"difference": difference, "p_value": raw, "p_holm": corrected}
    return Comparison(results, confidence)
