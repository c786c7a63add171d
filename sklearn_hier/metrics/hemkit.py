"""The hierarchical and LCA measures as HEMKit, BioASQ's scorer, computes them.

The aim is to match published figures, so HEMKit's choices are kept even where `lca` makes better
ones. Above all, it breaks ties by label number, and so every label needs one.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows, listed
from sklearn_hier._parameters import flag
from sklearn_hier._targets import LabelSets, tidied, to_matrix
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import first_of_runs, row_numbers, row_offsets
from sklearn_hier.evaluation import NODES, function, measure
from sklearn_hier.evaluation.tally import Tally, mean_tally
from sklearn_hier.exceptions import HierarchyError, LimitError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._kernels import hemkit_walks as kernel
from sklearn_hier.metrics._kernels.runner import GAVE_UP, Problem
from sklearn_hier.metrics._reduce import Counts, scores_of

FIGURES = ("hP", "hR", "hF", "LCA-P", "LCA-R", "LCA-F")
_LARGEST_NUMBER = 2**47  # so that the weight of the longest pair of paths fits 64 bits


def node_numbers(
    *, hierarchy: Hierarchy | str, numbering: Mapping[Label, int] | None
) -> np.ndarray:
    """The HEMKit number of each label of the hierarchy."""
    remembered = getattr(numbering, "derived", {})  # A checked numbering keeps its last result.
    last_hierarchy, numbers = remembered.get("last", (None, None))
    if numbers is None or last_hierarchy is not hierarchy:
        numbers = _checked_numbers(hierarchy, numbering)
        remembered["last"] = hierarchy, numbers
    return numbers


def _checked_numbers(
    hierarchy: Hierarchy | str, numbering: Mapping[Label, int] | None
) -> np.ndarray:
    if numbering is None and (
        isinstance(hierarchy, str) or set(map(type, hierarchy.labels)) != {int}
    ):
        raise ValueError(
            "HEMKit breaks ties between ancestors by label number, so its scores depend on the "
            "numbering, and labels that are not integers need one. Pass the numbering of the "
            "results to be matched, as numbering={label: number} or --numbering FILE. For new "
            "results use lca_f1_score, which needs none."
        )
    if isinstance(hierarchy, str):
        raise ValueError(
            'A numbering needs a fixed hierarchy: use Hierarchy.from_paths, not "paths".'
        )
    if hierarchy.fused:
        raise HierarchyError(
            "HEMKit has no defined scores on a hierarchy with cycles, even merged."
        )
    labels = hierarchy.labels
    numbers = labels if numbering is None else list(map(numbering.get, labels))
    if None in numbers:
        lacking = [label for label, number in zip(labels, numbers) if number is None]
        raise ValueError(f"The numbering lacks {listed(lacking)}. Every class needs a number.")
    result = np.array(numbers)
    if result.dtype.kind not in "iu" or not 0 < result.min() <= result.max() < _LARGEST_NUMBER:
        raise ValueError("HEMKit's label numbers must be positive integers; 0 is its own top node.")
    ordered = np.sort(result)
    repeated = ordered[~first_of_runs(ordered)]
    if len(repeated):
        number = repeated[0]
        sharing = list(itertools.compress(labels, result == number))
        raise ValueError(f"{listed(sharing)} share the number {number}. Numbers must differ.")
    return result.astype(np.int64)


class _Renumbered(NamedTuple):
    """The hierarchy over the kernel's nodes, which are the ranks of the HEMKit numbers."""

    numbers: np.ndarray  # as they were given
    rising: np.ndarray
    rank: np.ndarray  # of each node of the graph
    parents: scipy.sparse.csr_array

    @classmethod
    def of(cls, hierarchy: Hierarchy, numbers: np.ndarray) -> _Renumbered:
        """The last one is kept, since making it takes longer than scoring a small batch."""
        graph, size = hierarchy.graph, len(numbers)
        last = graph.tables.get("hemkit")
        if last is not None and np.array_equal(last.numbers, numbers):
            return last
        # The graph's nodes have the last of the numbers, so an added root is HEMKit's node 0.
        rank = np.argsort(np.argsort(numbers))[size - graph.size :].astype(np.int32)
        child, parent = rank[row_numbers(graph.parents.indptr)], rank[graph.parents.indices]
        if hierarchy.root is not None:  # A named root gets that node above it.
            child, parent = np.append(child, rank[0]), np.append(parent, kernel.TOP)
        edges = LabelRows([], row_offsets(child, size), parent[np.argsort(child)])
        parents = tidied(to_matrix(edges, np.arange(size), size))
        graph.tables["hemkit"] = made = cls(numbers, np.sort(numbers), rank, parents)
        return made

    def problem(self, data: LabelSets) -> Problem:
        size = len(self.numbers)
        sides = (tidied(to_matrix(side, self.rank, size)) for side in (data.true, data.pred))
        return Problem.of(self.parents, *sides)


