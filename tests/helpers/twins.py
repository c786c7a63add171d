"""Every measure and suite, written out for sets and dicts. They share no code with the package.

A sample's scores are a dict that holds what was listed, and nothing else.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, partial
from statistics import fmean

import numpy as np

from tests.helpers import naive

K, BETA, N_TRAIN = 2, 2, 40


@dataclass(frozen=True)
class Problem:
    """Samples on a forest of integers, of which `classes` have a column."""

    edges: list
    classes: list
    true: list
    pred: list
    scores: list
    labels: list | None = None
    depth: int | None = None
    threshold: float = 0.5

    @property
    def nodes(self):
        return sorted({node for edge in self.edges for node in edge})

    def of_rows(self, rows):
        sides = {side: [getattr(self, side)[i] for i in rows] for side in SIDES}
        return replace(self, **sides)

    def path(self, label):
        parents = {child: parent for parent, child in self.edges}
        return [*self.path(parents[label]), label] if label in parents else [label]

    def lifted(self, labels):
        return {self.path(label)[: self.depth][-1] for label in labels}

    def closed(self, labels):
        return {node for label in self.lifted(labels) for node in self.path(label)}

    def chosen(self, labels):
        return {label for label in labels if self.labels is None or label in self.labels}

    def pairs(self, extend=None):
        """Each sample's true and predicted sets, as they are counted."""
        extend = extend or self.lifted
        sides = zip(self.true, self.pred)
        return [(self.chosen(extend(true)), self.chosen(extend(pred))) for true, pred in sides]

    def rankings(self):
        """Each sample's true labels and scores, in the chosen columns."""
        return [
            (self.chosen(true), {label: row[label] for label in self.chosen(row)})
            for true, row in zip(self.true, self.scores)
        ]

    def carried_up(self, row):
        nodes = self.chosen(self.closed(row))
        return {node: max(row[x] for x in row if node in self.path(x)) for node in nodes}

    @property
    def columns(self):
        return set(self.labels or set(self.classes).union(*self.true))

    @property
    def lowest(self):
        """The score of what has none."""
        return -math.inf if any(x < 0 for row in self.scores for x in row.values()) else 0

    def cut(self):
        above = [{x for x in row if row[x] > self.threshold} for row in self.scores]
        return replace(self, pred=above)


SIDES = ("true", "pred", "scores")


def ratio(top, bottom):
    return top / bottom if bottom else 0


def harmonic(precision, recall):
    return ratio(2 * precision * recall, precision + recall)


def fscore(beta, overlap, n_true, n_pred):
    if beta == math.inf:
        return ratio(overlap, n_true)
    return ratio((1 + beta**2) * overlap, beta**2 * n_true + n_pred)


def sizes(pairs):
    return [(len(true & pred), len(true), len(pred)) for true, pred in pairs]


def pooled(counts_of, beta, problem):
    return fscore(beta, *np.sum(counts_of(problem), axis=0))


def averaged(counts_of, beta, problem):
    return fmean(fscore(beta, *counts) for counts in counts_of(problem))


def of_class(triples, label):
    return [sum(label in sets[part] for sets in triples) for part in range(3)]


def with_hits(pairs):
    return [(true & pred, true, pred) for true, pred in pairs]


def flat_counts(problem):
    return sizes(problem.pairs())


def hierarchical_counts(problem):
    return sizes(problem.pairs(problem.closed))


def lca_counts(problem):
    """A sample that is rightly given no label counts as one that is right."""
    pairs = problem.pairs()
    return [naive.lca(problem.edges, *pair) if any(pair) else (1, 1, 1) for pair in pairs]


def cophe_counts(problem):
    def counted(labels):
        below_the_top = (problem.path(label)[1:] for label in problem.lifted(labels))
        return Counter(node for path in below_the_top for node in problem.chosen(path))

    sides = zip(map(counted, problem.true), map(counted, problem.pred))
    return [((true & pred).total(), true.total(), pred.total()) for true, pred in sides]


def constrained_sets(problem, constrained=True):
    triples = []
    for true, pred in zip(map(problem.closed, problem.true), map(problem.lifted, problem.pred)):
        hits = true & pred
        if constrained:
            hits = {node for node in hits if hits.issuperset(problem.path(node))}
        triples.append([problem.chosen(side) for side in (hits, true, pred)])
    return triples


def constrained_counts(problem, constrained=True):
    return [list(map(len, sets)) for sets in constrained_sets(problem, constrained)]


