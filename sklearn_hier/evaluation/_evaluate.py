"""Many measures in one call.

A measure that the user names is computed or refused. One that is only a default is left out where
it would mislead. The result carries a signature, so that two scores can be seen to be comparable.
"""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label
from sklearn_hier._output import printable
from sklearn_hier._targets import Paired
from sklearn_hier._targets._prepared import mark_chosen, scores_in_hierarchy
from sklearn_hier._targets._vocabulary import tidied, to_matrix
from sklearn_hier._utils.arrays import entry_keys, places_among, product_blocks, row_lengths
from sklearn_hier._version import __version__
from sklearn_hier.evaluation._evaluator import (
    Evaluator,
    Prepared,
    Repeated,
    counting,
    measures_or_metrics,
)
from sklearn_hier.evaluation._measure import Measure, Suite, parse_name
from sklearn_hier.evaluation._sklearn_workarounds import out_of_bag_renaming
from sklearn_hier.evaluation.tally import Dense

# Their statistics are kept by sample, but mean something only for many samples together.
_OF_ALL_SAMPLES = ("neg_ece",)


class Scores(dict[str, float]):
    """The result of `evaluate`: a dict from each measure's name to its score.

    Attributes
    ----------
    signature : str
        The version, the hierarchy's fingerprint and every setting that affects the scores.
    n_empty_truth : int
        The samples without a true label, which ICM and most measures of scores leave out.
    unknown : collections.Counter
        How often each label outside the hierarchy was predicted. Its ``total()`` is their count,
        and ``most_common(5)`` gives the commonest.
    """

    signature: str = ""
    n_empty_truth: int = 0

    @cached_property
    def unknown(self) -> Counter[Label]:
        return Counter()

    @classmethod
    def signed(
        cls, scores: Mapping[str, float], signed: str, n_empty_truth: int, unknown: Counter[Label]
    ) -> Scores:
        result = cls(scores)
        result.signature, result.n_empty_truth, result.unknown = signed, n_empty_truth, unknown
        return result

    def plain(self) -> dict[str, float]:
        """The scores as a built-in dict of floats, for MLflow, YAML or a checkpoint.

        Returns
        -------
        dict
            Its keys hold only letters, digits, "_" and ".": ``precision@8`` is ``precision_at_8``.
            Names that would come out alike are numbered.
        """
        result: dict[str, float] = {}
        for name, score in self.items():
            spelt = re.sub(r"(?<!\w)-", "minus_", name.replace("@", "_at_"))
            key = stem = "_".join(re.findall(r"[A-Za-z0-9.]+", spelt))
            number = 1
            while key in result:
                number += 1
                key = f"{stem}_{number}"
            result[key] = float(score)
        return result


def chosen(
    measures: Any, suite: str | None, outputs: Collection[str], params: Mapping[str, Any]
) -> Any:
    """What an `Evaluator` is to run: the measures, the suite, or else the usual ones."""
    if suite is None:
        return default_measures(outputs, params) if measures is None else measures
    if measures is not None:
        raise ValueError("A suite is a fixed list of measures. Give one or the other.")
    return Suite(suite, tuple(key for key in ("y_pred", "y_score") if key in outputs))


def given_outputs(
    y_pred: Any, y_score: Any, known: Any = None, filter_pairs: Any = None
) -> dict[str, list[Any]]:
    """The outputs by key. Predicted labels are also the "answers" that calibration is of."""
    outputs = {"y_pred": y_pred, "y_score": y_score, "answers": y_pred, "known": known}
    outputs["filter_pairs"] = filter_pairs
    if y_pred is None and y_score is None:
        raise ValueError("Pass predicted labels as y_pred, or scores as y_score, or both.")
    return {name: [given] for name, given in outputs.items() if given is not None}


def data_settings(weighted: bool, known: bool, filtered: bool) -> dict[str, bool]:
    """For a signature: what came with the data, and affects the scores."""
    return {"weighted": weighted, "known": known, "filter-pairs": filtered}


