"""Many measures in one call."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from sklearn_hier._arrays import row_lengths
from sklearn_hier._docstrings import documented
from sklearn_hier._targets._vocabulary import tidied
from sklearn_hier.evaluation._evaluator import Evaluator, Prepared
from sklearn_hier.evaluation._signature import signature
from sklearn_hier.evaluation._suites import Suite

SINGLE_TRUTH_ONLY = "any_correct"  # of the default measures


class Scores(dict[str, float]):
    """The result of `evaluate`: a dict from each measure's name to its score.

    Attributes
    ----------
    signature : str
        The version, the hierarchy's fingerprint and every setting that affects the scores.
    n_empty_truth : int
        The samples without a true label, which ICM and most measures of scores leave out.
    """

    signature: str = ""
    n_empty_truth: int = 0

    @classmethod
    def signed(
        cls, scores: Mapping[str, float], evaluator: Evaluator, n_empty_truth: int, **facts: bool
    ) -> Scores:
        result = cls(scores)
        result.signature = signature(evaluator.settings() | facts)
        result.n_empty_truth = n_empty_truth
        return result


def default_measures(outputs: Collection[str], params: Mapping[str, Any]) -> list[str]:
    """The usual measures for these outputs, of those that the parameters suit."""
    has_hierarchy, names = params.get("hierarchy") is not None, []
    if "y_pred" in outputs:
        families = ["flat", *["hierarchical"] * has_hierarchy]
        families += ["lca"] * (has_hierarchy and params.get("average") not in ("macro", "weighted"))
        names += [SINGLE_TRUTH_ONLY]
        names += [
            f"{family}_{part}" for family in families for part in ("precision", "recall", "f1")
        ]
        names.insert(names.index("flat_f1") + 1, "flat_f1_macro")
    if "y_score" in outputs:
        names += ["map", "gmap"]
        names += ["fmax", "neg_smin", "hierarchical_average_precision"] * has_hierarchy
    return names


def chosen(
    measures: Any, suite: str | None, outputs: Collection[str], params: Mapping[str, Any]
) -> Any:
    """What an `Evaluator` is to run: the measures, the suite, or else the usual ones."""
    if suite is None:
        return default_measures(outputs, params) if measures is None else measures
    if measures is not None:
        raise ValueError("A suite is a fixed list of measures. Give one or the other.")
    return Suite(suite, tuple(key for key in ("y_pred", "y_score") if key in outputs))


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


def given_outputs(y_pred: Any, y_score: Any, known: Any = None) -> dict[str, list[Any]]:
    """The outputs by key. Predicted labels are also the "answers" that calibration is of."""
    outputs = {"y_pred": y_pred, "y_score": y_score, "answers": y_pred, "known": known}
    if y_pred is None and y_score is None:
        raise ValueError("Pass predicted labels as y_pred, or scores as y_score, or both.")
    return {name: [given] for name, given in outputs.items() if given is not None}


@documented
def evaluate(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    measures: Iterable[str] | str | None = None,
    suite: str | None = None,
    hierarchy: Any = None,
    classes: Any = None,
    id2label: Any = None,
    sample_weight: Any = None,
    known: Any = None,
    **params: Any,
) -> Scores:
    """Score predicted labels, scores or both by many measures, reading the data once.

    Parameters
    ----------
    measures : list of str, optional
        Names from `get_scorer_names`, which may carry an average or parameters, as in
        ``"flat_f1_macro"`` and ``"hierarchical_fbeta(beta=2)"``. By default, those that the
        command gives for such input.
    **params
        Each goes to the measures that take it, such as ``average`` or ``handle_unknown``.

    Returns
    -------
    dict
        From each name, as given, to its score; ``neg_*`` are negated losses. Its attribute
        ``signature`` has the version and every setting that affects the scores.

    See Also
    --------
    Accumulator : The same, a batch at a time.
    get_multimetric_scorer : The same, as a scorer.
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
    outputs = given_outputs(y_pred, y_score, known)
    evaluator = Evaluator(chosen(measures, suite, outputs, params), params)
    prepared = evaluator.prepare(y_true, outputs, sample_weight)
    scores, sizes = evaluator.scores(prepared), truth_sizes(prepared)
    if measures is None and sizes.max() > 1:
        scores.pop(SINGLE_TRUTH_ONLY, None)
    facts = {"weighted": sample_weight is not None, "known": known is not None}
    return Scores.signed(scores, evaluator, int((sizes == 0).sum()), **facts)
