"""HiClass's probabilities, which it gives by level and by step, as those of whole paths."""

from __future__ import annotations

import copy
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from sklearn_hier._labels import listed
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.hierarchy._marks import Path


def is_hiclass(estimator: Any) -> bool:
    """Whether this is a HiClass estimator, which learns from whole paths."""
    return any(kind.__module__.startswith("hiclass.") for kind in type(estimator).__mro__)


def path_probabilities(model: Any, X: Any) -> tuple[np.ndarray, list[Path]]:
    """The probability of each path that the model can predict, and those paths."""
    every_level = copy.copy(model)
    every_level.return_all_probabilities = True
    try:
        scores = every_level.predict_proba(X)
    except IndexError as error:
        raise ValueError(
            f"HiClass's {type(model).__name__} fails to give probabilities, as it does on paths of "
            "uneven depth. Use LocalClassifierPerParentNode, or a measure of predicted labels."
        ) from error
    levels = [
        [tuple(name.split(model.separator_)) for name in names.tolist()]
        for names in model.global_classes_
    ]
    has_even_depth = all(all(path) for path in levels[-1])  # a shorter path ends in ""
    if has_even_depth:
        columns = _columns(levels[-1], scores[-1], model.classes_[-1])
        return np.column_stack(list(columns.values())), list(columns)

    # The last level knows nothing of shallow leaves, so go down from the top: at each level, a
    # path's probability is shared among its children.
    reached: dict[Path, np.ndarray] = {(): np.ones(len(scores[0]))}
    for paths, level_scores, steps in zip(levels, scores, model.classes_):
        columns = _columns([path for path in paths if all(path)], level_scores, steps)
        families = defaultdict(list)
        for path in columns:
            families[path[:-1]].append(path)
        for parent, children in families.items():
            total, mass = sum(columns[child] for child in children), reached.pop(parent)
            for child in children:
                reached[child] = mass * divide(columns[child], total, 1 / len(children))
    ends = sorted(reached)
    return np.column_stack([reached[path] for path in ends]), ends


def _columns(paths: list[Path], scores: np.ndarray, steps: np.ndarray) -> dict[Path, np.ndarray]:
    if repeated := [step for step, n in Counter(path[-1] for path in paths).items() if n > 1]:
        raise ValueError(
            f"HiClass adds up the probabilities of steps that have the same name, and "
            f"{listed(repeated)} ends several of its paths. Train it on distinct names, such as "
            "each step prefixed by its parent's, or use a measure of predicted labels."
        )
    place = {step: column for column, step in enumerate(steps.tolist())}
    return {path: scores[:, place[path[-1]]] for path in sorted(paths)}