@documented
@measures_or_metrics()
def evaluate(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    measures: Iterable[str | Measure] | str | Measure | None = None,
    suite: str | None = None,
    hierarchy: Any = None,
    classes: Any = None,
    id2label: Any = None,
    sample_weight: Any = None,
    known: Any = None,
    filter_pairs: Any = None,
    **params: Any,
) -> Scores:
    """Score predicted labels, scores or both by many measures, reading the data once.

    Parameters
    ----------
    measures : list of str, optional
        Names from `get_scorer_names`, which may carry an average or parameters, as in
        ``"flat_f1_macro"`` and ``"hierarchical_fbeta(beta=2)"``. Measures from `make_measure`
        may be among them. By default, those that the command gives for such input. ``metrics=`` is
        another word for it.
    **params
        Each goes to the measures that take it, such as ``average`` or ``handle_unknown``.
        All the measures must take ``labels``, ``depth`` and ``coarse_truth``.

    Returns
    -------
    dict
        From each name, as given, to its score; ``neg_*`` are negated losses. Its attribute
        ``signature`` has the version and every setting that affects the scores, and ``unknown``
        counts the predicted labels outside the hierarchy. Its method ``plain()`` gives a built-in
        dict with keys that MLflow accepts.

    See Also
    --------
    Accumulator : The same, a batch at a time.
    get_multimetric_scorer : The same, as a scorer.
    evaluate_by : The same for each group of samples or of labels.
    compare : With intervals and paired tests.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, evaluate
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> names = ["flat_f1", "flat_f1(depth=1)", "hierarchical_f1"]
    >>> evaluate(["cat", "oak"], ["dog", "oak"], measures=names, hierarchy=taxa)
    {'flat_f1': 0.5, 'flat_f1(depth=1)': 1.0, 'hierarchical_f1': 0.75}
    """
    params |= {"hierarchy": hierarchy, "classes": classes, "id2label": id2label}
    outputs = given_outputs(y_pred, y_score, known, filter_pairs)
    evaluator = Evaluator(chosen(measures, suite, outputs, params), params)
    if renaming := out_of_bag_renaming(evaluator):
        y_true = renaming.of(y_true)
        outputs = {key: list(map(renaming.of, given)) for key, given in outputs.items()}
    prepared = evaluator.prepare(y_true, outputs, sample_weight)
    facts = data_settings(sample_weight is not None, known is not None, filter_pairs is not None)
    return overall_scores(evaluator, prepared, measures is None, facts)


def overall_scores(
    evaluator: Evaluator, prepared: Prepared, are_defaults: bool, facts: dict[str, bool]
) -> Scores:
    """The result of `evaluate`, whose signature has these further facts."""
    scores = evaluator.scores(prepared)
    if are_defaults:
        for name in misleading_defaults(evaluator, prepared):
            scores.pop(name, None)
    signed, sizes = signature(evaluator.settings() | facts), truth_sizes(prepared)
    return Scores.signed(scores, signed, int((sizes == 0).sum()), prepared.outside().counts)


@documented
@measures_or_metrics()
def sample_scores(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    measures: Iterable[str | Measure] | str | Measure,
    hierarchy: Any = None,
    classes: Any = None,
    id2label: Any = None,
    **params: Any,
) -> dict[str, np.ndarray]:
    """Score each sample by itself, to find the worst ones or to analyse the scores further.

    Parameters
    ----------
    measures : list of str
        As `evaluate` takes them. One that has no value for a sample, as a macro average has not,
        is an error.
    **params
        Each goes to the measures that take it, as in `evaluate`.

    Returns
    -------
    dict
        From each name to an array with a value for each sample, which is NaN if the measure leaves
        the sample out. A micro average pools counts, so it is not the mean of these values.

    See Also
    --------
    evaluate : The scores of all the samples together.
    explain_sample : The sets of classes behind one sample's scores.

    Examples
    --------
    >>> from sklearn_hier import sample_scores
    >>> sample_scores([{"cat", "oak"}, None], ["cat", "dog"], measures=["flat_recall"])
    {'flat_recall': array([0.5, nan])}
    """
    params |= {"hierarchy": hierarchy, "classes": classes, "id2label": id2label}
    evaluator = Evaluator(measures, params)
    prepared = evaluator.prepare(y_true, given_outputs(y_pred, y_score))
    scores = {}
    for name, tally in evaluator.tallies(prepared.systems[0]).items():
        statistics, measure = tally.statistics, evaluator.requests[name].measure
        rows: Any = slice(None)
        if isinstance(statistics, Repeated):
            statistics, rows = statistics.statistics, statistics.pairs.which
        needs_all = measure.name in _OF_ALL_SAMPLES and not measure.is_own
        if needs_all or not isinstance(statistics, Dense):
            raise ValueError(
                f"{name} has no value for each sample: it is a mean over classes, or it depends "
                'on all the samples together. Choose one such as "hierarchical_f1" or "map".'
            )
        scores[name] = np.full(prepared.n_given, np.nan)
        scores[name][prepared.positions] = tally.finish(statistics.table)[rows]
    return scores


# --------------------------------------------------------------------------------------------------
# The measures of a call that names none.
# --------------------------------------------------------------------------------------------------


