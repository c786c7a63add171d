import json

import numpy as np
import pytest

from sklearn_hier import FileFormatError
from sklearn_hier.io import read_labels, read_weka_predictions
from tests.helpers.file_texts import CSV, NO_IDS, OLD

NAMES = [
    "a",
    "b",
    "c",
    "Crohn's disease",
    "e",
    "f",
    "HER2 +",
    "h",
    "i",
    "Respiratory/A",
    "Respiratory/B",
]
ARFF = "@relation r\n@attribute docId string\n@attribute class {%s}\n@data\n"


def test_cut_names_stay_apart(write):
    weka = read_weka_predictions(write("p", OLD))
    assert weka.ids == ["d1", "O'Brien (2)", "003", "d4"]
    assert weka.y_true == ["Respira [10]", "Crohn's", None, "Respira [11]"]
    assert weka.y_pred == ["Respira [11]", "Crohn's", "HER2 +", None]
    assert weka.cut_classes == {"Respira [10]", "Respira [11]", "Crohn's"}


def test_cut_names_are_not_matched_between_systems(write, command):
    assert "--weka-header" in command.refusal("compare", "-w", "-p", write("p", OLD), "-p", "p")


def test_header_gives_full_names(write, command):
    header = write("h", ARFF % ",".join(f'"{name}"' for name in NAMES))
    assert read_weka_predictions(write("p", OLD), header=header).y_pred[:2] == [NAMES[10], NAMES[3]]
    truth = f"d1\t{NAMES[9]}\nO'Brien (2)\t{NAMES[3]}\n003\t?\nd4\t{NAMES[10]}\n"
    flags = ["-w", "-p", "p", "-g", write("g", truth), "--label-separator", "g=none"]
    assert "--weka-header" in command.refusal(*flags)
    report = command.json(*flags, "--weka-header", header)
    assert (report["n_samples"], report["n_missing"], report["n_unlabelled"]) == (3, 1, 1)
    assert report["scores"]["any_correct"] == pytest.approx(1 / 3)
    with pytest.raises(FileFormatError, match="no attribute declares"):
        read_weka_predictions("p", header=write("h", ARFF % "x,y"))


@pytest.mark.parametrize("text", [CSV, CSV.replace("\n", "\r\n"), "\ufeff" + CSV.rstrip()])
def test_csv_that_is_not_csv(write, text):
    weka = read_weka_predictions(write("p", text))
    assert (weka.ids, weka.y_pred) == (["note 1, page 2", "d2"], ["lung, upper", "HER2 +"])
    assert weka.y_score.tolist() == [[0.1, 0.9], [1, 0]]


def test_rows_are_never_joined_by_position(write, command):
    flags = ["-w", "-p", write("p", NO_IDS)]
    assert command.json(*flags, "-g", write("g", "d1\ta\nd2\tb\n"))["per_class"]["b"]["tp"] == 1
    assert "disagree" in command.refusal(*flags, "-g", write("g", "d1\ta\nd2\ta\n"))
    assert "no ids" in command.refusal(*flags, "-b", write("b", "1\t0\n2\t1\n"))
    for rows, ids in (("x,b\ny,a\n", ["x", "y"]), ("x,a\ny,b\n", None)):
        assert read_weka_predictions("p", header=write("h", ARFF % "a,b" + rows)).ids == ids


def test_actual_class_must_agree_with_the_truth(write, command):
    truth = write("g", "note 1, page 2\tlung, upper\nd2\tHER2 +\n")
    assert "p, line 3: the actual class of 'd2'" in command.refusal(
        "-w", "-p", write("p", CSV), "-g", truth
    )


