"""Workloads: the reference data where SKLEARN_HIER_REFERENCE points to it, else generated."""

import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer

from sklearn_hier import Hierarchy

_FOLDER = os.environ.get("SKLEARN_HIER_REFERENCE")
REFERENCE = Path(_FOLDER) if _FOLDER and Path(_FOLDER).is_dir() else None


class Workload(NamedTuple):
    edges: list[Any]
    hierarchy: Hierarchy
    classes: list[str]
    numbering: dict[str, int]
    true: Any
    pred: Any


def generated_edges(size: int, branching: int, extra: float) -> list[tuple[str, str]]:
    """A tree in which a share of the nodes has a second parent, near the first."""
    rng = np.random.default_rng(0)
    nodes = np.arange(1, size)
    first = (nodes - 1) // branching
    second = np.clip(first + rng.integers(-40, 41, len(nodes)), 0, nodes - 1)
    second = np.where(rng.random(len(nodes)) < extra, second, first)
    return [(f"n{p}", f"n{c}") for parents in (first, second) for p, c in zip(parents, nodes)]


def generated_labels(labels: list[str], rows: int, each: int, seed: int) -> list[list[str]]:
    """Label lists with a long-tailed frequency, as indexers' are."""
    order = np.random.default_rng(0).permutation(len(labels))
    ranks = (len(labels) ** np.random.default_rng(seed).random((rows, each))).astype(int) - 1
    return [list(dict.fromkeys(labels[i] for i in row)) for row in order[ranks]]


def write_obo(path: Path, hierarchy: Hierarchy) -> None:
    stanzas = (
        f"[Term]\nid: {term}\nname: the name of {term}\nnamespace: all\n"
        + "".join(f"is_a: {parent}\n" for parent in hierarchy.parents(term))
        for term in hierarchy
    )
    path.write_text("format-version: 1.2\n\n" + "\n".join(stanzas))


@cache
def mesh() -> Workload:
    """999 articles ten times over, copy k without each row's k-th prediction, as indicators."""
    if REFERENCE:
        edges, true, pred, numbers = (
            [line.split() for line in (REFERENCE / f"mesh/{name}.txt").read_text().splitlines()]
            for name in ("hierarchy", "gold", "mti", "numbering")
        )
        numbering = {label: int(number) for label, number in numbers}
    else:
        edges = generated_edges(27_900, 5, 0.25)
        numbering = {f"n{i}": i + 1 for i in range(27_900)}
        true = generated_labels(list(numbering), 999, 13, seed=1)
        others = generated_labels(list(numbering), 999, 19, seed=2)
        pred = [list(dict.fromkeys(a[:7] + b)) for a, b in zip(true, others)]
    hierarchy = Hierarchy(edges)
    classes = sorted(hierarchy.labels)
    binarize = MultiLabelBinarizer(classes=classes, sparse_output=True).fit_transform
    shortened = [row[:k] + row[k + 1 :] for k in range(10) for row in pred]
    return Workload(edges, hierarchy, classes, numbering, binarize(true * 10), binarize(shortened))
