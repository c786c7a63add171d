"""The ten flat measures of BioASQ's Task A."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from sklearn_hier._targets import encode_flat
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import (
    PARTS,
    Counts,
    Reducer,
    Tally,
    class_columns,
    divide,
    mean_tally,
    sample_counts,
    scores_of,
)


def _macro(part: str, sums: np.ndarray) -> np.ndarray:
    counts = Counts(*np.split(sums, 3, axis=-1))
    counted = (counts.n_pred if part == "precision" else counts.n_true) > 0
    return divide((scores_of(counts)[part] * counted).sum(axis=-1), counted.sum(axis=-1), 0)


def bioasq_flat_tallies(
    y_true: Any, y_pred: Any, *, hierarchy: Hierarchy | str | None = None, classes: Any = None
) -> dict[str, Tally]:
    """The per-sample statistics of the ten figures."""
    true, pred, names = encode_flat(y_true, y_pred, hierarchy, classes)
    counts, columns = sample_counts([(true, pred)]), class_columns([(true, pred)])
    union = counts.n_true + counts.n_pred - counts.overlap
    averages = {
        "Eb": list(Reducer("samples", zero_division=0).count_tallies("", counts).values()),
        "Ma": [Tally(columns, partial(_macro, part), names) for part in PARTS],
        "Mi": list(Reducer("micro", zero_division=0).count_tallies("", counts).values()),
    }
    return {"accuracy": mean_tally(divide(counts.overlap, union, 0))} | {
        prefix + letter: tally
        for prefix, own in averages.items()
        for letter, tally in zip("PRF", own)
    }


def bioasq_flat_scores(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    classes: Any = None,
    sample_weight: Any = None,
) -> dict[str, float]:
    """Jaccard accuracy, and example-based (Eb), macro (Ma) and micro (Mi) P, R and F.

    As in BioASQ's evaluator, MaP is a mean over the labels that were predicted, and MaR and MaF
    over those in the truth. Parameters are as in `flat_precision_recall_fscore`.

    Examples
    --------
    >>> from sklearn_hier import bioasq_flat_scores
    >>> bioasq_flat_scores([{"a", "b"}], [{"a"}])
    {'accuracy': 0.5, 'EbP': 1.0, 'EbR': 0.5, 'EbF': 0.666..., 'MaP': 1.0, 'MaR': 0.5, ...}
    """
    tallies = bioasq_flat_tallies(y_true, y_pred, hierarchy=hierarchy, classes=classes)
    return {name: tally.value(sample_weight) for name, tally in tallies.items()}
