"""Measures of each sample's best labels, of calibration and of ROC, against their definitions."""

import itertools
import json
import math
import pickle
import random

import numpy as np
import pytest
import pytrec_eval
from scipy import sparse
from sklearn.metrics import log_loss, ndcg_score, roc_auc_score

import sklearn_hier as sh
from sklearn_hier import io
from sklearn_hier._utils.arrays import stored_at
from sklearn_hier.evaluation.tally import ratio_tally
from tests.helpers.strategies import every_cell, random_problem

FORMS = [np.asarray, every_cell, lambda x: every_cell(x.astype(np.float32))]
seeds = pytest.mark.parametrize("seed", range(6))
forms = pytest.mark.parametrize("form", FORMS, ids=["dense", "sparse", "float32"])


def cases(reference, name):
    return json.loads((reference / f"fields/{name}.json").read_text())["cases"]


def tied_scores(seed, shape):
    """Many are 0, and for odd seeds some are negative."""
    return np.random.default_rng(seed).choice([0, 0, 0.25, 0.5, -0.25 * (seed % 2)], shape)


def orders(row):
    """Every ranking that the scores allow."""
    every = itertools.permutations(range(len(row)))
    return [x for x in every if all(row[a] >= row[b] for a, b in itertools.pairwise(x))]


@seeds
@forms
def test_ties_count_as_the_mean_over_their_orders(seed, form):
    rng, scores = random.Random(seed), tied_scores(seed, (8, 5))
    true = [set(rng.sample(range(6), rng.randint(1, 3))) for _ in scores]  # 5 has no column
    weight = [1 + (math.log(30) - 1) * (2.5 / (3 * x + 1.5)) ** 0.55 for x in range(6)]

    def mean(formula):
        return np.mean([np.mean([formula(t, x) for x in orders(s)]) for t, s in zip(true, scores)])

    def dcg(hits):
        return sum(hit / math.log2(place + 2) for place, hit in enumerate(hits[:3]))

    heaviest = mean(lambda t, _: sum(sorted(weight[x] for x in t)[-2:]))
    expected = {
        "precision@2": mean(lambda t, x: len(t & set(x[:2])) / 2),
        "precision@9": mean(lambda t, x: len(t & set(x)) / 9),
        "recall@3": mean(lambda t, x: len(t & set(x[:3])) / len(t)),
        "r_precision": mean(lambda t, x: len(t & set(x[: len(t)])) / len(t)),
        "ndcg@3": mean(lambda t, x: dcg([i in t for i in x]) / dcg([1] * len(t))),
        "psp@2": mean(lambda t, x: sum(weight[i] for i in t & set(x[:2]))) / heaviest,
    }
    options = {"classes": range(5), "train_counts": {x: 3 * x for x in range(6)}, "n_train": 30}
    found = sh.evaluate(true, y_score=form(scores), measures=expected, **options)
    assert found == pytest.approx(expected)


@seeds
@forms
def test_ndcg_and_roc_auc_equal_scikit_learns(seed, form):
    scores, rng = tied_scores(seed, (30, 7)), np.random.default_rng(seed)
    true, weights = rng.random(scores.shape) < 0.3, rng.random(30)
    true[:, 0], true[:, 1] = True, False
    for shares in (None, weights):
        expected = {
            "ndcg@4": ndcg_score(true, scores, k=4, sample_weight=shares),
            "roc_auc_micro": roc_auc_score(true, scores, average="micro", sample_weight=shares),
            "roc_auc_macro": roc_auc_score(true[:, 2:], scores[:, 2:], sample_weight=shares),
        }
        found = sh.evaluate(true, y_score=form(scores), measures=expected, sample_weight=shares)
        assert found == pytest.approx(expected)


def test_roc_auc_of_labels_without_a_score():
    true, matrix = [{"a"}, {"b", "c"}, {"a"}], np.array([[0.9, 0.5], [0, 0.2], [0.1, 0]])
    listed = [{"a": 0.9, "b": 0.5}, {"b": 0.2}, {"a": 0.1}]
    indicators = [[1, 0, 0], [0, 1, 1], [1, 0, 0]]
    for average in ("micro", "macro"):
        expected = roc_auc_score(indicators, np.c_[matrix, [0, 0, 0]], average=average)
        with np.errstate(divide="ignore"):
            given = [(matrix, ["a", "b"]), (np.log(matrix), ["a", "b"]), (listed, None)]
        for scores, classes in given:
            found = sh.label_roc_auc_score(true, scores, classes=classes, average=average)
            assert found == pytest.approx(expected)
    with pytest.raises(ValueError, match="others lack"):
        sh.label_roc_auc_score(["a", "a"], [[0.1], [0.2]], classes=["a"])


