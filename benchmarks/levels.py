"""The table by level, referral and a user's own measure, on a million samples."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import sklearn_hier as sh
from benchmarks.data import generated_edges
from benchmarks.harness import Row, seconds, times_peer


def price(true: str, predicted: str) -> float:
    return 0.0 if predicted == true else 10.0


def run() -> Iterator[Row]:
    """1,000 leaves of a tree; a third of the predictions are drawn at random."""
    tree, rng = sh.Hierarchy(generated_edges(1_111, 10, 0)), np.random.default_rng(0)
    true, other = rng.integers(1_000, size=(2, 1_000_000))
    sure = rng.random(len(true))
    ids = true, np.where(rng.random(len(true)) < 0.34 + 0.66 * sure, true, other)
    arrays = [np.array(tree.labels[-1_000:])[side] for side in ids]
    pairs = list(zip(*set(zip(*(side.tolist() for side in arrays)))))
    cost = sh.make_measure(price, name="cost", greater_is_better=False)
    forms = {"lists": np.ndarray.tolist, "categoricals": partial(pd.Series, dtype="category")}
    for form, convert in forms.items():
        sides = list(map(convert, arrays))
        table, f1, own, calls = seconds(
            partial(sh.scores_by_level, *sides, hierarchy=tree),
            partial(sh.hierarchical_f1_score, *sides, hierarchy=tree),
            partial(sh.evaluate, *sides, measures=[cost], hierarchy=tree),
            lambda: list(map(price, *pairs)),
        )
        (ours,) = seconds(partial(sh.evaluate, *sides, measures="hierarchical_f1", hierarchy=tree))
        yield times_peer(f"The table by level of {form}, over hierarchical F1", table, f1, 2)
        yield times_peer(
            f"A user's measure of {form}, over hierarchical F1 and its calls", own, ours + calls, 1
        )

    for form, labels in {
        "class ids": ids,
        "categoricals": list(map(forms["categoricals"], arrays)),
    }.items():
        referral, argsort, sort = seconds(
            partial(sh.tune_referral, *labels, y_confidence=sure, accuracy=0.9),
            partial(np.argsort, sure),
            partial(np.sort, sure),
        )
        yield times_peer(
            f"Referral of {form}, over an argsort of the confidences", referral, argsort, 5
        )
        yield times_peer(
            f"Referral of {form}, over a sort of the confidences alone", referral, sort
        )
