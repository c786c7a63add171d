"""With known terms or terms of interest, a protein needs a true term that counts."""

import math
import random

import numpy as np
import pytest

import sklearn_hier as sh
from tests.helpers import twins
from tests.helpers.strategies import random_edges


def optima(problem, known, weights, thresholds):
    """Fmax, Smin and the number of targets, in CAFA-evaluator-PK's order of steps."""

    def weigh(terms):
        return sum(weights[term] for term in problem.chosen(terms))

    sides = map(problem.closed, problem.true), map(problem.carried_up, problem.scores)
    targets = [x for x in zip(*sides, map(problem.closed, known)) if weigh(x[0])]
    count = sum(weigh(true - gone) > 0 for true, _, gone in targets)
    fs, distances = [], []
    for threshold in thresholds:
        pairs = [
            (t - gone, {x for x in row if row[x] >= threshold} - gone) for t, row, gone in targets
        ]
        sizes = [(weigh(true & pred), weigh(true), weigh(pred)) for true, pred in pairs]
        precision = np.mean([both / n_pred for both, _, n_pred in sizes if n_pred])
        fs.append(twins.harmonic(precision, sum(twins.ratio(*x[:2]) for x in sizes) / count))
        both, n_true, n_pred = np.sum(sizes, axis=0) / count
        distances.append(math.hypot(n_true - both, n_pred - both))
    return max(fs), min(distances), len(targets)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("narrowed_by", [["known"], ["labels"], ["known", "labels"]])
@pytest.mark.parametrize("no_orphans", [False, True])
def test_proteins_are_dropped_before_known_terms_are_removed(seed, narrowed_by, no_orphans):
    rng = random.Random(seed)
    edges = [*random_edges(rng, 9, most_parents=1), (20, 21)]
    hierarchy, thresholds = sh.Hierarchy(edges), [0.2, 0.5]
    terms = list(hierarchy)
    true = [{20}, {21}, *(set(rng.sample(terms, rng.randint(1, 2))) for _ in range(18))]
    scores = [{term: rng.randint(1, 7) / 8 for term in rng.sample(terms, 4)} for _ in true]
    known = [set(rng.sample(terms, rng.randint(0, 1) * ("known" in narrowed_by))) for _ in true]
    labels = rng.sample(terms, 7) if "labels" in narrowed_by else None
    bits = {term: rng.randint(0, 3) / 2 for term in terms} | {20: 0, 21: 0}
    ones = {term: not no_orphans or bool(hierarchy.parents(term)) for term in terms}
    problem = twins.Problem(edges, terms, true, [], scores, labels)

    options = {"hierarchy": hierarchy, "node_weights": bits, "thresholds": thresholds}
    options |= {"labels": labels, "known": known if "known" in narrowed_by else None}
    table = sh.evaluate(true, y_score=scores, suite="cafa", no_orphans=no_orphans, **options)
    plain, weighted = (optima(problem, known, x, thresholds) for x in (ones, bits))
    assert (table["fmax"], table["smin"], table["n_targets"]) == pytest.approx(plain)
    assert (table["fmax_weighted"], table["smin_weighted"]) == pytest.approx(weighted[:2])
    assert sh.fmax_score(true, scores, **options) == pytest.approx(weighted[0])