def test_ranked_lists_in_every_form():
    true, lists = [{"a", "c"}, {"b"}, {"a"}], [["b", "b", "a", "c"], ["c"], []]
    padded = np.array([["b", "a", "c"], ["c", "", ""], ["", "", ""]])
    pairs = [[("a", -2), ("b", -1), ("c", -3)], [("c", 0)], []]
    expected = pytest.approx({"precision@2": 1 / 6, "recall@3": 1 / 3})
    for given in ({"y_pred": lists}, {"y_score": lists}, {"y_pred": padded}, {"y_score": pairs}):
        assert sh.evaluate(true, measures=["precision@2", "recall@3"], **given) == expected
    result = sh.compare(true, [lists], metrics="recall@3", n_resamples=9)
    assert result.results["system 1"]["recall@3"]["score"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("name", "given", "message", "mend"),
    [
        ("precision@1", {"y_pred": [{"a", "b"}]}, "need an order", {"y_pred": [["a", "b"]]}),
        ("precision@1", {"y_pred": np.array([[1, 1]])}, "need an order", {"y_pred": [["a"]]}),
        ("neg_brier", {"y_score": [[2.0, -1.0]]}, "must be probabilities", {"y_score": [[1.0, 0]]}),
        ("neg_ece", {"y_score": [[0.9, 0.8]]}, "add up to 1.7", {"y_score": [[1.0, 0]]}),
    ],
)
def test_what_would_be_guessed_is_refused(name, given, message, mend):
    with pytest.raises(ValueError, match=message):
        sh.evaluate(["a"], measures=[name], classes=["a", "b"], **given)
    best = 0 if name.startswith("neg_") else 1
    assert sh.evaluate(["a"], measures=[name], classes=["a", "b"], **mend) == {name: best}


def test_roc_auc_needs_scores():
    true, lists = ["a", "b"], [["a", "b"], ["b", "a"]]
    with pytest.raises(ValueError, match="pass them as y_score"):
        sh.evaluate(true, lists, measures=["roc_auc"])
    with pytest.raises(ValueError, match="matrix of numbers"):
        sh.evaluate(true, y_score=lists, measures=["roc_auc"])
    assert sh.label_roc_auc_score(true, np.eye(2), classes=["a", "b"]) == 1


@pytest.mark.parametrize(
    ("counts", "message"), [({"A": 1}, "written alike"), ({"a": 9}, "n_train is 5")]
)
def test_psp_needs_counts_that_fit(counts, message):
    with pytest.raises(ValueError, match=message):
        sh.psp_at_k_score(["a"], [["a"]], k=1, train_counts=counts, n_train=5)
    assert sh.psp_at_k_score(["a"], [["a"]], k=1, train_counts={"a": 5}, n_train=5) == 1


PSP = {"measures": ["psp@1"], "train_counts": {"a": 2, "b": 5}, "n_train": 9}


def psp_of_batch(true, best):
    """An accumulator of one sample, as it comes back from a pickle."""
    return pickle.loads(pickle.dumps(sh.Accumulator(**PSP).update([true], [[best]])))


@pytest.mark.parametrize("order", list(itertools.permutations(["a", "unseen", "new"])))
def test_psp_accepts_batches_of_only_unseen_labels(order):
    total = sh.Accumulator(**PSP)
    for place, label in enumerate(order, 1):
        total.merge(psp_of_batch(label, "unseen"))
        if "a" in order[:place]:
            expected = sh.evaluate(list(order[:place]), [["unseen"]] * place, **PSP)
            assert total.compute() == pytest.approx(expected)
        else:
            with pytest.raises(ValueError, match="train_counts has none of the labels in use"):
                total.compute()


@pytest.mark.parametrize("label", ["b", "unseen"])
def test_psp_goes_on_from_the_two_sums_that_releases_have_stored(label):
    def stored():
        """One hit on "a": its weight over the same, in place of whatever is summed today."""
        weight = 1 + (math.log(9) - 1) * (2.5 / 3.5) ** 0.55
        sums = ratio_tally([weight], [weight], if_none="No sample has a true label.").sums()
        accumulator = psp_of_batch("a", "a")
        accumulator._totals = accumulator._totals._replace(sums={"psp@1": sums})
        return accumulator

    expected = pytest.approx(sh.evaluate(["a", label], [["a"], ["wrong"]], **PSP))
    assert stored().update([label], [["wrong"]]).compute() == expected
    assert psp_of_batch(label, "wrong").merge(stored()).compute() == expected


