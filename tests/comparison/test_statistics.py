"""The ways in which resampling reads a measure's statistics must agree with each other."""

import numpy as np
import pytest

from sklearn_hier.evaluation import Evaluator

CLASSES = ["cat", "dog", "oak", "rose"]


@pytest.mark.parametrize("count", [50, 6_000])  # Many samples are scored by their distinct pairs.
@pytest.mark.parametrize(
    "name", ["lca_f1", "hierarchical_f1_macro", "fmax", "hierarchical_average_precision"]
)
def test_a_product_without_the_table_is_that_with_it(taxa, name, count):
    rng = np.random.default_rng(0)
    true, pred = rng.choice(CLASSES, (2, count))
    outputs = {"y_pred": [pred]} if "f1" in name else {"y_score": [rng.random((count, 4))]}
    evaluator = Evaluator([name], {"hierarchy": taxa, "classes": CLASSES})
    statistics = evaluator.tallies(evaluator.prepare(true, outputs).systems[0])[name].statistics

    table = statistics.by_unit(np.arange(count), np.ones(count))
    factors = rng.random(table.shape[1])
    np.testing.assert_allclose(statistics.dot(factors, count), table @ factors)
    np.testing.assert_allclose(statistics.total(None), table.sum(axis=0), atol=1e-9)
