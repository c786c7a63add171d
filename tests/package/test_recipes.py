"""The recipes against answers worked out by hand. test_docs.py checks what they print.

Those for deep learning run our side on stand-in data, and whole where their library is installed.
"""

import doctest
import re
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from examples import product_categories
from tests.helpers import ROOT, blocks
from tests.helpers.strategies import Tensor

# The classes are cat, dog, oak and rose. The first guess is right, the second is a sibling of the
# truth, and the third is in the other branch, with the truth last.
TRUE_IDS = np.array([0, 0, 2])
LOGITS = np.array([[2, 1, -1, -2], [-1, 2, -2, -3], [2, -1, -3, -2]], dtype=np.float32)
LCA_F1 = (1 + 1 / 2 + 1 / 3) / 3


def run_recipe(name, only_with=""):
    """The names that a recipe's blocks define, or those of its blocks that hold some text."""
    names = {}
    for _, text in blocks(ROOT / "docs/recipes" / name):
        if only_with in text:
            exec(doctest.script_from_examples(text) if text.startswith(">>>") else text, names)
    return names


class Logits(Tensor):
    def argmax(self, dim):
        return Tensor(self.values.argmax(dim))


def test_trainer_metrics_for_one_label():
    compute = run_recipe("hugging-face.md", only_with="sh.evaluate")["compute_metrics"]
    scores = compute(SimpleNamespace(predictions=LOGITS, label_ids=TRUE_IDS))
    assert type(scores) is dict
    assert scores == pytest.approx({"flat_f1": 1 / 3, "lca_f1": LCA_F1, "recall_at_2": 2 / 3})


def test_trainer_metrics_for_several_labels():
    compute = run_recipe("hugging-face.md", only_with="sh.evaluate")["compute_multi_label_metrics"]
    indicators = np.eye(4, dtype=np.float32)[TRUE_IDS]
    scores = compute(SimpleNamespace(predictions=LOGITS, label_ids=indicators))
    assert (scores["flat_precision"], scores["flat_recall"]) == pytest.approx((1 / 4, 1 / 3))
    assert scores["hierarchical_recall"] == pytest.approx(3 / 6)


def test_validation_over_uneven_batches():
    validate = run_recipe("pytorch.md", only_with="sh.Accumulator")["validate"]
    batches = [(LOGITS[rows], Tensor(TRUE_IDS[rows])) for rows in (slice(2), slice(2, 3))]
    scores = validate(Logits, batches)
    assert type(scores) is dict
    assert scores == pytest.approx({"hierarchical_f1": 0.5, "lca_f1": LCA_F1, "recall_at_2": 2 / 3})


def test_trainer_keeps_the_checkpoint_with_the_best_lca_f1(tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.chdir(tmp_path)
    state = run_recipe("hugging-face.md")["trainer"].state
    epochs = [entry["eval_lca_f1"] for entry in state.log_history if "eval_lca_f1" in entry]
    assert state.best_metric == max(epochs) == epochs[-1] > 0.7


def test_pytorch_checkpoint_opens_with_its_scores(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    best = run_recipe("pytorch.md")["best"]
    assert torch.load("best.pt", weights_only=True)["scores"]["lca_f1"] == best > 0.8


def test_merged_partitions_score_as_the_whole_frame():
    names = run_recipe("dask.md")
    true, pred = names["rows"]["true"], names["rows"]["pred"]
    is_right = true == pred
    is_in_branch = true.isin(["cat", "dog"]) == pred.isin(["cat", "dog"])
    assert len(names["parts"]) == 4
    assert names["result"] == pytest.approx(
        {
            "flat_f1_macro": f1_score(true, pred, average="macro"),
            "hierarchical_f1": (is_right.mean() + is_in_branch.mean()) / 2,
            "lca_f1": np.select([is_right, is_in_branch], [1, 1 / 2], 1 / 3).mean(),
        }
    )


def test_common_taxonomy_refuses_a_label_that_the_table_forgets():
    names = run_recipe("taxonomy-versions.md")
    del names["to_common"]["Woks"]
    with pytest.raises(ValueError, match="'Woks'"):
        names["scores"](hierarchy=names["common"].with_spellings(names["to_common"]))


def test_product_answers_have_the_least_expected_cost(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_recipe("product-categories.md")
    answers = [*names["shop"].labels, None]
    prices = [
        [2 if answer is None else names["price"](true, answer) for answer in answers]
        for true in names["model"].classes_
    ]
    expected = names["probabilities"] @ np.array(prices)
    chosen = [answers.index(answer) for answer in names["answers"]]
    assert expected[np.arange(len(chosen)), chosen] == pytest.approx(expected.min(axis=1))


def test_product_example_automates_less_at_each_level_and_saves_costs(tmp_path, capsys):
    product_categories.main(str(tmp_path / "page.html"))
    output = capsys.readouterr().out
    department, aisle, shelf = map(int, re.findall(r"^\w+ +(\d+)%$", output, re.M))
    person, likeliest, least = map(float, re.findall(r"^[a-z ]+ (\d\.\d\d)$", output, re.M))
    assert department > aisle > shelf > 0
    assert 2 * least < likeliest < person == product_categories.PRICE_OF_A_PERSON
    page = (tmp_path / "page.html").read_text("utf-8")
    assert any(title in page for title in product_categories.load()["title"])
