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
from sklearn_hier.evaluation import COUNTING, Evaluator, chosen, default_measures
from sklearn_hier.evaluation.tally import Tally

_SUITE_OUTPUT = {"htc": "y_pred", "bioasq": "y_pred"}  # what a bare system is, if not scores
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
    if suite is not None:
        first = next(iter(systems.values()))
        given = first if isinstance(first, Mapping) else [_SUITE_OUTPUT.get(suite, "y_score")]
        params |= {"hierarchy": hierarchy} | ({"retrieval": True} if retrieval else {})
        evaluator = Evaluator(chosen(metrics, suite, given, params), params)
    elif retrieval:
        offered = {key: params.pop(key) for key in ("denominator", "smoothing") if key in params}
        names = RETRIEVAL_DEFAULTS if metrics is None else metrics
        evaluator = Evaluator(names, params, offered, ranked=True)
    else:
        counting = {key: params.get(key) for key in COUNTING}
        usual = compared_by_default(
            ["y_pred"], hierarchy is not None, params.get("average"), **counting
        )
        names = usual if metrics is None else metrics
        evaluator = Evaluator(names, params | {"hierarchy": hierarchy})
    each = [_outputs(system, evaluator) | {"known": known} for system in systems.values()]
    outputs = {key: [x.get(key) for x in each] for key in {key: None for x in each for key in x}}
    prepared, units = evaluator.prepare(y_true, outputs, sample_weight), None
    if groups is not None:
        check_aligned({"y_true": unwrap(y_true).index, "groups": unwrap(groups).index})
        units = check_groups(groups, prepared.n_given)[prepared.positions]
        units = np.unique(units, return_inverse=True)[1]
        if not units.any():
            raise ValueError("There is only one group, so nothing can be resampled.")
    count = len(prepared.positions)
    resampling = Resampling(count, n_resamples, random_state, prepared.weights, units)
    measured = dict(zip(systems, map(evaluator.comparable, prepared.systems)))
    return compare_tallies(measured, resampling, confidence)


def _outputs(system: Any, evaluator: Evaluator) -> dict[str, Any]:
    if isinstance(system, Mapping) and evaluator.outputs != ["ranked"]:
        return {key: system.get(key) for key in ("y_pred", "y_score")} | {
            "answers": system.get("y_pred")
        }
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
    baseline, *others = rows = [list(tallies.values()) for tallies in measured.values()]
    bounds = iter(intervals([tally for row in rows for tally in row], resampling, confidence))
    cells = [
        [
            dict(zip(("score", "low", "high"), [x.value(resampling.weights), *next(bounds)]))
            for x in row
        ]
        for row in rows
    ]
    p_values = np.array([resampling.p_values(baseline, row) for row in others])
    for i, family in enumerate(p_values.T):
        for row, raw, corrected in zip(cells[1:], family.tolist(), holm(family).tolist()):
            difference = row[i]["score"] - cells[0][i]["score"]
            row[i] |= {"difference": difference, "p_value": raw, "p_holm": corrected}
    results = {system: dict(zip(measured[system], row)) for system, row in zip(measured, cells)}
    return Comparison(results, confidence)