def single_labels(seed):
    edges, true, _ = random_problem(
        random.Random(seed), samples=8, fewest=1, most=1, most_parents=1
    )
    tree = sh.Hierarchy(edges, root=None)
    return tree, [next(iter(row)) for row in true], random.Random(seed).sample(tree.labels, 4)


@seeds
@forms
def test_distance_at_k(seed, form):
    (tree, true, classes), scores = single_labels(seed), tied_scores(seed, (8, 4))

    def height(node):
        return max((1 + height(child) for child in tree.children(node)), default=0)

    def cost(a, b, heights):
        common = (x for x in (a, *tree.ancestors(a)) if x in (b, *tree.ancestors(b)))
        return (a != b) * heights[next(common, None)]

    usual = {node: height(node) for node in (None, *tree)}
    for heights, k in itertools.product(
        [None, {x: 9.5 - h for x, h in usual.items() if h < 10}], [1, 3, 7]
    ):
        each = [
            np.mean([cost(t, classes[i], heights or usual) for x in orders(row) for i in x[:k]])
            for t, row in zip(true, scores)
        ]
        options = {"hierarchy": tree, "classes": classes, "heights": heights, "k": k}
        assert sh.distance_at_k(true, form(scores), **options) == pytest.approx(np.mean(each))


def test_distance_needs_enough_places_and_heights(taxa):
    with pytest.raises(ValueError, match="ranks only 1"):
        sh.distance_at_k(["cat"], [["dog"]], hierarchy=taxa, k=2)
    assert sh.distance_at_k(["cat"], [["dog", "cat"]], hierarchy=taxa, k=2) == 0.5
    with pytest.raises(ValueError, match="heights lacks None"):
        sh.mistake_severity(["cat"], ["oak"], hierarchy=taxa, heights={"animal": 1})
    assert sh.mistake_severity(["cat"], ["oak"], hierarchy=taxa, heights={None: 7}) == 7


@seeds
@forms
def test_violation_rate(seed, form):
    edges, true, _ = random_problem(random.Random(seed), samples=8)
    hierarchy = sh.Hierarchy(edges)
    classes = hierarchy.labels[:-1]
    scores = tied_scores(seed, (8, len(classes)))
    rows = [dict(zip(classes, row)) for row in scores]
    expected = np.mean([x[c] > x[p] for x in rows for p, c in set(edges) if p in x and c in x])
    found = sh.violation_rate(true, form(scores), hierarchy=hierarchy, classes=classes)
    assert found == pytest.approx(expected)


def test_violations_of_listed_scores_and_of_leaves(taxa):
    assert sh.violation_rate(["cat"], [{"cat": 0.5}], hierarchy=taxa) == 1 / 4
    with pytest.raises(ValueError, match="inner classes"):
        sh.violation_rate(["cat"], [[0.5, 0.5]], hierarchy=taxa, classes=["cat", "oak"])


@seeds
@forms
@pytest.mark.parametrize("depth", [None, 1])
def test_calibration(seed, form, depth, taxa):
    rng, leaves = np.random.default_rng(seed), ["cat", "dog", "oak", "rose"]
    scores, true = rng.multinomial(8, [0.25] * 4, 40) / 8, rng.integers(4, size=40)
    options = {"hierarchy": taxa, "id2label": leaves, "depth": depth}
    found = sh.evaluate(
        true, y_score=form(scores), measures=["neg_brier", "neg_log_loss", "neg_ece"], **options
    )
    if depth:
        scores, true = scores.reshape(40, 2, 2).sum(axis=2), true // 2
    best, indicators = scores.max(axis=1), np.eye(scores.shape[1])[true]
    right = (scores[range(40), true] == best) / (scores == best[:, None]).sum(axis=1)
    gaps = np.bincount(np.minimum(best * 10, 9).astype(int), right - best)
    assert [-x for x in found.values()] == pytest.approx(
        [
            ((scores - indicators) ** 2).sum(axis=1).mean(),
            log_loss(indicators, scores.astype(np.float32)),
            np.abs(gaps).sum() / 40,
        ]
    )


def test_calibration_is_of_the_predicted_labels_if_given():
    true, pred, options = ["a", "b"], ["b", "x"], {"classes": ["a", "b"]}
    scores = [[1.0, 0.0], [0.0, 1.0]]
    assert sh.expected_calibration_error(true, scores, **options) == 0
    assert sh.expected_calibration_error(true, scores, y_pred=pred, **options) == 1
    epoch = sh.Accumulator(["neg_ece"], **options).update(true, pred, y_score=scores)
    assert epoch.compute() == {"neg_ece": -1}
    with pytest.raises(ValueError, match="Every batch must have"):
        epoch.update(true, y_score=scores)


