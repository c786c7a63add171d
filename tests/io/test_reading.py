"""A table is read rightly, or asked about and then read rightly. Never is it misread."""

import json
from collections import Counter

import pytest

from sklearn_hier import FileFormatError, Hierarchy
from sklearn_hier.io import read_labels, read_scores
from tests.helpers import saved_files, saved_forms
from tests.helpers.saved_files import offers, run

TAXA = "animal\tcat\nanimal\tdog\nplant\toak\nplant\trose\n"
TRUTH = "d1\tcat\nd2\tdog\nd3\toak\nd4\tcat\n"


def test_generated_files():
    counts, faults = saved_files.survey(range(40))
    assert faults == []
    assert counts["clear and right"] >= 0.7 * counts["clear"] > 7


@pytest.mark.parametrize("form", saved_forms.FORMS)
def test_generated_forms(form, tmp_path):
    outcomes = Counter(saved_forms.outcome(form, seed, tmp_path) for seed in range(20))
    assert set(outcomes) <= {"right", "asked"}
    assert outcomes["right"] >= 4


@pytest.mark.parametrize("form", saved_forms.FORMS)
def test_read_as_repeats_the_report(form, tmp_path):
    n_repeated = 0
    for seed in range(100, 112):
        arguments, _, names = saved_forms.FORMS[form](seed, tmp_path)
        if report := run(arguments)[0] or run(arguments + names)[0]:
            assert run(arguments + report["read_as"])[0] == report, seed
            n_repeated += 1
    assert n_repeated > 6


def test_a_question_shows_the_columns_and_suggests_none(write, command):
    rows = "sku,human,model_a,model_b\nA-1,cat,cat,dog\nA-2,dog,cat,unicorn\nA-3,oak,oak,dog\n"
    assert command.refusal("-g", write("r", rows), "-p", "r", "-H", write("h", TAXA)) == (
        "sklearn-hier: error: r: it does not say which columns hold the truth and the "
        "predictions.\n"
        "  column     examples      distinct  in the hierarchy\n"
        "  1 sku      A-1, A-2             3                0%\n"
        "  2 human    cat, dog             3              100%\n"
        "  3 model_a  cat, cat             2              100%\n"
        "  4 model_b  dog, unicorn         2               50%\n"
        "  Name them with --true-column and --pred-column. If they are the steps of a path, add "
        "--levels.\n"
    )


def test_numbers_and_headings_are_not_mixed(write, command):
    flags = "-g", write("g", "id,0,1,2\na,1,0,0\nb,0,0,1\n"), "-p", write("p", "a,0\nb,2\n")
    assert "only some are headings" in command.refusal(*flags, "--true-column", "2,3,4")
    assert command.json(*flags, "--true-column", "2-4")["scores"]["flat_f1"] == 1


def offered_scores(command, *flags):
    """The flat F1 under each reading that is offered."""
    lines = offers(command.refusal(*flags))
    return [command.json(*flags, *line)["scores"]["flat_f1"] for line in lines]


@pytest.mark.parametrize("header", ["", "id,label\n", "Nr,Befund\n"])
def test_labels_that_are_0_and_1(header, write, command):
    truth, answers = "0,1\n1,1\n2,0\n3,0\n", "0,1\n1,0\n2,0\n3,0\n"
    report = command.json("-g", write("g", header + truth), "-p", write("p", header + answers))
    assert (report["n_samples"], report["scores"]["flat_f1"]) == (4, 0.75)


def test_blank_and_uncertain_cells(write, command):
    truth = write("g", "id,cat,dog\nd1,1,\nd2,-1,1\nd3,0,1\n")
    flags = "-g", truth, "-p", write("p", "d1,cat\nd2,dog\nd3,dog\n")
    assert offered_scores(command, *flags) == pytest.approx([1, 6 / 7, 6 / 7, 6 / 8])


def test_a_mark_that_could_be_a_class(write, command):
    truth, answers = "1\tNone\n2\tNone\n3\tcat\n4\tdog\n", "1\tNone\n2\tcat\n3\tcat\n4\tdog\n"
    flags = "-g", write("g", truth), "-p", write("p", answers)
    assert offered_scores(command, *flags) == pytest.approx([1, 4 / 5, 3 / 4])
    report = command.json(*flags, "-H", write("h", TAXA + "plant\tNone\n"))
    assert report["scores"]["flat_f1"] == 3 / 4