def default_measures(outputs: Collection[str], params: Mapping[str, Any]) -> list[str]:
    """The usual measures for these outputs, of those that the parameters suit."""
    has_hierarchy, names = params.get("hierarchy") is not None, []
    if "y_pred" in outputs:
        if params.get("labels") is None:  # or every sample of another class would count as wrong
            names += ["any_correct"]
        names += ["flat_precision", "flat_recall", "flat_f1", "flat_f1_macro"]
        if has_hierarchy:
            names += ["hierarchical_precision", "hierarchical_recall", "hierarchical_f1"]
        if has_hierarchy and params.get("average") not in ("macro", "weighted"):
            names += ["lca_precision", "lca_recall", "lca_f1"]
    if "y_score" in outputs:
        names += ["map", "gmap"]
        if has_hierarchy:
            names += ["fmax", "neg_smin", "hierarchical_average_precision"]
    given = set(counting(params))
    able = [name for name in names if given <= parse_name(name)[0].parameters.keys()]
    return able or names  # if none can take them, the evaluator's error says so


def main_measures(names: Collection[str]) -> list[str]:
    """The few that sum up the others; or all of them, if none does."""
    main = [name for name in names if name.endswith("_f1") or name in ("map", "fmax")]
    return main or list(names)


def misleading_defaults(evaluator: Evaluator, prepared: Prepared) -> set[str]:
    """Those of the default measures that would mislead on this data, and so are left out."""
    names = set()
    # It is too kind to several true labels, and no answer to a sample without one is right.
    if "any_correct" in evaluator.requests and (truth_sizes(prepared) != 1).any():
        names.add("any_correct")
    is_placed = "map" in evaluator.requests and evaluator.reader.hierarchy is not None
    if is_placed and evaluator.suite is None:
        policy = evaluator.shared.get("handle_unknown", "error")
        labels = evaluator.requests["map"].params["labels"]
        if any(_ranks_ancestors(system["y_score"], policy, labels) for system in prepared.systems):
            names |= {"map", "gmap"}
    return names


def _ranks_ancestors(system: Paired, handle_unknown: str, labels: Any) -> bool:
    """Whether a row scores an ancestor of its truth, which a flat ranking would count as wrong."""
    data = mark_chosen(scores_in_hierarchy(system, handle_unknown=handle_unknown), labels=labels)
    graph, (table, nodes) = data.hierarchy.graph, data.systems[data.place]
    has_column = data.among_chosen(np.bincount(nodes, minlength=graph.size) > 0)
    # A model that scores only leaves, as most do, needs no look at its rows.
    if not row_lengths(graph.children)[has_column].any():
        return False
    ancestors = graph.ancestors(include_root=True)
    for block in product_blocks(ancestors, data.true):
        true = tidied(data.true[block])
        implied = (true @ ancestors) > true
        is_scored = has_column[implied.indices]
        if not table.is_dense:
            listed = tidied(to_matrix(table.matrix[block], nodes, graph.size))
            is_scored &= places_among(entry_keys(listed), entry_keys(implied)) >= 0
        if is_scored.any():
            return True
    return False


def truth_sizes(prepared: Prepared) -> np.ndarray:
    """Each sample's number of true labels."""
    truth = next(iter(prepared.systems[0].values())).truth
    lengths = np.diff(truth.rows.indptr)
    if lengths.max() <= 1 and truth.vocabulary.codes[0].min(initial=0) >= 0:
        return lengths
    return row_lengths(tidied(truth.matrix))


def has_label_sets(prepared: Prepared) -> bool:
    """Whether some sample has several true labels."""
    return bool(truth_sizes(prepared).max() > 1)


# --------------------------------------------------------------------------------------------------
# One line that says how scores were computed.
# --------------------------------------------------------------------------------------------------


def signature(settings: Mapping[str, Any]) -> str:
    """The version and every setting that affects a number; those that are unset are left out."""
    parts = [
        key if value is True else f"{key}:{_value_or_hash(value)}"
        for key, value in settings.items()
        if value is not None and value is not False
    ]
    return printable(" | ".join([f"sklearn-hier {__version__}", *parts]))


def _value_or_hash(value: Any) -> Any:
    """A hash stands for a table or a list."""
    if hasattr(value, "items"):
        # Sorted, so that equal tables in another order give the same signature.
        value = sorted(map(ascii, value.items()))
    if not isinstance(value, list | np.ndarray):
        return value
    entries = value if isinstance(value, list) else value.tolist()
    return hashlib.sha256(ascii(entries).encode()).hexdigest()[:12]