def hemkit(problem):
    """The means of hP, hR, hF, LCA-P, LCA-R and LCA-F."""
    rows = []
    for true, pred in problem.pairs():
        four = naive.hemkit(problem.edges, true, pred, 4) if true and pred else [0] * 4
        rows.append([*four[:2], harmonic(*four[:2]), *four[2:], harmonic(*four[2:])])
    return np.mean(rows, axis=0)


def icm(normalised, problem):
    pairs = [(true, pred) for true, pred in problem.pairs(problem.closed) if true]

    def bits(node):
        return -math.log2(max(1, sum(node in true for true, _ in pairs)) / len(pairs))

    def content(nodes):
        return sum(bits(x) - sum(map(bits, problem.path(x)[-2:-1])) for x in nodes)

    total = sum(content(true & pred) - content(true ^ pred) for true, pred in pairs)
    best = sum(content(true) for true, _ in pairs)
    return max(0, (total + best) / (2 * best)) if normalised else total / len(pairs)


@cache
def _distance_and_height(edges, true, pred):
    return naive.distance_and_height(list(edges), true, pred)


def gap(problem, true, pred):
    """The distance between two classes, and the height of the mistake."""
    distance, height = _distance_and_height(tuple(problem.edges), true, pred)
    return distance, height * (true != pred)


def gaps(problem):
    return [gap(problem, *true, *pred) for true, pred in problem.pairs()]


def severity(problem):
    return ratio(sum(x[1] for x in gaps(problem)), sum(x[0] > 0 for x in gaps(problem)))


def places(row, label):
    """The places, from 1, that a label shares with those that tie with it."""
    ahead = sum(score > row[label] for score in row.values())
    return range(ahead + 1, sum(score >= row[label] for score in row.values()) + 1)


def gain(labels, row, k, worth=lambda label, place: 1):
    return sum(
        fmean(worth(label, place) * (place <= k) for place in places(row, label))
        for label in labels
        if label in row
    )


def precision(k, true, row):
    return gain(true, row, k) / k


def ndcg(k, true, row):
    best = sum(1 / math.log2(place + 2) for place in range(min(k, len(true))))
    return ratio(gain(true, row, k, lambda label, place: 1 / math.log2(place + 1)), best)


def average_precision(true, row):
    def at(label):
        return fmean(other in true for other in row if row[other] >= row[label])

    return sum(at(label) for label in true if label in row) / len(true)


def over_samples(formula, problem, count_empty=False):
    return fmean(formula(true, row) for true, row in problem.rankings() if true or count_empty)


def gmap(problem):
    logarithm = over_samples(lambda *sample: math.log(average_precision(*sample) + 1e-5), problem)
    return math.exp(logarithm)


def rarity(label, place=None):  # a label was seen as often as its number says
    return 1 + (math.log(N_TRAIN) - 1) * (2.5 / (label + 1.5)) ** 0.55


def psp(problem):
    best = sum(sum(sorted(map(rarity, true))[-K:]) for true, _ in problem.rankings())
    return sum(gain(true, row, K, rarity) for true, row in problem.rankings()) / best


def psndcg(problem):
    def worth(label, place):
        return rarity(label) / math.log2(place + 1)

    def share(true, row):
        plain_best = sum(1 / math.log2(place + 2) for place in range(min(K, len(true))))
        return ratio(gain(true, row, K, worth), plain_best)

    best = sum(share(true, {x: rarity(x) for x in true}) for true, _ in problem.rankings())
    return sum(share(true, row) for true, row in problem.rankings()) / best


def f1_at_k(true, row):
    return 2 * gain(true, row, K) / (len(true) + min(K, len(row)))


def mean_cost(k, which, problem):
    def cost(true, row):
        count = min(k, len(row))
        return gain(row, row, count, lambda label, _: which(gap(problem, *true, label))) / count

    return over_samples(cost, problem)


def distance(k, problem):
    return mean_cost(k, lambda pair: pair[1], problem)


def roc_auc(average, problem):
    groups = [[label] for label in problem.columns]
    areas, supports, lowest = [], [], problem.lowest
    for group in [problem.columns] if average == "micro" else groups:
        cells = [(x in t, row.get(x, lowest)) for t, row in problem.rankings() for x in group]
        true, false = ([score for is_true, score in cells if is_true == x] for x in (True, False))
        if true and false:
            areas.append(fmean((a > b) + (a == b) / 2 for a in true for b in false))
            supports.append(len(true))
    return np.average(areas, weights=supports if average == "weighted" else None)


def pooled_average_precision(problem):
    true, cells, lowest = set(), {}, problem.lowest
    for i, (labels, row) in enumerate(zip(problem.true, map(problem.carried_up, problem.scores))):
        true.update((i, node) for node in problem.chosen(problem.closed(labels)))
        cells |= {(i, node): row.get(node, lowest) for node in problem.chosen(problem.nodes)}
    return average_precision(true, cells)


