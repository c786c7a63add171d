"""Systems side by side."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_hier._labels import check_choice
from sklearn_hier._tables import Table, Tabular
from sklearn_hier._targets import check_weights
from sklearn_hier.comparison._resample import bootstrap_intervals, holm, permutation_p_values
from sklearn_hier.metrics._reduce import Tally
from sklearn_hier.metrics.retrieval import retrieval_per_query, retrieval_tallies
from sklearn_hier.scorers import tallies
from sklearn_hier.scorers._factory import check_params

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
            {"measure": measure, "system": system, **own[measure]}
            for measure in self.measures
            for system, own in self.results.items()
        ]
        return [Table.of_records(f"Scores with {100 * self.confidence:g}% intervals", records)]

    def summary(self) -> Table:
        """Systems by measures, as for a paper: each cell has the interval and the corrected p."""

        def cell(own: dict[str, float]) -> str:
            text = "{score:.4f} [{low:.4f}, {high:.4f}]".format(**own)
            return f"{text} p={own['p_holm']:.3g}" if "p_holm" in own else text

        rows = [[system, *map(cell, own.values())] for system, own in self.results.items()]
        title = (
            f"Scores, {100 * self.confidence:g}% intervals, and Holm-corrected p against the first"
        )
        return Table(title, ["system", *self.measures], rows)


def compare(
    y_true: Any,
    systems: Mapping[str, Any] | Sequence[Any],
    *,
    hierarchy: Any = None,
    metrics: Sequence[str] | str | None = None,
    retrieval: bool = False,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    random_state: Any = 0,
    sample_weight: Any = None,
    **params: Any,
) -> Comparison:
    """Score systems on the same samples, with intervals and paired tests against the first.

    Intervals are percentile bootstrap ones. Tests are two-sided paired permutation tests, with
    Holm's correction over the systems. Each system is scored once; only counts are resampled.

    Parameters
    ----------
    y_true : labels, label sets, indicators or paths; or relevant items, if `retrieval`
    systems : dict from name to predictions, or a list of predictions
        One system alone just gets its intervals.
    hierarchy : Hierarchy or "paths", optional
    metrics : list of str, optional
        Names of hard-label scorers; by default flat F1, with hierarchical and LCA F1 if there is a
        hierarchy. For retrieval: precision, recall, f1, map, gmap, mrr, precision_at_k.
    retrieval : bool, default=False
        The systems are ranked lists, as in `mean_average_precision`.
    n_resamples : int, default=1000
        No p-value can be below ``1 / (n_resamples + 1)``.
    confidence : float, default=0.95
    random_state : int or numpy.random.Generator, default=0
    sample_weight : array-like, optional
    **params
        Passed to the measures that take them, such as ``average`` or ``classes``; for retrieval,
        ``k``, ``denominator`` and ``smoothing``.

    Examples
    --------
    >>> from sklearn_hier import compare
    >>> truth = ["cat", "dog"] * 8
    >>> result = compare(truth, {"old": ["cat"] * 16, "new": truth})
    >>> result.results["new"]["flat_f1"]
    {'score': 1.0, 'low': 1.0, 'high': 1.0, 'difference': 0.5, 'p_value': 0.0078125, ...}
    """
    if not isinstance(systems, Mapping):
        systems = {f"system {number}": own for number, own in enumerate(systems, 1)}
    if not systems:
        raise ValueError("Give at least one system, as {name: predictions}.")
    names = [metrics] if isinstance(metrics, str) else None if metrics is None else list(metrics)
    if retrieval:
        measured = _retrieval_tallies(y_true, systems, names or list(RETRIEVAL_DEFAULTS), **params)
    else:
        names = names or (
            ["flat_f1"] if hierarchy is None else ["flat_f1", "hierarchical_f1", "lca_f1"]
        )
        params["hierarchy"] = hierarchy
        check_params(names, params)
        measured = {name: tallies(names, y_true, own, **params) for name, own in systems.items()}
    return compare_tallies(measured, n_resamples, confidence, random_state, sample_weight)


def _retrieval_tallies(
    relevant: Any,
    systems: Mapping[str, Any],
    names: list[str],
    *,
    k: int | None = None,
    denominator: str = "relevant",
    smoothing: str = "add",
) -> dict[str, dict[str, Tally]]:
    measured = {}
    for system, ranked in systems.items():
        scores = retrieval_per_query(relevant, ranked, k=k, denominator=denominator)
        available = retrieval_tallies(scores, smoothing)
        for name in names:
            check_choice("metrics", name, [x for x in available if k or x != "precision_at_k"])
        measured[system] = {name: available[name] for name in names}
    return measured


def compare_tallies(
    measured: Mapping[str, Mapping[str, Tally]],
    n_resamples: int = 1000,
    confidence: float = 0.95,
    random_state: Any = 0,
    sample_weight: Any = None,
) -> Comparison:
    """Compare systems by their per-sample statistics, ``measured[system][measure]``."""
    if not isinstance(n_resamples, numbers.Integral) or n_resamples < 1 or not 0 < confidence < 1:
        raise ValueError("n_resamples must be a positive integer, and confidence between 0 and 1.")
    if not isinstance(random_state, numbers.Integral):
        random_state = np.random.default_rng(random_state).integers(2**32)
    names = list(next(iter(measured.values())))
    columns = _aligned([list(own.values()) for own in measured.values()])
    weights = check_weights(sample_weight, columns[0][0].columns.shape[0])
    everything = [tally for own in columns for tally in own]
    intervals = iter(
        bootstrap_intervals(everything, n_resamples, confidence, random_state, weights)
    )
    cells = [
        [dict(zip(("score", "low", "high"), [t.value(weights), *next(intervals)])) for t in own]
        for own in columns
    ]
    p_values = np.array(
        [
            permutation_p_values(columns[0], own, n_resamples, random_state, weights)
            for own in columns[1:]
        ]
    )
    for i, family in enumerate(p_values.T):
        for own, raw, corrected in zip(cells[1:], family.tolist(), holm(family).tolist()):
            difference = own[i]["score"] - cells[0][i]["score"]
            own[i] |= {"difference": difference, "p_value": raw, "p_holm": corrected}
    results = {system: dict(zip(names, own)) for system, own in zip(measured, cells)}
    return Comparison(results, confidence)


def _aligned(systems: list[list[Tally]]) -> list[list[Tally]]:
    """Give the systems the same columns, where those are classes and each has its own."""
    by_measure = []
    for same in zip(*systems):
        keys = list(dict.fromkeys(key for tally in same for key in tally.keys))
        by_measure.append([tally.over(keys) if keys else tally for tally in same])
    return [list(own) for own in zip(*by_measure)]
