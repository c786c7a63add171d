"""scikit-learn's average precision, over the closed truth and the propagated scores.

A pair that has no score ranks last, but is still ranked. The area changes only at the scores of
true pairs, so the statistics are counts between those scores; see `Slots`. As they depend on all
the samples, the sums of batches do not add up.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from sklearn_hier._labels import Label
from sklearn_hier._parameters import PARAMETERS
from sklearn_hier._targets import ScoredNodes
from sklearn_hier.evaluation import CHOSEN_NODES, measure
from sklearn_hier.evaluation.tally import (
    Piece,
    Streamed,
    Tally,
    divide,
    mean_tally,
    refuse_if_zero,
    summed,
)
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks
from sklearn_hier.metrics._curves.slots import Slots
from sklearn_hier.metrics._reduce import in_label_order
from sklearn_hier.metrics.hierarchical import check_root

_NOTHING = "No sample has a true class that counts, so there is nothing to rank."
_AVERAGE = PARAMETERS["average"]._replace(
    text="Samples and classes with no true pair are left out. None gives a value for each class "
    "in the truth, in sorted label order."
)
_NODES = CHOSEN_NODES.checked_by(check_root)


def _pairs_in_slots(slots: Slots, blocks: ScoreBlocks) -> Streamed:
    """The true pairs and the scored pairs in each slot, and the number of samples."""
    rows, shape = np.arange(blocks.true.shape[0]), (3, len(slots))
    samples = Piece(2, rows, np.zeros_like(rows))

    def pieces() -> Iterator[Piece]:
        for block in blocks.quickest():
            yield slots.piece(0, block.true)
            yield from (slots.piece(1, pairs) for pairs in block.parts())
        yield samples

    def by_sorting() -> np.ndarray:
        # Without weights it does not matter whose score falls into a slot, so sorted scores can be
        # counted in place of looking each one up.
        sums = summed([samples], shape)

        def tables() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for block in blocks.tables():
                np.add.at(sums[0], slots.piece(0, block.true).columns, 1.0)
                by_sample = slots.average == "samples"
                yield (block.rows, block.scores.T) if by_sample else (block.nodes, block.scores)

        sums[1] = slots.counted(tables())
        return sums

    over_classes = slots.average in ("macro", "weighted")
    return Streamed(pieces, shape, None, over_classes, by_sorting if blocks.is_dense else None)


def _precisions_by_group(
    slots: Slots, n_nodes: int, sums: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's average precision, and its true weight."""
    true, scored, samples = np.split(sums, 3, axis=-1)
    n_samples = samples[..., :1]
    retrieved = slots.at_or_above(scored)
    # A group's lowest slot retrieves all its pairs, with those that have no score.
    if slots.average == "micro":
        retrieved[..., slots.starts] = n_samples * n_nodes
    elif slots.average == "samples":
        retrieved[..., slots.starts] = n_nodes
    else:
        retrieved[..., slots.starts] = n_samples
    # Tied pairs enter together, as in scikit-learn's average_precision_score.
    gains = true * divide(slots.at_or_above(true), retrieved, 0)
    support = slots.by_group(true)
    return divide(slots.by_group(gains), support, 0), support


@measure("hierarchical_average_precision", _NODES, summable=lambda: False, average=_AVERAGE)
def hierarchical_average_precision_score(
    data: ScoredNodes,
    *,
    average: str | None,
    exclude: list[Label] | None,
    propagate: str | None,
    include_root: bool,
) -> Tally:
    """The area under the precision-recall curve of all (sample, node) pairs.

    A node with no scored class at or below it ranks last, beside the zeros if no score is negative.

    Returns
    -------
    float or ndarray
        From 0 to 1; an array if `average` is None.

    See Also
    --------
    label_map_score : Without the hierarchy.
    fmax_score : At the best threshold.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_average_precision_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> hierarchical_average_precision_score(
    ...     ["cat"], [[0.3, 0.6]], hierarchy=taxa, classes=["cat", "dog"]
    ... )
    0.583...
    """
    excluded = data.hierarchy.nodes(exclude or [])
    counted = np.ones(data.true.shape[1], dtype=bool)
    # Node 0 is the root.
    counted[0] = include_root
    counted[excluded[excluded >= 0]] = False
    counted = data.among_chosen(counted)
    systems = ScoreBlocks.of_all(data, counted, propagate)

    def slots_of_all() -> Slots:
        return Slots((block.true for blocks in systems for block in blocks.quickest()), average)

    # All systems get the same slots, so that a permutation test can swap their samples.
    slots = data.once((id(systems), average), slots_of_all)
    statistics = _pairs_in_slots(slots, systems[data.place])
    precisions = partial(_precisions_by_group, slots, counted.sum())
    groups = slots.groups[slots.starts]
    if average == "samples":
        values, support = precisions(statistics.total(None))
        by_sample = np.full(data.true.shape[0], np.nan)
        by_sample[groups[support > 0]] = values[support > 0]
        return mean_tally(by_sample, _NOTHING)

    def finish(sums: np.ndarray) -> np.ndarray:
        values, support = precisions(sums)
        if average is None:
            return values[np.searchsorted(groups, in_label_order(groups, data.hierarchy.names))]
        shares = support if average == "weighted" else support > 0
        return divide((values * shares).sum(axis=-1), shares.sum(axis=-1), np.nan)

    true_part = slice(len(slots))
    return Tally(statistics, finish, partial(refuse_if_zero, _NOTHING, true_part))