def _figures_per_sample(
    data: LabelSets,
    *,
    numbering: Mapping[Label, int] | None,
    max_distance: int | None,
    n_jobs: int | None,
) -> dict[str, np.ndarray]:
    # Two nodes of HEMKit's own come before the labels, whose numbers are all positive.
    numbers = np.append([-1, 0], node_numbers(hierarchy=data.hierarchy, numbering=numbering))
    # The kernel takes an integer, and no path is longer than this.
    distance = int(min(max_distance or np.inf, limits.DEPTH + 2))

    def check(block: np.ndarray, start: int) -> None:
        gave_up = block[:, 0] == GAVE_UP
        if gave_up.any():
            row = gave_up.argmax()
            raise LimitError(
                f"Sample {data.positions[start + row]} (counting from 0) has too many upward paths "
                f"for the HEMKit measure: the limits are {limits.HEMKIT_PATHS:,} paths and "
                f"{limits.HEMKIT_LINKS:,} links. Lower max_distance, or use lca_f1_score."
            )

    out = np.empty((data.true.shape[0], 6), dtype=np.int64)
    renumbered = _Renumbered.of(data.hierarchy, numbers)
    make_scratch = partial(kernel.make_scratch, renumbered.rising, distance)
    kernel.count_rows.run(renumbered.problem(data), make_scratch, out, n_jobs, check)
    hierarchical, lca = scores_of(Counts(*out.T[:3])), scores_of(Counts(*out.T[3:]))
    return dict(zip(FIGURES, [*hierarchical.values(), *lca.values()]))


HEMKIT = NODES.then(_figures_per_sample, node_numbers)


@function(HEMKIT, per_sample=flag("Return an array for each figure, in place of its mean."))
def hemkit_scores(figures: dict[str, np.ndarray], *, per_sample: bool) -> dict[str, Any]:
    """HEMKit's six figures, for setting results beside published BioASQ ones.

    They depend on how the labels are numbered. A sample with an empty side scores 0.

    Returns
    -------
    dict
        With the keys "hP", "hR", "hF", "LCA-P", "LCA-R" and "LCA-F".

    See Also
    --------
    lca_precision_recall_fscore : For model selection and new results.
    bioasq_flat_scores : The other ten figures of Task A.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hemkit_scores
    >>> hemkit_scores([2], [3], hierarchy=Hierarchy([(1, 2), (1, 3)]))
    {'hP': 0.666..., 'hR': 0.666..., 'hF': 0.666..., 'LCA-P': 0.5, 'LCA-R': 0.5, 'LCA-F': 0.5}
    """
    if per_sample:
        return figures
    return {name: mean_tally(values) for name, values in figures.items()}


@measure("hemkit_lca_f1", HEMKIT)
def hemkit_lca_f1_score(figures: dict[str, np.ndarray]) -> Tally:
    """LCA-F as HEMKit computes it, which depends on how the labels are numbered.

    Returns
    -------
    float
        The "LCA-F" of `hemkit_scores`.

    See Also
    --------
    lca_f1_score : For model selection and new results.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hemkit_lca_f1_score
    >>> hemkit_lca_f1_score([2], [3], hierarchy=Hierarchy([(1, 2), (1, 3)]))
    0.5
    """
    return mean_tally(figures["LCA-F"])
