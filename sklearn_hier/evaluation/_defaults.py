"""The measures of a call that names none."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from sklearn_hier._targets import Paired
from sklearn_hier._targets._chosen import mark_chosen
from sklearn_hier._targets._prepared import scores_in_hierarchy
from sklearn_hier._targets._vocabulary import tidied, to_matrix
from sklearn_hier._utils.arrays import entry_keys, places_among, product_blocks, row_lengths
from sklearn_hier.evaluation._evaluator import Evaluator
from sklearn_hier.evaluation._keywords import counting
from sklearn_hier.evaluation._names import parse_name
from sklearn_hier.evaluation._prepared import Prepared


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