def test_the_scripts_own_form(write, command):
    def listing(first, second):
        return (
            f"model\n==Predictions==\nd1.json {first} 0.9 0.1\nd2.json {second} 0.6 0.4\nTotal: 2\n"
        )

    flags = [
        "-w",
        "-p",
        write("p", listing("Flu", "Flu")),
        "-g",
        write("g", "d1\tFlu\nd2\tother\n"),
    ]
    assert command.json(*flags)["scores"]["any_correct"] == 0.5
    flags += ["-bw", "-b", write("b", listing("cancer", "nocancer"))]
    assert command.json(*flags)["scores"]["any_correct"] == 1
    write("b", listing("ill", "well"))
    assert "--filter-negative" in command.refusal(*flags)
    flags += ["--filter-negative", "well"]
    assert command.json(*flags)["scores"]["any_correct"] == 1
    write("p", listing("Flu", "Flu").replace(" 0.4\nTotal: 2\n", ""))
    assert "cut off" in command.refusal(*flags)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OLD[:-12], "line 6.*cut off"),
        (OLD + OLD, "second table"),
        (NO_IDS.replace("1:a", "2:a"), "class 2 is 'a' here"),
        (" inst# actual predicted error\n 1 1.3 1.2 -0.1\n", "regression"),
        ("<?xml version='1.0'?>", "XML"),
        ("=== Summary ===", "no Weka predictions"),
        (ARFF % "a", "no predictions"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(FileFormatError, match=message):
        read_weka_predictions(write("p", text))


def test_every_reference_file_gives_wekas_counts(reference, command):
    folder = reference / "weka"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    checked = 0
    for name, about in expected["files"].items():
        if not about.get("rows_give_confusion_matrix") or name.endswith((".xml", ".html")):
            continue
        run, weka = expected["runs"][about["run"]], read_weka_predictions(folder / name)
        matrix = np.zeros_like(run["confusion_matrix"])
        for true, pred in zip(weka.y_true, weka.y_pred):
            if true and pred:
                matrix[weka.classes.index(true), weka.classes.index(pred)] += 1
        assert (len(weka.y_pred), matrix.tolist()) == (about["rows"], run["confusion_matrix"]), name
        flags = ["-w", "-p", folder / name]
        report = command.json(*flags)
        assert report["n_samples"] == run["total"], name
        assert sum(own["tp"] for own in report["per_class"].values()) == run["correct"], name
        if "truth" in about:
            flags += [
                "-g",
                folder / about["truth"],
                "--weka-header",
                folder / name.split("/")[0] / "train.arff",
            ]
            if about["ids_match_truth"]:
                assert set(weka.ids) <= set(read_labels(folder / about["truth"]))
                per_class = command.json(*flags, "--missing", "skip")["per_class"]
                for label, own in per_class.items():
                    assert own["recall"] == pytest.approx(
                        run["per_class"][label]["recall"] or 0, abs=6e-4
                    )
            else:
                assert command.refusal(*flags)
        checked += 1
    assert checked > 70


def test_reference_edge_cases(reference, command):
    edge, icd = reference / "weka/edge", reference / "weka/icd"
    for name in ("w39_graves_explorer_errors.arff", "w39_graves_explorer_plain_p1.txt"):
        assert "Graves' disease" in read_weka_predictions(edge / name).y_true
    for version in ("w36", "w39"):
        flags = ["-w", "-p", edge / f"{version}_unlabelled_p1.txt"]
        assert "-g" in command.refusal(*flags)
        assert command.json(*flags, "-g", icd / "truth_test.tsv")["scores"][
            "flat_f1"
        ] == pytest.approx(29 / 39)
        assert "regression" in command.refusal("-w", "-p", edge / f"{version}_regression_p1.txt")
    flags = ["-w", "-p", edge / "w39_cp1252_p1.txt"]
    assert "--encoding" in command.refusal(*flags)
    assert command.json(*flags, "--encoding", "cp1252")["n_samples"] == 39
    assert (
        read_weka_predictions(icd / "w36_test_p0.txt", header=icd / "test.arff").ids[0] == "doc101"
    )


@pytest.mark.parametrize("tail", ["", "Total 2\n", "Total 2\nCorrect of all 1 2\n"])
def test_listing_with_any_total_lines(write, tail):
    text = f"==Predictions==\nd1 a 0.9 0.1\nTotal 1\nd2 b 0.6 0.4\n{tail}"
    result = read_weka_predictions(write("p", text))
    assert dict(zip(result.ids, result.y_pred)) == {"d1": "a", "d2": "b"}


def test_actual_class_among_look_alikes(write, command):
    attributes = "".join(
        f"@attribute {x} {{no,yes}}\n" for x in ("ill", "smoker", "classification")
    )
    path = write("p", f"@relation r\n{attributes}@data\nyes,no,yes\nno,yes,no\n")
    assert "'ill', 'smoker'" in command.refusal("-w", "-p", path)
    assert command.json("-w", "-p", path, "--true-column", "ill")["scores"]["flat_f1"] == 1
    assert read_weka_predictions(path, target="smoker").y_true == ["no", "yes"]
