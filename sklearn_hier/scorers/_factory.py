"""Builds scorers, and checks all that can be checked before a search starts.

A scorer that raises inside GridSearchCV only yields NaN, so mistakes must surface here.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sklearn_hier.evaluation import (
    Measure,
    as_measures,
    declared,
    measures_or_metrics,
    name_of,
    parse_name,
)
from sklearn_hier.scorers._label_scorer import LabelScorer
from sklearn_hier.scorers._score_scorer import MultimetricScorer, ScoreScorer


def get_scorer_names() -> list[str]:
    """The names of the measures.

    Returns
    -------
    list of str
        Sorted. Wherever one is taken, it may carry an average or parameters, as in
        ``"flat_f1_macro"`` and ``"hierarchical_fbeta(beta=2)"``.

    See Also
    --------
    get_scorer : The scorer of a name.

    Examples
    --------
    >>> from sklearn_hier import get_scorer_names
    >>> get_scorer_names()
    ['any_correct', ..., 'lca_f1', ...]
    """
    return sorted(declared())


def get_scorer(name: str | Measure, **params: Any) -> Any:
    """A scorer for ``GridSearchCV``, ``cross_validate`` and the like.

    Parameters
    ----------
    name : str or measure
        One of `get_scorer_names`, perhaps with an average or parameters; or a measure from
        `make_measure`.
    **params
        Keywords of the measure's function, such as ``hierarchy`` and ``id2label``. Measures of
        scores also take ``response_method``; by default ``predict_proba`` is preferred to
        ``decision_function``.

    Returns
    -------
    callable
        ``scorer(estimator, X, y)``. Greater is always better; ``neg_*`` are negated losses.

    See Also
    --------
    get_multimetric_scorer : Several measures for about the cost of one.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_hier import Hierarchy, get_scorer
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> always_cat = DummyClassifier().fit([[0]], ["cat"])
    >>> get_scorer("hierarchical_f1", hierarchy=taxa)(always_cat, [[0]], ["dog"])
    0.5
    """
    of_scores = parse_name(name)[0].takes.output == "y_score"
    return ScoreScorer(name, params) if of_scores else LabelScorer.of(name, params)


@measures_or_metrics("names")
def get_scorers(names: Iterable[str | Measure], **params: Any) -> dict[str, Any]:
    """A dict of scorers, for ``scoring=``.

    Parameters
    ----------
    names : list of str
        Names as `get_scorer` takes them.
    **params
        Each goes to the measures that take it.

    Returns
    -------
    dict
        From each name to its scorer.

    See Also
    --------
    get_multimetric_scorer : The same scores, without repeated work.

    Examples
    --------
    >>> from sklearn_hier import get_scorers
    >>> list(get_scorers(["flat_f1", "lca_f1"], hierarchy="paths", n_jobs=2))
    ['flat_f1', 'lca_f1']
    """
    scorers, measures = {}, as_measures(names)
    requests = get_multimetric_scorer(measures, **params).evaluator().requests
    for measure in measures:
        name = name_of(measure)
        request = requests[name]
        taken = request.params.keys() - parse_name(measure)[1].keys()
        if not request.needs_hierarchy:
            taken.discard("handle_unknown")
        if request.output == "y_score":
            taken.add("response_method")
        scorers[name] = get_scorer(measure, **{key: params[key] for key in params if key in taken})
    return scorers


@measures_or_metrics("names")
def get_multimetric_scorer(names: Iterable[str | Measure], **params: Any) -> MultimetricScorer:
    """One scorer for several measures, which predicts once and reads the predictions once.

    Parameters
    ----------
    names : list of str
        Names as `get_scorer` takes them, of labels, of scores or of both.
    **params
        Each goes to the measures that take it.

    Returns
    -------
    callable
        For ``scoring=``. ``scorer(estimator, X, y)`` gives a dict from each name to its score.

    See Also
    --------
    evaluate : The same for predictions that are already made.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_hier import Hierarchy, get_multimetric_scorer
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> scorer = get_multimetric_scorer(["flat_f1", "hierarchical_f1", "fmax"], hierarchy=taxa)
    >>> scorer(DummyClassifier().fit([[0]], ["cat"]), [[0]], ["dog"])
    {'flat_f1': 0.0, 'hierarchical_f1': 0.5, 'fmax': 0.5}
    """
    return MultimetricScorer(as_measures(names), params)