def test_a_hierarchy_proves_a_separator(write, command):
    flags = "-g", write("g", "1\tcat;oak\n2\tdog\n3\toak\n")
    flags += "-p", write("p", "1\toak\n2\tdog;rose\n3\toak\n")
    assert offered_scores(command, *flags) == pytest.approx([3 / 4, 1 / 3, 1 / 3])
    assert command.json(*flags, "-H", write("h", TAXA))["scores"]["flat_f1"] == 3 / 4


def test_each_file_has_its_own_column_of_ids(write, command):
    truth = "id,accession,label\n1,P3,cat\n2,P1,dog\n3,P2,oak\n"
    flags = "-g", write("g", truth), "-p", write("p", "label,protein\ndog,P1\noak,P2\ncat,P3\n")
    assert "which column holds the ids" in command.refusal(*flags)
    report = command.json(*flags, "--id-column", "g=accession", "--id-column", "p=protein")
    assert (report["scores"]["flat_f1"], report["passed_over"]) == (1, {"g": ["id"]})


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ("d1\ncat\t0.9\ndog\t0.1\nd2\ndog\t0.8\n", "seem to head sections"),
        ("# A\nd1\tcat\t0.9\nd2\tdog\t0.4\n# B\nd1\tcat\t0.2\n", "an earlier section"),
        ("id,cat,dog,oak\nd1,1,0,0\nd2,1,0,0\nd3,0,0,1\nSum,2,0,1\n", "a row of totals"),
    ],
)
@pytest.mark.parametrize("subcommand", ["evaluate", "retrieval"])
def test_sections_and_totals_are_named(answers, cause, subcommand, write, command):
    flags = subcommand, "-g", write("g", TRUTH), "-p"
    assert cause in command.refusal(*flags, write("p", answers))
    assert command.json(*flags, write("p", "# A\nd1\tcat\t0.9\n# B\nd2\tdog\t0.4\n"))["scores"]


@pytest.mark.parametrize("marked", ["g", "p", "h", "gp"])
def test_addresses_between_angle_brackets(marked, write, command):
    texts = {"g": "1\t{cat}\n2\t{oak}\n", "p": "1\t{dog}\n2\t{oak}\n"}
    texts["h"] = "{animal}\t{cat}\n{animal}\t{dog}\n{plant}\t{oak}\n"
    for name, text in texts.items():
        form = "<http://example.org/{}>" if name in marked else "http://example.org/{}"
        write(name, text.format(**{x: form.format(x) for x in TAXA.split()}))
    scores = command.json("-g", "g", "-p", "p", "-H", "h")["scores"]
    assert (scores["flat_f1"], scores["hierarchical_f1"]) == (0.5, 0.75)


@pytest.mark.parametrize("names_its_classes", [True, False])
def test_json_with_ids_beside_a_matrix(names_its_classes, write, command):
    document = {
        "ids": ["d4", "d3", "d2", "d1"],
        "probabilities": [[0.8, 0.2]] * 2 + [[0.3, 0.7]] * 2,
    }
    flags = ["--classes", write("c", "cat\ndog\n")]
    if names_its_classes:
        document, flags = document | {"classes": ["cat", "dog"]}, []
    flags += ["-g", write("g", TRUTH), "-p", write("p", json.dumps(document)), "--top-k", 1]
    report = command.json(*flags)
    assert (report["scores"]["flat_f1"], report["n_without_column"]) == (0.5, 1)


def test_the_functions_ask_in_keywords(write):
    path = write("p", "id,Vorschlag,Ort\nd1,cat,north\nd2,oak,south\n")
    for evidence in {}, {"other": write("g", TRUTH)}, {"hierarchy": Hierarchy([("oak", "cat")])}:
        with pytest.raises(FileFormatError, match="Name the labels with label_column='COLUMN'"):
            read_labels(path, **evidence)
    assert read_labels(path, label_column="Vorschlag") == {"d1": ("cat",), "d2": ("oak",)}
    with pytest.raises(FileFormatError, match="which columns hold the labels"):
        read_labels(write("both", "id,label,pred\nd1,cat,dog\nd2,oak,oak\n"))
    assert read_labels(write("sure", "id,label,score\nd1,cat,0.5\n")) == {"d1": ("cat",)}
    matrix = write("m", "id,cat,dog,seconds\nd1,2.5,-1.5,31.5\nd2,-0.5,1.5,47.5\n")
    assert read_scores(matrix, other="g", score_column="cat,dog").classes == ["cat", "dog"]


