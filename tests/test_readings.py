"""A table is read as the evidence proves, or its readings are offered. Never is it misread."""

import json
import shlex
from collections import Counter

import pytest

from sklearn_hier import FileFormatError, Hierarchy
from sklearn_hier.io import read_hierarchy, read_labels, read_scores
from tests import saved_files, saved_forms
from tests.saved_files import offers, run
from tests.test_files import CASES, flags_for
from tests.test_more_files import CASES as MORE_CASES

TAXA = "animal\tcat\nanimal\tdog\nplant\toak\nplant\trose\n"
TRUTH = "d1\tcat\nd2\tdog\nd3\toak\nd4\tcat\n"


def test_generated_files():
    counts, faults = saved_files.survey(range(40))
    assert [fault for fault in faults if fault[0] != "offered"] == []
    assert counts["clear and right"] == counts["clear"] > 10
    assert counts["right"] >= 0.65 * 80


@pytest.mark.parametrize("form", saved_forms.FORMS)
def test_generated_forms(form, tmp_path):
    outcomes = Counter(saved_forms.outcome(form, seed, tmp_path) for seed in range(30))
    assert set(outcomes) <= {"right", "offered"}
    assert outcomes["right"] >= 10


def scored(arguments):
    """The arguments with which the files are scored, and the report."""
    report, message = run(arguments)
    if report is None:
        arguments = arguments + offers(message)[0]
        report, _ = run(arguments)
    return arguments, report


@pytest.mark.parametrize("form", saved_forms.FORMS)
def test_read_as_repeats_the_report(form, tmp_path):
    n_repeated = 0
    for seed in range(100, 112):
        given, _ = saved_forms.FORMS[form](seed, tmp_path)
        arguments, report = scored(given)
        if report is not None:
            assert run(given + report["read_as"])[0] == report, seed
            assert run(arguments + report["read_as"])[0] == report, seed
            n_repeated += 1
    assert n_repeated > 6


@pytest.mark.parametrize(
    ("verdict", "want", "flags", "files"), [x for x in CASES + MORE_CASES if x.values[0] == "right"]
)
def test_read_as_repeats_each_case(verdict, want, flags, files, write, command):
    arguments = flags_for(flags, files, write)
    report = command.json(*arguments)
    assert command.json(*arguments, *report["read_as"]) == report


@pytest.mark.parametrize("seed", range(30))
def test_doubled_rows_are_read_alike(seed, tmp_path):
    case = saved_files.generate(seed)
    arguments, _ = saved_files.save(case, 5 if seed % 2 else 12, tmp_path)
    report, message = run(arguments)
    for side in "gp":
        lines = (tmp_path / side).read_text().splitlines(keepends=True)
        (tmp_path / side).write_text("".join(lines + lines[bool(case.styles[side].names) :]))
    doubled, message_on_doubled = run(arguments)
    assert (doubled, offers(message_on_doubled)) == (report, offers(message))


def offered_scores(command, *flags):
    """The flat F1 under each reading that is offered."""
    lines = offers(command.refusal(*flags))
    return [command.json(*flags, *line)["scores"]["flat_f1"] for line in lines]


@pytest.mark.parametrize("header", ["", "id,label\n", "Nr,Befund\n"])
def test_labels_that_are_0_and_1(header, write, command):
    truth, answers = "0,1\n1,1\n2,0\n3,0\n", "0,1\n1,0\n2,0\n3,0\n"
    report = command.json("-g", write("g", header + truth), "-p", write("p", header + answers))
    assert (report["n_samples"], report["scores"]["flat_f1"]) == (4, 0.75)


def test_a_column_without_a_heading_is_offered_both_ways(write, command):
    flags = "-g", write("g", TRUTH), "-p", write("my run", TRUTH.replace("\n", "\tnorth\n"))
    assert offered_scores(command, *flags) == [1, pytest.approx(2 / 3)]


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
    answers = "label,protein\ndog,P1\noak,P2\ncat,P3\n"
    report = command.json("-g", write("g", truth), "-p", write("p", answers))
    assert (report["scores"]["flat_f1"], report["passed_over"]) == (1, {"g": ["id"]})


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ("d1\ncat\t0.9\ndog\t0.1\nd2\ndog\t0.8\n", "seems to head a section"),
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