def curve(problem, thresholds=None):
    """(threshold, F, S, coverage, micro F) wherever something is predicted."""
    sides = zip(map(problem.closed, problem.true), map(problem.carried_up, problem.scores))
    samples = [(problem.chosen(true), row) for true, row in sides if problem.chosen(true)]
    if thresholds is None:
        thresholds = {x for _, row in samples for x in row.values() if x > problem.lowest}
    for threshold in sorted(thresholds):
        counts = sizes((true, {x for x in row if row[x] >= threshold}) for true, row in samples)
        precisions = [overlap / n_pred for overlap, _, n_pred in counts if n_pred]
        if precisions:
            f = harmonic(fmean(precisions), fmean(x[0] / x[1] for x in counts))
            overlap, n_true, n_pred = np.mean(counts, axis=0)
            s = math.hypot(n_true - overlap, n_pred - overlap)
            yield threshold, f, s, len(precisions) / len(counts), fscore(1, overlap, n_true, n_pred)


def violation_rate(problem):
    scored = problem.chosen(problem.classes)
    return fmean(
        row.get(child, -math.inf) > row.get(parent, -math.inf)
        for row in problem.scores
        for parent, child in problem.edges
        if {parent, child} <= scored
    )


def forecasts(problem):
    for true, row in zip(map(problem.lifted, problem.true), problem.scores):
        masses = Counter()
        for label, probability in row.items():
            masses[problem.lifted([label]).pop()] += probability
        yield true.pop(), masses


def brier(true, masses):
    return sum((masses[label] - (label == true)) ** 2 for label in {true, *masses})


def log_loss(true, masses):
    return -math.log(np.clip(masses[true], 2**-23, 1 - 2**-23))


def calibration_error(problem):
    bins = Counter()
    for true, masses in forecasts(problem):
        best = max(masses.values())
        right = fmean(label == true for label in masses if masses[label] == best)
        bins[min(int(10 * best), 9)] += right - best
    return sum(map(abs, bins.values())) / len(problem.true)


_BETAS = {"precision": 0, "recall": math.inf, "f1": 1, "fbeta": BETA}
_FAMILIES = {
    "flat": partial(pooled, flat_counts),
    "hierarchical": partial(pooled, hierarchical_counts),
    "cophe": partial(pooled, cophe_counts),
    "constrained": partial(pooled, constrained_counts),
    "lca": partial(averaged, lca_counts),
}
MEASURES = {
    f"{family}_{part}": partial(formula, beta)
    for family, formula in _FAMILIES.items()
    for part, beta in _BETAS.items()
} | {
    "any_correct": lambda x: fmean(bool(true & pred) for true, pred in x.pairs()),
    "exact_match": lambda x: fmean(true == pred for true, pred in x.pairs()),
    "hemkit_lca_f1": lambda x: hemkit(x)[5],
    "icm": partial(icm, False),
    "icm_norm": partial(icm, True),
    "neg_tree_distance": lambda x: -fmean(pair[0] for pair in gaps(x)),
    "neg_mistake_severity": lambda x: -severity(x),
    "map": partial(over_samples, average_precision),
    "gmap": gmap,
    "precision_at_k": partial(over_samples, partial(precision, K)),
    "recall_at_k": partial(over_samples, lambda true, row: gain(true, row, K) / len(true)),
    "r_precision": partial(over_samples, lambda true, row: precision(len(true), true, row)),
    "ndcg": partial(over_samples, partial(ndcg, K)),
    "psp_at_k": psp,
    "psndcg_at_k": psndcg,
    "f1_at_k": partial(over_samples, f1_at_k),
    "neg_unknown_rate": lambda x: -fmean(y not in x.nodes for row in x.pred for y in row),
    "neg_distance_at_k": lambda x: -distance(K, x),
    "roc_auc": partial(roc_auc, "macro"),
    "roc_auc_micro": partial(roc_auc, "micro"),
    "roc_auc_weighted": partial(roc_auc, "weighted"),
    "hierarchical_average_precision": pooled_average_precision,
    "fmax": lambda x: max(point[1] for point in curve(x)),
    "fmax_micro": lambda x: max(point[4] for point in curve(x)),
    "neg_smin": lambda x: -min(point[2] for point in curve(x)),
    "neg_violation_rate": lambda x: -violation_rate(x),
    "neg_brier": lambda x: -fmean(brier(*sample) for sample in forecasts(x)),
    "neg_log_loss": lambda x: -fmean(log_loss(*sample) for sample in forecasts(x)),
    "neg_ece": lambda x: -calibration_error(x),
}


