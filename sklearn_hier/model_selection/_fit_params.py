"""The further keywords of a wrapper's ``fit``, on their way to the estimator inside."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing


def _own_name(key: str) -> str:
    """A keyword without the names of the pipeline steps that lead to its estimator."""
    return key.rpartition("__")[2]


def with_eval_sets(
    params: Mapping[str, Any], change: Callable[[Any, Any], tuple[Any, Any]]
) -> dict[str, Any]:
    """The keywords, with each (X, y) changed on which a boosted model watches its progress."""
    changed = dict(params)
    for key, value in params.items():
        if value is None:
            continue
        if _own_name(key) == "eval_set":
            is_one_pair = isinstance(value, tuple) and not isinstance(value[0], tuple)
            changed[key] = change(*value) if is_one_pair else [change(*pair) for pair in value]
        elif _own_name(key) == "y_val":
            x_key = key.removesuffix("y_val") + "X_val"
            changed[x_key], changed[key] = change(params.get(x_key), value)
    return changed


def of_rows(params: Mapping[str, Any], rows: np.ndarray, n_samples: int) -> dict[str, Any]:
    """The keywords for one fold. Those with a value for each sample are cut to its rows."""
    cut = dict(params)
    for key, value in params.items():
        if _own_name(key) in ("eval_set", "X_val", "y_val", "sample_weight_val"):
            continue
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        if shape[:1] == (n_samples,):
            cut[key] = _safe_indexing(value.tocsr() if sparse.issparse(value) else value, rows)
    return cut
