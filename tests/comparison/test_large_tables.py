import numpy as np

import sklearn_hier as sh


def test_tables_that_are_made_again_give_the_same_intervals(taxa, monkeypatch):
    true, old, new = np.random.default_rng(0).choice(["cat", "dog", "oak", "rose"], (3, 50))

    def results():
        measures = ["hierarchical_f1_macro", "lca_f1"]
        return sh.compare(true, [old, new], hierarchy=taxa, measures=measures).results

    kept = results()
    monkeypatch.setattr("sklearn_hier.comparison._resample._LARGEST_KEPT", 0)
    assert results() == kept
