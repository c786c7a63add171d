"""The nodes of both sides with all their ancestors, a block of samples at a time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from sklearn_hier._targets import LabelSets
from sklearn_hier._utils.arrays import gather, row_blocks, row_lengths, row_numbers
from sklearn_hier.hierarchy._overlap import counted_below


class Cells:
    """A *cell* is a sample and a node that either side has, by sample. `true` and `pred` count
    that side's labels at or under the node."""

    def __init__(self, data: LabelSets, block: slice, columns: np.ndarray) -> None:
        """`columns` is working space with an entry for each node."""
        graph, sides = data.hierarchy.graph, (data.true[block], data.pred[block])
        closed, counts = counted_below(graph, *sides, include_root=True)
        self.true, self.pred = counts.T.copy()
        self.first = block.start  # the block's first sample; `rows` count from there
        self.rows, self.nodes = row_numbers(closed.indptr), closed.indices
        self.n_samples, self._sides = closed.shape[0], sides

        # Each node that the block uses gets a column. Of a node's cells, one is written last, which
        # finds the distinct nodes without a sort.
        cells = np.arange(len(self.nodes), dtype=np.int32)
        columns[self.nodes] = cells
        distinct = self.nodes[columns[self.nodes] == cells]
        columns[distinct] = cells[: len(distinct)]
        self._columns, self._width = columns, len(distinct)
        # The table gives the cell of a row and a column. Only cells that exist are looked up, so
        # it needs no clearing.
        self._table = np.empty(self.n_samples * self._width, dtype=np.int32)
        self._starts = self.rows * self._width
        self._table[self._starts + columns[self.nodes]] = cells

    def beside(self, cells: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """For each cell, that of the same sample and an ancestor."""
        return self._table.take(self._starts.take(cells) + self._columns.take(nodes))

    def above(self, cells: np.ndarray, up: scipy.sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Each cell, as often as its node has entries in `up`, and the cells of those."""
        positions, lengths = gather(up.indptr, self.nodes[cells])
        cells = np.repeat(cells, lengths)
        return cells, self.beside(cells, up.indices.take(positions))

    def most_specific(self) -> list[np.ndarray]:
        """For each side, a mask of its labels that are above none of its others."""
        masks = []
        for side, counts in zip(self._sides, (self.true, self.pred)):
            starts = row_numbers(side.indptr) * self._width
            is_label = np.zeros(len(self.nodes), dtype=bool)
            is_label[self._table.take(starts + self._columns.take(side.indices))] = True
            masks.append(is_label & (counts == 1))
        return masks


def cell_blocks(data: LabelSets) -> Iterator[Cells]:
    """A block's table has a row for each sample and a column for each node in use, so it grows
    with the square of the block. Hence the square root in a sample's cost."""
    graph = data.hierarchy.graph
    sizes, columns = row_lengths(graph.ancestry[0]), np.empty(graph.size, dtype=np.int32)
    entries = 1 + data.true @ sizes + data.pred @ sizes
    costs = np.maximum(entries, 30 * np.sqrt(entries).astype(int))
    return (Cells(data, block, columns) for block in row_blocks(costs))