@seeds
def test_graded_ndcg_equals_trec_evals(seed, write, command):
    rng, items = random.Random(seed), [f"d{i}" for i in range(25)]
    qrels = {q: {x: rng.randint(-1, 3) for x in rng.sample(items, 9)} | {"top": 3} for q in "abcd"}
    run = {q: {x: rng.randrange(6) / 2 for x in rng.sample(items, 15)} for q in "abcd"}
    names = {"ndcg": "ndcg", "ndcg@5": "ndcg_cut_5", "map@5": "map_cut_5", "precision@5": "P_5"}
    files = (
        write("g", "".join(f"{q} 0 {d} {x}\n" for q in qrels for d, x in qrels[q].items())),
        write("p", "".join(f"{q} Q0 {d} 0 {x} t\n" for q in run for d, x in run[q].items())),
    )
    for level in (2, 1):
        wanted = {"ndcg", "ndcg_cut.5", "map_cut.5", "P.5", "Rprec"}
        each = pytrec_eval.RelevanceEvaluator(qrels, wanted, level).evaluate(run).values()
        peer = {key: np.mean([x[key] for x in each]) for key in next(iter(each))}
        flags = "retrieval", "-g", files[0], "-p", files[1], "--relevance-level", level
        scores = command.json(*flags, "-k", "5,all")["scores"]["documents"]
        assert {x: scores[x] for x in names} == pytest.approx(
            {x: peer[y] for x, y in names.items()}
        )
        scores = command.json(*flags, "--metrics", "r_precision")["scores"]["documents"]
        assert scores == pytest.approx({"r_precision": peer["Rprec"]})
    for sides in ((qrels, run), (io.read_trec_qrels(files[0]), io.read_trec_run(files[1]))):
        assert sh.mean_ndcg(*sides, k=5) == pytest.approx(peer["ndcg_cut_5"])


def test_xml_ranking_reference(reference, mesh):
    document = json.loads((reference / "fields/xml_ranking.json").read_text())
    counts = dict(zip(*np.unique(np.concatenate(mesh.true), return_counts=True)))
    whole = {"true": mesh.true, "ranked": mesh.pred, "train_counts": counts, "n_train": 999}
    for case in [*document["cases"], document["mesh"] | whole]:
        expected = {
            f"{name}@{k}": value
            for name in ("precision", "recall", "ndcg", "psp", "psndcg")
            for k, value in enumerate(case[name], 1)
        }
        sides = list(map(set, case["true"])), case["ranked"]
        params = {x: case[x] for x in ("train_counts", "n_train", "A", "B") if x in case}
        found = sh.evaluate(*sides, measures=expected, empty_truth="count", **params)
        assert found == pytest.approx(expected, abs=1e-8)
        table = sh.evaluate(*sides, suite="xmc", **params)
        assert table == {key: found[key] for key in table} and len(table) == 12


def test_distance_reference(reference):
    for case in cases(reference, "distance_at_k"):
        options = {"hierarchy": sh.Hierarchy(case["edges"]), "classes": case["classes"]}
        true, scores = case["true"], np.array(case["scores"])
        found = [sh.distance_at_k(true, scores, k=k, **options) for k in case["k"]]
        assert found == pytest.approx(case["distance_at_k"], abs=1e-8)
        ranking = sh.decode(scores / scores.sum(axis=1, keepdims=True), output="ranking", **options)
        for rule, given in (("plain", {"y_score": scores}), ("crm", {"y_pred": ranking})):
            expected = {key.replace("at_", "distance@"): x for key, x in case[rule].items()}
            table = sh.evaluate(true, suite="mistakes", **given, **options)
            assert table == pytest.approx(expected, abs=1e-8)


def test_violation_reference(reference):
    for case in cases(reference, "violation"):
        hierarchy, scores = sh.Hierarchy(case["edges"], root=None), np.array(case["scores"])
        options = {"hierarchy": hierarchy, "classes": sorted(hierarchy)}
        rate = sh.violation_rate([set()] * len(scores), scores, **options)
        assert rate * len(scores) * len(case["edges"]) == pytest.approx(case["violations"])


