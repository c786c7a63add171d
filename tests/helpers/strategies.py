"""Random hierarchies and samples, and containers to hold them."""

import random

import numpy as np
from hypothesis import strategies as st
from scipy import sparse


def random_edges(rng, size, most_parents=3):
    """A tree, forest or DAG on 2..size+1, with many ties between paths."""
    edges = [(2, 3)]
    for node in range(4, size + 2):
        pool = range(max(2, node - 7), node)
        count = min(len(pool), rng.choice([0, 1, 1, 1, 2, 2, 2, most_parents]), most_parents)
        edges += [(parent, node) for parent in rng.sample(pool, count)]
    return edges


def random_problem(rng, size=14, samples=6, fewest=0, most=4, most_parents=3):
    edges = random_edges(rng, size, most_parents)
    nodes = sorted({node for edge in edges for node in edge})

    def side():
        return [
            set(rng.sample(nodes, min(len(nodes), rng.randint(fewest, most))))
            for _ in range(samples)
        ]

    return edges, side(), side()


def problems(**options):
    """(edges, true sets, predicted sets)."""
    return st.integers(0, 2**32).map(lambda seed: random_problem(random.Random(seed), **options))


def ladder(rungs):
    """Edges with 2**rungs shortest paths from "bottom" to "top"."""
    levels = [["top"], *([f"a{i}", f"b{i}"] for i in range(rungs)), ["bottom"]]
    return [(p, c) for i in range(rungs + 1) for p in levels[i] for c in levels[i + 1]]


def every_cell(scores):
    """A sparse matrix that holds the zeros too, and so lists what the dense one does."""
    rows, columns = np.indices(scores.shape).reshape(2, -1)
    return sparse.csr_array((scores.ravel(), (rows, columns)), scores.shape)


class Tensor:
    """Behaves as PyTorch's do: entries are tensors too, and hash by identity."""

    def __init__(self, values, attached=True):
        self.values, self.attached = np.asarray(values), attached
        self.ndim, self.dtype = self.values.ndim, self.values.dtype

    def detach(self):
        return Tensor(self.values, attached=False)

    def cpu(self):
        return self

    def item(self):
        return self.values.item()

    def __array__(self, dtype=None, copy=None):
        assert not self.attached
        return self.values

    def __iter__(self):
        return map(Tensor, self.values)