def test_ranks_keep_their_order(write):
    path = write("run", "q\tb\t2\nq\ta\t1\nr\tc\t1\nr\ta\t2\n")
    for options in ({}, {"layout": "ranks"}):
        assert read_labels(path, **options) == {"q": ("a", "b"), "r": ("c", "a")}
    _, classes, scores = read_scores(path, layout="ranks")
    assert [classes[best] for best in scores.toarray().argmax(axis=1)] == ["a", "c"]


@pytest.mark.parametrize(
    ("text", "is_one_side"),
    [
        (TRUTH, True),
        ("d1\tcat\toak\nd2\tdog\nd3\toak\tcat\n", True),
        ("id,cat,dog,oak\nd1,1,0,1\nd2,0,1,0\n", True),
        ("d1\tcat\tcat\nd2\tdog\nd3\toak\tcat\n", False),
        ("id,true_cat,true_dog,pred_cat,pred_dog\nd1,1,0,1,0\nd2,0,1,1,0\n", False),
    ],
)
def test_only_a_file_of_one_side_is_scored_against_itself(text, is_one_side, write, command):
    flags = "-g", write("f", text), "-p", "f"
    if is_one_side:
        assert command.json(*flags)["scores"]["flat_f1"] == 1
    else:
        assert "--true-column" in command.refusal(*flags)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_classes_are_not_taken_for_ids(separator, write):
    truth = write("truth.txt", "cat oak\ndog rose oak\nrose cat\n".replace(" ", separator))
    system = write("run.txt", "cat rose\ndog rose\nrose dog oak\n".replace(" ", separator))
    taxa = write("taxa.tsv", TAXA)
    arguments = ["-g", str(truth), "-p", str(system), "-H", str(taxa), "--format", "json"]
    assert "would be its ids, but holds labels" in run(arguments)[1]
    as_labels = run([*arguments, "--lines", "--delimiter", separator])[0]["scores"]
    as_ids = run([*arguments, "--id-column", "1", "--layout", "rows"])[0]["scores"]
    assert (as_labels["flat_f1"], as_ids["flat_f1"]) == pytest.approx((4 / 7, 1 / 4))


def with_repeats(n_documents, score=""):
    """Twenty documents with two labels, of which the last few have the second one three times."""
    rows = [(n, label) for n in range(20) for label in ("cat", "oak")]
    rows += [(n, "oak") for n in range(20 - n_documents, 20)] * 2
    return "".join(f"d{n}\t{label}{score}\n" for n, label in sorted(rows))


def test_a_label_may_repeat_in_a_tenth_of_the_documents(write):
    labels = read_labels(write("few", with_repeats(2)))
    assert labels == {f"d{n}": ("cat", "oak") for n in range(20)}
    with pytest.raises(FileFormatError, match="a label twice, as 'd17' has 'oak'"):
        read_labels(write("many", with_repeats(3)))


def test_repeats_among_scores_are_a_share_of_the_entries(write):
    """Five pairs repeat among 50 entries, and six among 52."""
    scores = read_scores(write("few", with_repeats(5, "\t0.5"))).scores
    assert scores.toarray().tolist() == [[0.5, 0.5]] * 20
    with pytest.raises(FileFormatError, match="a label twice, as 'd14' has 'oak'"):
        read_scores(write("many", with_repeats(6, "\t0.5")))


@pytest.mark.parametrize("header", ["id,label,score", "protein,term,confidence"])
def test_scores_that_have_lost_their_labels(header, write):
    """As a table without columns, they would score 0."""
    path = write("lost.csv", f"{header}\nd1,,0.9\nd1,,0.2\nd2,,0.7\n")
    with pytest.raises(FileFormatError, match="no predicted label at all"):
        read_scores(path)