def test_calibration_reference(reference):
    for case in cases(reference, "calibration"):
        true, pred = np.array(case["true"]), np.array(case["pred"])
        for level, classes in enumerate(case["classes"]):
            names = {"neg_brier": "brier", "neg_log_loss": "log_loss", "neg_ece": "ece_fixed"}
            found = sh.evaluate(
                true[:, level],
                pred[:, level],
                y_score=np.array(case["proba_1024ths"][level]) / 1024,
                measures=names,
                classes=classes,
            )
            assert found == pytest.approx({x: -case[y][level] for x, y in names.items()}, abs=1e-6)


@pytest.mark.parametrize("step", [1, 3])
def test_many_integer_classes_score_as_their_names_do(step):
    """Rows are unsorted and of uneven length, with ties, stored zeros and repeated columns."""
    rng, classes = np.random.default_rng(step), np.arange(-5, 1200 * step - 5, step)
    lengths = np.append(rng.integers(12, size=40), 300 if step > 1 else 0)
    columns = rng.integers(30, size=lengths.sum())
    arrays = rng.integers(4, size=len(columns)) / 4, columns, np.append(0, lengths.cumsum())
    scores = sparse.csr_array(arrays, (len(lengths), len(classes)))
    true = [set(rng.choice(classes[:32], 4).tolist()) for _ in lengths]
    listed = [{} for _ in lengths]
    for row, column, value in zip(np.repeat(range(len(lengths)), lengths), columns, arrays[0]):
        listed[row][f"c{classes[column]}"] = listed[row].get(f"c{classes[column]}", 0) + value
    named = [{f"c{label}" for label in row} for row in true]
    measures = ["precision@3", "ndcg@5", "f1@4", "map", "r_precision", "psndcg@3"]
    options = {"measures": measures, "n_train": 99}
    counts = dict(zip(classes.tolist(), rng.integers(50, size=len(classes)).tolist()))
    by_name = {f"c{label}": count for label, count in counts.items()}
    expected = sh.evaluate(named, y_score=listed, train_counts=by_name, **options)
    for given in (classes, classes.tolist()):
        found = sh.evaluate(true, y_score=scores, classes=given, train_counts=counts, **options)
        assert found == pytest.approx(expected)


def test_integer_classes_serve_batches_and_groups_as_a_list_does():
    rng = np.random.default_rng(0)
    true, scores = rng.random((40, 6)) < 0.5, rng.random((40, 6))
    measures = ["precision@2", "flat_f1_macro", "map"]

    def results(classes):
        accumulator = sh.Accumulator(measures, classes=classes)
        for rows in (slice(25), slice(25, 40)):
            accumulator.update(true[rows], scores[rows] > 0.5, y_score=scores[rows])
            accumulator = pickle.loads(pickle.dumps(accumulator))
        options = {"y_score": scores, "measures": measures, "classes": classes}
        groups = sh.evaluate_by(true, scores > 0.5, groups=np.arange(40) % 2, **options)
        return accumulator.compute(), str(groups)

    assert results(np.arange(3, 9)) == results([3, 4, 5, 6, 7, 8])


@seeds
def test_stored_cells_are_found_in_rows_of_any_length_and_order(seed, monkeypatch):
    monkeypatch.setattr("sklearn_hier._utils.arrays._SEARCHED_TOGETHER", 7)
    rng = np.random.default_rng(seed)
    columns = [rng.permutation(12)[:length] for length in rng.integers(1 + 2 * seed, size=9)]
    indptr = np.cumsum([0, *map(len, columns)])
    values = rng.integers(-1, 2, size=indptr[-1]).astype(float)
    matrix = sparse.csr_array((values, np.concatenate(columns), indptr), (9, 12))
    expected = np.full((9, 13), -np.inf)  # The last is column -1, which stands for no column.
    expected[np.repeat(range(9), np.diff(indptr)), matrix.indices] = values
    rows, asked = np.repeat(range(9), 13), np.tile([*range(12), -1], 9)
    found, is_stored = stored_at(matrix, rows, asked)
    assert found.tolist() == expected.ravel().tolist()
    assert is_stored.tolist() == np.isfinite(found).tolist()


def test_samples_without_any_score_give_their_truth_no_probability(taxa):
    assert sh.brier_loss(["cat", "dog"], [{}, {}]) == 1
    assert sh.brier_loss(["cat", "dog"], [{}, {}], hierarchy=taxa, depth=1) == 1
    scores, sites = [{"cat": 0.5}, {}], ["north", "south"]
    by = sh.evaluate_by(["cat", "dog"], y_score=scores, groups=sites, measures="neg_brier", ci=True)
    assert dict(by) == {"north": {"neg_brier": -0.25}, "south": {"neg_brier": -1}}