def test_the_functions_offer_keywords_and_take_evidence(write):
    path = write("p", "id,Vorschlag,Ort\nd1,cat,north\nd2,oak,south\n")
    with pytest.raises(FileFormatError, match=r"\n    label_column='Vorschlag', layout='rows'  #"):
        read_labels(path)
    labels = {"d1": ("cat",), "d2": ("oak",)}
    assert read_labels(path, label_column="Vorschlag", layout="rows") == labels
    assert read_labels(path, other=write("g", TRUTH)) == labels
    assert read_labels(path, hierarchy=Hierarchy([("animal", "cat"), ("plant", "oak")])) == labels
    matrix = write("m", "id,cat,dog,seconds\nd1,2.5,-1.5,31.5\nd2,-0.5,1.5,47.5\n")
    assert read_scores(matrix, other="g", score_column="cat,dog").classes == ["cat", "dog"]


def test_ranks_keep_their_order(write):
    path = write("run", "q\tb\t2\nq\ta\t1\nr\tc\t1\nr\ta\t2\n")
    for options in ({}, {"layout": "ranks"}):
        assert read_labels(path, **options) == {"q": ("a", "b"), "r": ("c", "a")}
    _, classes, scores = read_scores(path, layout="ranks")
    assert [classes[best] for best in scores.toarray().argmax(axis=1)] == ["a", "c"]


def test_a_code_list_gives_titles_and_needs_a_flag_to_nest(write, command):
    codes = write("h", "code,name\nA,Beasts\nA01,Cats\nA02,Dogs\nB,Plants\nB01,Oaks\n")
    nested = read_hierarchy(codes, layout="prefix")
    assert (nested.parents("A02"), nested.title("A02")) == (("A",), "Dogs")
    flags = "-g", write("g", "1\tA01\n"), "-p", write("p", "1\tA02\n"), "-H", codes
    (offer,) = offers(command.refusal(*flags))
    assert shlex.join(offer) == "--layout h=prefix --id-column h=code"
    assert command.json(*flags, *offer)["scores"]["hierarchical_f1"] == 0.5


def test_namesakes_in_a_table_of_levels_stay_apart(write):
    with pytest.raises(FileFormatError, match="line 3: 'TOYS' is nearly 'Toys'"):
        read_hierarchy(write("h", "Tier 1,Tier 2\nToys,Cars\nTOYS,Dolls\nToys,Kites\n"))
    levels = read_hierarchy(write("h", "Tier 1,Tier 2\nToys,Cars\nToys,Other\nFood,Other\n"))
    assert levels.children("Toys") == ("Cars", "Toys > Other")
    with pytest.raises(ValueError, match="the name of several classes"):
        levels.parents("Other")


def test_the_labels_in_use_choose_among_layouts(write):
    text = "key,up,Tier 1,Tier 2\n1,,Toys,\n2,1,Toys,Cars\n3,1,Toys,Dolls\n4,,Food,\n5,4,Food,Tea\n"
    with pytest.raises(FileFormatError, match="several layouts"):
        read_hierarchy(write("h", text))
    assert read_hierarchy("h", labels=["Tea"]).parents("Tea") == ("Food",)
    assert read_hierarchy("h", labels=[5]).parents("5") == ("4",)


def test_obo_escapes_and_contested_alt_ids(write):
    terms = ["id: X\\:1\nalt_id: old", "id: X\\:2\nalt_id: old\nis_a: X:1 ! one\nname: a\\Wb\\\\c"]
    ontology = read_hierarchy(write("h", "".join(f"[Term]\n{term}\n\n" for term in terms)))
    assert (ontology.parents("X:2"), ontology.title("X:2")) == (("X:1",), "a b\\c")
    with pytest.raises(ValueError, match="an alt_id of several terms"):
        ontology.parents("old")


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
        assert "in this one file" in command.refusal(*flags)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_classes_are_not_taken_for_ids(separator, write):
    truth = write("truth.txt", "cat oak\ndog rose oak\nrose cat\n".replace(" ", separator))
    system = write("run.txt", "cat rose\ndog rose\nrose dog oak\n".replace(" ", separator))
    taxa = write("taxa.tsv", TAXA)
    arguments = ["-g", str(truth), "-p", str(system), "-H", str(taxa), "--format", "json"]
    report, message = run(arguments)
    assert report is None
    assert "may have no ids" in message
    as_labels, as_ids = (run(arguments + flags)[0]["scores"] for flags in offers(message))
    assert as_labels["flat_f1"] == pytest.approx(4 / 7)
    assert as_ids["flat_f1"] == pytest.approx(1 / 4)
