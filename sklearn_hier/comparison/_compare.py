"""Systems side by side."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._parameters import check_groups
from sklearn_hier._utils.frames import check_aligned, unwrap
from sklearn_hier.comparison._intervals import intervals_of_means
from sklearn_hier.comparison._resample import Draws, Resampling, holm
from sklearn_hier.comparison._result import Comparison
from sklearn_hier.evaluation import Evaluator, Prepared, chosen, default_measures, main_measures
from sklearn_hier.evaluation.tally import Tally

_SUITE_OUTPUT = {"htc": "y_pred", "bioasq": "y_pred"}  # what a bare system is, if not scores
_OF_SOME_RANKINGS = ("denominator", "smoothing")  # no error if none of the measures takes them
RETRIEVAL_DEFAULTS = ("precision", "recall", "f1", "map", "gmap")


def compared_by_default(outputs: Collection[str], params: Mapping[str, Any]) -> list[str]:
    """The main ones of the default measures: of labels if there are any, or else of scores."""
    output = "y_pred" if "y_pred" in outputs else "y_score"
    return main_measures(default_measures([output], params))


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
    filter_pairs: Any = None,
    **params: Any,
) -> Comparison:
    """Score systems on the same samples, with intervals and paired tests against the first.

    Intervals come from the percentile bootstrap, and those of means over classes from the
    jackknife. Tests are two-sided paired permutation tests, with Holm's correction over the
    systems. Each system is scored once; only its statistics are resampled, by whole `groups`.

    A system of several runs scores their mean, and all its runs get the same draws. So the
    intervals and tests show the chance in the choice of samples, and not that in training.

    Parameters
    ----------
    systems : dict or list
        From each system's name to its predicted labels, or to its scores if `metrics` or `suite`
        take scores. For both kinds, give ``{"y_pred": ..., "y_score": ...}``. For several runs,
        such as one for each seed, give ``{"runs": [...]}``. One system alone just gets its
        intervals.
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
    draws = Draws.checked(n_resamples, confidence, random_state)
    runs = [(name, run) for name, system in systems.items() for run in _runs_of(name, system)]
    evaluator = _evaluator(runs[0][1], hierarchy, metrics, suite, retrieval, params)
    if retrieval and filter_pairs is not None:
        raise ValueError("filter_pairs removes the scores of labels, so it is not for retrieval.")
    beside = {"known": known, "filter_pairs": filter_pairs}
    by_run = [_outputs(run, evaluator) | beside for _, run in runs]
    kinds = dict.fromkeys(kind for given in by_run for kind in given)
    outputs = {kind: [given.get(kind) for given in by_run] for kind in kinds}
    prepared = evaluator.prepare(y_true, outputs, sample_weight)
    units = None if groups is None else _units(groups, y_true, prepared)
    measured = [(name, evaluator.comparable(run)) for (name, _), run in zip(runs, prepared.systems)]
    return compare_tallies(measured, draws.over(prepared, units), confidence, evaluator.losses)


def _runs_of(name: str, system: Any) -> Sequence[Any]:
    if not isinstance(system, Mapping) or system.keys() != {"runs"}:
        return [system]
    runs = system["runs"]
    if not isinstance(runs, list | tuple | np.ndarray) or not len(runs):
        raise ValueError(f'The "runs" of {name} must be a list with the predictions of each run.')
    return list(runs)


def _evaluator(
    first_run: Any,
    hierarchy: Any,
    metrics: Any,
    suite: str | None,
    retrieval: bool,
    params: dict[str, Any],
) -> Evaluator:
    """The measures that the arguments of `compare` ask for."""
    if suite is not None:
        is_bare = not isinstance(first_run, Mapping)
        given = [_SUITE_OUTPUT.get(suite, "y_score")] if is_bare else first_run
        params = params | {"hierarchy": hierarchy}
        if retrieval:  # no suite takes it, and the evaluator's error says so
            params["retrieval"] = True
        return Evaluator(chosen(metrics, suite, given, params), params)
    if retrieval:
        offered = {key: value for key, value in params.items() if key in _OF_SOME_RANKINGS}
        params = {key: value for key, value in params.items() if key not in offered}
        names = RETRIEVAL_DEFAULTS if metrics is None else metrics
        return Evaluator(names, params, offered, ranked=True)
    params = params | {"hierarchy": hierarchy}
    if metrics is None:
        metrics = compared_by_default(["y_pred"], params)
    return Evaluator(metrics, params)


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
    measured: Sequence[tuple[str, Mapping[str, Tally]]],
    resampling: Resampling,
    confidence: float = 0.95,
    losses: Collection[str] = (),
) -> Comparison:
    """Compare runs that were prepared together: each has its system's name, and its tallies."""
    measures = list(measured[0][1])
    tallies: dict[str, list[list[Tally]]] = {}  # by system, by measure and by run
    for system, by_measure in measured:
        for runs, measure in zip(tallies.setdefault(system, [[] for _ in measures]), measures):
            runs.append(by_measure[measure])
    every_mean = [runs for by_measure in tallies.values() for runs in by_measure]
    bounds = iter(intervals_of_means(every_mean, resampling, confidence))
    results: dict[str, dict[str, dict[str, float]]] = {system: {} for system in tallies}
    for system in tallies:
        for measure, runs in zip(measures, tallies[system]):
            scores = [run.value(resampling.weights) for run in runs]
            cell = results[system][measure] = {"score": float(np.mean(scores))}
            if len(runs) > 1:
                cell["sd"] = float(np.std(scores, ddof=1))
            cell["low"], cell["high"] = next(bounds)

    baseline, *others = tallies
    p_values = np.array(
        [resampling.p_values(tallies[baseline], tallies[other]) for other in others]
    )
    for measure, by_system in zip(measures, p_values.T):
        for system, raw, corrected in zip(others, by_system.tolist(), holm(by_system).tolist()):
            cell = results[system][measure]
            difference = cell["score"] - results[baseline][measure]["score"]
            cell |= {"difference": difference, "p_value": raw, "p_holm": corrected}
    return Comparison(results, confidence, losses)