def areas(problem):
    return {f"{average}_auc": roc_auc(average, problem) for average in ("micro", "macro")}


def caml_of_labels(problem):
    counts = [of_class(with_hits(problem.pairs()), label) for label in problem.columns]
    means = [fmean(fscore(beta, *each) for each in counts) for beta in (0, math.inf)]
    return {"micro_f1": pooled(flat_counts, 1, problem), "macro_f1": harmonic(*means)}


def caml(problem):
    table = caml_of_labels(problem.cut()) | areas(problem)
    for k in (5, 8, 15):
        places_counted = min(k, len(problem.columns))
        table[f"precision@{k}"] = over_samples(partial(precision, places_counted), problem, True)
    return table


def of_true_codes(problem):
    rows = [i for i, (true, _) in enumerate(problem.pairs()) if true]
    codes = set().union(*(true for true, _ in problem.pairs()))
    return replace(problem.of_rows(rows), labels=list(codes))


def mimic_of_labels(problem):
    kept = of_true_codes(problem)
    return {
        "micro_f1": pooled(flat_counts, 1, kept),
        "macro_f1": fmean(fscore(1, *of_class(with_hits(kept.pairs()), x)) for x in kept.labels),
        "exact_match": MEASURES["exact_match"](kept),
    }


def mimic(problem):
    kept = of_true_codes(problem)
    table = {f"precision@{k}": over_samples(partial(precision, k), kept) for k in (5, 8, 15)}
    table |= {name: MEASURES[name](kept) for name in ("r_precision", "map")}
    return table | mimic_of_labels(problem.cut()) | areas(problem)


def htc_of_labels(problem):
    table, nodes = {}, problem.labels or problem.closed(problem.nodes)
    for prefix, constrained in (("", False), ("c_", True)):
        triples = constrained_sets(problem, constrained)
        counts = [of_class(triples, node) for node in nodes]
        table[f"{prefix}micro_f1"] = fscore(1, *np.sum(counts, axis=0))
        table[f"{prefix}macro_f1"] = fmean(fscore(1, *each) for each in counts)
    return table


def xmc(problem):
    return {
        f"{formula.__name__}@{k}": over_samples(partial(formula, k), problem, True)
        for formula in (precision, ndcg)
        for k in (1, 3, 5)
    }


def mistakes(problem):
    wrong = mean_cost(1, lambda pair: pair[0] > 0, problem)
    table = {"accuracy": 1 - wrong, "mistake_severity": ratio(distance(1, problem), wrong)}
    return table | {f"distance@{k}": distance(k, problem) for k in (1, 5, 20)}


def cafa(problem):
    points, table = list(curve(problem, np.arange(0.01, 1, 0.01))), {}
    for name, place, sign in (("fmax", 1, -1), ("smin", 2, 1), ("fmax_micro", 4, -1)):
        best = min(points, key=lambda point: round(sign * point[place], 10))
        table |= {name: best[place], f"{name}_threshold": best[0], f"{name}_coverage": best[3]}
    count = sum(bool(true) for true, _ in problem.pairs(problem.closed))
    return table | {"n_targets": count, "n_nothing_left": 0}


def bioasq(problem):
    pairs = problem.pairs()
    table = {"accuracy": fmean(ratio(len(true & pred), len(true | pred)) for true, pred in pairs)}
    counts = [of_class(with_hits(pairs), label) for label in problem.nodes]
    for letter, beta, side in (("P", 0, 2), ("R", math.inf, 1), ("F", 1, 1)):
        table[f"Eb{letter}"] = averaged(flat_counts, beta, problem)
        table[f"Ma{letter}"] = fmean(fscore(beta, *each) for each in counts if each[side])
        table[f"Mi{letter}"] = pooled(flat_counts, beta, problem)
    return table | dict(zip(["hP", "hR", "hF", "LCA-P", "LCA-R", "LCA-F"], hemkit(problem)))


#: By suite, and by the output that it is given.
SUITES = {
    ("caml", "y_score"): caml,
    ("caml", "y_pred"): caml_of_labels,
    ("mimic", "y_score"): mimic,
    ("mimic", "y_pred"): mimic_of_labels,
    ("htc", "y_score"): lambda problem: htc_of_labels(problem.cut()),
    ("htc", "y_pred"): htc_of_labels,
    ("xmc", "y_score"): xmc,
    ("mistakes", "y_score"): mistakes,
    ("cafa", "y_score"): cafa,
    ("bioasq", "y_pred"): bioasq,
}
