"""Turns probabilities into the answer with the best expected score."""

from __future__ import annotations

from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import check_choice, row_lists
from sklearn_hier._targets import Reader
from sklearn_hier._utils.arrays import keep_entries, label_array
from sklearn_hier.decision._best_node import Gain, best_nodes
from sklearn_hier.decision._best_set import best_sets
from sklearn_hier.decision._distribution import Distribution
from sklearn_hier.decision._goal import goal_of
from sklearn_hier.decision._least_risk import by_least_risk
from sklearn_hier.evaluation._keywords import counting
from sklearn_hier.metrics.own import OwnMeasure


def gain_of(scoring: Any, hierarchy: Any) -> Gain | OwnMeasure:
    """What one sample earns under a measure."""
    goal = goal_of(scoring, {"hierarchy": hierarchy})
    if isinstance(goal.measure, OwnMeasure) and not counting(goal.params):
        return goal.measure
    if (
        goal.name == "neg_tree_distance"
        and goal.params["depth"] is None
        and not goal.measure.is_own
    ):
        return Gain("distance")
    if goal.family in ("hierarchical", "lca") and goal.params["average"] in ("micro", "samples"):
        return Gain(goal.family, goal.beta, goal.params.get("include_root", False))
    raise ValueError(
        f"scoring={scoring!r} cannot be decoded for. Choose a hierarchical or LCA precision, "
        'recall or F, over all classes and not averaged by class, "neg_tree_distance", or a '
        "measure from make_measure. "
        'For the height of mistakes, use decode with output="ranking".'
    )


@documented
def decode(
    y_score: Any,
    *,
    hierarchy: Any,
    classes: Any = None,
    id2label: Any = None,
    scoring: Any = "hierarchical_f1",
    output: str = "label",
) -> Any:
    """For each sample, the answer with the best expected score, where one class is true.

    The result is exact for the measure's mean over samples, given the probabilities.

    Parameters
    ----------
    y_score : array, sparse matrix or frame of shape (n_samples, n_classes)
        Probabilities that add up to 1 in each row. Margins and logits are refused.
    scoring : str, measure or scorer, default="hierarchical_f1"
        A hierarchical or LCA precision, recall or F, such as "hierarchical_fbeta(beta=2)";
        "neg_tree_distance"; or a measure from `make_measure`, under which the answer is None
        wherever its ``no_answer`` is better than any class.
    output : {"label", "set", "ranking"}, default="label"
        The best class at any depth. On trees also: the best set of classes for a hierarchical
        measure; or the columns' classes by the rising expected height of the mistake, which takes
        no `scoring`.

    Returns
    -------
    ndarray or list of set
        A label for each sample; a set with its ancestors; or a row of labels, best first. A label
        that is a path is a row, padded with "".

    See Also
    --------
    HierarchicalDecoder : The same around a classifier.
    tune_threshold : For several true labels a sample.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, decode
    >>> pets = ["cat", "dog", "fish", "bird"]
    >>> taxa = Hierarchy([*(("pet", pet) for pet in pets), ("plant", "oak")])
    >>> scores = [[0.2, 0.2, 0.15, 0.15, 0.3], [0.8, 0.1, 0.1, 0, 0]]
    >>> decode(scores, hierarchy=taxa, classes=[*pets, "oak"]).tolist()
    ['pet', 'cat']
    """
    check_choice("output", output, ("label", "set", "ranking"))
    if output == "ranking" and scoring not in ("hierarchical_f1", "neg_mistake_severity"):
        raise ValueError('output="ranking" goes by the height of mistakes. Leave scoring out.')
    gain = None if output == "ranking" else gain_of(scoring, hierarchy)
    distribution = Distribution.read(y_score, Reader(hierarchy, classes, id2label))
    names = distribution.hierarchy.names
    if output != "label" and not distribution.graph.is_tree:
        raise ValueError(f"output={output!r} needs a tree, but some classes have several parents.")
    if gain is None:
        return by_least_risk(distribution, label_array(names, distribution.nodes, as_rows=False))
    if output == "label":
        # With the columns' own labels, the type and width are the same whatever the answers.
        nodes = np.append(best_nodes(distribution, gain), distribution.nodes)
        return label_array([*names, None], nodes)[: distribution.size]
    if isinstance(gain, OwnMeasure) or gain.family != "hierarchical":
        raise ValueError(f'output="set" needs a hierarchical measure, not {scoring!r}.')
    sets = best_sets(distribution, gain)
    if not gain.include_root or distribution.hierarchy.root is None:
        sets = keep_entries(sets, sets.indices > 0)
    return list(map(set, row_lists(sets, names)))
